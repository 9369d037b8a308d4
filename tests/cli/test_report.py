import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import polars as pl
import pytest
from report.pages import plant, plots_of, text_of

import cofault
from cofault.methods import METHODS


def page_at(path):
    return path.read_text(encoding="utf-8")


def test_the_page_says_what_the_terminal_does(cli, model_file, simulated, tmp_path):
    data, page = simulated("F1+F2"), tmp_path / "pass.html"
    page.write_text("an older page")
    result = cli("diagnose", model_file, data, "--report", page)
    assert (result.status, result.out) == (0, cli("diagnose", model_file, data).out)
    evidence = re.findall(r"confidence [\d.]+  (.*)", result.out)
    assert len(evidence) == 2 and all(words in text_of(page_at(page)) for words in evidence)
    assert sorted(path.name for path in tmp_path.iterdir()) == ["pass.csv", "pass.html"]


def test_any_process_writes_the_same_bytes_without_heavy_libraries(model_file, simulated, tmp_path):
    data, pages = simulated("F1+F2", "", "F3"), []
    for seed in "12":
        command = ["diagnose", model_file, data, "--report", tmp_path / f"{seed}.html"]
        done = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "cofault", *command],
            env=os.environ | {"PYTHONHASHSEED": seed},
            capture_output=True,
            check=True,
        )
        assert not re.search(rb"\| +(scipy|sklearn|numba|pandas)\n", done.stderr)
        pages.append(command[-1].read_bytes())
    assert pages[0] == pages[1]


def test_many_files_in_parallel_and_some_unreadable(cli, model_file, simulated, tmp_path):
    files = [simulated(fault, name=f"{fault or 'well'}.csv") for fault in ("", "F1", "F2")]
    (broken := tmp_path / "broken.parquet").write_bytes(b"PAR1")
    page = tmp_path / "fleet.html"
    result = cli("diagnose", model_file, broken, *files, "gone.csv", "--jobs", 2, "--report", page)
    text = text_of(page_at(page))
    assert result.status == 2 and "3 runs: 2 faulty, 1 healthy" in text
    assert "2 files could not be read" in text and "gone.csv: no such file" in text
    assert "second time" not in text and len(plots_of(page_at(page))) >= 6


@pytest.mark.parametrize("command", ["diagnose", "evaluate", "compare"])
@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("nowhere/page.html", "does not exist"),
        (".", "a folder"),
        ("other.csv", "must end in .html"),
        ("data.html", "one of the inputs"),
        ("x" * 300 + ".html", "too long"),
    ],
    ids=range(5),
)
def test_a_bad_path_is_refused_before_the_work(cli, model_file, tmp_path, command, name, cause):
    """The work would fail too, and for another cause."""
    (data := tmp_path / "data.html").write_text("?")
    inputs = (data, "--test", data) if command == "compare" else (model_file, data)
    assert cli(command, *inputs, "--report", tmp_path / name).refused(cause)
    assert data.read_text() == "?"


def test_a_failed_write_leaves_the_results_and_the_older_page(
    cli, model_file, simulated, tmp_path, monkeypatch
):
    def full(_):
        raise OSError(28, "No space left on device")

    (page := tmp_path / "pass.html").write_text("an older page")
    monkeypatch.setattr(os, "fsync", full)
    result = cli("diagnose", model_file, simulated("F1"), "--report", page)
    assert result.status == 2 and "F1" in result.out and "No space left" in result.err
    assert page.read_text() == "an older page"


def test_evaluate_and_compare(cli, history, model_file, simulated, tmp_path):
    data, page = simulated("", "F1+F2"), tmp_path / "scores.html"
    assert cli("evaluate", model_file, data, "--json", "--report", page).json()
    assert "2 of 2 runs diagnosed exactly" in text_of(page_at(page))
    result = cli("compare", history, "--test", data, "--method", "fusion", "--report", page)
    assert " ".join(result.out.splitlines()[1].split()) in text_of(page_at(page))


@pytest.mark.parametrize("method", [name for name in METHODS if name != "superposition"])
def test_every_method_gets_plots(method):

    def run(seed, size):
        names = [f"T{at}" for at in range(4)]
        table = plant(200, seed, names, c0=(100, 200, size)).with_columns(T3=pl.col("T1") / 2)
        faults = pl.when((pl.col("time") >= 100) & (size > 0)).then(pl.lit("hot"))
        return table.with_columns(run=seed, faults=faults)

    training = pl.concat(run(seed, 30 * (seed > 3)) for seed in range(7))
    model = cofault.fit(training, method=method, groups={"all": "T*"})
    plots = plots_of(cofault.report.of_diagnosis(model, run(9, 30)).html)
    outside = [plot["observed"] > plot["high"] for plot in plots]
    assert any(rows[:100].mean() < 0.1 and rows[100:].mean() > 0.9 for rows in outside)


def test_the_examples_of_the_manual_run(cli, history, model_file, simulated, tmp_path, monkeypatch):
    manual = (Path(__file__).parents[2] / "docs" / "report.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    # These stand in for the demo's files, which are slow to make.
    Path("cofault-demo").mkdir()
    shutil.copy(model_file, "cofault-demo/demo.cofault")
    simulated("F1+F2", name="cofault-demo/demo-pass.csv")
    commands = re.findall(r"^cofault ((?:diagnose|evaluate) .*)", manual, flags=re.M)
    assert [cli(*shlex.split(command)).status for command in commands] == [0, 0]
    exec(re.search(r"```python\n(.*?)```", manual, flags=re.S)[1], {})
    assert len(list(tmp_path.glob("*.html"))) >= 2
