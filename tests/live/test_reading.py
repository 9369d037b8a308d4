"""Text through a pipe means what it means in a file, however slowly it comes."""

import json
from datetime import datetime, timedelta

import numpy as np
import polars as pl
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st
from live.rig import Bench, diagnosed, final, through
from methods.tanks import HISTORY, SENSORS, fit, fitted, run

import cofault
from cofault.errors import CofaultError, InputError
from cofault.live import Monitor

PASS = (
    run("left_high").select("time", "drive", *SENSORS).with_columns(pl.selectors.float().round(4))
)
ROW = pl.int_range(pl.len())
STAMPED = PASS.with_columns(time=datetime(2026, 3, 14, 23, 59) + pl.duration(seconds="time"))
LONG = PASS.unpivot(index="time", variable_name="parameter").sort("time", maintain_order=True)


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def european(data, **options):
    return data.write_csv(separator=";", decimal_comma=True, **options)


def without(name, rows):
    return pl.when(~rows).then(name).alias(name)


FORMS = {
    "plain": PASS.write_csv(),
    "semicolons": "\ufeff" + european(PASS).replace("\n", "\r\n"),
    "commas that come late": european(PASS[:12].cast(pl.Int64))
    + european(PASS[12:], include_header=False),
    "titles": "Tank rig\nExported,2026-03-14\n\n" + STAMPED.write_csv(),
    "day first": STAMPED.write_csv(datetime_format="%d.%m.%Y %H:%M:%S", separator="\t"),
    "past midnight": STAMPED.write_csv(datetime_format="%H:%M:%S"),
    "quoted": STAMPED.write_csv(quote_style="always"),
    "spaces": PASS.write_csv(separator=" "),
    "UTF-16": PASS.write_csv(separator="\t").encode("utf_16"),
    "Windows-1252": PASS.rename(lambda c: c.replace("_a", " A [°C]")).write_csv().encode("cp1252"),
    "no time": PASS.drop("time").write_csv(),
    "milliseconds": PASS.with_columns(pl.col("time") * 1000).rename({"time": "t [ms]"}).write_csv(),
    "a faster rate": PASS[np.arange(len(PASS)).repeat(4)].with_columns(time=ROW / 4).write_csv(),
    "gaps": PASS.with_columns(without("left_b", ROW % 9 == 0)).filter(ROW // 20 != 2).write_csv(),
    "a channel that begins late": PASS.with_columns(without("left_a", ROW < 40)).write_csv(),
    "sentinels": PASS.with_columns(without("left_b", ROW % 40 == 39)).write_csv(null_value="-9999"),
    "words for a gap": PASS.with_columns(without("left_a", ROW < 20)).write_csv(null_value="ERR"),
    "long": LONG.write_csv(),
    "JSON": STAMPED.write_ndjson(),
    "nested JSON": json_lines(
        {"time": row.pop("time"), "fields": {k: {"value": v} for k, v in row.items()}}
        for row in PASS.to_dicts()
    ),
    "JSON with a field that comes late": json_lines(
        {k: v for k, v in row.items() if k != "left_a" or row["time"] > 70}
        for row in PASS.to_dicts()
    ),
    "JSON with a sample a line": json_lines({"time": t, k: v} for t, k, v in LONG.iter_rows()),
}


@pytest.mark.parametrize("size", [None, 3])
@pytest.mark.parametrize("form", FORMS)
def test_a_pipe_gives_the_findings_of_a_file(model, tmp_path, form, size):
    data = FORMS[form]
    (path := tmp_path / "stdin").write_bytes(data.encode() if isinstance(data, str) else data)
    bench = through(model, data, size and (50 if form == "long" else size))
    assert final(bench.lines) == diagnosed(model, path)
    assert not bench.losses


def test_units_and_states_are_put_into_the_models_terms(tmp_path):
    def moded(data):
        return data.with_columns(
            mode=pl.when(ROW % 50 < 25).then(pl.lit("A")).otherwise(pl.lit("B"))
        )

    model = fit("superposition", moded(HISTORY).rename({"left_a": "left_a [V]"}))
    data = moded(PASS).with_columns(pl.col("left_a") * 1000).rename({"left_a": "left_a [mV]"})
    data = data.with_columns(mode=pl.when(ROW > 170).then(pl.lit("new")).otherwise("mode"))[30:]
    bench = through(model, data.write_csv(), 3)
    assert final(bench.lines) == diagnosed(model, data, "stdin")
    assert "converted from mV to V" in bench.notes


RUBBISH = [
    b"garbage",
    b"\xff\xfe\x00\x00\x81",
    b'x,"never closed,1,2',
    b"," * 40 + b"1",
    b'{"time": 3, "left_a"',
    b"[" * 100_000,
    b"17",
    b"9" * (2 * 2**20 + 1),
]


@pytest.mark.parametrize("size", [None, 7])
@pytest.mark.parametrize("form", ["titles", "JSON"])
def test_rubbish_is_counted_and_changes_nothing(model, form, size):
    lines = FORMS[form].encode().splitlines()
    for at, rubbish in enumerate(RUBBISH):
        lines.insert(15 + 20 * at, rubbish)
    bench = through(model, b"\n".join(lines), size)
    assert final(bench.lines) == diagnosed(model, STAMPED, "stdin")
    assert bench.losses == {"malformed": len(RUBBISH)}


CELLS = st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=6)
FIELDS = st.sampled_from(["time", "run", "left_a", "value", "unit", "", "*"])
MESSAGES = st.recursive(CELLS, lambda c: st.lists(c, max_size=2) | st.dictionaries(FIELDS, c))


