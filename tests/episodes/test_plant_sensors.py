"""Broken sensors in a plant whose channels are alike only through its mode."""

import numpy as np
import pytest
from episodes.networks import found, method_of, spans
from episodes.rigs import cyclic

ONSET = 300
LEVELS = np.array([100, 4, 20, 30, 400])
BY_MODE = np.array([40, 1.5, 8, 12, 0])
NOISE = np.array([1, 0.04, 0.4, 0.3, 1.5])
PRESSURE, SUPPLY = 2, 5


def station(seed, rows=900):
    """A mode, four gauges that obey it, and a supply that does not."""
    rng = np.random.default_rng(seed)
    mode = (np.repeat(np.arange(rows), rng.integers(30, 90, rows))[:rows] % 2)[:, None]
    values = LEVELS + mode * BY_MODE + NOISE * rng.standard_normal((rows, 5))
    return np.hstack([mode, values.round(3)])


def findings_on(values, cuts=()):
    return found(values, cuts, method_of(station, (0,)), ask=bool(cuts))


@pytest.mark.parametrize("channel", range(1, 6))
@pytest.mark.parametrize("seed", [10, 11])
def test_a_noisy_channel_that_holds_a_value_is_stuck(channel, seed):
    values = station(seed)
    values[ONSET:, channel] = values[ONSET, channel]
    assert spans(findings_on(values)) == [(f"c{channel}:stuck", ONSET, None)]


def gusty(seed):
    """A cycle, and a supply that is noisier in one half of it."""
    values = cyclic(seed)
    rows = np.arange(len(values))
    noise = np.random.default_rng(seed).standard_normal(len(rows)) * (1 + 2 * (rows % 30 < 15))
    return np.column_stack([values, 400 + noise])


def test_a_dead_sensor_is_told_beside_what_it_should_read():
    values = gusty(12)
    values[ONSET:, 3] = 0
    (finding,) = found(values, method=method_of(gusty))
    assert finding.fault == "c3:zero"
    assert finding.channels[0].expected == pytest.approx(400, abs=2)


@pytest.mark.parametrize("rows", [slice(ONSET, None), slice(ONSET, ONSET + 1)])
def test_a_wild_reading_does_not_spoil_what_was_expected(rows):
    values = station(13)
    values[rows, PRESSURE] = 1e30
    (finding,) = findings_on(values)
    assert 0 < finding.channels[0].expected < 6


@pytest.mark.parametrize("seed", range(14, 18))
def test_ordinary_readings_between_spikes_are_no_spikes(seed):
    values = station(seed)
    values[ONSET::40, PRESSURE] += 1.5
    findings = findings_on(values)
    assert sum(finding.fault == "c2:spike" for finding in findings) >= 13
    assert {finding.start for finding in findings} <= set(range(ONSET, 900, 40))


def with_error(kind, channels, seed=20, stop=900):
    values, rows = station(seed), stop - ONSET
    errors = {
        "bias": np.full(rows, 15.0),
        "drift": np.linspace(0, 40, rows),
        "noise": 8 * np.random.default_rng(seed).standard_normal(rows),
    }
    for channel in channels:
        values[ONSET:stop, channel] += errors[kind] * NOISE[channel - 1]
    return values


@pytest.mark.parametrize("kind", ["bias", "drift", "noise"])
@pytest.mark.parametrize("channel", range(1, 5))
def test_a_channel_that_stays_wrong_without_its_companions_is_named(kind, channel):
    values = with_error(kind, [channel], seed=20 + channel, stop=750)
    findings = findings_on(values)
    ((name, start, end),) = spans(findings)
    assert name == f"c{channel}:{kind}"
    assert start == pytest.approx(ONSET, abs=40 if kind == "drift" else 4)
    assert end == pytest.approx(749, abs=4)
    assert findings_on(values, cuts=[333, 370, 500]) == findings


def test_a_slow_drift_keeps_the_times_of_its_alarm():
    values = station(25, 3000)
    values[ONSET:, PRESSURE] += np.linspace(0, 12, 2700) * NOISE[1]
    (early,), (late,) = findings_on(values[:1200]), findings_on(values)
    assert (early.fault, late.fault) == (None, "c2:drift")
    assert late.start == pytest.approx(early.start, abs=32)
    assert late.detected < 1200


@pytest.mark.parametrize("kind", ["bias", "drift", "noise"])
@pytest.mark.parametrize("channels", [[SUPPLY], [1, PRESSURE]], ids=["no companion", "in company"])
def test_what_the_plant_could_do_is_not_blamed_on_a_sensor(kind, channels):
    assert {finding.fault for finding in findings_on(with_error(kind, channels))} == {None}


def test_a_companion_that_is_not_seen_cannot_vouch():
    values = with_error("bias", [PRESSURE])
    values[:, [1, 3, 4]] = np.nan
    assert [finding.fault for finding in findings_on(values)] == [None]
