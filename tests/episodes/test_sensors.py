"""Broken sensors, with no fault examples."""

import pickle

import numpy as np
import pytest
from episodes.networks import NOISE, SIBLINGS, found, method_of, room, spans
from episodes.rigs import channels_of, cyclic, orbit, rows_of, steady, switched, training_of
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.episodes.sensors.stillness import Stopwatch
from cofault.episodes.sensors.witnesses import Witnesses
from cofault.healthy.tuning import TICK
from cofault.methods.superposition import Superposition
from cofault.telemetry.chunks import Clock
from cofault.types import no_progress

MISREADINGS = {
    "stuck": lambda x: np.full_like(x, x[0]),
    "zero": lambda x: 0 * x,
    "bias": lambda x: x + 6,
    "drift": lambda x: x - 0.5 * np.arange(1, len(x) + 1),
    "noise": lambda x: x + 40 * NOISE * np.random.default_rng(len(x)).standard_normal(len(x)),
}


def misread(values, *faults):
    for channel, kind, start, stop in faults:
        values[start:stop, channel] = MISREADINGS[kind](values[start:stop, channel])
    return values


def assert_found(findings, *faults):
    told = sorted(spans(findings), key=lambda span: span[0] or "")
    assert [name for name, *_ in told] == [f"c{at}:{kind}" for at, kind, *_ in sorted(faults)]
    for (_, first, last), (*_, start, stop) in zip(told, sorted(faults), strict=True):
        assert (first, last) == pytest.approx((start, stop - 1), abs=4)


@pytest.mark.parametrize("seed", range(10, 20))
def test_a_healthy_network_is_left_alone(seed):
    assert found(room(seed)) == []


@pytest.mark.parametrize("kind", MISREADINGS)
@pytest.mark.parametrize("seed", range(3))
def test_each_kind_is_named_and_dated(kind, seed):
    fault = (seed, kind, 200 + 5 * seed, 500)
    assert_found(found(misread(room(20 + seed), fault)), fault)


def test_a_sensor_is_detected_at_its_alarm_and_named_later():
    values = misread(room(22), (1, "bias", 203, 800))
    tracker, rows, names = method_of().track(channels_of(8), Clock()), rows_of(values), []
    for part in (rows[:208], rows[208:240]):
        tracker.feed(part)
        names.append([(finding.fault, finding.detected) for finding in tracker.so_far()])
    assert names == [[(None, 203)], [("c1:bias", 203)]]
    assert tracker.take_settled() == ()


def test_each_spike_is_a_finding():
    values, rows = room(23), [100, 103, 130, 400, 797]
    values[rows, 2] += [9, -14, 9, 12, 20]
    findings = found(values)
    assert spans(findings) == [("c2:spike", row, row) for row in rows]
    assert findings[1].channels[0].observed == values[103, 2]
    assert findings[1].channels[0].expected == pytest.approx(values[103, 2] + 14, abs=0.3)


def test_most_of_a_network_may_misread_each_in_its_own_time():
    faults = [(at, kind, 100 + 37 * at, 480 + 41 * at) for at, kind in enumerate(MISREADINGS)]
    assert_found(found(misread(room(24), *faults)), *faults)


@pytest.mark.parametrize("kind", ["bias", "drift", "noise", "stuck"])
def test_or_all_at_once_and_alike(kind):
    faults = [(at, kind, 200, 400 + at) for at in range(SIBLINGS - 2)]
    assert_found(found(misread(room(25), *faults)), *faults)


def test_a_slow_drift_is_dated_back_and_its_alarm_withdrawn():
    values = room(26)
    values[200:, 1] += np.linspace(0, 4, 600)
    ((name, start, end),) = spans(found(values))
    assert (name, end) == ("c1:drift", None)
    assert 200 <= start < 240


def test_a_sensor_may_misread_from_the_first_row():
    assert spans(found(misread(room(27), (3, "bias", 0, 800)))) == [("c3:bias", 0, None)]


