from itertools import pairwise

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.episodes import Event, Seen
from cofault.methods.matching.windows import BACK_DATED_ROWS, MAX_ROWS, WindowFinder

ROWS = 6000


def find(events, cuts=()):
    """Return the row numbers in each window, and its episodes."""
    finder, found = WindowFinder(), []
    for start, stop in pairwise([0, *sorted(cuts), ROWS]):
        rows = np.arange(start, stop, dtype=float)
        decided = tuple(event for event in events if start <= event.row < stop)
        found += finder.feed(Seen(start, rows, rows[:, None], 0 * rows[:, None], events=decided))
    return [(w.residuals[:, 0].tolist(), episodes) for w, episodes in [*found, *finder.finish()]]


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(st.integers(0, ROWS - 1), min_size=4, max_size=4, unique=True).map(sorted),
    st.lists(st.integers(0, ROWS), max_size=12),
)
def test_a_window_is_an_even_sample_of_its_episode_whatever_the_chunks(moments, cuts):
    onset, opened, last, closed = moments
    first, stride = max(onset, opened - BACK_DATED_ROWS + 1), 1
    while len(range(first, closed + 1, stride)) > MAX_ROWS:
        stride *= 2
    events = [Event(opened, "opened", 0, onset), Event(closed, "closed", 0, last)]
    assert find(events, cuts) == [(list(range(first, last + 1, stride)), [0])]


def test_overlapping_episodes_share_a_window_and_later_ones_get_their_own():
    events = [
        Event(12, "opened", 0, 10),
        Event(22, "opened", 1, 20),
        Event(32, "closed", 0, 30),
        Event(42, "closed", 1, 40),
        Event(5992, "opened", 2, 5990),
    ]
    assert find(events) == [(list(range(10, 41)), [0, 1]), (list(range(5990, ROWS)), [2])]
