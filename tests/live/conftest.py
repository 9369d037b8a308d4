import pytest
from live.rig import Process
from methods.tanks import fitted


@pytest.fixture(scope="session")
def model():
    return fitted("superposition")


@pytest.fixture(scope="session")
def plant_file(model, tmp_path_factory):
    path = tmp_path_factory.mktemp("live") / "plant.cofault"
    model.save(path)
    return path


@pytest.fixture
def start(plant_file):
    """Start `cofault monitor` on the plant, and see that it does not outlive the test."""
    started = []

    def begin(*arguments, **environment):
        started.append(Process(plant_file, *arguments, **environment))
        return started[-1]

    yield begin
    for monitor in started:
        monitor.process.kill()
        monitor.end()


@pytest.fixture
def piped(cli, plant_file, tmp_path, monkeypatch):
    """Run `cofault monitor` on the plant in this process, with some text as its input."""

    def run(text, *arguments):
        (path := tmp_path / "input").write_text(text)
        with path.open() as file:
            monkeypatch.setattr("sys.stdin", file)
            return cli("monitor", plant_file, *arguments)

    return run
