"""Columns that hold values but measure nothing: counters, clocks, identifiers and raw twins."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from cofault.telemetry.block import Block
from cofault.telemetry.chunks import Channel
from cofault.telemetry.names import key, stem, words
from cofault.types import Floats

_TWIN = re.compile(
    r"(?i)^raw[\s_]+|[\s_.(\[]+(raw|hex|dn|counts|monitoring|formatted|with_units)[)\]]?$"
)
_COUNTER = re.compile(
    r"(count|counter|cnt|ctr)s?( \d+)?$|\b(seq|sequence|index|idx)\b"
    r"|^(record|row|sample|frame|n|no)$|^unnamed \d+$"
)
_CLOCK = re.compile(r"time(stamp|seconds)?\b|\b(clock|epoch|elapsed|utc|met)\b")
_IDENTIFIER = re.compile(r"(\b|sc|ap|ss)id$|\b(uuid|guid|serial|serial number|serial no)$")
_CAPTION = re.compile(
    r"name$|\b(callsign|addr|address|station|satellite|spacecraft|site|host|operator)$"
    r"|^(target|packet|source|result|measurement|file|comments?|remarks?|notes?|description)$"
    r"|^tags "
)
_LABEL = re.compile(r"^(is )?(anomaly|anomalous|changepoint|labels?|class|faulty|fault number)$")
_TIME_UNITS = (None, "s", "ms", "us", "μs", "min", "h", "sec", "seconds", "RN")
_TICKS_A_SECOND = np.array([1e9, 1e6, 1e3, 1, 1 / 60, 1 / 3600, 1 / 86_400])
_ENOUGH = 20


def twins(columns: Sequence[str]) -> dict[str, str]:
    """Return, with the reason, each column that restates another in raw or formatted form."""
    bare = {column: key(_TWIN.sub("", column)) for column in filter(_TWIN.search, columns)}
    originals = {stem(column): column for column in columns if column not in bare}
    return {c: f"a raw twin of {originals[name]}" for c, name in bare.items() if name in originals}


def is_hexadecimal(cells: pl.Series) -> bool:
    """Whether a column holds converter counts such as `05E4`, some of which pass for numbers."""
    if cells.str.len_bytes().n_unique() > 1 or not cells.str.contains("^[0-9A-F]+$").all():
        return False
    return cells.str.extract("([A-F])").n_unique() > 3 and cells.n_unique() >= 10


def judge(channels: Sequence[Channel], block: Block, timed: bool) -> dict[str, str]:
    """Return, with the reason, each channel that by its name and values seems to be none."""
    sample = block.by_time()[:4096]
    falls = np.count_nonzero(sample.values[1:] < sample.values[:-1], axis=0)
    seldom_falls = (falls <= 0.15 * (len(sample) - 1)).tolist()
    reasons = {}
    for at, channel in enumerate(channels):
        name = words(channel.name)
        if not (
            seldom_falls[at] or channel.states or _IDENTIFIER.search(name) or _LABEL.match(name)
        ):
            continue
        values = sample.values[:, at]
        known = ~np.isnan(values)
        reason = _by_name(name, channel, values[known])
        if not reason and not channel.states and channel.unit in _TIME_UNITS:
            reason = _by_rise(name, values[known], sample.times[known] if timed else None)
        if reason:
            reasons[channel.name] = reason
    return reasons


def _by_name(name: str, channel: Channel, values: Floats) -> str | None:
    whole = bool((values == np.round(values)).all()) and channel.unit is None
    if whole and _LABEL.search(name):
        return "a label; name the column `faults` to learn from it"
    if (whole and _IDENTIFIER.search(name)) or (channel.states and _CAPTION.search(name)):
        return "an identifier"
    if len(channel.states) >= _ENOUGH and 2 * len(np.unique(values)) > len(values):
        return "free text"
    return None


def _by_rise(name: str, values: Floats, times: Floats | None) -> str | None:
    steps = np.diff(values)
    if not len(steps) or (steps < 0).mean() > 0.15:
        return None
    whole = (values == np.round(values)).all()
    if _CLOCK.search(name):
        return "a clock"
    if whole and _COUNTER.search(name):
        return "a counter"
    if len(values) < _ENOUGH or (steps > 0).mean() < 0.85:
        return None
    if whole and (steps == 1).mean() >= 0.85:
        return "a counter"
    # A battery on charge rises too, but does not keep time to the last digit.
    elapsed = None if times is None else np.diff(times)
    if elapsed is None or (onward := (elapsed > 0) & (steps > 0)).mean() < 0.5:
        return None
    rate = steps[onward].sum() / elapsed[onward].sum()
    error = np.abs(steps - rate * elapsed)[onward]
    if np.isclose(rate, _TICKS_A_SECOND, rtol=1e-3, atol=0).any():
        return "a clock" if np.median(error / steps[onward]) < 0.01 else None
    uneven = elapsed[onward].std() > 0.3 * elapsed[onward].mean()
    return "a counter" if whole and (error < (1 if uneven else 1e-3)).mean() >= 0.95 else None


def sentinels(values: Floats) -> list[float]:
    """Return the values that loggers write for no reading, where they lie far below all others.

    One column is enough for -999 or -9999. A round value such as -200 must show in three.
    """
    lowest = np.fmin.reduce(values, axis=0)
    found = []
    for value in np.unique(lowest[lowest <= -100]).tolist():
        needed = 1 if re.fullmatch(r"-9{3,}\.[09]+", str(value)) else 3 if value % 100 == 0 else 0
        if needed:
            rests = (column[column > value] for column in values[:, lowest == value].T)
            apart = [r.min() > value / 2 for r in rests if len(np.unique(r)) >= 10]
            found += [value] if len(apart) >= needed and all(apart) else []
    return found
