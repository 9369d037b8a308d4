from datetime import UTC, datetime, timedelta

import polars as pl
import pytest
from telemetry.exports import START, START_SECONDS, clean, only, runs

from cofault import InputError


def table(times, header="time"):
    return f"{header};bus\n" + "".join(f"{t};{28 + n % 3 / 10}\n" for n, t in enumerate(times))


MOMENTS = [START + timedelta(seconds=1800 * n) for n in range(6)]
SECONDS = [START_SECONDS + 1800 * n for n in range(6)]


@pytest.mark.parametrize(
    ("layout", "kind", "shift"),
    [
        ("%Y-%m-%dT%H:%M:%S", "local", 0),
        ("%Y-%m-%d %H:%M", "local", 0),
        ("%Y-%m-%d %H:%M:%S,250", "local", 0.25),
        ("%Y-%m-%dT%H:%M:%S.500000000Z", "utc", 0.5),
        ("%Y-%m-%d %H:%M:%S UTC", "utc", 0),
        ("%Y-%m-%dT%H:%M:%S+02:00", "utc", -7200),
        ("%Y-%m-%d %H:%M:%S -0330", "utc", 12600),
        ("%Y-%m-%d %H:%M:%S GMT-07:00", "utc", 25200),
        ("%Y-%jT%H:%M:%S", "local", 0),
        ("%Y:%j:%H:%M:%S.000", "local", 0),
        ("%Y/%j-%H:%M:%S", "local", 0),
        ("%Y%m%dT%H%M%SZ", "utc", 0),
        ("%Y%m%d%H%M%S", "local", 0),
        ("%Y/%m/%d %H:%M:%S", "local", 0),
        ("%d/%m/%Y %H:%M:%S", "local", 0),
        ("%d.%m.%y %H:%M", "local", 0),
        ("%m/%d/%Y %I:%M:%S %p", "local", 0),
        ("%m/%d/%y, %I:%M %p", "local", 0),
        ("%d %b %Y %H:%M:%S", "local", 0),
        ("%d-%b-%y %H:%M:%S", "local", 0),
        ("%B %d, %Y %H:%M:%S", "local", 0),
    ],
)
def test_written_stamps(write, layout, kind, shift):
    seen = only(write(table(moment.strftime(layout) for moment in MOMENTS)))
    assert (seen.run.clock.kind, seen.times) == (kind, [s + shift for s in SECONDS])


@pytest.mark.parametrize("layout", ["%d/%m/%Y;%H.%M.%S", "%Y-%m-%d;%I:%M %p", "%Y-%j;%H:%M:%S"])
def test_date_and_time_in_two_columns(write, layout):
    seen = only(write(table((moment.strftime(layout) for moment in MOMENTS), "Date;Time")))
    assert (seen.times, seen.run.time_column) == (SECONDS, "Date + Time")


@pytest.mark.parametrize("ticks", [1, 10**3, 10**6, 10**9])
def test_unix_stamps(write, ticks):
    seen = only(write(table(int(s) * ticks for s in SECONDS)))
    assert seen.run.clock.time(seen.times[0]) == START.replace(tzinfo=UTC)
    assert seen.times == pytest.approx(SECONDS, abs=1e-6, rel=0)


@pytest.mark.parametrize(
    ("header", "cells", "seconds"),
    [
        ("time", [0, 0.5, 1], [0, 0.5, 1]),
        ("time", ["0", "0,5", "1"], [0, 0.5, 1]),
        ("time", [43200, 43200.1, 43200.2], [43200, 43200.1, 43200.2]),
        ("Elapsed (min)", [0, 1, 2], [0, 60, 120]),
        ("time_ms", [0, 100, 300], [0, 0.1, 0.3]),
        ("t", [5, 6, 7], [5, 6, 7]),
        ("Zeit [h]", [0, 1, 2], [0, 3600, 7200]),
        ("time", ["0 s", "500 ms", "1 s"], [0, 0.5, 1]),
        ("time", ["25:00:00", "25:00:01.5", "25:00:03"], [90000, 90001.5, 90003]),
        ("time", ["0 days 00:00:01", "0 days 00:00:02", "1 days 00:00:00"], [1, 2, 86400]),
        ("time", ["59:58.5", "59:59.5", "00:00.5"], [3598.5, 3599.5, 3600.5]),
        ("t", ["0", "0,5", "1"], [0, 0.5, 1]),
        ("time", ["23:59:58", "23:59:59", "00:00:00"], [86398, 86399, 86400]),
    ],
)
def test_elapsed_time(write, header, cells, seconds):
    seen = only(write(table(cells, header)))
    assert (seen.run.clock.kind, seen.times) == ("seconds", seconds)


def test_spreadsheet_serial_dates(write):
    assert only(write(table(s / 86400 + 25569 for s in SECONDS))).times == SECONDS


def test_midnight_may_be_written_as_a_bare_date(write):
    seen = only(write(table(["2026-03-14 23:59:59", "2026-03-15", "2026-03-15T00:00:01.5"])))
    assert [t - seen.times[0] for t in seen.times] == [0, 1, 2.5]


def test_day_and_month_in_doubt_need_the_option(write):
    path = write(table(["03/04/2026 12:00", "03/04/2026 12:01"]))
    with pytest.raises(InputError, match="day and month cannot be told apart in '03/04/2026"):
        runs(path)
    for asked, month in (("day-first", 4), ("month-first", 3), ("%m/%d/%Y %H:%M", 3)):
        seen = only(path, time_format=asked)
        assert seen.run.clock.time(seen.times[0]).month == month


@pytest.mark.parametrize("layout", ["%d/%m/%Y %H:%M", "%m/%d/%Y %H:%M"])
def test_rows_across_midnight_tell_day_from_month(write, layout):
    hours = [datetime(2026, 3, 4, 12) + timedelta(hours=n) for n in range(24)]
    seen = only(write(table(hour.strftime(layout) for hour in hours)))
    assert [seen.run.clock.time(t) for t in seen.times] == hours


def test_a_temperature_named_t_is_no_time(write):
    seen = only(write("T,bus\n20.1,28\n20.5,27\n20.6,28\n21.9,29\n"))
    assert (seen.times, list(seen.columns)) == ([0, 1, 2, 3], ["T", "bus"])


def test_the_time_column_can_be_named():
    frame = clean(3).with_columns(tick=pl.Series([7, 8, 9]))
    seen = only(frame, time="TICK")
    assert (seen.times, seen.run.ignored) == ([7, 8, 9], {"time": "a clock"})
    with pytest.raises(InputError, match="no column 'tock'"):
        runs(frame, time="tock")


@pytest.mark.parametrize("cells", [["noon", "one", "two", "three"], [0, "", "", "", 4, "", "", ""]])
def test_unreadable_times_are_refused(write, cells):
    with pytest.raises(InputError, match="--time-format"):
        runs(write(table(cells)))
