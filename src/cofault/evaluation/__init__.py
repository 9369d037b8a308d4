"""How well a model does on labelled runs, alone and beside other methods."""

from cofault.evaluation.comparison import Comparison, compare
from cofault.evaluation.scoring import Evaluation, evaluate, score
from cofault.evaluation.truth import Truth, read_truths

__all__ = ["Comparison", "Evaluation", "Truth", "compare", "evaluate", "read_truths", "score"]
