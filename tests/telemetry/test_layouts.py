"""Runs, order, long tables, joined files, and columns that are no channels."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from telemetry.exports import as_csv, assert_reads_as, clean, only, runs

from cofault import InputError
from cofault.telemetry import limits, read
from cofault.telemetry.forms.files import scratch_files
from cofault.telemetry.sources import open_recordings

FRAME = clean()
ELAPSED = FRAME.with_columns(time=pl.int_range(60) * 10.0)


def long(frame, name="parameter", value="value"):
    cells = frame.with_columns(pl.exclude("time").cast(pl.String))
    return cells.unpivot(index="time", variable_name=name, value_name=value).sort(
        "time", maintain_order=True
    )


@pytest.mark.parametrize("names", [("parameter", "value"), ("Metric", "Value"), ("Größe", "Wert")])
def test_a_long_table(write, names):
    assert_reads_as(write(as_csv(long(FRAME, *names))), FRAME)


@settings(max_examples=25, deadline=None, derandomize=True)
@given(delays=st.lists(st.integers(0, 3000), min_size=3, max_size=3), as_wide=st.booleans())
def test_samples_of_one_cycle_share_a_row(delays, as_wide):
    late = dict(zip(FRAME.columns[1:], [*delays, 0], strict=True))
    delay = pl.duration(milliseconds=pl.col("parameter").replace_strict(late))
    table = long(FRAME).with_columns(pl.col("time") + delay).sort("time", maintain_order=True)
    if as_wide:
        table = table.pivot("parameter", index="time")
    assert_reads_as(table, FRAME)


def test_a_long_table_with_units_and_a_slow_parameter(write):
    rows = ["0,bus,980,mV,OK", "0,temp,20,degC,OK", "1,bus,1.02,V,OK", "2,bus,1,V,OK"]
    seen = only(write("\n".join(["time,name,value,unit,status", *rows])))
    assert seen.columns == {"bus": [0.98, 1.02, 1], "temp": [20, None, None]}
    assert [channel.unit for channel in seen.run.channels] == ["V", "degC"]


def test_influxdb_tags_tell_series_apart(write):
    def series(number, wing, values):
        notes = "#group,false,false,false,false,true,true,true\n"
        notes += "#datatype,string,long,dateTime:RFC3339,double,string,string,string\n"
        header = "#default,_result,,,,,,\n,result,table,_time,_value,_field,_measurement,wing\n"
        rows = (
            f",,{number},2026-03-14T12:00:0{n}Z,{v},amps,eps,{wing}\n" for n, v in enumerate(values)
        )
        return notes + header + "".join(rows) + "\n"

    seen = only(write(series(0, "north", [1, 2, 1]) + series(1, "south", [5, 4, 5])))
    assert seen.columns == {"north.amps": [1, 2, 1], "south.amps": [5, 4, 5]}


def test_packets_on_rows_of_their_own_as_cosmos_writes_them(write):
    rows = [f"{n},SAT,EPS,{28 + n % 2},{n % 2}\n{n}.01,SAT,TCS,,,{n % 3}\n" for n in range(6)]
    seen = only(write("TIME,TARGET,PACKET,BUS,BUS (RAW),TEMP\n" + "".join(rows)))
    assert seen.columns == {"BUS": [28, 29] * 3, "TEMP": [0, 1, 2] * 2}


def test_the_extra_columns_of_yamcs(write):
    header = "Time\t/sat/bus\t/sat/bus_RAW\t/sat/bus_MONITORING\n"
    rows = (f"2026-03-14T12:00:0{n}.000Z\t28.{n}\t7{n}\tIN_LIMITS\n" for n in range(3))
    assert only(write(header + "".join(rows))).columns == {"/sat/bus": [28, 28.1, 28.2]}


@pytest.mark.parametrize("nameless", [False, True])
def test_a_file_for_each_channel(write, tmp_path, nameless):
    frame = FRAME
    for name in frame.columns[1:]:
        table = frame.select("time", pl.col(name).alias("value" if nameless else name))
        write(as_csv(table), f"pass/{name}.csv")
    assert assert_reads_as(tmp_path / "pass", frame).run.name == "pass"


def test_files_join_only_where_they_overlap(write, tmp_path):
    later = FRAME.with_columns(pl.col("time") + pl.duration(days=1))
    for day, frame in enumerate([FRAME, later]):
        write(as_csv(frame.select("time", "bus_voltage")), f"bus{day}.csv")
        write(as_csv(frame.select("time", "array_power").gather_every(3)), f"power{day}.csv")
    found = runs(tmp_path)
    assert [len(seen.times) for seen in found] == [60, 60]
    assert found[1].columns["array_power"][:4] == [FRAME[0, 2], None, None, FRAME[3, 2]]


def test_runs_may_interleave_and_keep_their_names(write):
    found = runs(write("run,time,bus\n007,0,1\n1.0,0,5\n007,1,2\n1.0,1,6\n"))
    assert [(s.run.name, s.columns["bus"]) for s in found] == [("007", [1, 2]), ("1.0", [5, 6])]


def test_a_run_named_once_lasts_until_the_next(write):
    found = runs(write("pass,bus\na,1\n,2\nb,3\n,4\n"), run="pass")
    assert [(s.run.name, s.times) for s in found] == [("a", [0, 1]), ("b", [0, 1])]


def test_time_that_starts_again_starts_a_run():
    other = clean(seed=1).with_columns(time=pl.int_range(60) * 10.0 + 0.1)
    found = runs(pl.concat([ELAPSED, other]))
    assert [s.columns["array_power"] for s in found] == [
        list(f["array_power"]) for f in (ELAPSED, other)
    ]


def test_two_satellites_in_one_table_are_not_mixed():
    both = pl.concat([clean(seed=n).with_columns(sat=pl.lit(f"S{n}")) for n in (0, 1)]).sort("time")
    assert sorted(seen.run.name for seen in runs(both)) == ["S0", "S1"]
    numbered = both.with_columns(pl.col("sat").str.slice(1).cast(int))
    with pytest.raises(InputError, match="--run 'sat'"):
        runs(numbered)


def test_coarse_stamps_are_spread():
    assert only(ELAPSED.with_columns(pl.col("time") // 60 * 60)).times == list(ELAPSED["time"])


def test_what_only_looks_like_a_channel_is_named_with_its_reason():
    row = pl.int_range(60)
    frame = FRAME.with_columns(
        c1=(row + 250) % 256,
        rx_count=row // 7,
        uptime=row * 10.0 + 3,
        c2=row * 10.0 + 3.5,
        received=pl.col("time"),
        node_id=pl.lit(4),
        anomaly=row // 50,
        bus_voltage_raw=row % 5,
        c3=pl.Series([f"{n * 997 % 4096:04X}" for n in range(60)]),
        c4=pl.format("frame {} ok", row),
        spare=pl.lit(None),
    )
    reasons = assert_reads_as(frame, FRAME).run.ignored
    assert {name: why.split(";")[0] for name, why in reasons.items()} == {
        **dict.fromkeys(["c1", "rx_count"], "a counter"),
        **dict.fromkeys(["uptime", "c2", "received"], "a clock"),
        "node_id": "an identifier",
        "anomaly": "a label",
        "bus_voltage_raw": "a raw twin of bus_voltage",
        "c3": "raw counts in hexadecimal",
        "c4": "free text",
        "spare": "empty",
    }
    assert "rx_count" in only(frame, keep="rx_*").columns


def test_channels_that_rise_or_stay_are_still_channels():
    random = np.random.default_rng(0)
    frame = ELAPSED.with_columns(
        charge=pl.Series(np.cumsum(random.integers(3, 7, 60))),
        ramp=pl.int_range(60) * 0.25,
        relay=pl.lit(1),
        response_time=pl.Series(random.random(60)),
        Id=pl.Series(random.random(60)),
    )
    assert only(frame).run.ignored == {}


def test_values_that_stand_for_no_reading():
    frame = ELAPSED.with_columns(ELAPSED["bus_voltage"].clone().scatter(3, -9999))
    assert only(frame).columns["bus_voltage"][3] is None
    assert only(frame, missing="-1").columns["bus_voltage"][3] == -9999
    assert only(frame, missing=["-9999.0", "SUN"]).columns["mode"][0] is None


def test_a_slow_channel_among_written_blanks_is_found():
    row = pl.int_range(9000)
    slow = pl.when(row % 5 == 1).then(pl.lit("3.5")).otherwise(pl.lit("n/a"))
    assert only(clean(9000).with_columns(slow=slow)).columns["slow"][:2] == [None, 3.5]


@pytest.fixture
def small_blocks(monkeypatch):
    monkeypatch.setattr(limits, "BLOCK_BYTES", 2000)
    monkeypatch.setattr(limits, "SLICE_BYTES", 5000)
    monkeypatch.setattr(limits, "KEPT_VALUES", 100)


def long_recording():
    row = pl.int_range(600)
    return clean(600).with_columns(
        run=row // 250,
        mode=pl.when(row == 590).then(pl.lit("SAFE")).otherwise("mode"),
        late=pl.when(row > 500).then(pl.lit("ON")),
        faults=pl.when(row > 400).then(pl.lit("a+b")),
    )


@pytest.mark.parametrize("form", ["csv", "parquet"])
@pytest.mark.parametrize("shuffle", [False, True])
def test_a_streamed_file_reads_as_a_whole_one(tmp_path, request, form, shuffle):
    path = tmp_path / f"pass.{form}"
    getattr(long_recording().sample(fraction=1, shuffle=shuffle, seed=0), f"write_{form}")(path)
    whole = [(s.run.name, s.run.step, s.times, s.columns, s.faults) for s in runs(path)]
    request.getfixturevalue("small_blocks")
    assert [(s.run.name, s.run.step, s.times, s.columns, s.faults) for s in runs(path)] == whole
    assert shuffle or len(list(read(path).chunks())) > len(whole)


def test_many_files_that_must_be_read_whole_are_not_all_held(tmp_path, request):
    for number in range(6):
        clean(seed=number).write_ndjson(tmp_path / f"{number}.jsonl")
    whole = [(s.run.name, s.times, s.columns) for s in runs(tmp_path)]
    request.getfixturevalue("small_blocks")
    assert [(s.run.name, s.times, s.columns) for s in runs(tmp_path)] == whole
    with scratch_files() as scratch:
        telemetry = read(tmp_path)
        opened = open_recordings(telemetry.sources, telemetry.options, scratch)
    assert [recording.kept for recording in opened] == [240, 0, 0, 0, 0, 0]


def test_a_streamed_file_needs_no_time(write, small_blocks):
    found = runs(write(as_csv(long_recording().drop("time"))))
    assert [(s.run.name, s.times[-1], s.faults[-1]) for s in found] == [
        ("0", 249, ""),
        ("1", 249, "a+b"),
        ("2", 99, "a+b"),
    ]


@pytest.mark.parametrize("seed", range(5))
def test_a_few_late_rows_are_sorted_as_they_stream(write, request, monkeypatch, seed):
    random = np.random.default_rng(seed)
    delays = random.integers(0, 90, 600) * (random.random(600) < 0.05)
    frame = long_recording().with_columns(arrival=np.arange(600) + delays)
    path = write(as_csv(frame.sort("run", "arrival", maintain_order=True).drop("arrival")))
    whole = [(s.run.name, s.times, s.columns, s.faults, s.notes) for s in runs(path)]
    request.getfixturevalue("small_blocks")
    monkeypatch.setattr(limits, "WHOLE_VALUES", 1000)
    assert [(s.run.name, s.times, s.columns, s.faults, s.notes) for s in runs(path)] == whole


def test_only_rows_in_order_may_pass_the_limit(write, small_blocks, monkeypatch):
    monkeypatch.setattr(limits, "WHOLE_VALUES", 1000)
    assert len(only(write(as_csv(clean(600)))).times) == 600
    with pytest.raises(InputError, match="read whole to be sorted"):
        runs(write(as_csv(clean(600).reverse())))
