import json
import re
from dataclasses import replace
from datetime import UTC, datetime
from zipfile import ZipFile

import polars as pl
import pytest

import cofault
from cofault import ChannelEvidence, Diagnosis, Finding
from cofault.cli.diagnose import describe_diagnoses
from cofault.telemetry.chunks import Channel


def test_json_follows_the_contract(cli, model_file, simulated):
    path = simulated("", "F1+F2")
    healthy, faulty = cli("diagnose", model_file, path, "--json").json()["runs"]
    assert (healthy["verdict"], healthy["faults"], healthy["findings"]) == ("healthy", [], [])
    assert list(faulty) == ["source", "run", "verdict", "faults", "findings", "notes"]
    assert (faulty["source"], faulty["verdict"]) == (str(path), "faulty")
    assert faulty["faults"] == ["F1", "F2"]
    finding = faulty["findings"][0]
    assert " ".join(finding) == "fault start detected end confidence channels alternatives"
    assert list(finding["channels"][0]) == ["name", "symptom", "observed", "expected"]


def test_the_summary_gives_a_line_to_each_finding(cli, model_file, simulated):
    path = simulated("F1")
    heading, line = cli("diagnose", model_file, path).out.splitlines()
    assert heading == f"{path}: 1 fault"
    assert re.match(r"  F1  since t=\d+  confidence [01]\.\d\d  array_power [\d.]+, expected", line)


def test_the_labels_play_no_part(cli, model_file, simulated):
    path = simulated("F2")
    labelled = cli("diagnose", model_file, path, "--json")
    pl.read_csv(path).with_columns(faults=pl.lit("F3")).write_csv(path)
    assert cli("diagnose", model_file, path, "--json") == labelled


def test_a_missing_channel_is_noted_once_on_standard_error(cli, model_file, simulated):
    path = simulated("F1", "F2")
    pl.read_csv(path).drop("shunt_duty").write_csv(path)
    result = cli("diagnose", model_file, path)
    assert result.out.endswith("2 runs: 2 faulty\n")
    notes = [line for line in result.err.splitlines() if "shunt_duty" in line]
    assert notes
    assert all("and 1 more" in note for note in notes)


def test_escape_codes_in_names_stay_text(cli, model_file, simulated):
    out = cli("diagnose", model_file, simulated("F1", name="[red]\x1b[2Ja.csv")).out
    assert "\x1b" not in out
    assert r"[red]\x1b[2Ja.csv" in out


@pytest.mark.parametrize(
    ("evidence", "words"),
    [
        (("power", "low", 862.2, 1081.4), "power 862 W, expected 1081 W"),
        (("power", "high", 1081.43, 1081.21), "power 1081.43 W, expected 1081.21 W"),
        (("power", "flat", 0.0, 2.345), "power flat: spread 0 W, expected 2.35 W"),
        (("power", "inconsistent", 5, 9), "power 5.00 W, expected 9.00 W from other channels"),
        (("mode", "high", 1, 0.1), "mode SAFE, expected ON"),
        (("mode", "low", -1, 0), "mode in a new state, expected ON"),
    ],
)
def test_evidence_is_in_the_users_terms(model_file, evidence, words):
    model = cofault.load(model_file)
    channels = (Channel("power", "W"), Channel("mode", states=("ON", "SAFE")))
    model = replace(model, layout=replace(model.layout, channels=channels))
    start, end = datetime(2026, 3, 14, 14, 2, 10, tzinfo=UTC), datetime(2026, 3, 14, 15, tzinfo=UTC)
    finding = Finding(None, start, start, end, 0.5, (ChannelEvidence(*evidence),), ("F1",))
    assert describe_diagnoses([Diagnosis("a.csv", "a", "faulty", (finding,))], model)[1] == (
        "  unknown fault  2026-03-14 14:02:10 UTC to 2026-03-14 15:00:00 UTC  confidence 0.50"
        f"  {words}; could be F1"
    )


def test_an_inconclusive_verdict_comes_with_its_reason(model_file):
    diagnosis = Diagnosis("a.csv", "a", "inconclusive", notes=("too short",))
    lines = describe_diagnoses([diagnosis], cofault.load(model_file))
    assert lines == ["a.csv: inconclusive", "  too short"]


@pytest.mark.parametrize("command", ["diagnose", "evaluate"])
class TestBadInput:
    def test_a_missing_or_empty_file(self, cli, command, model_file, tmp_path):
        path = tmp_path / "pass.csv"
        assert cli(command, model_file, path).refused("pass.csv")
        path.touch()
        assert cli(command, model_file, path).refused("empty")

    def test_no_channel_in_common(self, cli, command, model_file, tmp_path):
        path = tmp_path / "other.csv"
        path.write_text("time,flow,faults\n0,1.5,\n60,1.2,\n120,1.7,leak\n")
        assert cli(command, model_file, path).refused("channel")

    def test_a_missing_or_cut_off_model(self, cli, command, model_file, simulated, tmp_path):
        path, model = simulated(""), tmp_path / "cut.cofault"
        assert cli(command, model, path).refused("cut.cofault")
        model.write_bytes(model_file.read_bytes()[:-100])
        assert cli(command, model, path).refused("cut off")

    def test_the_arguments_swapped(self, cli, command, model_file, simulated):
        assert cli(command, simulated(""), model_file).refused("not a cofault model")

    def test_a_model_from_a_newer_version(self, cli, command, model_file, simulated, tmp_path):
        newer = tmp_path / "newer.cofault"
        with ZipFile(model_file) as old, ZipFile(newer, "w") as new:
            index = json.loads(old.read("model.json"))
            new.writestr("model.json", json.dumps({**index, "version": index["version"] + 1}))
        assert cli(command, newer, simulated("")).refused("newer version")
