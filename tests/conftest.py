import json
from dataclasses import dataclass

import pytest

from cofault.cli import main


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
