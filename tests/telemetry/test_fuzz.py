"""Whatever it is handed, the reader gives sound rows or one line that says why not."""

import json
import zipfile
from datetime import timedelta
from random import Random

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from telemetry import hostile
from telemetry.exports import only, runs

from cofault import InputError
from cofault.telemetry import read
from cofault.telemetry.gather import gather
from cofault.telemetry.summary import summarise


@settings(max_examples=300, deadline=None, derandomize=True)
@given(seed=st.integers(0, 2**32))
def test_any_input_gives_sound_rows_or_one_line(tmp_path_factory, seed):
    random, folder = Random(seed), tmp_path_factory.getbasetemp()
    sources = [hostile.source(random, folder / f"{n}.csv") for n in range(random.randint(1, 2))]
    try:
        telemetry = read(sources, **hostile.options(random, folder))
        for chunk in telemetry.chunks():
            assert len(chunk) and np.isfinite(chunk.times).all()
            assert (np.diff(chunk.times) >= 0).all()
            assert chunk.values.shape == (len(chunk), len(chunk.run.channels))
            assert not np.isinf(chunk.values).any()
        json.dumps([run.to_dict() for run in summarise(telemetry)], allow_nan=False)
        gather(telemetry)
    except InputError as error:
        assert "\n" not in str(error)


@pytest.mark.parametrize("name", ["*", "^a$"])
def test_a_struct_may_be_named_like_a_pattern(tmp_path, name):
    frame = pl.DataFrame({"time": [0, 1], name: [{"volts": 1.5}, {"volts": 2.5}]})
    frame.write_parquet(tmp_path / "pass.parquet")
    for source in (frame, tmp_path / "pass.parquet"):
        assert only(source).columns == {f"({name}).volts": [1.5, 2.5]}


def test_a_time_that_overflowed_is_no_time():
    seen = only(pl.DataFrame({"time": [0.0, 1, 1e308, -1e308, 4], "volts": [1.5, 2, 3, 4, 2]}))
    assert seen.times == [0, 1, 4]


def test_events_may_be_timed_by_durations():
    events = pl.DataFrame({"fault": ["leak"], "start": [timedelta(seconds=1)]})
    frame = pl.DataFrame({"time": [0, 1, 2], "volts": [1.5, 2, 1]})
    assert only(frame, labels=events).faults == ["", "leak", "leak"]


def test_a_damaged_workbook_is_refused(tmp_path):
    pl.DataFrame({"time": [0, 1], "volts": [1.5, 2]}).write_excel(path := tmp_path / "pass.xlsx")
    data = path.read_bytes()
    at = data.index(b"xl/workbook.xml") + 30
    path.write_bytes(data[:at] + bytes(20) + data[at + 20 :])
    with pytest.raises(InputError, match="cannot be unpacked"):
        runs(path)


@pytest.mark.parametrize("packing", [zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA])
def test_a_zip_that_cannot_be_unpacked_within_bounds_is_refused(tmp_path, packing):
    with zipfile.ZipFile(tmp_path / "pass.zip", "w", packing) as archive:
        archive.writestr("pass.csv", "time,volts\n0,1\n")
    with pytest.raises(InputError, match="only zips packed by Deflate"):
        runs(tmp_path / "pass.zip")
