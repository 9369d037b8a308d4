"""The scores of an evaluation or a comparison, as rows of cells."""

from collections.abc import Mapping
from typing import TYPE_CHECKING

from cofault.wording.values import counted, decimal, duration, listed, percent

if TYPE_CHECKING:
    from cofault.evaluation.scoring import Delay, Evaluation
    from cofault.metrics import Share

Row = tuple[str, ...]


def share_row(title: str, share: "Share") -> Row:
    return title, percent(share.rate), f"{share.count} of {counted(share.total, 'run')}"


def wait(delay: "Delay | None") -> str:
    return f"{duration(delay.median)}, at worst {duration(delay.worst)}" if delay else "-"


def matches(scores: "Evaluation") -> dict[str, "Share"]:
    """Return the exact matches by the number of faults in a run."""
    by_count = scores.exact_match_by_count.items()
    return {counted(count, "fault") if count else "healthy": share for count, share in by_count}


def names(scores: "Evaluation") -> dict[str, str]:
    titles = "Hamming loss", "precision", "recall", "F1 score"
    return dict(zip(titles, map(decimal, vars(scores.names).values()), strict=True))


def alarms(scores: "Evaluation") -> dict[str, "Share"]:
    """Return the shares that have any run to count."""
    shares = {
        "false alarm in a healthy run": scores.false_alarms,
        "alarm before the first onset": scores.early_alarms,
        "faulty run detected": scores.detected,
        "inconclusive": scores.inconclusive,
        "a wrong name": scores.wrong_names,
        "unknown finding for an unlearnt fault": scores.unknown_raised,
        "needless unknown finding": scores.needless_unknown,
    }
    return {title: share for title, share in shares.items() if share.total}


def faults_table(scores: "Evaluation") -> list[Row]:
    heading = ("fault", "recall", "", "wrongly named", "median delay", "taken for")
    rows = [
        (
            *share_row(name, fault.recall),
            str(fault.wrongly_named.count),
            wait(fault.delay),
            listed([f"{other} ({runs})" for other, runs in fault.confused_with.items()]),
        )
        for name, fault in scores.faults.items()
    ]
    return [heading, *rows] if rows else []


def unlearnt(scores: "Evaluation") -> str:
    faults = [name for name, fault in scores.faults.items() if not fault.learnt]
    return f"the model never learnt {listed(faults)}, and can only say unknown" if faults else ""


def calibration_table(scores: "Evaluation") -> list[Row]:
    rows = [
        (
            f"{b.low:g} to {b.high:g}",
            str(b.right.total),
            *map(percent, (b.confidence, b.right.rate)),
        )
        for b in scores.calibration.bins
    ]
    return [("confidence", "findings", "claimed", "right"), *rows] if rows else []


def calibration(scores: "Evaluation") -> str:
    error, brier = scores.calibration.error, scores.calibration.brier
    return f"calibration error {decimal(error)}, Brier {decimal(brier)}"


def misses_table(scores: "Evaluation", most: int) -> list[Row]:
    rows = [
        (
            miss.run,
            "+".join(miss.truth) or "healthy",
            "+".join(miss.named) or ("unknown fault" if miss.verdict == "faulty" else miss.verdict),
        )
        for miss in scores.misses[:most]
    ]
    return [("missed run", "truth", "diagnosis"), *rows] if rows else []


def more_misses(scores: "Evaluation", most: int) -> list[str]:
    rest = len(scores.misses) - most
    return [f"and {rest} more, listed by --json"] if rest > 0 else []


def comparison_table(scores: Mapping[str, "Evaluation"]) -> list[Row]:
    by_count = matches(next(iter(scores.values())))
    heading = ("method", "exact match", *by_count, "Hamming", "precision", "recall", "F1")
    rows = [
        (
            name,
            *(percent(share.rate) for share in (one.exact_match, *matches(one).values())),
            *names(one).values(),
        )
        for name, one in scores.items()
    ]
    return [heading, *rows]


def unusable(causes: Mapping[str, str]) -> list[str]:
    return [f"{name} cannot use this data: {cause}" for name, cause in causes.items()]
