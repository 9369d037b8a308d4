import csv
from datetime import UTC, datetime

import polars as pl
import pytest

from cofault import ChannelEvidence, Diagnosis, Finding
from cofault.findings import Diagnoses
from cofault.fleet import Results


def faulty(start, name="leak", source="a.csv"):
    evidence = (ChannelEvidence("flow", "low", 1, 2), ChannelEvidence("level", "high", 3, 2))
    finding = Finding(name, start, start, None, 0.9, evidence, ("clog",))
    return Diagnosis(source, "a", "faulty", (finding,))


@pytest.mark.parametrize("name", ["runs.csv", "runs.parquet"])
def test_the_table_has_the_worst_first(cli, model_file, folder, name):
    assert cli("diagnose", model_file, folder, "--table", name).status == 0
    (folder / "cut.parquet").write_bytes(b"PAR1")
    assert cli("evaluate", model_file, folder, "--table", name).status == 2
    table = pl.read_csv(name) if name.endswith("csv") else pl.read_parquet(name)
    assert table["verdict"].to_list() == [*["faulty"] * 4, "unreadable", "healthy", "healthy"]
    assert table.select("run", "truth", "faults", "findings").row(0) == ("pass3", *["F1+F2"] * 2, 2)
    assert table["confidence"][1:4].is_sorted(descending=True)


def test_the_table_replaces_no_telemetry(cli, model_file, folder):
    first, link = folder / "pass0.csv", folder.with_name("link.csv")
    link.symlink_to(first)
    before = first.read_bytes()
    for name, cause in [(first, "inputs"), (link, "inputs"), ("a.txt", ".csv"), ("b/a.csv", "b")]:
        assert cli("diagnose", model_file, folder, "--table", name).refused(cause)
    assert cli("diagnose", model_file, "--table", first, folder / "pass1.csv").refused("other than")
    assert first.read_bytes() == before


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        *((name, f"'{name}") for name in ("=1+1", "+A1", "-5V", "@SUM(A1)", " =1", "\t=1")),
        ("a;=1", "a;'=1"),
        ("a\n=1", "a\n'=1"),
        ("bus-A, 5 °C", "bus-A, 5 °C"),
        ("\udcff.csv", "\\udcff.csv"),
    ],
)
def test_names_stay_text_in_a_spreadsheet(tmp_path, name, cell):
    Results(Diagnoses([faulty(-5.0, name, name)])).save_table(tmp_path / "runs.csv")
    with (tmp_path / "runs.csv").open(encoding="utf-8-sig", newline="") as file:
        (row,) = csv.DictReader(file)
    assert (row["source"], row["faults"], row["start"]) == (cell, cell, "-5.0")


def test_a_models_diagnoses_convert_to_frames(model, folder):
    diagnoses = model.diagnose(folder)
    assert diagnoses.to_frame()["faults"].to_list() == ["", "F1", "F2", "F1+F2", "", "F4"]
    assert sorted(diagnoses.findings_frame()["fault"]) == ["F1", "F1", "F2", "F2", "F4"]
    assert Diagnoses().findings_frame().schema == diagnoses.findings_frame().schema
    row = Diagnoses([faulty(5.0)]).findings_frame().row(0)
    assert row == ("a.csv", "a", "leak", 5, 5, None, 0.9, "flow", "low", 1, 2, "level", "clog")


def test_times_keep_their_kind_unless_the_clocks_differ():
    local, utc = datetime(2026, 3, 14), datetime(2026, 3, 14, tzinfo=UTC)
    for time in (5.0, local, utc):
        assert Diagnoses([faulty(time)]).to_frame()["start"].to_list() == [time]
    assert Diagnoses(map(faulty, (5.0, local, utc))).findings_frame()["start"].to_list() == [
        "5.0",
        "2026-03-14T00:00:00",
        "2026-03-14T00:00:00+00:00",
    ]
