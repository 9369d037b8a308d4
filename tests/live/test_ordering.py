"""Rows that come late, twice, from the future or from another run."""

import polars as pl
import pytest
from live.rig import diagnosed, final, through
from methods.tanks import run

PASS = run("left_high", rows=300)
OTHER = run("right_low", seed=5, rows=300)

pytestmark = pytest.mark.parametrize("size", [None, 5])


def with_rows(data, at, rows):
    return pl.concat([data[:at], rows, data[at:]])


def test_late_and_repeated_rows_are_told_apart_and_left_out(model, size):
    on_time = pl.concat([PASS[:40], PASS[42:]])
    data = with_rows(with_rows(on_time, 150, PASS[100:103]), 60, PASS[40:42])
    bench = through(model, data.write_csv(), size)
    assert final(bench.lines) == diagnosed(model, on_time)
    assert bench.losses == {"late": 2, "repeated": 3}


@pytest.mark.parametrize(("at", "count"), [(0, 1), (3, 1), (120, 1), (120, 2)])
@pytest.mark.parametrize("ahead", [30, 10**9])
def test_a_wild_stamp_does_not_make_the_rest_late(model, size, at, count, ahead):
    wild = PASS[at : at + count].with_columns(pl.col("time") + ahead)
    bench = through(model, with_rows(PASS, at, wild).write_csv(), size)
    assert final(bench.lines) == diagnosed(model, PASS)
    assert bench.losses == {"malformed": count}


def test_a_replay_is_repeated_even_with_a_wild_stamp_in_it(model, size):
    data = with_rows(PASS, 50, PASS[:1].with_columns(pl.col("time") + 10**6))
    bench = through(model, pl.concat([data[:201], data]).write_csv(), size)
    assert final(bench.lines) == diagnosed(model, PASS)
    assert bench.losses == {"malformed": 2, "repeated": 200}


def test_a_replay_of_more_than_is_remembered_is_repeated_too(model, size):
    data = run("left_high", rows=1800)
    bench = through(model, pl.concat([data, data]).write_csv(), size and 40 * size)
    assert final(bench.lines) == diagnosed(model, data)
    assert bench.losses == {"repeated": len(data)}


def test_a_clock_that_is_set_back_begins_a_new_run(model, size):
    bench = through(model, pl.concat([PASS, OTHER]).drop("run").write_csv(), size)
    expected = diagnosed(model, PASS, "stdin") + diagnosed(model, OTHER, "stdin 2")
    assert sorted(final(bench.lines), key=lambda line: line["run"]) == expected
    assert not bench.losses
    assert "time starts again" in bench.notes


def test_a_spell_of_wild_stamps_leaves_no_later_row_unchecked(model, size):
    wild = PASS[:20].with_columns(pl.col("time") + 10**9)
    bench = through(model, with_rows(PASS, 20, wild).write_csv(), size)
    assert bench.ledger.checked == len(PASS) + len(wild)
    assert "left_high" in {line["fault"] for line in final(bench.lines)}


def test_a_stray_row_neither_ends_a_run_nor_brings_one_back(model, size):
    first = with_rows(PASS[:-1], 150, PASS[150].with_columns(run=pl.lit("garbled")))
    second = with_rows(with_rows(OTHER, 150, PASS[-1]), 20, PASS[10:20])
    bench = through(model, pl.concat([first, second]).write_csv(), size)
    assert final(bench.lines) == diagnosed(model, pl.concat([PASS[:-1], OTHER]))
    assert bench.losses == {"late": 2, "repeated": 10}


def test_a_run_too_short_to_judge_is_called_inconclusive(model, size):
    bench = through(model, pl.concat([OTHER[:2], PASS]).write_csv(), size)
    assert "run right_low5 is inconclusive: too short" in bench.notes
