import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.episodes.kinds import KINDS, Misreadings

ROWS, NOISE = 120, 0.1


def misread(seed):
    """Return one sensor of each kind, in the order of KINDS, and what they should read."""
    rng = np.random.default_rng(seed)
    truth = 20 + np.sin(np.arange(ROWS) / 20 + seed)
    good = truth + NOISE * rng.standard_normal(ROWS)
    readings = [
        np.full(ROWS, good[0]),
        good - truth,
        good - 1,
        good + np.linspace(0, 2, ROWS),
        good + rng.standard_normal(ROWS),
        good + 5 * (rng.random(ROWS) < 0.1),
    ]
    return np.column_stack(readings), np.column_stack([truth] * len(KINDS))


def summed(readings, reference, cuts=()):
    sums = Misreadings(np.full(readings.shape[1], NOISE))
    for rows in np.split(np.arange(ROWS), sorted(cuts)):
        sums.add(readings[rows], reference[rows])
    return sums


@pytest.mark.parametrize("seed", range(20))
def test_each_kind_is_told(seed):
    assert [KINDS[at] for at in summed(*misread(seed)).kinds()] == list(KINDS)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.lists(st.integers(0, ROWS), max_size=6), st.lists(st.integers(0, ROWS - 1), max_size=20))
def test_neither_cuts_nor_gaps_change_the_sums(cuts, gaps):
    readings, reference = misread(0)
    whole = Misreadings(np.full(len(KINDS), NOISE))
    whole.add(np.delete(readings, gaps, axis=0), np.delete(reference, gaps, axis=0))
    readings[gaps] = np.nan
    cut = summed(readings, reference, cuts)
    for sensor in range(len(KINDS)):
        assert cut.evidence(sensor, "x") == whole.evidence(sensor, "x")


def test_the_evidence_is_in_the_sensors_units():
    readings, reference = misread(1)
    told = {kind: summed(readings, reference).evidence(at, "x") for at, kind in enumerate(KINDS)}
    assert (told["stuck"].symptom, told["stuck"].observed) == ("flat", 0)
    assert told["bias"].observed == pytest.approx(readings[:, 2].mean())
    assert told["bias"].expected == pytest.approx(reference.mean())
    assert told["noise"].observed == pytest.approx(1, rel=0.2)
    assert told["spike"].observed - told["spike"].expected == pytest.approx(5, rel=0.05)


def test_a_reset_forgets_one_sensor_alone():
    readings, reference = misread(2)
    sums = summed(readings, reference)
    sums.reset(0)
    sums.add(readings[:, [2]], reference[:, [2]], np.array([0]))
    assert [sums.kind(0), sums.kind(1)] == ["bias", "zero"]
