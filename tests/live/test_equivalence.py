"""The last word on each finding is that of `diagnose`, whatever the method and whatever befalls."""

from functools import cache
from itertools import pairwise

import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from live.rig import Bench, diagnosed, final
from methods.tanks import EVENTFUL, fitted, run

from cofault.live import Monitor
from cofault.methods import METHODS

pytestmark = pytest.mark.parametrize("method", METHODS)

STUCK = pl.when(pl.col("time") > 50).then(20.0).otherwise("left_c")
DATA = pl.concat([run("right_low").with_columns(left_c=STUCK), EVENTFUL])
HEADER, *LINES = DATA.write_csv().encode().splitlines(keepends=True)


@cache
def expected(method):
    return diagnosed(fitted(method), DATA)


@settings(deadline=None, derandomize=True, max_examples=6, phases=[Phase.generate])
@given(
    cuts=st.lists(st.floats(0, 1), max_size=8),
    restart=st.integers(1, len(LINES)),
    replayed=st.sampled_from([0, 5, len(LINES)]),
    halt=st.sampled_from([Bench.stop, Bench.pause]),
)
def test_any_chunking_and_a_restart_anywhere(
    method, tmp_path_factory, cuts, restart, replayed, halt
):
    state, again = tmp_path_factory.mktemp("state") / "state", min(replayed, restart)
    lines = []
    for part, end in ((LINES[:restart], halt), (LINES[restart - again :], Bench.end)):
        bench, data = Bench(fitted(method), state), b"".join([HEADER, *part])
        for start, stop in pairwise([0, *sorted(cuts), 1]):
            bench.feed(data[round(start * len(data)) : round(stop * len(data))])
        lines += end(bench).lines
    assert final(lines) == expected(method)
    assert bench.losses == ({"repeated": again} if again else {})


def test_rows_one_at_a_time_are_reported_early_and_without_chatter(method):
    monitor, lines, opened = Monitor(fitted(method)), [], {}
    for row in DATA.iter_rows(named=True):
        for event in monitor.feed(row):
            lines.append(event.to_dict())
            opened.setdefault(event.id, row["time"] - event.finding.detected)
    lines += [event.to_dict() for event in monitor.finish()]
    assert final(lines) == expected(method)
    assert len(opened) >= len(expected(method))
    assert max(opened.values()) < 16
    assert len(lines) <= 5 * len(expected(method))