@pytest.mark.parametrize(
    "moved", [range(SIBLINGS), [6], [6, 7], [0, 6]], ids=["room", "gauge", "gauges", "both"]
)
def test_a_fault_in_the_plant_is_not_blamed_on_a_sensor(moved):
    values = room(28)
    values[300:, moved] += 15
    findings = found(values)
    assert findings
    assert all(finding.fault is None for finding in findings)


def test_a_gauge_that_nothing_vouches_for_is_named_only_for_the_impossible():
    values = misread(
        room(29), (6, "stuck", 100, 200), (7, "zero", 300, 400), (7, "noise", 650, 750)
    )
    values[520, 6] += 15
    assert [finding.fault for finding in found(values)] == ["c6:stuck", "c7:zero", "c6:spike", None]


def test_stale_telemetry_blames_no_sensor_and_is_not_healthy():
    values = room(34)
    values[700:] = values[699]
    tracker = method_of().track(channels_of(8), Clock())
    tracker.feed(rows_of(values))
    outcome = tracker.finish()
    assert not outcome.conclusive
    assert "stale" in outcome.notes[0]
    assert not any(finding.fault for finding in outcome.findings)


def test_a_channel_that_saturates_is_not_stuck():
    values = room(30)
    values[200:, 6] = np.minimum(values[200:, 6] + 0.2 * np.arange(600), 40)
    assert [finding.fault for finding in found(values)] == [None]


@pytest.mark.parametrize("kind", MISREADINGS)
def test_a_broken_sensor_does_not_hide_a_fault_in_the_plant(kind):
    values = room(31)
    values[400:600, :SIBLINGS] += 12 * np.linspace(0.8, 1.2, SIBLINGS)
    sensor, plant = found(misread(values, (0, kind, 150, 800)))
    assert (sensor.fault, sensor.end) == (f"c0:{kind}", None)
    assert spans([plant]) == [(None, 400, 599)]
    assert "c0" not in [channel.name for channel in plant.channels]


def test_a_sensor_that_breaks_during_a_fault_leaves_it_standing():
    values = room(32)
    values[200:600, :SIBLINGS] += 12 * np.linspace(0.8, 1.2, SIBLINGS)
    findings = found(misread(values, (4, "zero", 350, 450)))
    assert spans(findings) == [(None, 200, 599), ("c4:zero", 350, 449)]


PLANTS = {room: (), steady: (), orbit: (), cyclic: (), switched: (0, 1)}


@st.composite
def troubled_runs(draw):
    plant = draw(st.sampled_from([room, room, *PLANTS]))
    values = plant(draw(st.integers(10, 1000)))[: draw(st.integers(1, 800))]
    for _ in range(draw(st.integers(0, 6))):
        start = draw(st.integers(0, len(values) - 1))
        rows = slice(start, start + draw(st.sampled_from([1, 2, 7, 20, 90, 300])))
        at = draw(st.integers(0, values.shape[1] - 1))
        harm = draw(st.sampled_from([*MISREADINGS, np.nan, 0.5, 3e38]))
        values[rows, at] = MISREADINGS.get(harm, lambda x, by=harm: x + by)(values[rows, at])
    return method_of(plant, PLANTS[plant]), values


@settings(max_examples=60, deadline=None, derandomize=True)
@given(troubled_runs(), st.lists(st.integers(0, 800), max_size=12))
def test_neither_the_cut_nor_asking_changes_a_finding(run, cuts):
    method, values = run
    findings = found(values, method=method)
    assert found(values, [min(cut, len(values)) for cut in cuts], method, ask=True) == findings
    for finding in findings:
        assert finding.start <= finding.detected
        assert finding.end is None or finding.start <= finding.end
        assert 0 < finding.confidence < 1
        assert np.isfinite([(c.observed, c.expected) for c in finding.channels]).all()


