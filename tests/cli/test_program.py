"""What only a process of its own can show: imports, streams and the terminal."""

import io
import os
import signal
import subprocess
import sys
import threading
from importlib.metadata import version
from pathlib import Path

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


def test_the_version(cli):
    assert cli("--version").out == f"cofault {version('cofault')}\n"


def ending(arguments, **streams):
    command = [sys.executable, "-m", "cofault", *map(str, arguments)]
    environment = os.environ | {"PYTHONUNBUFFERED": ""}
    done = subprocess.run(command, stderr=subprocess.PIPE, text=True, env=environment, **streams)
    return done.returncode, done.stderr


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
@pytest.mark.parametrize("command", ["--help", "diagnose", "monitor"])
def test_a_closed_pipe_ends_quietly_and_a_full_disk_in_one_line(model_file, simulated, command):
    file = simulated("F1")
    arguments = [command, model_file, *([file, "--json"] if command == "diagnose" else [])]
    reader, writer = os.pipe()
    os.close(reader)
    with file.open() as rows, os.fdopen(writer, "w") as closed:
        assert ending(arguments, stdin=rows, stdout=closed) == (1, "")
    with file.open() as rows, Path("/dev/full").open("w") as full:
        status, error = ending(arguments, stdin=rows, stdout=full)
    assert (status, error.count("\n"), "No space left" in error) == (2, 1, True)


def test_ctrl_c_ends_quietly(model_file, tmp_path):
    os.mkfifo(fifo := tmp_path / "rows.csv")
    command = [sys.executable, "-m", "cofault", "diagnose", model_file, fifo]
    with subprocess.Popen(command, stderr=subprocess.PIPE) as process:
        with fifo.open("w"):  # This returns once the command is at work.
            process.send_signal(signal.SIGINT)
        assert (process.stderr.read(), process.wait()) == (b"", 130)
