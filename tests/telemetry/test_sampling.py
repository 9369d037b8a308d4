"""Training data past the limit is sampled. The channel `row` tells which rows were kept."""

import numpy as np
import polars as pl
import pytest
from numpy.testing import assert_array_equal

from cofault import InputError
from cofault.telemetry import limits, read
from cofault.telemetry.gather import gather
from cofault.telemetry.training import stretches

ROWS, ROOM = 200_000, 20_000
ROW = pl.col("time")


@pytest.fixture(autouse=True)
def little_room(monkeypatch):
    monkeypatch.setattr(limits, "TRAINING_VALUES", 0)
    monkeypatch.setattr(limits, "FEWEST_TRAINING_ROWS", ROOM)


def recording(rows=ROWS, **columns):
    volts = np.random.default_rng(0).normal(size=rows)
    return pl.DataFrame({"time": np.arange(rows), "volts": volts}).with_columns(**columns)


def named(name, where):
    return pl.when(where).then(pl.lit(name))


def kept_rows(training):
    return np.concatenate([run.rows.times for run in training.runs]).astype(int)


def test_data_that_fits_is_kept_whole():
    _, training = gather(read(recording(ROOM, run=ROW // 5000)))
    assert [len(run.rows) for run in training.runs] == [5000] * 4
    assert (training.notes, training.run_rows) == ((), 5000)


def test_long_data_is_kept_as_unbroken_stretches_from_all_over():
    frame = recording()
    _, training = gather(read(frame))
    rows = kept_rows(training)
    assert 0.95 * ROOM < len(rows) < 1.1 * ROOM
    assert np.bincount(rows * 8 // ROWS, minlength=8).min() > ROOM / 20
    assert np.median([len(run.rows) for run in training.runs]) >= ROOM / 16
    for run in training.runs:
        assert (np.diff(run.rows.times) == 1).all()
        assert_array_equal(run.rows.values[:, 0], frame["volts"][run.rows.times.astype(int)])
    assert training.run_rows == ROWS
    assert f"learnt from {len(rows):,} of the 200,000 rows" in training.notes[0]


def test_short_runs_are_kept_whole_or_not_at_all():
    _, training = gather(read(recording(run=ROW // 500)))
    assert [len(run.rows) for run in training.runs] == [500] * (ROOM // 500)
    assert training.run_rows == 500


def test_the_sample_does_not_depend_on_the_chunks(monkeypatch):
    frame = recording(faults=named("leak", ROW % 30_000 > 29_000))
    whole = kept_rows(gather(read(frame))[1])
    monkeypatch.setattr(limits, "BLOCK_BYTES", 24 * 777)
    assert_array_equal(kept_rows(gather(read(frame))[1]), whole)


def test_every_example_keeps_its_lead_in_and_its_start():
    onsets = np.arange(10_000, ROWS, 10_000)
    faulty = (ROW % 10_000 < 7000) & (ROW >= 10_000)
    _, training = gather(read(recording(faults=named("leak", faulty))))
    rows = kept_rows(training)
    assert np.isin(onsets[:, None] + np.arange(-256, 256), rows).all()
    assert len(rows) < 5.5 * ROOM
    starts = [run.rows.times[s.start] for run in training.runs for s in stretches(~run.healthy)]
    assert starts == onsets.tolist()
    assert "19 of 19 labelled examples" in training.notes[0]


def test_a_common_fault_does_not_crowd_out_a_rare_one():
    rare = named("rare", (ROW % 20_000).is_between(19_600, 19_650) & (ROW > 140_000))
    _, training = gather(read(recording(faults=rare.otherwise(named("flap", ROW % 900 < 30)))))
    examples = np.sum(
        [[len(stretches(own)) for own in run.active.T] for run in training.runs], axis=0
    )
    assert training.faults == ("flap", "rare")
    assert 20 < examples[0] < 100 and examples[1] == 3


def test_rare_modes_are_kept():
    frame = recording(
        mode=named("SAFE", ROW == 66_666).otherwise(pl.lit("SUN")),
        relay=(ROW == 111_111).cast(pl.Int8),
        pump=(ROW % 1000 < 10).cast(pl.Int8),
        valve=((ROW % 1000 > 990) | (ROW == 133_005)).cast(pl.Int8),
        load=pl.when(ROW == 155_555).then(50).otherwise(pl.col("volts").reverse()),
        late=pl.when(ROW.is_between(177_700, 177_800)).then("volts"),
    )
    rare = [66_666, 111_111, 133_005, 155_555, 177_777]
    assert not np.isin(rare, kept_rows(gather(read(recording()))[1])).any()
    assert np.isin(rare, kept_rows(gather(read(frame), inputs=["pump", "valve", "load"])[1])).all()


def test_endless_kinds_of_fault_are_refused(monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_VALUES", 10_000)
    with pytest.raises(InputError, match="are the labels names of faults"):
        gather(read(recording(faults=pl.format("f{}", ROW // 300))))
