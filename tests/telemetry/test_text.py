import re

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from telemetry.exports import as_csv, assert_reads_as, clean, only, runs

from cofault import InputError
from cofault.telemetry import read_table

FRAME = clean()
TEXT = as_csv(FRAME)
HEADER, *LINES = TEXT.splitlines(keepends=True)
BODY = "".join(LINES)

SAME = {
    "clean": TEXT,
    "old Mac line ends": TEXT.replace("\n", "\r"),
    "no last line end": TEXT.strip(),
    "UTF-16 without a mark": TEXT.encode("utf_16_le"),
    "spaces": TEXT.replace(",", "   "),
    "one space": TEXT.replace(",", " "),
    "spaces under a comment mark": "# " + TEXT.replace(",", " "),
    "spaces and decimal commas": TEXT.replace(",", " ").replace(".", ","),
    "space after each comma": TEXT.replace(",", ", "),
    "Matlab comment": "%" + TEXT,
    "separator line": "sep=;\n" + TEXT.replace(",", ";"),
    "dated title": "2026-03-14 export\n\n" + TEXT,
    "details above": "Operator,Ops 2\nRate,10\nExported,2026-03-15\n\n" + TEXT,
    "numbers above": "4,60\n" + TEXT,
    "many comments": "# setting: 1, 2\n" * 60 + TEXT,
    "group names": "Details,Power,,Thermal,\n" + TEXT,
    "descriptions": HEADER + "When,Main bus,Both wings,Panel,Lighting\n" + BODY,
    "repeated header": HEADER + "".join(LINES[:30]) + HEADER + "".join(LINES[30:]),
    "blank lines": HEADER + "\n" + LINES[0] + "  \n,,,,\n" + "".join(LINES[1:]) + "\n\n",
    "comment within": HEADER + LINES[0] + "# loss of signal\n" + "".join(LINES[1:]),
    "footer": TEXT + "End of export\n",
    "totals": TEXT + "Total,1680,64860,3,\n",
    "code fence": f"```csv\n{TEXT}```\n",
    "empty columns": "".join(f",{line},,\n" for line in TEXT.splitlines()),
    "rows end in a separator": HEADER + BODY.replace("\n", ",\n"),
    "cut last line": TEXT + "2026-03-14 12:10:00,2",
    "newest first": HEADER + "".join(reversed(LINES)),
    "halves swapped": HEADER + "".join(LINES[30:] + LINES[:30]),
    "thousands": re.sub(r",1(\d{3}\.\d)", r',"1,\1"', TEXT),
    "typographic minus": TEXT.replace(",-", ",−"),
    "state spelt loosely": HEADER + "".join(LINES[:-1]) + LINES[-1].lower().replace("ec", " ec"),
}


@pytest.mark.parametrize("form", SAME)
def test_a_saved_form_reads_as_the_clean_file(write, form):
    assert_reads_as(write(SAME[form]), FRAME)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    seed=st.integers(0, 999),
    rows=st.integers(3, 90),
    separator=st.sampled_from(",;\t|"),
    comma=st.booleans(),
    quotes=st.sampled_from(["necessary", "always", "non_numeric"]),
    ending=st.sampled_from(["\n", "\r\n"]),
    encoding=st.sampled_from(["utf_8", "utf_8_sig", "utf_16", "cp1252"]),
    title=st.sampled_from(["", "Pass 12, station Süd\n\n", "# a\n# b; c\n"]),
    order=st.permutations(FRAME.columns),
    shuffle=st.booleans(),
)
def test_round_trip(
    tmp_path_factory, seed, rows, separator, comma, quotes, ending, encoding, title, order, shuffle
):
    frame = clean(rows, seed)
    saved = frame.select(order).sample(fraction=1, shuffle=shuffle, seed=seed)
    text = title + as_csv(saved, separator=separator, decimal_comma=comma, quote_style=quotes)
    path = tmp_path_factory.mktemp("trip") / "pass.csv"
    path.write_bytes(text.replace("\n", ending).encode(encoding))
    assert_reads_as(path, frame)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(
    edits=st.lists(
        st.tuples(
            st.integers(0, 400),
            st.integers(0, 40),
            st.sampled_from([b"", b",", b'"', b"\n", b"\0", b"\xff", b";", b" ", b"1e999", b"run"]),
        ),
        max_size=6,
    )
)
def test_a_damaged_file_gives_rows_in_order_or_one_line(tmp_path_factory, edits):
    data = as_csv(clean(8)).encode()
    for at, length, insert in edits:
        data = data[:at] + insert + data[at + length :]
    path = tmp_path_factory.mktemp("damage") / "pass.csv"
    path.write_bytes(data)
    try:
        assert all(run.times == sorted(run.times) for run in runs(path))
    except InputError as error:
        assert str(error).startswith(str(path)) and "\n" not in str(error)


@pytest.mark.parametrize("last", ["TRUE", "n/a", "1"])
def test_true_and_false_are_numbers(write, last):
    cells = ["true", "False"] * 300 + [last]
    seen = only(write("time,heater\n" + "".join(f"{n},{cell}\n" for n, cell in enumerate(cells))))
    assert seen.columns["heater"] == [1, 0] * 300 + [None if last == "n/a" else 1]


