"""CCSDS space packets, decoded by their XTCE definition."""

import warnings
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl

from cofault.errors import InputError
from cofault.telemetry import limits
from cofault.telemetry.forms.frames import from_cells
from cofault.telemetry.forms.table import Table

_PRIMARY_HEADER_FIELDS = 7
# The day-segmented time code of CCSDS 301.0-B: days from 1958, then parts of a day.
_EPOCH = datetime(1958, 1, 1, tzinfo=UTC)
_MICROSECONDS = {"day": 86_400_000_000, "ms": 1_000, "us": 1}


def open_packets(path: Path, xtce: Path) -> Table:
    """Return a row for each packet and a column for each parameter."""
    try:
        import space_packet_parser as spp
    except ImportError:
        raise InputError("reading packets needs `pip install space_packet_parser`") from None
    limits.check_whole_file(path.stat().st_size, "packets")
    try:
        definition = spp.load_xtce(xtce)
    except Exception as error:  # It raises errors of many kinds on a wrong document.
        raise InputError(f"{xtce} cannot be read as XTCE: {error}") from error

    packets, skipped = [], 0
    with warnings.catch_warnings(record=True) as doubts:
        warnings.simplefilter("always")
        for data in spp.ccsds_generator(path.read_bytes()):
            doubts.clear()
            try:
                packet = definition.parse_bytes(data)
            except Exception:  # A packet of another kind, or a damaged one.
                packet = None
            if packet is None or doubts:
                skipped += 1
            else:
                packets.append({name: _plain(value) for name, value in packet.items()})
    if not packets:
        raise InputError(f"it holds no packet that fits {xtce}")

    names = list(dict.fromkeys(name for packet in packets for name in packet))
    limits.check_whole(len(names) * len(packets), "made a table")
    frame = from_cells({name: [packet.get(name) for packet in packets] for name in names})
    stated = {name: definition.parameters[name].parameter_type.unit for name in names}
    units = {name: unit for name, unit in stated.items() if isinstance(unit, str)}
    codes = _time_codes(names, units)
    if codes:
        parts = (pl.col(name).cast(pl.Int64) * _MICROSECONDS[units[name]] for name in codes[0])
        since = pl.duration(microseconds=pl.sum_horizontal(parts, ignore_nulls=False))
        frame = frame.with_columns(time=_EPOCH + since)
    table = Table.of(frame, units)
    table.ignored = dict.fromkeys(names[:_PRIMARY_HEADER_FIELDS], "a field of the packet header")
    table.ignored |= {name: "part of a clock" for code in codes for name in code}
    if skipped:
        table.notes["packets"] = f"{skipped:,} packets do not fit the definition and were left out"
    return table


def _plain(value: Any) -> float | str:
    return float(value) if isinstance(value, int | float) else str(value)


def _time_codes(names: list[str], units: dict[str, str]) -> list[list[str]]:
    """Return each group of neighbouring parameters in days, milliseconds and maybe microseconds."""
    codes = []
    for at in range(len(names)):
        following = [units.get(name) for name in names[at : at + 3]]
        if following[:2] == ["day", "ms"]:
            codes.append(names[at : at + 2 + (following[2:] == ["us"])])
    return codes
