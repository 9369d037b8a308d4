"""Each vectorised routine beside the plainest way to write it."""

from itertools import combinations, groupby, product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.methods.superposition.conditioning import glitches, still_rows
from cofault.methods.superposition.libraries import algebra
from cofault.methods.superposition.libraries.base import Part, Stretch
from cofault.methods.superposition.libraries.features import LEAD_IN, MEMORIES, with_memory
from cofault.methods.superposition.libraries.snapshots import take_snapshots
from cofault.methods.superposition.search import judge
from cofault.methods.superposition.tracking.timing import EDGE_BONUS, best_span, sharpest_change

seeded = settings(max_examples=25, deadline=None, derandomize=True)
rngs = st.integers(0, 2**32).map(np.random.default_rng)


def covariance(rng, size):
    factor = rng.normal(size=(size, size)) * rng.lognormal(size=size)
    return factor @ factor.T + np.eye(size)


@seeded
@given(rngs, st.integers(1, 9))
def test_distance_and_volume(rng, size):
    stack, errors = np.array([covariance(rng, size) for _ in range(3)]), rng.normal(size=(3, size))
    lengths, volumes = algebra.distance(1e3 * errors, stack)
    assert lengths == pytest.approx(
        [1e6 * e @ np.linalg.inv(c) @ e for e, c in zip(errors, stack, strict=True)]
    )
    assert volumes == pytest.approx(np.log(np.linalg.det(stack)))
    assert algebra.log_determinant(stack) == pytest.approx(volumes)


@seeded
@given(rngs, st.integers(1, 9))
def test_relative_axes_make_both_matrices_diagonal(rng, size):
    signal, noise = covariance(rng, size), covariance(rng, size)
    ratios, filters = algebra.relative_axes(signal, noise)
    assert filters.T @ noise @ filters == pytest.approx(np.eye(size), abs=1e-7)
    assert filters.T @ signal @ filters == pytest.approx(np.diag(ratios), abs=1e-6)


@seeded
@given(rngs)
def test_gaps_take_the_nearest_value_before_them(rng):
    rows = np.where(rng.random((8, 5)) < 0.7, np.nan, rng.normal(size=(8, 5)))
    for column, filled in zip(rows.T, algebra.fill_gaps(rows).T, strict=True):
        latest = next((value for value in column if value == value), 0.0)
        for value, result in zip(column, filled, strict=True):
            latest = value if value == value else latest
            assert result == latest


@seeded
@given(rngs)
def test_memory_is_a_decaying_sum_of_the_rows_before(rng):
    rows = rng.normal(size=(LEAD_IN + 5, 2))
    features = with_memory(Stretch(rows[:LEAD_IN], rows[LEAD_IN:]))
    for at, found in enumerate(features, LEAD_IN):
        expected = [rows[at]]
        for memory in MEMORIES:
            weights = [memory**lag for lag in range(LEAD_IN)]
            total = sum(weight * rows[at - 1 - lag] for lag, weight in enumerate(weights))
            expected.append(total / np.sqrt(sum(weight**2 for weight in weights)))
        assert found == pytest.approx(np.concatenate(expected))


@seeded
@given(rngs, st.integers(0, 6), st.integers(1, 7))
def test_a_cycle_gives_one_snapshot_from_whichever_phase_it_is_read(rng, phase, rows):
    cycle = rng.normal(size=(7, 2))
    endless = np.tile(cycle, (4, 1))[phase:]
    snapshots = take_snapshots(Stretch(endless[:7], endless[7 : 7 + rows], phase), 7)
    level = np.median(cycle, axis=0)
    assert snapshots.reshape(8, 2) == pytest.approx(np.vstack([cycle - level, level]))


@seeded
@given(rngs, st.integers(1, 15))
def test_best_span(rng, rows):
    gains = 15 * rng.normal(size=rows)

    def worth(span):
        return gains[slice(*span)].sum() + EDGE_BONUS * ((span[0] == 0) + (span[1] == rows))

    assert best_span(gains) == slice(*max(combinations(range(rows + 1), 2), key=worth))


@seeded
@given(rngs, st.integers(2, 20))
def test_sharpest_change(rng, count):
    rows = 3 * rng.normal(size=(count, 2))

    def loss(cut):
        return sum(len(part) * np.log1p(part.var(axis=0)).sum() for part in np.split(rows, [cut]))

    assert sharpest_change(rows) == min(range(1, count), key=loss)


@pytest.mark.parametrize("shifts", [{0: -6, 1: 6, 2: 7}, {1: 1.5, 2: 3.5}, {}], ids=str)
def test_the_beam_finds_what_trying_every_claim_finds(model, shifts):
    knowledge = model.method.knowledge
    residuals = 0.4 * np.random.default_rng(0).normal(size=(LEAD_IN + 80, 8))
    residuals[LEAD_IN:, list(shifts)] += list(shifts.values())
    residuals = residuals[:, knowledge.channels] / knowledge.scales
    evidence = knowledge.library.examine(Stretch(*np.split(residuals, [LEAD_IN])), {})

    choices = product([0, *evidence.severities], repeat=len(knowledge.patterns))
    claims = [frozenset(Part(*pair) for pair in enumerate(one) if pair[1]) for one in choices]
    costs = evidence.losses(claims) + [len(claim) for claim in claims]
    assert judge(evidence, knowledge.patterns, {}).claim == claims[costs.argmin()]


@seeded
@given(rngs, st.integers(1, 20))
def test_still_rows(rng, count):
    values = rng.choice([1.0, 1.0, 2.0, np.nan], (count, 3))
    for column, found in zip(values.T, still_rows(values).T, strict=True):
        runs = [len(list(run)) for _, run in groupby(column.tolist())]
        assert found.tolist() == [length for length in runs for _ in range(length)]


def test_only_rare_lone_leaps_are_glitches():
    rows = np.random.default_rng(0).normal(size=(200, 3))
    rows[50, 0] += 100
    rows[50:, 1] += 100
    rows[::10, 2] += 100
    assert np.argwhere(glitches(rows)).tolist() == [[50, 0]]


@pytest.mark.parametrize("count", [1, 5, 12, 40])
def test_stirring_is_what_the_second_moment_holds_above_noise(count):
    rows = np.random.default_rng(count).normal(size=(count, 12)) * np.geomspace(0.1, 5, 12)
    assert algebra.stirring(rows) == pytest.approx(algebra.above_noise(rows.T @ rows / count))
