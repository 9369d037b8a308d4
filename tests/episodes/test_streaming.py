import tracemalloc
from functools import cache

import numpy as np
import pytest
from episodes.rigs import (
    channels_of,
    creeping,
    cyclic,
    learn,
    orbit,
    rows_of,
    steady,
    switched,
    wandering,
    watched,
)
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.episodes import Lookout
from cofault.episodes.alarms import Alarms
from cofault.healthy.tuning import SPANS, TICK
from cofault.model.packing import pack, unpack
from cofault.telemetry.chunks import Clock

PLANTS = {wandering: (), creeping: (), orbit: (), cyclic: (), switched: (0, 1)}


@cache
def lookout_of(plant):
    return learn([plant(seed) for seed in range(3)], inputs=PLANTS.get(plant, ()))[0]


@st.composite
def troubled_runs(draw):
    plant = draw(st.sampled_from(list(PLANTS)))
    values = plant(draw(st.integers(10, 1000)))[: draw(st.integers(0, 900))]
    harms = st.sampled_from([np.nan, 0.5, -3, 40, 3e38, np.inf])
    for _ in range(draw(st.integers(0, 5))):
        start, length = draw(st.integers(0, len(values))), draw(st.integers(1, 200))
        values[start : start + length, draw(st.integers(0, values.shape[1] - 1))] += draw(harms)
    return lookout_of(plant), values


@settings(max_examples=80, deadline=None, derandomize=True)
@given(troubled_runs(), st.data())
def test_the_cut_changes_nothing_and_every_row_is_seen_once(run, data):
    lookout, values = run
    anywhere = st.lists(st.integers(0, len(values)), max_size=12)
    whole = watched(lookout, values)
    cut = watched(lookout, values, data.draw(anywhere | st.just(range(len(values)))))
    assert (cut.events, cut.findings) == (whole.events, whole.findings)
    assert (cut.conclusive, cut.notes) == (whole.conclusive, whole.notes)
    np.testing.assert_array_equal(cut.joined("expected"), whole.joined("expected"))
    np.testing.assert_array_equal(cut.joined("observed"), values.clip(max=1e100))

    row = 0
    for seen in cut.seen:
        assert seen.first_row == row
        assert all(row <= event.row < row + len(seen) for event in seen.events)
        row += len(seen)
    rows = [event.row for event in cut.events]
    assert rows == sorted(rows) and all(0 <= e.since <= e.row for e in cut.events)
    assert len(cut.findings) == sum(event.kind == "opened" for event in cut.events)
    for finding in cut.findings:
        assert finding.channels and 0 < finding.confidence < 1
        assert finding.end is None or finding.end >= finding.start
        assert np.isfinite([(c.observed, c.expected) for c in finding.channels]).all()


@pytest.mark.parametrize("plant", PLANTS)
def test_a_stored_lookout_finds_the_same(plant):
    arrays, values = [], plant(20)
    values[200:, -1] += 30
    restored = unpack(Lookout, pack(lookout_of(plant), arrays), arrays.__getitem__)
    assert watched(restored, values).findings == watched(lookout_of(plant), values).findings != []


@pytest.mark.parametrize(("plant", "offset"), [(steady, 0), (steady, 30), (cyclic, 0)])
def test_memory_does_not_grow_with_the_stream(plant, offset):
    values = plant(21, 12_000) + offset
    watch, rows = lookout_of(plant).watch(channels_of(values.shape[1]), Clock()), rows_of(values)
    tracemalloc.start()
    used = []
    for start in range(0, len(rows), 600):
        watch.feed(rows[start : start + 600])
        used.append(tracemalloc.get_traced_memory()[0])
    tracemalloc.stop()
    assert used[-1] < used[4] + 50_000


@pytest.mark.parametrize("seed", range(30))
def test_an_alarm_covers_the_stretch_of_greatest_gain(seed):
    rng, rows, limit = np.random.default_rng(seed), 160, 1.5
    signal = rng.standard_normal(rows)
    signal[rng.integers(40, 52) : rng.integers(64, 130)] += 3
    signal, reach = signal.clip(-4, 4)[:, None], np.full((2, len(SPANS), 1), np.inf)
    reach[:, :2] = [[20.0], [limit]]
    ratios = np.zeros((TICK + len(SPANS) - 1, 1))
    ratios[TICK] = level = signal[56:64].mean()
    ratios /= limit

    alarms = Alarms(reach, patience=rows)
    assert alarms.trigger(56, ratios, signal[:64])
    for row in range(64, rows, TICK):
        alarms.sustain(row, signal[row : row + TICK])

    gains = signal[:, 0] - level / 2
    stretches = [(a, b) for a in range(64) for b in range(max(a, 56), rows)]
    assert (alarms.start[0], alarms.end[0]) == max(
        stretches, key=lambda s: gains[s[0] : s[1] + 1].sum()
    )
