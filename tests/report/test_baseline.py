"""The baseline expects what the watch does, without judging anything."""

from itertools import pairwise

import numpy as np
import pytest
from episodes.rigs import channels_of, learn, rows_of, watched

from cofault.episodes.baseline import usual

EVERY = np.arange(3)


def cyclic(rng, rows=803):
    """The scatter is ten times as wide in one half of the cycle."""
    swing = np.where(np.arange(rows) % 40 < 20, 1, -1)[:, None]
    return swing * [10, -5, 3] + rng.normal(size=(rows, 3)) * np.where(swing > 0, 0.3, 0.03)


def commanded(rng, rows=803):
    command = np.repeat(np.arange(rows) % 2, 50)[:rows, None]
    return np.hstack([command * [4, -2] + rng.normal(0, 0.1, (rows, 2)), command])


def followed(lookout, values, cuts=()):
    baseline, rows = lookout.baseline(channels_of(3)), rows_of(values)
    seen = [baseline.feed(rows[a:b]) for a, b in pairwise([0, *cuts, len(values)])]
    return baseline, [*seen, baseline.finish()]


@pytest.mark.parametrize(("plant", "inputs"), [(cyclic, ()), (commanded, (2,))])
def test_it_expects_what_the_watch_does(plant, inputs):
    rng = np.random.default_rng(0)
    lookout, _ = learn([plant(rng) for _ in range(3)], inputs=inputs)
    values = plant(rng)
    values[100:130, 1] = np.nan
    _, seen = followed(lookout, values, cuts=(3, 4, 411))
    for field in ("times", "observed", "expected"):
        ours = np.concatenate([getattr(part, field) for part in seen])
        np.testing.assert_array_equal(ours, watched(lookout, values).joined(field))


def test_the_band_holds_the_training_rows_and_follows_the_scatter_of_a_cycle():
    values = cyclic(np.random.default_rng(1), 4000)
    baseline, (seen, _) = followed(learn([values])[0], values)
    _, low, high = usual(baseline, seen, EVERY)
    assert ((low <= seen.observed) & (seen.observed <= high)).all()
    widths = (high - low)[:, 0]
    assert widths[10] > 1.5 * widths[30]
    assert widths.max() < np.ptp(values[:, 0]) / 4