@settings(deadline=None, derandomize=True, max_examples=60, phases=[Phase.generate])
@given(
    form=st.sampled_from(["plain", "JSON", "long"]),
    strays=st.dictionaries(
        st.integers(0, 30),
        st.binary(max_size=20) | MESSAGES.map(lambda message: json.dumps(message).encode()),
    ),
    size=st.integers(4, 40),
)
def test_nothing_that_arrives_stops_it(form, strays, size):
    lines = FORMS[form].encode().splitlines()[:40]
    for at, stray in strays.items():
        lines.insert(at, stray)
    try:
        bench = through(fitted("superposition"), b"\n".join(lines), size)
    except CofaultError:
        assert form != "JSON" and min(strays) <= 8  # Rubbish was taken for the header.
    else:
        assert bench.ledger.rows or bench.losses


def test_a_last_line_that_is_cut_short_is_left_out(model):
    bench = through(model, FORMS["plain"][:-30])
    assert (bench.ledger.rows, bench.losses) == (len(PASS) - 1, {"malformed": 1})


def test_what_goes_unchecked_is_said_while_the_run_goes_on(model):
    data = PASS.drop("right_d").with_columns(without("left_b", ROW.is_between(20, 60)), spare=1.5)
    bench = Bench(model)
    for line in data.head(90).write_csv().encode().splitlines(keepends=True):
        bench.feed(line)
    assert bench.notes.splitlines() == [
        "not in the model, and so not checked: spare",
        "without values, and so not checked: right_d",
        "without values, and so not checked: left_b",
        "checked again: left_b",
    ]


def test_an_outage_inside_one_batch_is_reported(model):
    data = PASS.with_columns(without("left_b", ROW.is_between(20, 60)))
    assert "not checked: left_b\nchecked again: left_b" in through(model, data.write_csv()).notes


def test_a_mode_never_seen_is_reported_before_the_run_ends(model):
    bench = Bench(model).feed(run().with_columns(drive=50 + ROW).write_csv().encode())
    assert not bench.runs.probe()
    assert "never seen" in bench.notes


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (PASS.select("time", a="left_a", b="left_b"), "none of the model's channels"),
        (PASS.with_columns(pl.col("time") * 10), "a row every 10 s"),
    ],
)
def test_a_source_of_no_use_is_an_error(model, data, cause):
    monitor = Monitor(model)
    with pytest.raises(InputError, match=cause):
        for row in data.iter_rows(named=True):
            monitor.feed(row)
        monitor.finish()


def test_python_rows_may_hold_numpy_numbers_and_datetimes(model, caplog):
    monitor, events = Monitor(model, name="frame"), []
    for at, values in enumerate(PASS.drop("time").to_numpy()):
        row = dict(zip(PASS.columns[1:], values, strict=True))
        row["time"] = datetime(2026, 3, 14, 23, 59) + timedelta(seconds=at)
        events += monitor.feed(row) + (monitor.feed(row) if at == 50 else [])
    assert final(e.to_dict() for e in events + monitor.finish()) == diagnosed(model, STAMPED)
    assert monitor.left_out == {"repeated": 1}
    assert "repeated, and left out: a row at 2026-03-14 23:59:50" in caplog.text


def test_the_time_and_run_columns_can_be_named(model):
    data = run("left_high").rename({"time": "x", "run": "orbit"})
    monitor = Monitor(model, time="x", run="orbit")
    events = [event for row in data.to_dicts() for event in monitor.feed(row)] + monitor.finish()
    expected = diagnosed(model, cofault.read(data, time="x", run="orbit"))
    assert final(event.to_dict() for event in events) == expected
