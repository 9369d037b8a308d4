"""Runs, findings and their evidence in words."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from cofault.findings import ChannelEvidence, Diagnosis, Finding
from cofault.wording.notes import unchecked
from cofault.wording.values import bare, counted, listed, moment, quantity

if TYPE_CHECKING:
    from cofault.telemetry.chunks import Channel

_MANY = 3


def titles(diagnoses: Sequence[Diagnosis]) -> list[str]:
    """Name each run by its file, and also by its own name if the file holds several."""
    runs = Counter(diagnosis.source for diagnosis in diagnoses)
    return [d.source if runs[d.source] == 1 else f"{d.source}, run {d.run}" for d in diagnoses]


def verdict(diagnosis: Diagnosis) -> str:
    """Count the causes, which are the names and each unknown finding, or qualify a healthy run."""
    if diagnosis.findings:
        unknown = sum(finding.fault is None for finding in diagnosis.findings)
        return counted(len(diagnosis.faults) + unknown, "fault")
    if diagnosis.verdict == "healthy" and (left := unchecked(diagnosis.notes)):
        return f"healthy, but not fully checked: {left}"
    return diagnosis.verdict


def folded(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Gather the findings of a name that has many. Each other finding stands alone."""
    counts = Counter(finding.fault for finding in findings if finding.fault)
    groups: dict[str | int, list[Finding]] = {}
    for at, finding in enumerate(findings):
        many = finding.fault and counts[finding.fault] >= _MANY
        groups.setdefault(name(finding) if many else at, []).append(finding)
    return list(groups.values())


def how_often(findings: Sequence[Finding]) -> str:
    """Say when a fault held that may have come and gone."""
    if len(findings) == 1:
        return when(findings[0])
    times = f"{len(findings)} times from {moment(min(finding.start for finding in findings))}"
    ends = [finding.end for finding in findings if finding.end is not None]
    return (
        f"{times} to {moment(max(ends))}" if len(ends) == len(findings) else f"{times}, and lasts"
    )


def tally(diagnoses: Sequence[Diagnosis]) -> str:
    counts = sorted(Counter(diagnosis.verdict for diagnosis in diagnoses).items())
    return f"{counted(len(diagnoses), 'run')}: " + ", ".join(f"{n} {kind}" for kind, n in counts)


def name(finding: Finding) -> str:
    return finding.fault or "unknown fault"


def when(finding: Finding) -> str:
    start = moment(finding.start)
    return f"since {start}" if finding.end is None else f"{start} to {moment(finding.end)}"


def grounds(finding: Finding, channels: Mapping[str, "Channel"]) -> str:
    """Give the strongest evidence, and what else the finding could be."""
    parts = [evidence(first, channels.get(first.name)) for first in finding.channels[:1]]
    if finding.fault is None and len(finding.channels) > 1:
        others = [bare(other.name) for other in finding.channels[1:]]
        parts.append(f"also {listed(others, at_most=3)}")
    if finding.alternatives:
        parts.append(f"could be {listed(finding.alternatives)}")
    return "; ".join(parts)


def evidence(shown: ChannelEvidence, channel: "Channel | None") -> str:
    symptom = f" {shown.symptom}:" if is_spread(shown) else ""
    return f"{bare(shown.name)}{symptom} {readings(shown, channel)}"


def readings(shown: ChannelEvidence, channel: "Channel | None") -> str:
    """Set what a channel read against what it should have."""
    values = shown.observed, shown.expected
    unit, states = (channel.unit, channel.states) if channel else (None, ())
    observed, expected = (quantity(value, unit, digits=_digits(*values)) for value in values)
    if is_spread(shown):
        return f"spread {observed}, expected {expected}"
    if states:
        observed, expected = (_state(value, states) for value in values)
    source = " from other channels" if shown.symptom == "inconsistent" else ""
    return f"{observed}, expected {expected}{source}"


def is_spread(shown: ChannelEvidence) -> bool:
    return shown.symptom in ("noisy", "flat")


def _digits(observed: float, expected: float) -> int:
    """Return enough digits to show two of the difference."""
    size, gap = max(abs(observed), abs(expected)), abs(observed - expected)
    if not 0 < gap < math.inf:
        return 3
    return min(max(3, 2 + math.floor(math.log10(size)) - math.floor(math.log10(gap))), 15)


def _state(position: float, states: tuple[str, ...]) -> str:
    return states[round(position)] if -0.5 < position < len(states) - 0.5 else "in a new state"
