"""The terminal's few lines say what the JSON does, and hide nothing behind `healthy`."""

import re
from dataclasses import replace
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.tanks import HISTORY, SENSORS, fit, fitted, run

import cofault
from cofault import Diagnosis, Finding
from cofault.cli.diagnose import describe_diagnoses
from cofault.episodes.coverage import Outages
from cofault.report.sentences import headline
from cofault.wording.diagnoses import verdict

ROW = pl.int_range(pl.len())
PASS = run(rows=600)


def blanked(where, columns=SENSORS, frame=PASS, word=None):
    cells = [pl.when(where).then(pl.lit(word)).otherwise(c).alias(c) for c in columns]
    return frame.with_columns(cells)


def diagnosis(data, method="superposition"):
    (found,) = fitted(method).diagnose(data)
    return found


@pytest.mark.parametrize("word", [None, "Bad Input"])
@pytest.mark.parametrize("where", [ROW >= 550, ROW.is_between(200, 249)])
@pytest.mark.parametrize("method", ["superposition", "matching"])
def test_a_long_outage_of_every_sensor_is_inconclusive(method, where, word):
    found = diagnosis(blanked(where, word=word), method)
    assert found.verdict == "inconclusive"
    assert "47 rows had no value in any channel, and were not checked" in found.notes


def test_outages_that_training_showed_are_not():
    nightly = pl.col("time") % 203 >= 163
    model = fit("superposition", blanked(nightly, frame=HISTORY))
    assert model.diagnose(blanked(nightly))[0].verdict == "healthy"


@settings(deadline=None, derandomize=True)
@given(st.lists(st.booleans(), min_size=1, max_size=40), st.integers(1, 9))
def test_a_held_value_hides_no_outage_however_the_rows_are_cut(dead, size):
    live = np.arange(len(dead), dtype=float)
    values = np.column_stack([np.where(dead, np.nan, live)] * 2 + [np.full(len(dead), 7.0)])
    outages = Outages(3)
    outages.add(np.array([[-1.0, -1.0, 7.0]]))
    for start in range(0, len(dead), size):
        outages.add(values[start : start + size])
    stretches = "".join("x" if own else " " for own in dead).split()
    assert (outages.rows, outages.longest) == (sum(dead), max(map(len, stretches), default=0))


@pytest.mark.parametrize(
    ("data", "left"),
    [
        (blanked(ROW >= 270, ["left_c"]), "left_c"),
        (blanked(ROW >= 530, ["left_c"]), "left_c"),
        (PASS.drop("left_c"), "left_c"),
        (PASS.with_columns(left_c=pl.lit("Bad Input")), "left_c"),
        (blanked(ROW >= 580), "17 rows"),
        (PASS.filter(~ROW.is_between(200, 300)), "1 long gap"),
    ],
)
def test_a_healthy_verdict_says_what_it_left_unchecked(data, left):
    assert verdict(diagnosis(data)) == f"healthy, but not fully checked: {left}"


def test_a_whole_run_is_plainly_healthy():
    assert verdict(diagnosis(PASS)) == "healthy"


def test_the_rows_after_a_command_stay_out_of_the_terminal(cli, tmp_path):
    def switched(frame, period):
        on = pl.col("time") // period % 2
        mode = pl.when(on == 1).then(pl.lit("ON")).otherwise(pl.lit("OFF"))
        return frame.drop("drive").with_columns(pl.col(SENSORS) + 9 * on, mode=mode)

    history = switched(HISTORY.filter(faults=""), 70)
    assert "pass --input 'mode'" in " ".join(cofault.fit(history).lessons.notes)
    model = cofault.fit(history, inputs=["mode"])
    assert "--input" not in " ".join(model.lessons.notes)
    model.save(saved := tmp_path / "m.cofault")
    switched(PASS, 70).write_csv(path := tmp_path / "pass.csv")
    assert "just after a command" in cli("diagnose", saved, path, "--json").out
    result = cli("diagnose", saved, path)
    assert (result.out, result.err) == (f"{path}: healthy\n", "")
    switched(PASS, 6).write_csv(path)
    assert re.search(r"\d+ of 600 rows just after a command", str(cli("diagnose", saved, path)))


def test_text_that_nothing_follows_is_no_mode():
    lamp = pl.when(ROW // 30 % 2 == 0).then(pl.lit("RED")).otherwise(pl.lit("GREEN"))
    model = cofault.fit(HISTORY.filter(faults="").with_columns(lamp=lamp, fixed=0.1))
    assert "--input" not in " ".join(model.lessons.notes)


def test_many_findings_of_one_name_are_one_fault_on_one_line():
    spikes = [Finding("a:spike", t, t, t, 0.9, ()) for t in (10.0, 20.0, 30.0)]
    unknown = [Finding(None, t, t, t + 1, 0.5, ()) for t in (40.0, 50.0, 60.0)]
    found = Diagnosis("a.csv", "a", "faulty", (*spikes, *unknown))
    heading, *lines = describe_diagnoses([found], fitted("superposition"))
    assert (heading, len(lines)) == ("a.csv: 4 faults", 4)
    assert "3 times from t=10 to t=30" in lines[0]
    assert headline(found) == "4 faults: a:spike; 3 unknown"
    found = replace(found, findings=(*spikes[:2], replace(spikes[2], end=None)))
    assert "3 times from t=10, and lasts" in describe_diagnoses([found], fitted("superposition"))[1]


def test_a_model_and_telemetry_in_each_others_place(cli, model_file, simulated, tmp_path):
    path = simulated("")
    for command in ("diagnose", "evaluate"):
        assert cli(command, path, model_file).refused(f"but {model_file} is; name the model first")
        assert cli(command, tmp_path, model_file).refused("name the model first")
        assert cli(command, path, path).refused("looks like telemetry")
        assert cli(command, model_file, model_file).refused("where telemetry belongs")
    assert cli("inspect", model_file).refused("where telemetry belongs")
    assert cli("fit", model_file, "-o", path).refused("-o names the model")


def test_a_daily_model_says_that_it_needs_stamps():
    day = np.sin(np.arange(20 * 96) * 2 * np.pi / 96)
    noise = np.random.default_rng(0).normal(0, 0.05, (len(day), 3))
    data = pl.DataFrame(day[:, None] + noise, ["a", "b", "c"])
    model = cofault.fit(
        data.with_columns(time=datetime(2026, 1, 1) + pl.duration(minutes=15 * ROW))
    )
    assert "needs time stamps" in " ".join(model.diagnose(data)[0].notes)


def test_without_times_the_note_says_that_they_are_row_numbers():
    found = diagnosis(run("left_high").drop("time"))
    assert found.findings[0].start == 100
    assert "times are row numbers" in " ".join(found.notes)
