"""Broken sensors in a plant whose channels are alike only through its mode and its cycle."""

import numpy as np
import pytest
from episodes.networks import found, method_of, spans

PERIOD, ONSET = 24, 300
LEVELS = np.array([100, 4, 20, 30, 400])
BY_MODE = np.array([40, 1.5, 8, 12, 0])
NOISE = np.array([1, 0.04, 0.4, 0.3, 1.5])
PRESSURE, SUPPLY = 2, 5


def station(seed, rows=900):
    """A mode, four gauges that obey it, and a supply that is noisier at one time of day."""
    rng = np.random.default_rng(seed)
    mode = (np.repeat(np.arange(rows), rng.integers(30, 90, rows))[:rows] % 2)[:, None]
    day = np.sin(2 * np.pi * np.arange(rows) / PERIOD)[:, None]
    noise = NOISE * rng.standard_normal((rows, 5)) * (1 + (day > 0.5) * [0, 0, 0, 0, 1])
    values = LEVELS + mode * BY_MODE + day * [10, 0.3, 2, 2, 0] + noise
    return np.hstack([mode, values.round(3)])


def findings_on(values, cuts=()):
    return found(values, cuts, method_of(station, (0,)), ask=bool(cuts))


@pytest.mark.parametrize("channel", range(1, 6))
@pytest.mark.parametrize("seed", [10, 11])
def test_a_noisy_channel_that_holds_a_value_is_stuck(channel, seed):
    values = station(seed)
    values[ONSET:, channel] = values[ONSET, channel]
    assert spans(findings_on(values)) == [(f"c{channel}:stuck", ONSET, None)]


def test_a_dead_sensor_is_told_beside_what_it_should_read():
    values = station(12)
    values[ONSET:, SUPPLY] = 0
    (finding,) = findings_on(values)
    assert finding.fault == "c5:zero"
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
