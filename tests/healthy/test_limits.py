"""What the limits can still see after one short healthy run."""

import numpy as np
import pytest
from episodes.rigs import learn, watched


def loop(seed, jitter=1.0, rows=500):
    """A valve that follows its error almost exactly, and a third channel that has no part in it."""
    error, slack, other = np.random.default_rng(seed).standard_normal((3, rows))
    return np.column_stack([error, 0.003 * jitter * slack - error, other])


@pytest.mark.parametrize("seed", range(4))
def test_more_scatter_in_a_close_relation_is_found_though_it_is_tiny(seed):
    lookout, _ = learn([loop(seed)])
    assert not watched(lookout, loop(seed + 10)).findings
    assert watched(lookout, loop(seed + 10, jitter=2.5)).leads[0] in ("c0", "c1")


def test_rounding_does_not_break_an_exact_relation():
    lookout, _ = learn([loop(0, jitter=0)])
    values = loop(1, jitter=0)
    values[:, 1] = values[:, 1].round(3)
    assert not watched(lookout, values).findings
