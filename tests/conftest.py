import json
from dataclasses import dataclass

import polars as pl
import pytest

import cofault
from cofault.cli import main
from cofault.simulators import POWER_FAULTS, simulate_power


@dataclass(frozen=True)
class Result:
    status: int
    out: str
    err: str

    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def refused(self, cause):
        """Say whether the command ended as bad input must, in one line that names the cause."""
        return (self.status, self.out, self.err.count("\n")) == (2, "", 1) and cause in self.err


@pytest.fixture
def cli(capsys):
    """Run the command line's own entry point, in this process: `cli("fit", path, "-o", model)`."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        return Result(stop.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture(scope="session")
def history(tmp_path_factory):
    """A file of simulated power telemetry: healthy runs, and runs of each single fault."""
    path = tmp_path_factory.mktemp("power") / "history.parquet"
    pl.concat(simulate_power(fault, runs=10) for fault in ("", *POWER_FAULTS)).write_parquet(path)
    return path


@pytest.fixture(scope="session")
def model_file(history):
    """The default method, fitted on `history`. Copy it before changing it."""
    path = history.with_name("power.cofault")
    cofault.fit(history).save(path)
    return path


@pytest.fixture
def simulated(tmp_path):
    """Write a CSV file with one new run of each scenario: `simulated("", "F1+F2")`."""

    def write(*scenarios, name="pass.csv"):
        pl.concat(simulate_power(faults, seed=1) for faults in scenarios).write_csv(tmp_path / name)
        return tmp_path / name

    return write
