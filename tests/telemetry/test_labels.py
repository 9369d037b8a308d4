import polars as pl
import pytest
from telemetry.exports import as_csv, clean, only, runs

from cofault import InputError

ELAPSED = clean(6).with_columns(time=pl.int_range(6) * 10.0)


@pytest.mark.parametrize("name", ["faults", "Fault"])
def test_a_faults_column_is_never_a_channel(name):
    seen = only(ELAPSED.with_columns(pl.Series(name, ["", None, "b + a", "a", "none", "NaN"])))
    assert seen.faults == ["", "", "a+b", "a", "", ""]
    assert name not in seen.columns


def test_labels_do_not_change_what_is_read(write):
    seen = only(write('faults,time,a\n#1,0,1.234\n"1,5",1,2.345\nmax,2,1.111\n'))
    assert (seen.faults, seen.columns) == (["#1", "1,5", "max"], {"a": [1.234, 2.345, 1.111]})


def test_data_without_labels_has_none():
    assert only(ELAPSED).faults is None


def test_a_file_for_a_fault_is_read_once(write, tmp_path):
    write(as_csv(ELAPSED), "good.csv")
    bad = write(as_csv(ELAPSED), "bad.csv")
    found = runs(tmp_path / "*.csv", fault_files=[("leak", bad), ("jam", bad)])
    assert {s.run.name: set(s.faults) for s in found} == {"good": {""}, "bad": {"jam+leak"}}


@pytest.mark.parametrize(
    "log",
    [
        "fault,start,end\nleak,2026-03-14T12:00:10,2026-03-14T12:00:30\njam,2026-03-14 12:00:25,\n",
        "Log\n\nFault;Start;End;Remark\nleak;14/03/2026 12:00:10;14/03/2026 12:00:30;seen\n"
        "jam;14/03/2026 12:00:25;ongoing;\n;;;\n",
        "start,end,fault\n1773489610,1773489630,leak\n1773489625,,jam\n",
    ],
)
def test_an_anomaly_log_beside_the_data(write, tmp_path, log):
    write(as_csv(clean(6)))
    seen = only(tmp_path, labels=write(log, "events.csv"))
    assert seen.faults == ["", "leak", "leak", "jam+leak", "jam", "jam"]


def test_events_by_run_add_to_the_column(write):
    both = pl.concat([ELAPSED.with_columns(run=pl.lit(n), faults=pl.lit("x")) for n in (1, 2, 3)])
    found = runs(both, labels=write("run,fault,start\n2,leak,40\n3,jam,\n"))
    assert [s.faults[3:5] for s in found] == [["x", "x"], ["x", "leak+x"], ["jam+x", "jam+x"]]


@pytest.mark.parametrize(
    ("log", "cause"),
    [
        ("fault,start\nleak,60\n", "'leak' from 60 matches no row"),
        ("fault,start,end\nleak,11,12\n", "matches no row"),
        ("fault,start,run\nleak,0,other\n", "in run 'other' matches no row"),
        ("fault,start,end\nleak,30,20\n", "ends before it starts"),
        ("fault,start\nleak,10\njam,20\njam,soon\n", "'soon' is not a time"),
        ("fault,start\n,10\n", "needs both a fault and a start"),
        ("fault,start\nleak,2026-03-14 12:00\n", "its times are dates"),
        ("what,when\nleak,10\n", "needs the columns fault and start"),
    ],
)
def test_a_wrong_log_is_refused(write, log, cause):
    with pytest.raises(InputError, match=cause):
        runs(ELAPSED, labels=write(log))


def test_an_offset_on_one_side_alone_is_in_doubt(write):
    with pytest.raises(InputError, match="time zone"):
        runs(clean(6), labels=write("fault,start\nleak,2026-03-14T12:00:10+02:00\n"))
