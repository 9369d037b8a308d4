"""Diagnoses against the truth."""

from collections import Counter
from collections.abc import Collection, Sequence
from dataclasses import asdict, dataclass
from datetime import datetime
from functools import cached_property
from typing import Any

import numpy as np

from cofault.evaluation.truth import Truth, Witnessed
from cofault.findings import Diagnosis, Finding, Time
from cofault.metrics import Calibration, NameScores, Share, score_confidence, score_names
from cofault.model import Model
from cofault.telemetry import read
from cofault.types import Progress, no_progress


@dataclass(frozen=True)
class Delay:
    """Seconds from an onset to its detection, over `cases` detections."""

    cases: int
    median: float
    worst: float


@dataclass(frozen=True)
class FaultScore:
    """How one fault fared.

    Attributes
    ----------
    learnt
        Whether the model could have named it.
    recall
        Runs in which it was named, of those that hold it.
    wrongly_named
        Runs in which it was named, of those that do not hold it.
    confused_with
        Where it was missed, the wrong names given, and in how many runs.
    delay
        From its onset to the finding that names it.
    """

    learnt: bool
    recall: Share
    wrongly_named: Share
    confused_with: dict[str, int]
    delay: Delay | None


@dataclass(frozen=True)
class Miss:
    """A run that was not diagnosed exactly."""

    source: str
    run: str
    verdict: str
    truth: tuple[str, ...]
    named: tuple[str, ...]


@dataclass(frozen=True)
class Evaluation:
    """How a model fared on labelled runs. Every `Share` counts runs.

    Attributes
    ----------
    exact_match, exact_match_by_count
        Runs whose names are exactly their faults, in all and by the number of faults. A healthy
        run counts only if its verdict is `healthy`.
    false_alarms
        Healthy runs with any finding.
    early_alarms
        Faulty runs with a finding detected before the first onset.
    detected, delay
        Faulty runs with any finding detected after the first onset, and how soon.
    wrong_names
        Runs given the name of a fault that they do not hold.
    unknown_raised, needless_unknown
        Runs with an unknown finding, of those that hold a fault the model never learnt, and of
        those that hold learnt faults only.
    calibration
        A named finding is right if the run holds that fault; an unknown one, if the run holds a
        fault that went unnamed.
    """

    exact_match: Share
    exact_match_by_count: dict[int, Share]
    names: NameScores
    false_alarms: Share
    early_alarms: Share
    detected: Share
    delay: Delay | None
    inconclusive: Share
    wrong_names: Share
    unknown_raised: Share
    needless_unknown: Share
    calibration: Calibration
    faults: dict[str, FaultScore]
    misses: tuple[Miss, ...]

    def to_dict(self) -> dict[str, Any]:
        return asdict(self)


def evaluate(model: Model, data: Any, *, progress: Progress = no_progress) -> Evaluation:
    """Diagnose labelled `data`, which is anything that `cofault.read` takes, and score that."""
    telemetry = Witnessed.of(read(data))
    diagnoses = model.diagnose(telemetry, progress=progress)
    return score(diagnoses, telemetry.truths, model.faults)


