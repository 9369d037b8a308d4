import pytest

import cofault
from cofault.simulators import simulate_power

SCENARIOS = ("", "F1", "F2", "F1+F2", "", "F4")


@pytest.fixture(scope="session")
def model(model_file):
    return cofault.load(model_file)


@pytest.fixture(scope="session")
def passes():
    return [simulate_power(faults, seed=at + 1).drop("run") for at, faults in enumerate(SCENARIOS)]


@pytest.fixture
def folder(passes, tmp_path, monkeypatch):
    """The relative path of a folder with a file for each scenario."""
    monkeypatch.chdir(tmp_path)
    (tmp_path / "passes").mkdir()
    for at, table in enumerate(passes):
        table.write_csv(tmp_path / "passes" / f"pass{at}.csv")
    return (tmp_path / "passes").relative_to(tmp_path)
