"""Turns what was kept of a run into figures: captions for the page, and data for its script."""

import math
from base64 import b64encode
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from cofault.findings import Finding
from cofault.report.closeup import Plot, context, seconds
from cofault.report.tracing import Trace
from cofault.types import Floats
from cofault.wording import bare, diagnoses

_MOST_LANES, _MOST_ONSETS = 20, 6
_LARGEST = 1e37
_GAP = 5
"""A line is broken where its rows are so many times further apart than usual."""


@dataclass(frozen=True)
class Panel:
    """The words about one plot."""

    name: str
    unit: str | None
    symptom: str
    readings: str
    from_others: bool
    stated: bool
    remark: str


@dataclass(frozen=True, eq=False)
class Figure:
    """Plots on one time axis. The script draws `data`; the rest is set as text."""

    data: dict[str, Any]
    panels: Sequence[Panel] = ()
    lanes: Sequence[str] = ()


def plots(trace: Trace, at: int | None, findings: Sequence[Finding]) -> Figure | None:
    """Return the figure of one of a run's findings, or of a run without any."""
    if not (drawn := trace.plots.get(at)):
        return None
    data = _axis(trace) | {"plots": [_data(plot, trace.step) for plot in drawn]}
    if at is not None:
        finding = findings[at]
        start, end = _span(finding, trace)
        detected = seconds(finding.detected, trace.clock)
        data["finding"] = {"start": start, "detected": detected, "end": end}
        # What else began in the run explains the other steps in a plot.
        others = enumerate(findings if len(findings) <= _MOST_ONSETS else (), 1)
        onsets = ((number, seconds(other.start, trace.clock)) for number, other in others)
        data["others"] = [(number, onset) for number, onset in onsets if onset != start]
        data["lasts"] = finding.end is None
        data["views"] = {
            "finding": context(start, end, trace.step),
            "onset": context(start, max(start, detected), trace.step / 6),
        }
    return Figure(data, panels=[_panel(plot) for plot in drawn])


def timeline(trace: Trace, findings: dict[int, Finding]) -> Figure:
    """Give each name a lane, and each unknown fault that of its leading channel."""
    names = {at: _lane(finding) for at, finding in findings.items()}
    if len(set(names.values())) > _MOST_LANES:
        # The misreadings of one sensor can share a lane.
        names = {at: name.rpartition(":")[0] or name for at, name in names.items()}
    lanes = list(dict.fromkeys(names.values()))
    if len(lanes) > _MOST_LANES:
        lanes[_MOST_LANES - 1 :] = [f"{len(lanes) - _MOST_LANES + 1} others"]
    bars = []
    for at, finding in findings.items():
        lane = lanes.index(names[at]) if names[at] in lanes else len(lanes) - 1
        bars.append([at + 1, lane, *_span(finding, trace), finding.end is None])
    return Figure(_axis(trace) | {"lanes": len(lanes), "bars": bars}, lanes=lanes)


def _lane(finding: Finding) -> str:
    if finding.fault is None and finding.channels:
        return f"unknown, in {bare(finding.channels[0].name)}"
    return diagnoses.name(finding)


def _axis(trace: Trace) -> dict[str, Any]:
    run = trace.survey.first, trace.survey.last
    return {"clock": trace.clock.kind, "run": run, "step": trace.step}


def _span(finding: Finding, trace: Trace) -> tuple[float, float]:
    end = trace.survey.last if finding.end is None else seconds(finding.end, trace.clock)
    return seconds(finding.start, trace.clock), end


def _is_stated(plot: Plot) -> bool:
    """The finding's own figures are drawn where the lines alone would not show them."""
    if plot.evidence is None or diagnoses.is_spread(plot.evidence) or plot.channel.states:
        return False
    figures = plot.evidence.observed + plot.evidence.expected
    return math.isfinite(figures) and (not plot.agrees or plot.outside < 0.5)


def _panel(plot: Plot) -> Panel:
    channel, evidence, remark = plot.channel, plot.evidence, ""
    if evidence and diagnoses.is_spread(evidence):
        remark = "The evidence is how much the readings vary, not their level."
    elif _is_stated(plot) and not plot.agrees:
        remark = (
            "The finding rests on part of these rows, or on a change from the level just before, "
            "so its figures differ from the expected line."
        )
    elif _is_stated(plot):
        remark = "Most single readings are inside the band; the evidence is their average."
    return Panel(
        bare(channel.name),
        channel.unit,
        evidence.symptom if evidence else "",
        diagnoses.readings(evidence, channel) if evidence else "",
        plot.from_others,
        _is_stated(plot),
        remark,
    )


def _data(plot: Plot, step: float) -> dict[str, Any]:
    rows, times, *values = (field[0] for field in plot.line)
    known = np.concatenate(values[:2])
    known = np.sort(known[np.isfinite(known)])
    # Single precision is plenty once the level is taken out.
    origin = float(known[len(known) // 2]) if len(known) else 0.0
    names = "observed", "expected", "low", "high"
    data = {name: _packed(line - origin) for name, line in zip(names, values, strict=True)}
    gaps = np.diff(times) > (np.diff(rows) * 1.5 + _GAP) * step
    stated = plot.evidence if _is_stated(plot) else None
    return data | {
        "times": b64encode(times.astype("<f8").tobytes()).decode(),
        "origin": origin,
        "gaps": (np.flatnonzero(gaps) + 1).tolist(),
        "unit": plot.channel.unit,
        "states": plot.channel.states,
        "flat": bool(plot.evidence and plot.evidence.symptom == "flat"),
        "stated": (stated.observed, stated.expected) if stated else None,
    }


def _packed(values: Floats) -> str:
    """A line that never changes is given once."""
    single = np.clip(values, -_LARGEST, _LARGEST).astype("<f4")
    return b64encode((single[:1] if (single == single[0]).all() else single).tobytes()).decode()
