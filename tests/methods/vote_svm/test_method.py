import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import cofault

# The leak moves all that the drip does, and more. The ghost moves nothing.
SHIFTS = {"leak": {0: 6, 1: 6, 2: 6}, "clog": {5: -6, 6: -6}, "drip": {0: 6}, "ghost": {}}
UNSEEN = {"rust": {40: 15}}


def run(faults="", seed=99, rows=80):
    values = np.random.default_rng(seed).normal(size=(rows, 300))
    for fault in filter(None, faults.split("+")):
        for channel, shift in (SHIFTS | UNSEEN)[fault].items():
            values[30:, channel] += shift
    labels = np.where(np.arange(rows) >= 30, faults, "")
    table = pl.DataFrame(values, [f"c{at}" for at in range(300)])
    return table.with_columns(time=np.arange(rows), run=pl.lit(f"r{seed}"), faults=labels)


def fit(*scenarios, channels=300):
    history = pl.concat(run(faults, seed) for seed, faults in enumerate(scenarios))
    return cofault.fit(history.drop(history.columns[channels:300]), method="vote-svm")


@pytest.fixture(scope="module")
def model():
    return fit("", "", "leak", "leak", "clog", "clog", "drip")


@pytest.mark.parametrize("faults", ["", "leak", "clog", "drip", "clog+leak", "clog+drip"])
def test_faults_are_named_alone_and_together(model, faults):
    (diagnosis,) = model.diagnose(run(faults))
    assert "+".join(sorted(finding.fault for finding in diagnosis.findings)) == faults
    assert diagnosis.verdict == ("faulty" if faults else "healthy")
    for finding in diagnosis.findings:
        assert finding.start == pytest.approx(30, abs=3)
        assert {c.name for c in finding.channels} == {f"c{at}" for at in SHIFTS[finding.fault]}


def test_a_fault_outside_every_reduct_is_unknown_and_not_healthy(model):
    (finding,) = model.diagnose(run("rust"))[0].findings
    assert (finding.fault, finding.channels[0].name) == (None, "c40")


def test_without_a_faults_channels_a_run_is_not_healthy(model):
    assert model.diagnose(run("clog").drop("c5", "c6"))[0].verdict == "inconclusive"


def test_lessons_come_from_examples_left_out(model):
    lessons = {fault.name: fault for fault in model.lessons.faults}
    assert (lessons["leak"].recognised, lessons["drip"].recognised) == (1, None)
    assert sorted(lessons["clog"].channels) == ["c5", "c6"]


def test_a_fault_that_looks_like_health_raises_no_alarm_and_delays_no_other():
    model = fit("", "", "leak", "leak", "ghost", "ghost", channels=3)
    assert "never named: ghost" in " ".join(model.lessons.notes)
    assert [one.faults for one in model.diagnose([run(), run("leak")])] == [[], ["leak"]]


def test_faults_seen_only_together_are_named_together():
    assert fit("", "clog+leak").diagnose(run("clog+leak"))[0].faults == ["clog", "leak"]


def test_it_needs_labelled_faults():
    with pytest.raises(cofault.InputError, match="labelled faults"):
        fit("")


def test_a_diagnosis_loads_no_heavy_library(model, tmp_path):
    model.save(tmp_path / "model")
    run("leak").write_parquet(tmp_path / "run.parquet")
    script = (
        "import sys, cofault; print(cofault.load('model').diagnose('run.parquet')[0].faults,"
        " {'scipy', 'sklearn', 'numba'} & set(sys.modules))"
    )
    output = subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path, text=True)
    assert output == "['leak'] set()\n"
