"""Diagnoses as Polars data frames."""

from collections.abc import Sequence
from datetime import datetime
from typing import Any

import polars as pl

from cofault.findings import Diagnosis, Time, time_to_json

_TIMES = ("start", "detected", "end")


def runs_frame(diagnoses: Sequence[Diagnosis]) -> pl.DataFrame:
    """Return a row for each run, with its surest finding's confidence and its earliest onset."""
    rows = [
        (
            one.source,
            one.run,
            one.verdict,
            "+".join(one.faults),
            len(one.findings),
            sum(finding.fault is None for finding in one.findings),
            max((finding.confidence for finding in one.findings), default=None),
            min((finding.start for finding in one.findings), default=None),
            ", ".join(dict.fromkeys(c.name for f in one.findings for c in f.channels[:1])),
            "; ".join(one.notes),
        )
        for one in diagnoses
    ]
    kinds = dict.fromkeys(("source", "run", "verdict", "faults"), str) | {
        "findings": int,
        "unknown": int,
        "confidence": float,
        "start": datetime,
        "channels": str,
        "notes": str,
    }
    return _frame(rows, kinds)


def findings_frame(diagnoses: Sequence[Diagnosis]) -> pl.DataFrame:
    """Return a row for each finding, with the evidence of its strongest channel."""
    rows = [
        (
            one.source,
            one.run,
            finding.fault,
            finding.start,
            finding.detected,
            finding.end,
            finding.confidence,
            *(vars(finding.channels[0]).values() if finding.channels else [None] * 4),
            ", ".join(channel.name for channel in finding.channels[1:]),
            ", ".join(finding.alternatives),
        )
        for one in diagnoses
        for finding in one.findings
    ]
    kinds = {
        **dict.fromkeys(("source", "run", "fault"), str),
        **dict.fromkeys(_TIMES, datetime),
        "confidence": float,
        **dict.fromkeys(("channel", "symptom"), str),
        **dict.fromkeys(("observed", "expected"), float),
        **dict.fromkeys(("other_channels", "alternatives"), str),
    }
    return _frame(rows, kinds)


def as_text(name: str) -> str:
    """Spell out the bytes of a file name that are no UTF-8, which a frame cannot hold."""
    return name.encode(errors="backslashreplace").decode()


def _frame(rows: Sequence[tuple[Any, ...]], kinds: dict[str, Any]) -> pl.DataFrame:
    cells = {name: [row[at] for row in rows] for at, name in enumerate(kinds)}
    clock = _clock([time for name in _TIMES for time in cells.get(name, ()) if time is not None])
    schema = {name: clock if name in _TIMES else kind for name, kind in kinds.items()}
    for name, kind in schema.items():
        if kind is str:
            cells[name] = [c if c is None else as_text(str(time_to_json(c))) for c in cells[name]]
    return pl.DataFrame(cells, schema)


def _clock(times: list[Time]) -> Any:
    """Return the type that holds all these times, which is text if they are of several kinds."""
    kinds = {
        pl.Datetime("us", "UTC" if time.tzinfo else None) if isinstance(time, datetime) else float
        for time in times
    } or {float}
    return kinds.pop() if len(kinds) == 1 else str
