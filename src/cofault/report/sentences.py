"""What a page has room to say about a diagnosis, and a terminal has not."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from cofault.findings import Diagnosis, Finding, Time
from cofault.model import Model
from cofault.phrases import listing
from cofault.report.survey import Survey
from cofault.report.tracing import Trace
from cofault.telemetry.chunks import Channel
from cofault.wording import bare, counted, diagnoses, duration, moment, percent, quantity

_MOST_CHANNELS = 60
_MISREADINGS = {
    "stuck": "is stuck at one value",
    "zero": "has dropped to zero",
    "bias": "reads with an offset",
    "drift": "drifts away",
    "noise": "has turned noisy",
    "spike": "gives wild single readings",
}


class ChannelTable(NamedTuple):
    rows: list[tuple[str, ...]]
    left_out: int


def headline(diagnosis: Diagnosis) -> str:
    if diagnosis.verdict == "healthy":
        return "No fault found" + (" in what was checked" if diagnosis.notes else "")
    if diagnosis.verdict == "inconclusive":
        return "Too little could be checked to call this run healthy"
    return f"{diagnoses.verdict(diagnosis)}: {names(diagnosis)}"


def names(diagnosis: Diagnosis) -> str:
    unknown = sum(finding.fault is None for finding in diagnosis.findings)
    named = [listing(diagnosis.faults, 4)] if diagnosis.faults else []
    if unknown == len(diagnosis.findings):
        leads = [bare(f.channels[0].name) for f in diagnosis.findings if f.channels]
        return "unknown" + (f", in {listing(list(dict.fromkeys(leads)), 4)}" if leads else "")
    return "; ".join(named + [f"{unknown} unknown"] * bool(unknown))


def extent(trace: Trace) -> str:
    survey, clock = trace.survey, trace.clock
    rows = f"{survey.rows:,} {'row' if survey.rows == 1 else 'rows'}"
    if clock.kind == "rows" or survey.rows < 2:
        return rows
    first, last = (moment(clock.time(time)) for time in (survey.first, survey.last))
    return f"{rows} over {duration(survey.last - survey.first)}, from {first} to {last}"


def course(finding: Finding, run_begins: Time | None) -> str:
    if finding.start == finding.detected == finding.end:
        return f"Seen in one row, at {moment(finding.start)}."
    began = f"Began at {moment(finding.start)}"
    if finding.start == run_begins:
        began = "Already there when the run begins"
    detected = "at once"
    if finding.detected != finding.start:
        detected = f"at {moment(finding.detected)}"
    end = "still there when the run ends"
    if finding.end is not None:
        end = f"last seen at {moment(finding.end)}"
    return f"{began}, detected {detected}, and {end}."


def nature(finding: Finding, model: Model) -> str:
    """Say what kind of finding it is, and what the name rests on."""
    if finding.fault is None:
        if not model.faults:
            return "The model has learnt no faults to name."
        return "No fault that the model has learnt explains this."
    if finding.fault not in model.faults:
        channel, _, kind = finding.fault.rpartition(":")
        how = _MISREADINGS.get(kind, "misreads")
        return f"{bare(channel or kind)} alone {how}, which points to its sensor, not to the plant."
    for lesson in model.lessons.faults:
        if lesson.name == finding.fault:
            learnt = f"Learnt from {counted(lesson.examples, 'example')}"
            if lesson.recognised is None:
                return f"{learnt}; how well it is recognised could not be tried."
            return f"{learnt}, {percent(lesson.recognised)} of them recognised when held out."
    return ""


def alternatives(finding: Finding, model: Model) -> str:
    said = []
    if finding.alternatives:
        said.append(f"The data cannot tell it from {listing(finding.alternatives)}.")
    lessons = model.lessons.faults if finding.fault else ()
    if mistaken := [one.name for one in lessons if finding.fault in one.confused_with]:
        said.append(f"In training, {listing(mistaken)} was sometimes given this name.")
    if finding.fault is None:
        said.append("Any state that training never showed is reported so, even a harmless one.")
    elif finding.fault not in model.faults:
        said.append("A real change that no other channel feels would look the same.")
    return " ".join(said) or "No other learnt fault fits as well."


def hidden(diagnosis: Diagnosis, model: Model) -> list[str]:
    """Name the faults that may be there too, since one that was found tends to hide them."""
    found = set(diagnosis.faults)
    return [
        f"{lesson.name} cannot be ruled out: it is often missed beside {listing(masks)}"
        for lesson in model.lessons.faults
        if lesson.name not in found and (masks := sorted(found.intersection(lesson.masked_by)))
    ]


def channel_table(survey: Survey, channels: Sequence[Channel]) -> ChannelTable:
    """List the least checked channels first, then those most often outside their band."""
    order = np.lexsort((-survey.outside, survey.checked))[:_MOST_CHANNELS]
    rows = [
        (
            bare(channels[at].name),
            percent(survey.checked[at] / survey.rows) if survey.checked[at] else "none",
            percent(survey.outside[at] / survey.checked[at]) if survey.checked[at] else "-",
            *(_reading(float(end[at]), channels[at]) for end in (survey.least, survey.most)),
        )
        for at in order
    ]
    return ChannelTable(rows, len(channels) - len(rows))


def _reading(value: float, channel: Channel) -> str:
    return "-" if np.isnan(value) or channel.states else quantity(value, channel.unit, digits=4)
