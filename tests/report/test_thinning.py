from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.report.thinning import Lines, Sieve, merged


def lines_of(observed, expected):
    rows = np.broadcast_to(np.arange(observed.shape[1]), observed.shape)
    return Lines(rows, rows * 2.0, observed, expected, expected - 1, expected + 1)


def naive_rows(observed, expected, most):
    if len(observed) <= most:
        return list(range(len(observed)))
    width = 1
    while -(-len(observed) // width) > most // 4:
        width *= 2
    kept = set()
    for start in range(0, len(observed), width):
        for values in (observed, observed - expected):
            known = [r for r in range(len(values))[start : start + width] if values[r] == values[r]]
            kept |= {pick(known or [start], key=values.__getitem__) for pick in (min, max)}
    return sorted(kept)


@settings(max_examples=80, deadline=None, derandomize=True)
@given(
    st.integers(1, 300),
    st.integers(4, 60),
    st.lists(st.integers(0, 300), max_size=6),
    st.sampled_from([0, 0.3, 0.95]),
)
def test_any_cutting_keeps_the_rows_of_the_plain_loops(rows, most, cuts, blank):
    rng = np.random.default_rng(rows)
    observed, expected = np.where(
        rng.random((2, 3, rows)) < blank, np.nan, rng.integers(0, 9, (2, 3, rows))
    )
    lines, sieve = lines_of(observed, expected), Sieve(most)
    for start, stop in pairwise([0, *sorted(cuts), 300]):
        sieve.add(lines.part(points=slice(start, stop)))
    assert sieve.kept.rows.shape[1] <= most
    for at in range(3):
        kept, wanted = merged([(sieve, at)]), naive_rows(observed[at], expected[at], most)
        assert kept.rows[0].tolist() == wanted
        np.testing.assert_array_equal(kept.observed[0], observed[at, wanted])


def test_a_spike_within_the_swing_of_a_cycle_survives():
    expected = 10 * np.sin(np.arange(50_000) / 5)[None]
    observed = expected.copy()
    row = 31_000 + np.abs(expected[0, 31_000:31_020]).argmin()
    observed[0, row] += 3
    sieve = Sieve(100)
    sieve.add(lines_of(observed, expected))
    assert row in sieve.kept.rows
