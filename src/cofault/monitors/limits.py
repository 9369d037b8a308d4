"""Control limits: the value that a healthy statistic passes with the chance `alpha`."""

import numpy as np
from numpy.typing import ArrayLike

from cofault.errors import InputError
from cofault.types import Floats

_FOLDS = 5
_MOST_SAMPLES = 1000
_WIDTHS = 2.0 ** np.arange(-2, 2.1, 0.5)


def t2_limit(rows: int, components: int, alpha: float = 0.01) -> float:
    """Return the limit of a new row's T², for a model fitted on `rows` Gaussian rows."""
    from scipy.special import fdtri

    check_alpha(alpha)
    if not 0 < components < rows:
        raise InputError(f"{rows} rows set no limit for {components} components")
    factor = components * (rows**2 - 1) / (rows * (rows - components))
    return float(factor * fdtri(components, rows - components, 1 - alpha))


def spe_limit(mean: float, variance: float, alpha: float = 0.01) -> float:
    """Return the limit of the scaled χ² that has the healthy SPE's mean and variance."""
    from scipy.special import chdtri

    check_alpha(alpha)
    if not (mean >= 0 and variance >= 0):
        raise InputError(f"an SPE cannot have the mean {mean} and the variance {variance}")
    if not (mean and variance):
        return float(mean)
    return float(variance / (2 * mean) * chdtri(2 * mean**2 / variance, alpha))


def kernel_limit(samples: ArrayLike, alpha: float = 0.01, bandwidth: float | None = None) -> float:
    """Return the limit of a Gaussian kernel density. The bandwidth is cross-validated if None."""
    from scipy.optimize import brentq
    from scipy.special import ndtr, ndtri

    check_alpha(alpha)
    values = np.asarray(samples, float).ravel()
    if not len(values) or not np.isfinite(values).all():
        raise InputError("a kernel limit needs at least one sample, and all of them finite")
    if bandwidth is not None and not 0 < bandwidth < np.inf:
        raise InputError(f"the bandwidth must be above 0, not {bandwidth}")
    width = bandwidth or _cross_validated_bandwidth(values)
    if not width:
        return float(values.max())
    scaled = (values - values.min()) / width
    bracket = np.array([-1, scaled.max() + 1]) - ndtri(alpha)
    root = brentq(lambda limit: ndtr(scaled - limit).mean() - alpha, *bracket)
    return float(values.min() + width * root)


def check_alpha(alpha: float) -> None:
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}")


def _cross_validated_bandwidth(values: Floats) -> float:
    """Choose by the likelihood of left-out blocks, as neighbours in time are too much alike."""
    from scipy.special import logsumexp

    few = values[:: -(-len(values) // _MOST_SAMPLES)]
    if not few.std():
        return float(values.std())
    widths = _WIDTHS * few.std() * len(few) ** -0.2
    fold = np.arange(len(few)) * _FOLDS // len(few)
    squares = np.where(fold[:, None] == fold, np.inf, (few[:, None] - few) ** 2)
    fits = [logsumexp(squares / (-2 * w**2), axis=1).mean() - np.log(w) for w in widths]
    return float(widths[np.argmax(fits)] * (len(few) / len(values)) ** 0.2)
