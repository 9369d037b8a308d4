import gzip
import io
import json
import struct
import subprocess
import sys
import zipfile

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
from telemetry.exports import START_SECONDS, as_csv, assert_reads_as, clean, only, runs

from cofault import InputError
from cofault.telemetry import limits, read

FRAME = clean()
TEXT = as_csv(FRAME)


def zipped(files):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as writer:
        for name, content in files.items():
            writer.writestr(name, content)
    return archive.getvalue()


def test_typed_files(tmp_path):
    FRAME.write_parquet(tmp_path / "pass [1].parquet")
    FRAME.write_ndjson(tmp_path / "pass.jsonl")
    FRAME.write_json(tmp_path / "pass.json")
    for path in tmp_path.iterdir():
        assert_reads_as(path, FRAME)


def test_frames():
    table = pd.DataFrame(FRAME.to_dict(as_series=False))
    categories = FRAME.with_columns(pl.col("mode").cast(pl.Categorical))
    for frame in (
        FRAME,
        FRAME.lazy(),
        categories,
        table,
        table.set_index("time").rename_axis(None),
    ):
        assert_reads_as(frame, FRAME)


def test_elapsed_time_in_a_frame():
    assert only(FRAME.head(2).with_columns(pl.col("time") - FRAME[0, 0])).times == [0, 10]


def test_a_frame_is_left_as_it_was():
    frame = pl.DataFrame({" bus": [1.0, float("inf"), -1.0]})
    assert only(frame, missing=-1).columns == {"bus": [1, None, None]}
    assert frame.to_dict(as_series=False) == {" bus": [1, float("inf"), -1]}


def test_nested_json_with_units(write):
    frames = [
        {"time": n, "fields": {"bus": {"value": v, "unit": u}, "eps": {"amps": n % 2}}}
        for n, (v, u) in enumerate([(3.5, "V"), (3600, "mV")])
    ]
    seen = only(write(json.dumps({"about": {}, "frames": frames}, indent=1), "pass.json"))
    assert seen.columns == {"bus": [3.5, 3.6], "eps.amps": [0, 1]}


def test_a_workbook_has_a_run_on_each_sheet(tmp_path):
    tiny = FRAME.with_columns(pl.col("bus_voltage") * 1e-12)
    with xlsxwriter.Workbook(tmp_path / "passes.xlsx") as book:
        book.add_worksheet("Read me").write_column(0, 0, ["Exported", "by hand"])
        book.add_worksheet("Limits").write_column(0, 0, ["limit", 1, 2])
        book.add_worksheet("Blank")
        book.add_worksheet("one").write(0, 0, "Pass one")
        FRAME.write_excel(book, "one", position="C4")
        tiny.write_excel(book, "two")
    one, two = runs(tmp_path / "passes.xlsx")
    assert (one.run.name, two.run.name) == ("one", "two")
    assert one.columns == FRAME.drop("time").to_dict(as_series=False)
    assert one.times[0] == START_SECONDS
    assert two.columns["bus_voltage"] == pytest.approx(tiny["bus_voltage"], rel=1e-12, abs=0)
    assert "Read me" in one.notes and "Limits" in one.notes


def test_a_workbook_with_date_and_time_apart(tmp_path):
    time = pl.col("time")
    FRAME.with_columns(time.dt.time(), date=time.dt.date()).write_excel(tmp_path / "pass.xlsx")
    assert_reads_as(tmp_path / "pass.xlsx", FRAME)


def test_archives(write):
    seen = assert_reads_as(write(gzip.compress(TEXT.encode()), "pass.csv.gz"), FRAME)
    assert seen.run.name == "pass"
    files = {"p10.csv": TEXT, "p2.csv": TEXT, "__MACOSX/._p2.csv": "\0", "README.txt": "Hello"}
    assert [seen.run.name for seen in runs(write(zipped(files), "all.zip"))] == ["p2", "p10"]


def test_folders_and_globs(write, tmp_path):
    for name in ("b.csv", "deep/a.CSV", ".hidden.csv"):
        write(TEXT, name)
    write("Notes on the passes", "README.txt")
    write("x", "plot.png")
    assert [seen.run.name for seen in runs(tmp_path)] == ["b", "a"]
    assert [seen.run.name for seen in runs([tmp_path / "*.csv", tmp_path / "b.csv"])] == ["b"]
    with pytest.raises(InputError, match="no such file"):
        read(tmp_path / "*.tsv")


