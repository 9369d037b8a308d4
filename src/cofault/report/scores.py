"""The pages of an evaluation and of a comparison."""

import math
from collections.abc import Mapping, Sequence

from cofault import wording
from cofault.evaluation import Evaluation
from cofault.metrics import Share
from cofault.report.page import Report, Unreadable, render
from cofault.wording import scores as words

_MOST_MISSES = 500
_Z_95 = 1.96


def of_evaluation(
    scores: Evaluation, *, subject: str = "", unreadable: Sequence[Unreadable] = ()
) -> Report:
    """Make the page of what `cofault.evaluation.evaluate` gave.

    Parameters
    ----------
    subject
        Says on the page which model and data these are.
    unreadable
        The files that could not be scored, as `cofault.fleet` lists them.
    """
    exact = scores.exact_match
    title = f"{exact.count} of {wording.counted(exact.total, 'run')} diagnosed exactly"
    given = {"scores": scores, "subject": subject, "unreadable": unreadable}
    return _page("evaluation.html", title, most_misses=_MOST_MISSES, **given)


def of_comparison(scores: Mapping[str, Evaluation], *, subject: str = "") -> Report:
    """Make the page of what `cofault.evaluation.compare` gave, with the best method first."""
    ranked = dict(sorted(scores.items(), key=lambda pair: -pair[1].exact_match.count))
    best = next(iter(ranked.values())).exact_match
    leaders = [name for name, one in ranked.items() if one.exact_match == best]
    exact = f"{best.count} of {wording.counted(best.total, 'run')} exact"
    title = f"Best, with {exact}: {wording.listed(leaders, 3)}"
    faults = sorted({fault for one in ranked.values() for fault in one.faults})
    given = {"ranked": ranked, "subject": subject, "faults": faults}
    return _page("comparison.html", title, unusable=getattr(scores, "unusable", {}), **given)


def interval(share: Share) -> tuple[float, float]:
    """Return Wilson's 95% interval for the true share."""
    count, total, square = share.count, share.total, _Z_95**2
    middle = count + square / 2
    reach = _Z_95 * math.sqrt(count * (total - count) / max(total, 1) + square / 4)
    return (middle - reach) / (total + square), (middle + reach) / (total + square)


def _page(template: str, title: str, **given: object) -> Report:
    return Report(title, render(template, title, (), words=words, interval=interval, **given))
