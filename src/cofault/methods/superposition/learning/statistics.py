"""Estimates that the two libraries share."""

import numpy as np

from cofault.methods.superposition.libraries.algebra import second_moment
from cofault.types import Floats, Ints

_RIDGES = np.geomspace(1e-3, 1, 7)
_FOLDS = 4


def healthy_covariance(rows: Floats) -> Floats:
    """Return the second moment of standardised rows, plus the ridge that predicts best."""
    losses = np.zeros(len(_RIDGES))
    # Neighbouring rows are alike, so each fold is one unbroken block.
    for fold in np.array_split(np.arange(len(rows)), min(_FOLDS, len(rows))):
        kept = np.delete(rows, fold, axis=0)
        variances, axes = np.linalg.eigh(kept.T @ kept / max(len(kept), 1))
        predicted = np.maximum(variances, 0) + _RIDGES[:, None]
        found = ((rows[fold] @ axes) ** 2).mean(axis=0)
        losses += (np.log(predicted) + found / predicted).sum(axis=1)
    return np.asarray(second_moment(rows) + _RIDGES[losses.argmin()] * np.eye(rows.shape[1]))


def share_out(strengths: Floats, most: int) -> Ints:
    """Return up to `most` columns, as each row of `strengths` takes its best in turn.

    The order is that of the taking, so it owes nothing to the order of the columns in a file.
    """
    turns = np.argsort(-strengths, axis=1, kind="stable").T.ravel()
    _, first = np.unique(turns, return_index=True)
    return turns[np.sort(first)[:most]]
