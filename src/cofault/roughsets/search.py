"""The greedy search for a subset of least risk, shared by every model."""

import math
from collections.abc import Sequence
from typing import Literal, NamedTuple

from cofault.roughsets.compiling import in_threads
from cofault.roughsets.granules import SLACK
from cofault.roughsets.models import RoughSetModel
from cofault.roughsets.table import DecisionTable

FINALISTS = 8


class Step(NamedTuple):
    """One move of the search, and the risk after it."""

    action: Literal["add", "drop"]
    attribute: int
    risk: float


def search(
    model: RoughSetModel,
    table: DecisionTable,
    candidates: Sequence[int],
    heat: DecisionTable | None = None,
) -> list[Step]:
    """Add the best candidate while the risk falls, then drop what has become needless.

    With a `heat`, a sample of `table`, only the candidates that do best on it meet the full table.
    """
    steps: list[Step] = []
    chosen: list[int] = []
    risk = math.inf
    while risk > SLACK and (rest := [a for a in candidates if a not in chosen]):
        if heat is not None and len(rest) > FINALISTS:
            ranking = sorted(zip(_risks_with(model, heat, chosen, rest), rest, strict=True))
            rest = sorted(attribute for _, attribute in ranking[:FINALISTS])
        risks = _risks_with(model, table, chosen, rest)
        lowest = min(risks)
        if lowest >= risk - SLACK:
            break
        best, risk = next((a, r) for a, r in zip(rest, risks, strict=True) if r <= lowest + SLACK)
        chosen.append(best)
        steps.append(Step("add", best, risk))

    for attribute in chosen.copy():
        others = [a for a in chosen if a != attribute]
        if others and (without := model.risk(table, others)) <= risk + SLACK:
            chosen, risk = others, without
            steps.append(Step("drop", attribute, risk))
    return steps


def _risks_with(
    model: RoughSetModel, table: DecisionTable, chosen: list[int], candidates: list[int]
) -> list[float]:
    return in_threads(lambda a: model.risk(table, [*chosen, a]), candidates, rows=table.rows)
