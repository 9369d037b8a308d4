"""Attribute reduction with fuzzy neighbourhood decision-theoretic rough sets (FNζDTRS).

The model is that of Mathematics 2022, 10(19), 3414, doi:10.3390/math10193414.
"""

from typing import TYPE_CHECKING, Any

from cofault.roughsets.discernibility import DiscernibilityReducts, discernibility_reducts
from cofault.roughsets.models import METHODS, RoughSetModel, rough_set_model
from cofault.roughsets.reduction import Reduct, find_reduct, signature
from cofault.roughsets.regions import Regions, find_regions
from cofault.roughsets.search import Step

if TYPE_CHECKING:
    from cofault.roughsets.selectors import ComparisonReducer, FuzzyNeighborhoodReducer

__all__ = [
    "METHODS",
    "ComparisonReducer",
    "DiscernibilityReducts",
    "FuzzyNeighborhoodReducer",
    "Reduct",
    "Regions",
    "RoughSetModel",
    "Step",
    "discernibility_reducts",
    "find_reduct",
    "find_regions",
    "rough_set_model",
    "signature",
]


def __getattr__(name: str) -> Any:
    # Only the selectors need scikit-learn, which takes longer to import than most reductions.
    if name not in ("ComparisonReducer", "FuzzyNeighborhoodReducer"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cofault.roughsets import selectors

    return getattr(selectors, name)
