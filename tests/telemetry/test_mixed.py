"""A channel keeps its numbers, however many of its cells hold a historian's words."""

import numpy as np
import polars as pl
import pytest
from live.rig import diagnosed, final, through
from methods.tanks import SENSORS, fitted, run
from numpy.testing import assert_array_equal

import cofault
from cofault.telemetry import limits
from cofault.telemetry.gather import gather

ROW = pl.int_range(pl.len())
PASS = run("left_high", rows=900, lasting=slice(60, None)).select("time", "drive", *SENSORS)
PASS = PASS.with_columns(pl.selectors.float().round(3))
SPOILT = {"late": ROW >= 200, "early": ROW < 700, "amid": ~ROW.is_between(20, 150) & (ROW < 880)}


def spoilt(where, word, columns=("left_a",), frame=PASS):
    cells = (pl.when(where).then(pl.lit(word)).otherwise(pl.col(c).cast(str)) for c in columns)
    return frame.with_columns(own.alias(c) for c, own in zip(columns, cells, strict=True))


def values(telemetry, column="left_a"):
    chunks = list(telemetry.chunks())
    at = [channel.name for channel in chunks[0].run.channels].index(column)
    return np.concatenate([chunk.values[:, at] for chunk in chunks])


@pytest.mark.parametrize("word", ["Bad Input", "I/O Timeout", "inf", "-Infinity", "503 No Reply"])
@pytest.mark.parametrize("where", SPOILT)
def test_words_are_as_blanks_in_files_frames_and_streams(write, word, where):
    model, data = fitted("superposition"), spoilt(SPOILT[where], word)
    expected = diagnosed(model, spoilt(SPOILT[where], None), run="stdin")
    assert diagnosed(model, data, run="stdin") == expected
    assert diagnosed(model, write(data.write_csv()), run="stdin") == expected
    assert final(through(model, data.write_csv()).lines) == expected
    assert final(through(model, data.write_csv(), size=50).lines) == expected
    assert final(through(model, data.write_ndjson()).lines) == expected


@pytest.mark.parametrize("where", SPOILT)
@pytest.mark.parametrize("block_bytes", [4096, limits.BLOCK_BYTES])
@pytest.mark.parametrize("columns", [["left_a"], SENSORS])
def test_the_numbers_are_kept_without_a_model(write, monkeypatch, where, block_bytes, columns):
    monkeypatch.setattr(limits, "BLOCK_BYTES", block_bytes)
    telemetry = cofault.read(write(spoilt(SPOILT[where], "Bad Input", columns).write_csv()))
    assert_array_equal(values(telemetry), spoilt(SPOILT[where], None)["left_a"].cast(float))
    assert_array_equal(values(telemetry, "drive"), PASS["drive"])


def test_a_model_keeps_even_a_single_number(write, monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 4096)
    telemetry = cofault.read(write(spoilt(ROW != 801, "Bad Input").write_csv()))
    kept = values(telemetry.knowing(fitted("superposition").layout.channels))
    assert kept[~np.isnan(kept)].tolist() == [PASS["left_a"][801]]


def test_a_training_file_with_few_numbers_costs_none():
    layout, training = gather(cofault.read([spoilt(ROW != 5, "Bad Input"), PASS]))
    at = [channel.name for channel in layout.channels].index("left_a")
    first, second = (own.rows.values[own.rows.fresh[:, at], at] for own in training.runs)
    assert_array_equal(first, PASS["left_a"][5:6])
    assert_array_equal(second, PASS["left_a"])


def test_a_switch_with_numbered_settings_stays_discrete():
    gear = pl.when(ROW % 4 > 0).then(pl.lit("OFF")).otherwise((ROW % 5).cast(str))
    layout, _ = gather(cofault.read(PASS.with_columns(gear=gear)))
    assert layout.channels[-1].states == ("0", "1", "2", "3", "4", "OFF")


@pytest.mark.parametrize("word", ["Bad Input", None])
def test_rows_without_times_or_readings_still_count(write, word):
    data = spoilt(ROW >= 800, word, SENSORS).select(*SENSORS, mode=pl.lit("ON"))
    assert len(values(cofault.read(write(data.write_csv())))) == len(PASS)
