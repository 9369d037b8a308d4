"""Training data brought to one layout, and new runs brought to a model's."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from telemetry.exports import clean

from cofault import InputError
from cofault.telemetry import read
from cofault.telemetry.chunks import Channel, Chunk, Run
from cofault.telemetry.gather import gather
from cofault.telemetry.intake import Intake
from cofault.telemetry.layout import Layout

FRAME = clean().with_columns(time=pl.int_range(60) * 10.0)
ROW = pl.int_range(60)


def taken(frame, training=FRAME):
    layout, _ = gather(read(training))
    (chunk,) = read(frame).chunks()
    intake = Intake(layout, chunk.run)
    return intake.convert(chunk), " ".join(intake.notes)


def test_names_match_in_any_order_case_and_spacing():
    names = {"bus_voltage": " Bus Voltage", "array_power": "ARRAY-POWER", "Temp (°C)": "temp"}
    rows, notes = taken(FRAME.select(FRAME.columns[::-1]).rename(names))
    assert_array_equal(rows.values, taken(FRAME)[0].values)
    assert not notes


def test_names_that_differ_only_slightly_stay_apart():
    names = ["T", "t", "a_1_1", "a_11", "panel +Y", "panel -Y", "p (inlet)", "p (outlet)"]
    values = np.random.default_rng(0).random((60, 8))
    frame = pl.DataFrame(values, names).with_columns(FRAME["time"])
    assert_array_equal(taken(frame.select(frame.columns[::-1]), frame)[0].values, values)
    rows, _ = taken(frame.select("time", "t", "a_11", "panel -Y", "p (outlet)"), frame)
    assert np.isnan(rows.values[0]).tolist() == [True, False] * 4


def test_units_are_converted_or_left_unchecked():
    kelvin = FRAME.with_columns(pl.col("Temp (°C)") + 273.15).rename({"Temp (°C)": "Temp [K]"})
    assert_allclose(taken(kelvin)[0].values, taken(FRAME)[0].values, atol=1e-9)
    rows, notes = taken(FRAME.rename({"Temp (°C)": "Temp (V)"}))
    assert np.isnan(rows.values[:, 2]).all() and "Temp (°C) was not checked" in notes


def test_missing_and_extra_channels_are_noted():
    rows, notes = taken(FRAME.rename({"array_power": "wheel"}))
    assert rows.fresh[0].tolist() == [True, False, True, True]
    assert "missing, and so not checked: array_power" in notes and "wheel" in notes
    with pytest.raises(InputError, match="none of the model's channels"):
        taken(FRAME.select("time", wheel="array_power"))


def test_states_keep_their_meaning_and_a_new_one_is_minus_one():
    rows, _ = taken(FRAME.head(4).with_columns(mode=pl.Series(["safe", "Eclipse", "sun", None])))
    assert rows.values[:, 3].tolist() == [-1, 0, 1, 1]


@pytest.mark.parametrize("reading", [ROW, ROW * 10.0, 900 - ROW, pl.lit(28), pl.lit(-9999)])
def test_a_known_channel_is_checked_however_it_behaves(reading):
    frame = FRAME.with_columns(bus_voltage=reading)
    assert taken(frame)[0].values[:, 0].tolist() == frame["bus_voltage"].to_list()


def test_a_slow_channel_is_held_for_a_while_and_never_fresh():
    slow = FRAME.with_columns(pl.when(ROW % 5 == 0).then("array_power"))
    rows, _ = taken(slow.with_columns(pl.when(ROW <= 10).then("array_power")), slow)
    assert np.flatnonzero(rows.fresh[:, 1]).tolist() == [0, 5, 10]
    assert rows.values[14, 1] == FRAME[10, "array_power"] and np.isnan(rows.values[40, 1])


def test_cells_filled_down_by_an_exporter_are_not_samples():
    slow = FRAME.with_columns(pl.when(ROW % 5 == 0).then("array_power"))
    for frame in (slow.fill_null(strategy="forward"), slow.with_columns(array_power=1.0)):
        assert_array_equal(taken(frame, slow)[0].fresh, taken(slow, slow)[0].fresh)


def test_a_faster_run_is_thinned_and_a_slower_one_refused():
    rows, notes = taken(FRAME, FRAME.gather_every(3))
    assert rows.times.tolist() == FRAME["time"].gather_every(3).to_list() and "thinned" in notes
    with pytest.raises(
        InputError, match="a row every 30 s, but the model learnt from one every 10"
    ):
        taken(FRAME.gather_every(3))


def test_gaps_stay_and_repeated_rows_go():
    gapped = FRAME.filter(~ROW.is_between(20, 39))
    assert taken(pl.concat([gapped, gapped.head(25)]))[0].times.tolist() == list(gapped["time"])


def naive_hold(times, values, holds):
    held = np.full_like(values, np.nan)
    for row, channel in np.ndindex(values.shape):
        for earlier in range(row + 1):
            if times[row] - times[earlier] <= holds[channel] and not np.isnan(
                values[earlier, channel]
            ):
                held[row, channel] = values[earlier, channel]
    return held


@settings(max_examples=100, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 999),
    cuts=st.lists(st.integers(1, 39), unique=True),
    step=st.sampled_from([1.0, 2.5, 4.0]),
    periods=st.sampled_from([(), (1, 3)]),
)
def test_rows_do_not_depend_on_chunks(seed, cuts, step, periods):
    random = np.random.default_rng(seed)
    times = np.cumsum(random.choice([0, 1, 1, 1, 1, 9], 40)).astype(float)
    values = random.choice([np.nan, 1, 1, 2, 3], (40, 2))
    channels = (Channel("a"), Channel("b"))
    layout = Layout(channels, step, (2 * step, 10 * step), periods)
    chunk = Chunk(Run("file", "run", channels, step=1.0), times, values)
    whole = Intake(layout, chunk.run).convert(chunk)

    intake = Intake(layout, chunk.run)
    pieces = np.split(np.arange(40), sorted(cuts))
    parts = [intake.convert(replace(chunk, times=times[p], values=values[p])) for p in pieces]
    for field in ("times", "values", "fresh"):
        assert_array_equal(np.concatenate([vars(p)[field] for p in parts]), vars(whole)[field])
    if step == 1 and not periods:
        first = np.unique(times, return_index=True)[1]
        assert_array_equal(whole.values, naive_hold(times[first], values[first], layout.holds))


def test_gathering_unites_names_states_rates_and_labels():
    fast = FRAME.with_columns(faults=pl.when(ROW >= 30).then(pl.lit("leak")), count=ROW)
    slow = FRAME.with_columns(mode=pl.lit("SAFE")).gather_every(2).rename(str.upper)
    layout, training = gather(read([fast, slow]), inputs=["MODE"], groups={"eps": "*_*"})
    assert [channel.name for channel in layout.channels] == FRAME.columns[1:]
    assert (layout.step, layout.channels[3].states) == (20, ("ECLIPSE", "SAFE", "SUN"))
    assert (training.faults, training.inputs, training.groups) == (("leak",), (3,), {"eps": (0, 1)})
    assert training.runs[0].active[:, 0].tolist() == [False] * 15 + [True] * 15
    assert any("count (a counter)" in note for note in training.notes)


@pytest.mark.parametrize("option", [{"inputs": ["x"]}, {"ignore": ["x"]}, {"groups": {"g": "x"}}])
def test_a_glob_that_matches_nothing_is_a_slip(option):
    with pytest.raises(InputError, match="matches 'x'"):
        gather(read(FRAME), **option)
