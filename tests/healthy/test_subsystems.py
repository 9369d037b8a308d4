import numpy as np
import pytest
from episodes.rigs import learn, watched
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.healthy.columns import most_alike
from cofault.healthy.subsystems import WIDEST, find_subsystems
from cofault.model.packing import pack


def families(seed, sizes, rows=200):
    """Channels in a shuffled order, each following its family's state. Also gives the families."""
    family = np.random.default_rng(0).permutation(np.repeat(np.arange(len(sizes)), sizes))
    rng = np.random.default_rng(seed)
    states = rng.standard_normal((rows, len(sizes)))
    return states[:, family] + 0.1 * rng.standard_normal((rows, len(family))), family


@pytest.mark.parametrize("seed", range(4))
def test_most_alike_agrees_with_the_whole_matrix(seed):
    rng = np.random.default_rng(seed)
    values, among = rng.standard_normal((40, 300)), np.flatnonzero(rng.random(300) < 0.5)
    shares = np.corrcoef(values.T) ** 2 - np.eye(300)
    best, found = most_alike(values, among, 3)
    assert found == pytest.approx(-np.sort(-shares[:, among])[:, :3], abs=1e-5)
    assert found == pytest.approx(np.take_along_axis(shares, best, axis=1), abs=1e-5)


@settings(max_examples=20, deadline=None, derandomize=True)
@given(st.lists(st.integers(5, WIDEST), min_size=1, max_size=8))
def test_subsystems_hold_each_channel_once_and_keep_pairs_together(sizes):
    values, family = families(1, sizes)
    twins = values + 0.001 * np.random.default_rng(2).standard_normal(values.shape)
    parts = find_subsystems(np.hstack([values, twins]))
    assert sorted(np.concatenate(parts)) == list(range(2 * len(family)))
    for part in parts:
        assert len(part) <= WIDEST
        assert set(np.bincount(part % len(family))) <= {0, 2}


def test_a_wide_system_is_judged_by_its_relations_and_stores_no_dense_matrix():
    lookout, _ = learn([families(seed, [8] * 40)[0] for seed in range(2)])
    pack(lookout, arrays := [])
    assert max(array.size for array in arrays) < 320**2 / 3
    values, _ = families(5, [8] * 40)
    assert not watched(lookout, values).findings
    values[100:, 123] += 1
    assert watched(lookout, values).leads == ["c123"]
    assert watched(lookout, values, cuts=[3, 101]).findings == watched(lookout, values).findings
