"""The closed forms and mean field, against fusion over every joint state of the sensors."""

from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cofault.evidence import Mass, dempster
from cofault.methods.sensor_pairs.calibration import median_of, median_of_others
from cofault.methods.sensor_pairs.fusing import by_health, by_triples, camps, mean_field
from cofault.methods.sensor_pairs.pairs import PairNetwork, masses

FORMULA = 1 / (1 + np.exp(2 * (np.linspace(0, 9, 385) - 3)))
"""The agreement of a pair whose gap is z deviations, with its limit at z = 3."""


def everywhere(count, both, either):
    return both * (1 - np.eye(count)), either * (1 - np.eye(count))


def two_of_four_faulty():
    both, either = everywhere(4, 0.1, 0.8)
    both[1, 2] = both[2, 1] = 0.9
    either[1, 2] = either[2, 1] = 0.05
    return both, either


def at_random(count, seed):
    shares = np.triu(np.random.default_rng(seed).dirichlet([1, 1, 1], (count, count)).T, 1)
    return (shares + shares.mT)[:2]


def states(count, *working):
    """Spell joint states with a 1 for each sensor that works."""
    every = map("".join, product("01", repeat=count))
    return tuple(state for state in every if all(state[at] == "1" for at in working))


def refined(both, either, i, j):
    frame, agreed = states(len(both)), states(len(both), i, j)
    rest = 1 - both[i, j] - either[i, j]
    pair = Mass(("both", "either"), {"both": both[i, j], "either": either[i, j], ...: rest})
    return pair.refine({"both": agreed, "either": sorted(set(frame) - set(agreed))})


def coarsened(joint, count, sensor):
    works = states(count, sensor)
    return joint.coarsen({"works": works, "faulty": set(states(count)) - set(works)})


def exact(both, either):
    return dempster(*(refined(both, either, *pair) for pair in combinations(range(len(both)), 2)))


def interval(mass):
    return mass.belief("works"), mass.plausibility("works")


def step_by_step(both, either):
    """The paper's scheme as it is told: refine, combine, coarsen, and combine again."""
    count = len(both)
    said = [[] for _ in range(count)]
    for one, other in combinations(combinations(range(count), 2), 2):
        if len(sensors := {*one, *other}) == 3:
            joint = dempster(refined(both, either, *one), refined(both, either, *other))
            for sensor in sensors:
                said[sensor].append(coarsened(joint, count, sensor))
    return np.array([interval(dempster(*sources)) for sources in said])


def triples(both, either):
    return np.vstack(by_triples(both[None], either[None])).T


def test_every_scheme_gives_the_papers_verdict_on_four_sensors():
    def mirrored(faulty, working):
        return pytest.approx(np.array([faulty, working, working, faulty]), abs=5e-5)

    both, either = two_of_four_faulty()
    intervals = np.array([interval(coarsened(exact(both, either), 4, at)) for at in range(4)])
    assert intervals == mirrored([0.0611, 0.1602], [0.8810, 0.9711])
    assert triples(both, either) == mirrored([0.1462, 0.1698], [0.9999, 1.0000])
    health = mean_field(both[None], either[None])
    assert health[0] == mirrored(0.1818, 0.7320)
    belief, plausibility = by_health(both[None], either[None], health)
    assert (belief <= plausibility).all()
    assert plausibility[0, 0] < 0.5 < belief[0, 1]


@pytest.mark.parametrize(("count", "seed"), [(3, 0), (4, 1), (4, 2), (5, 3)])
def test_the_closed_form_is_the_papers_scheme(count, seed):
    pairs = at_random(count, seed)
    np.testing.assert_allclose(triples(*pairs), step_by_step(*pairs))


def test_the_papers_scheme_counts_each_pair_four_times_among_four():
    pairs = everywhere(4, 0.2, 0)
    assert coarsened(exact(*pairs), 4, 0).belief("works") == pytest.approx(0.488)
    assert triples(*pairs)[0, 0] == pytest.approx(0.9313, abs=5e-5)


@pytest.mark.parametrize(("count", "agreeing", "all_"), [(3, 5, 15), (4, 12, 103), (5, 27, 1265)])
def test_exact_fusion_outgrows_the_joint_states(count, agreeing, all_):
    assert len(exact(*everywhere(count, 0.2, 0)).to_dict()) == agreeing
    assert len(exact(*everywhere(count, 0.2, 0.3)).to_dict()) == all_


def test_mean_field_approximates_the_plausibilities_of_exact_fusion():
    both, either = at_random(4, 0)
    joint, weights = exact(both, either), np.log((1 - either) / (1 - both))
    for state in states(4):
        works = np.array(list(state), int)
        ratio = joint.plausibility(state) / joint.plausibility("0000")
        assert ratio == pytest.approx(np.exp(works @ weights @ works / 2))
    (health,) = mean_field(both[None], either[None])
    averaged = weights @ health / (health.sum() - health)
    assert health == pytest.approx(1 / (1 + np.exp(-averaged)), abs=1e-5)


def test_masses_of_a_gap():
    both, either = masses(FORMULA, np.array([0, 3, 6, np.nan]) / 3)
    assert both == pytest.approx([0.9477, 0.4750, 0.0023, 0], abs=5e-5)
    assert either == pytest.approx([0.0023, 0.4750, 0.9477, 0], abs=5e-5)


@pytest.mark.parametrize(("biased", "blamed"), [(0, 0), (60, 60), (90, 90), (120, 80)])
def test_mean_field_trusts_the_largest_camp_of_two_hundred(biased, blamed):
    readings = np.random.default_rng(0).normal(size=200) + 10 * (np.arange(200) < biased)
    gaps = np.abs(readings[:, None] - readings) / (3 * np.sqrt(2)) + np.diag([np.nan] * 200)
    both, either = masses(FORMULA, gaps[None])
    found = mean_field(both, either)[0] < 0.5
    assert (found.sum(), found[0]) == (blamed, 0 < biased < 100)
    assert np.ravel(camps(both > either)).tolist() == [200 - blamed, blamed]


def test_the_network_doubts_a_gap_the_more_softly_the_noisier_health_is():
    noise, gaps = np.random.default_rng(0).normal(size=1000), np.array([0, 0.8, 1, 1.2, 3])
    quiet, noisy = (PairNetwork.learn(size * noise).agreement(gaps) for size in (0.05, 0.3))
    assert quiet == pytest.approx([1, 1, 0.5, 0, 0], abs=0.1)
    assert 0.6 < noisy[1] < 0.85


@settings(derandomize=True, max_examples=50, deadline=None)
@given(arrays(float, (2, 5), elements=st.sampled_from([np.nan, -1, 0, 0.5, 2, 7])))
def test_medians_skip_what_is_missing(values):
    def naive(row):
        return np.median(row[~np.isnan(row)]) if (~np.isnan(row)).any() else np.nan

    np.testing.assert_array_equal(median_of(values)[:, 0], [naive(row) for row in values])
    others = np.array([[naive(np.delete(row, at)) for at in range(5)] for row in values])
    known = ~np.isnan(values)
    np.testing.assert_array_equal(median_of_others(values)[known], others[known])