def score(
    diagnoses: Sequence[Diagnosis], truths: Sequence[Truth], learnt: Collection[str]
) -> Evaluation:
    """Score each diagnosis against its run's truth, for a model that has `learnt` these faults."""
    labelled = frozenset[str]().union(*(truth.faults for truth in truths))
    # A model can give a sensor's `<channel>:<kind>` without having learnt it.
    said = {name for diagnosis in diagnoses for name in diagnosis.faults}
    known = frozenset(learnt) | (labelled & said)
    cases = [_Case(*pair, known) for pair in zip(diagnoses, truths, strict=True)]
    faults = sorted(known | labelled)
    faulty = [case for case in cases if case.faults]
    delays = [case.delay() for case in faulty]
    return Evaluation(
        exact_match=Share.of([case.exact for case in cases]),
        exact_match_by_count={
            count: Share.of([case.exact for case in cases if len(case.faults) == count])
            for count in sorted({len(case.faults) for case in cases})
        },
        names=score_names([c.faults for c in cases], [c.names for c in cases], len(faults)),
        false_alarms=Share.of([bool(c.diagnosis.findings) for c in cases if not c.faults]),
        early_alarms=Share.of([case.early for case in faulty]),
        detected=Share.of([delay is not None for delay in delays]),
        delay=_summarise(delays),
        inconclusive=Share.of([case.diagnosis.verdict == "inconclusive" for case in cases]),
        wrong_names=Share.of([bool(case.names - case.faults) for case in cases]),
        unknown_raised=Share.of([case.unknown for case in faulty if case.faults - known]),
        needless_unknown=Share.of([case.unknown for case in faulty if case.faults <= known]),
        calibration=score_confidence(
            [(f.confidence, case.is_right(f)) for case in cases for f in case.diagnosis.findings]
        ),
        faults={fault: _score_fault(fault, cases, fault in known) for fault in faults},
        misses=tuple(case.as_miss() for case in cases if not case.exact),
    )


@dataclass(frozen=True)
class _Case:
    diagnosis: Diagnosis
    truth: Truth
    learnt: frozenset[str]

    @cached_property
    def faults(self) -> frozenset[str]:
        return self.truth.faults

    @cached_property
    def names(self) -> frozenset[str]:
        """A name made up for a sensor counts as unknown, unless the labels use it too."""
        return self.learnt.intersection(self.diagnosis.faults)

    @property
    def exact(self) -> bool:
        return self.names == self.faults if self.faults else self.diagnosis.verdict == "healthy"

    @property
    def unknown(self) -> bool:
        return any(finding.fault not in self.learnt for finding in self.diagnosis.findings)

    @property
    def early(self) -> bool:
        return any(wait < 0 for wait in self._waits())

    def delay(self, fault: str | None = None) -> float | None:
        """Return the wait for the finding that names a fault, or else for any finding."""
        return min((wait for wait in self._waits(fault) if wait >= 0), default=None)

    def is_right(self, finding: Finding) -> bool:
        if finding.fault in self.names:
            return finding.fault in self.faults
        return bool(self.faults - self.names)

    def as_miss(self) -> Miss:
        said = self.diagnosis
        return Miss(
            said.source, said.run, said.verdict, tuple(sorted(self.faults)), tuple(said.faults)
        )

    def _waits(self, fault: str | None = None) -> list[float]:
        onsets = self.truth.onsets
        onset = min(onsets.values()) if fault is None else onsets[fault]
        findings = (f for f in self.diagnosis.findings if fault in (None, f.fault))
        return [_seconds_between(onset, finding.detected) for finding in findings]


def _score_fault(fault: str, cases: list[_Case], learnt: bool) -> FaultScore:
    holding = [case for case in cases if fault in case.faults]
    missed = [case for case in holding if fault not in case.names]
    instead = Counter(name for case in missed for name in sorted(case.names - case.faults))
    return FaultScore(
        learnt=learnt,
        recall=Share(len(holding) - len(missed), len(holding)),
        wrongly_named=Share.of([fault in case.names for case in cases if fault not in case.faults]),
        confused_with=dict(instead.most_common()),
        delay=_summarise([case.delay(fault) for case in holding]),
    )


def _summarise(delays: list[float | None]) -> Delay | None:
    seconds = [delay for delay in delays if delay is not None]
    return Delay(len(seconds), float(np.median(seconds)), max(seconds)) if seconds else None


def _seconds_between(earlier: Time, later: Time) -> float:
    if isinstance(earlier, datetime) or isinstance(later, datetime):
        assert isinstance(earlier, datetime) and isinstance(later, datetime), "a run has one clock"
        return (later - earlier).total_seconds()
    return later - earlier