def test_memory_stays_flat_over_many_misreadings():
    values, sizes, count = room(33, 12_000), [], 0
    values[::9, 5] += 10
    misread(values, *((at % 3, "bias", 300 * at + 50, 300 * at + 200) for at in range(40)))
    tracker, rows = method_of().track(channels_of(8), Clock()), rows_of(values)
    for start in range(0, len(rows), 1200):
        tracker.feed(rows[start : start + 1200])
        count += len(tracker.take_settled())
        sizes.append(len(pickle.dumps(tracker)))
    assert count > 1300
    assert sizes[-1] < 1.05 * sizes[1]


def some_witnesses(rng, count=7):
    slopes = np.where(rng.random((count, 4)) < 0.3, np.nan, rng.normal(size=(count, 4)))
    peers = rng.integers(0, count, (count, 4))
    return Witnesses(peers, slopes, np.isfinite(slopes), np.ones(count, bool))


@pytest.mark.parametrize("seed", range(10))
def test_testimony_is_the_median_of_the_trusted(seed):
    rng = np.random.default_rng(seed)
    witnesses, trusted = some_witnesses(rng), rng.random(7) < 0.7
    series = np.where(rng.random((5, 7)) < 0.2, np.nan, rng.normal(size=(5, 7)))
    medians = witnesses.testimony(series, trusted, np.arange(7)).mean(axis=0)
    for (row, channel), median in np.ndenumerate(medians):
        pairs = zip(witnesses.peers[channel], witnesses.slopes[channel], strict=True)
        said = [slope * series[row, peer] for peer, slope in pairs if trusted[peer]]
        said = [value for value in said if not np.isnan(value)]
        assert median == pytest.approx(np.median(said) if said else np.nan, nan_ok=True)


@pytest.mark.parametrize("seed", range(10))
def test_the_stopwatch_counts_the_ticks_that_hold_a_value(seed):
    rng = np.random.default_rng(seed)
    values = (rng.random((40 * TICK, 7)) < 0.05).cumsum(axis=0).astype(float)
    witnesses = some_witnesses(rng)
    stopwatch, counts = Stopwatch(witnesses, np.arange(7), np.ones(7, bool)), []
    for part in np.split(values, [3 * TICK, 4 * TICK, 25 * TICK]):
        counted = np.zeros((2, len(part) // TICK, 7), int)
        if held := stopwatch.advance(part):
            counted[:, :, held.channels] = held.ticks, held.missed
        counts += list(counted.swapaxes(0, 1))

    ticks, missed = np.zeros((2, 7), int)
    for tick in range(1, 40):
        moved = values[tick * TICK - 1] != values[tick * TICK + TICK - 1]
        for at in range(7):
            peers = witnesses.peers[at][np.isfinite(witnesses.slopes[at])]
            ticks[at] = 0 if moved[at] else ticks[at] + 1
            missed[at] = 0 if moved[at] else missed[at] + (2 * moved[peers].sum() > len(peers))
        np.testing.assert_array_equal(counts[tick], [ticks, missed])


def loose(seed, rows=800):
    """Ten sensors of one thing, each of which wanders by itself nearly as much."""
    own = np.hstack([room([seed, at], rows)[:, -2:] for at in range(5)])
    return room(seed, rows)[:, :1] + own


def test_a_loose_network_is_known_by_its_whole():
    method, faults = method_of(loose), [(at, "bias", 200, 400) for at in range(3)]
    assert method.habits.witnesses.networked.all()
    assert_found(found(misread(loose(40), *faults), method=method), *faults)
    assert not method_of(steady).habits.witnesses.networked.any()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("channels", [1, 2, 8])
@pytest.mark.parametrize("rows", [32, 300])
def test_the_least_training_and_a_constant_channel_are_no_trouble(channels, rows):
    values = np.column_stack([room(41, rows + 200)[:, :channels], np.zeros(rows + 200)])[
        :, -channels:
    ]
    method = Superposition.learn(training_of([values[:rows]]), no_progress)[0]
    values[rows + 100 :, 0] += 1000
    assert found(values[rows:], method=method)
