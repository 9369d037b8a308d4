"""What a page of bounded size lists and plots: the worst runs and the strongest findings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cofault.findings import Diagnosis, Finding

MOST_RUNS = 1000
MOST_FINDINGS = 1500
MOST_FIGURES = 120
CHANNELS_OF_FINDING = 3
CHANNELS_OF_QUIET_RUN = 4

_MOST_QUIET_FIGURES = 6
_LEAST_LISTED, _LEAST_PLOTTED, _MOST_PLOTTED = 3, 4, 30
"""Of one run's findings."""
_POINTS, _MOST_POINTS_OF_PLOT = 100_000, 10_000
"""A point takes 32 bytes of the page at most, beside about 5 MB of Plotly."""
_VERDICTS = ("faulty", "inconclusive", "healthy")


@dataclass(frozen=True)
class Choice:
    """What is shown of the run at `place` among the diagnoses.

    Attributes
    ----------
    listed, plotted
        Positions among its findings, in order.
    surveyed
        Whether it has no finding, and its channels are shown instead.
    """

    place: int
    listed: tuple[int, ...]
    plotted: tuple[int, ...]
    surveyed: bool


def choose(diagnoses: Sequence[Diagnosis]) -> list[Choice]:
    """Return the runs to show, the worst first."""
    places = sorted(range(len(diagnoses)), key=lambda at: _severity(diagnoses[at]))[:MOST_RUNS]
    faulty = [diagnoses[place] for place in places if diagnoses[place].findings]
    listed = _share_out(MOST_FINDINGS, [len(d.findings) for d in faulty], _LEAST_LISTED)
    plotted = _share_out(MOST_FIGURES, [min(n, _MOST_PLOTTED) for n in listed], _LEAST_PLOTTED)
    choices = []
    for place, diagnosis, *counts in zip(places, faulty, listed, plotted, strict=False):
        ranked = _strongest_first(diagnosis.findings)
        shown, drawn = (tuple(sorted(ranked[:count])) for count in counts)
        choices.append(Choice(place, shown, drawn, surveyed=False))
    quiet = enumerate(places[len(faulty) :])
    return choices + [Choice(place, (), (), at < _MOST_QUIET_FIGURES) for at, place in quiet]


def points_of_plot(choices: Sequence[Choice]) -> int:
    plots = sum(
        len(choice.plotted) * CHANNELS_OF_FINDING + choice.surveyed * CHANNELS_OF_QUIET_RUN
        for choice in choices
    )
    return min(_POINTS // max(plots, 1), _MOST_POINTS_OF_PLOT)


def _severity(diagnosis: Diagnosis) -> tuple[float, ...]:
    confidence = max((finding.confidence for finding in diagnosis.findings), default=0)
    return _VERDICTS.index(diagnosis.verdict), -len(diagnosis.findings), -confidence


def _share_out(room: int, needs: list[int], least: int) -> list[int]:
    """Give equal shares, as far as they are needed. The last get none if there is too little."""
    share = least
    while share < max(needs, default=0) and sum(min(need, share + 1) for need in needs) <= room:
        share += 1
    given = []
    for need in needs:
        given.append(min(need, share, room))
        room -= given[-1]
    return given


def _strongest_first(findings: Sequence[Finding]) -> list[int]:
    """Every kind of finding gets a turn before any gets its next, and the lasting go first."""

    def strength(at: int) -> tuple[bool, float]:
        return findings[at].end is not None, -findings[at].confidence

    met: Counter[str | None] = Counter()
    turns = {}
    for at in sorted(range(len(findings)), key=strength):
        finding = findings[at]
        kind = finding.fault or next((channel.name for channel in finding.channels), None)
        met[kind] += 1
        turns[at] = met[kind]
    return sorted(turns, key=turns.__getitem__)