@pytest.mark.parametrize("rows", [50, 5000])
def test_a_state_keeps_its_first_spelling(rows):
    cells = np.random.default_rng(0).choice(["ON", "on ", "OFF", "Safe mode", ""], rows).tolist()
    seen = only(pl.DataFrame({"time": range(rows + 1), "mode": ["ON", *cells]}))
    assert seen.columns["mode"][1:] == [{"on ": "ON", "": None}.get(c, c) for c in cells]


def test_a_stray_nul_does_not_change_the_encoding(write):
    assert list(only(write("time,mode,T (°C)\n0,on\0,1.5\n1,on,2\n")).columns) == ["mode", "T (°C)"]


def test_json_lines_may_be_cut_short_only_at_the_end(write):
    lines = clean(5).write_ndjson()
    seen = assert_reads_as(write(lines[:-9]), clean(5).head(4))
    assert "cut short" in seen.notes
    with pytest.raises(InputError, match="not valid JSON"):
        runs(write(lines[:-9] + "\n" + lines))


def test_a_name_is_never_a_pattern(write):
    assert list(only(write("time,*,^a.*$,ab\n0,1,2,x\n1,2,3,4\n")).columns.values())[1] == [2, 3]


def test_a_units_row_gives_the_units(write):
    seen = only(write("t,V,I\ns,[mV],A\n0,980,1.5\n1,990,1.6\n2,985,1.4\n"))
    assert [(c.name, c.unit) for c in seen.run.channels] == [("V", "mV"), ("I", "A")]
    assert seen.times == [0, 1, 2]


def test_columns_without_a_header_are_numbered(write):
    seen = only(write(BODY))
    assert list(seen.columns.values()) == [FRAME[c].to_list() for c in FRAME.columns[1:]]
    assert seen.run.time_column == "column_1"


@pytest.mark.parametrize("header", ["time,101,102", ",0,1", "0,1,2"])
def test_numbers_can_be_names(write, header):
    seen = only(write(f"{header}\n0,5.5,7.5\n1,5.25,7\n2,5,7.25\n"))
    assert seen.columns[header.split(",")[-1]] == [7.5, 7, 7.25]


@pytest.mark.parametrize(
    ("header", "cells", "unit", "values"),
    [
        ("bus", ["980 mV", "1.02 V", "990 mV"], "V", [0.98, 1.02, 0.99]),
        ("bus (mV)", ["980", "1.02 V", "990mV"], "mV", [980, 1020, 990]),
        ("bus", ["20 °C", "68 °F", "21℃"], "°C", [20, 20, 21]),
        ("bus", ["1 MW", "500000 mW", "9.9e37 MW"], "MW", [1, 0.0005, None]),
        ("bus", ["45%", "46 %", ""], "%", [45, 46, None]),
        ("bus", ["TRUE", "false", "True"], None, [1, 0, 1]),
        ("bus", ["0x1F", "0x0A", "12"], None, [31, 10, 12]),
        ("bus", ["(1.5)", "2.5-", "#DIV/0!"], None, [-1.5, -2.5, None]),
        ("bus", ["1.5", "about 2", "2.5"], None, [1.5, None, 2.5]),
        ("bus", ["1.234,5", "1.234", "2,5"], None, [1234.5, 1234, 2.5]),
    ],
)
def test_cells_become_numbers(write, header, cells, unit, values):
    seen = only(write(f"time\t{header}\n" + "".join(f"{n}\t{c}\n" for n, c in enumerate(cells))))
    assert seen.run.channels[0].unit == unit
    assert seen.columns[header] == pytest.approx(values)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "it is empty"),
        (HEADER, "no rows of data"),
        ("time,bus\n0,1 V\n1,2 A\n2,3 V\n", "do not convert"),
        ("time,bus\n0,980\n1,1.02 V\n2,990\n", "give the unit in every cell"),
        ('time,a,b\n0,1,"x\n1,2,y\n2,1,y\n', "never closed"),
        ("Time,a,Time,b\n0,1,0,5\n1,2,2,6\n", "its own Time column"),
        ("parameter,value\na,1\nb,2\n", "no times"),
        ('time,bus\n0,"1,234"\n1,"2,345"\n', "decimals or thousands"),
        ("time,bus\n0,1,5\n1,2,5\n2,2,7\n", "header has 2 fields but its rows have 3"),
        ("time,a,b\n0,1,2\n1,1,2\ntime,b,a\n2,2,1\n3,2,1\n", "repeated with other columns"),
        ('// exported\n[{"time": 0, "bus": 1}]', "not valid JSON"),
        (b"\x89HDF\r\n\x1a\n", "HDF5 files are not read"),
        (bytes(range(256)), "--xtce"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(write, text, cause):
    with pytest.raises(InputError, match=re.escape(cause)):
        runs(write(text))


def test_a_plain_table_keeps_every_column(write):
    path = write("Survey\n\nid;size;colour;class\n1;2,5;red;a\n2;?;?;b\n3;1,25; blue;a\n\n")
    expected = {
        "id": [1.0, 2.0, 3.0],
        "size": [2.5, None, 1.25],
        "colour": ["red", None, "blue"],
        "class": ["a", "b", "a"],
    }
    assert read_table(path).equals(pl.DataFrame(expected))


def test_a_plain_table_may_be_all_words(write):
    assert read_table(write("vote,party\ny,left\nn,right\n")).rows() == [
        ("y", "left"),
        ("n", "right"),
    ]
