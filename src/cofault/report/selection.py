"""What a page of bounded size lists and plots: the worst runs and the strongest findings."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from cofault.findings import Diagnosis, Finding

CHANNELS_OF_FINDING, CHANNELS_OF_QUIET_RUN = 3, 4

_RUNS, _FINDINGS, _PLOTS, _POINTS = 1000, 1500, 400, 110_000
"""The most on a page. A point takes 16 to 32 bytes, beside about 5 MB of Plotly."""
_LEAST_LISTED, _LEAST_PLOTTED, _MOST_PLOTTED = 3, 4, 30
"""Of one run's findings."""
_QUIET_RUNS_PLOTTED = 6
_POINTS_OF_PLOT = 10_000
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
    channels, points
        The most plots of a finding, and the most points of a plot.
    """

    place: int
    listed: tuple[int, ...]
    plotted: tuple[int, ...]
    surveyed: bool
    channels: int
    points: int


def choose(diagnoses: Sequence[Diagnosis], shrink: int = 1) -> list[Choice]:
    """Return the runs to show, the worst first. Every limit of the page is divided by `shrink`."""
    places = sorted(range(len(diagnoses)), key=lambda at: _severity(diagnoses[at]))
    places = places[: _RUNS // shrink]
    needs = [len(diagnoses[place].findings) for place in places]
    listed = _share_out(_FINDINGS // shrink, needs, _LEAST_LISTED)
    plotted = _share_out(_PLOTS // shrink, [min(n, _MOST_PLOTTED) for n in listed], _LEAST_PLOTTED)
    surveyed = [place for place in places if not diagnoses[place].findings][:_QUIET_RUNS_PLOTTED]
    # One plot for each of many findings says more than three for a few.
    channels = min(_PLOTS // shrink // max(sum(plotted), 1), CHANNELS_OF_FINDING)
    ranked = [_strongest_first(diagnoses[place].findings) for place in places]
    plots = len(surveyed) * CHANNELS_OF_QUIET_RUN + sum(
        min(len(diagnoses[place].findings[at].channels), channels)
        for place, order, count in zip(places, ranked, plotted, strict=True)
        for at in order[:count]
    )
    points = min(_POINTS // shrink // max(plots, 1), _POINTS_OF_PLOT)

    choices = []
    for place, order, *counts in zip(places, ranked, listed, plotted, strict=True):
        shown, drawn = (tuple(sorted(order[:count])) for count in counts)
        choices.append(Choice(place, shown, drawn, place in surveyed, channels, points))
    return choices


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

    def strength(at: int) -> tuple[bool, float, float]:
        finding = findings[at]
        gap = sum(abs(lead.observed - lead.expected) for lead in finding.channels[:1])
        return finding.end is not None, -finding.confidence, -gap

    met: Counter[str | None] = Counter()
    turns = {}
    for at in sorted(range(len(findings)), key=strength):
        finding = findings[at]
        kind = finding.fault or next((channel.name for channel in finding.channels), None)
        met[kind] += 1
        turns[at] = met[kind]
    return sorted(turns, key=turns.__getitem__)
