"""What only a process of its own can show: imports, streams and the terminal."""

import io
import os
import subprocess
import sys
import threading

import pytest

from cofault.cli import terminal


def run(*arguments, **environment):
    command = [sys.executable, "-X", "importtime", "-m", "cofault", *map(str, arguments)]
    done = subprocess.run(command, capture_output=True, text=True, env=os.environ | environment)
    imports = [line for line in done.stderr.splitlines() if line.startswith("import time:")]
    return done, {line.rpartition("|")[2].strip().partition(".")[0] for line in imports}


@pytest.mark.parametrize(
    ("arguments", "status"), [(["--help"], 0), (["fit", "-h"], 0), (["fit"], 2), (["fiit"], 2)]
)
def test_help_and_usage_errors_load_no_numerical_library(arguments, status):
    done, imported = run(*arguments)
    assert done.returncode == status
    assert "typer" in imported
    assert not imported & {"numpy", "polars"}


def test_diagnose_loads_only_numpy_and_polars(model_file, simulated):
    done, imported = run("diagnose", model_file, simulated("F1"))
    assert done.returncode == 0
    assert imported >= {"numpy", "polars"}
    assert not imported & {"scipy", "sklearn", "numba", "pandas", "rich"}


def test_a_name_that_the_terminal_cannot_show_is_spelt_out(model_file, simulated):
    done, _ = run("diagnose", model_file, simulated("", name="ζ.csv"), PYTHONIOENCODING="ascii")
    assert done.stdout.endswith("\\u03b6.csv: healthy\n")


class Screen(io.StringIO):
    def __init__(self):
        super().__init__()
        self.half_done = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        if "50%" in text:
            self.half_done.set()
        return super().write(text)


@pytest.fixture
def screen(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    return Screen()


def test_long_work_gets_a_bar(screen, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen)
    monkeypatch.setattr(terminal, "_SECONDS_BEFORE_A_BAR", 0)
    with terminal.progress_bar() as progress:
        progress("reading [bold]", 0.5)
        assert screen.half_done.wait(timeout=30)
    assert "reading [bold]" in screen.getvalue()


def test_short_work_gets_none(screen, monkeypatch):
    monkeypatch.setattr(sys, "stderr", screen)
    with terminal.progress_bar() as progress:
        progress("reading", 0.5)
    assert screen.getvalue() == ""


def test_json_has_null_for_what_it_cannot_spell():
    assert terminal.as_json({"a": float("nan"), "b": "NaN"}) == '{\n  "a": null,\n  "b": "NaN"\n}'