def test_labview(write):
    top = "LabVIEW Measurement\t\nX_Columns\tNo\n***End_of_Header***\t\n\nDate\t2026/03/14\n"
    top += "Time\t12:00:00,5\nY_Unit_Label\tg\nX0\t0\nDelta_X\t0.25\n***End_of_Header***\n"
    seen = only(write(top + "X_Value\tF\tComment\n\t0.5\n\t0.7\n", "shaker.lvm"))
    assert (seen.columns, seen.run.channels[0].unit) == ({"F": [0.5, 0.7]}, "g")
    assert seen.times == [START_SECONDS + 0.5, START_SECONDS + 0.75]


def test_packets(write):
    header = {"VERSION": 3, "TYPE": 1, "FLAG": 1, "PKT_APID": 11, "PARTS": 2, "SEQ": 14, "LEN": 16}
    fields = [(n, bits, "") for n, bits in header.items()]
    fields += [("D", 16, "day"), ("M", 32, "ms"), ("BUS", 16, "mV")]
    types = "".join(
        f'<IntegerParameterType name="{n}_T"><UnitSet>{unit and f"<Unit>{unit}</Unit>"}</UnitSet>'
        f'<IntegerDataEncoding sizeInBits="{bits}" encoding="unsigned"/></IntegerParameterType>'
        for n, bits, unit in fields
    )
    parameters = "".join(f'<Parameter name="{n}" parameterTypeRef="{n}_T"/>' for n, *_ in fields)
    entries = "".join(f'<ParameterRefEntry parameterRef="{n}"/>' for n, *_ in fields)
    xtce = write(
        '<SpaceSystem xmlns="http://www.omg.org/spec/XTCE/20180204" name="Sat"><TelemetryMetaData>'
        f"<ParameterTypeSet>{types}</ParameterTypeSet><ParameterSet>{parameters}</ParameterSet>"
        f'<ContainerSet><SequenceContainer name="CCSDSPacket"><EntryList>{entries}</EntryList>'
        "</SequenceContainer></ContainerSet></TelemetryMetaData></SpaceSystem>",
        "sat.xml",
    )
    days = 4383 + int(START_SECONDS // 86400)
    packets = [
        struct.pack(">HHHHIH", 0x080B, 0xC000 + n, 7, days, 43_200_000 + 1000 * n, volts)
        for n, volts in enumerate([3700, 3650, 3710])
    ]
    other = struct.pack(">HHHH", 0x080C, 0xC000, 1, 0)
    path = write(b"".join([packets[0], other, *packets[1:]]), "pass.bin")
    seen = only(path, xtce=xtce)
    assert seen.columns == {"BUS": [3700, 3650, 3710]}
    assert seen.times == [START_SECONDS + n for n in range(3)]
    assert "left out" in seen.notes
    with pytest.raises(InputError, match="cannot be read as XTCE"):
        runs(path, xtce=path)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (lambda: "1," * limits.COLUMNS + "1\n", "columns are past the limit"),
        (lambda: "time,a\n0," + "1" * (limits.LINE_BYTES + 1), "longer than the limit"),
        (lambda: gzip.compress(b"0,1\n" * 20_000_000), "unpacks past the limit"),
        (
            lambda: zipped(
                {"a.zip": zipped({"a.zip": zipped({"a.zip": zipped({"a.csv": TEXT})})})}
            ),
            "nest past",
        ),
        (lambda: '{"a":' * 100 + "1" + "}" * 100, "nest past"),
        (lambda: "[" * 100_000, "not valid JSON"),
        (lambda: gzip.compress(TEXT.encode())[:-30], "cannot be unpacked"),
        (lambda: b"PAR1 and no more", "cannot be read"),
        (lambda: zipped({"[Content_Types].xml": ""}), "cannot be read as a workbook"),
    ],
)
def test_files_past_a_limit_or_broken_are_refused(write, content, cause):
    with pytest.raises(InputError, match=cause):
        runs(write(content()))


def test_a_sheet_with_a_far_cell_is_refused_before_it_is_parsed(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "far.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD9999", 1)
    with pytest.raises(InputError, match="reaches cell XFD9999"):
        runs(tmp_path / "far.xlsx")


def test_a_clean_file_loads_no_other_library(write):
    heavy = "{'pandas', 'pyarrow', 'pint', 'scipy', 'charset_normalizer', 'fastexcel'}"
    script = "import sys, cofault; list(cofault.read(sys.argv[1]).chunks())\n"
    script += f"print({heavy} & set(sys.modules))"
    done = subprocess.run([sys.executable, "-c", script, write(TEXT)], capture_output=True)
    assert done.stdout.strip() == b"set()", done.stderr
