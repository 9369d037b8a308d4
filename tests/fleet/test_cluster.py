import shutil
import socket
import sys

import pytest
from fleet.loopback import dask_cluster

from cofault import fleet
from cofault.fleet import cluster


def test_a_cluster_gives_the_results_of_one_process_while_it_falls_apart(
    cli, model, model_file, folder, tmp_path_factory, monkeypatch
):
    monkeypatch.setattr(cluster, "_SECONDS_BETWEEN_LOOKS", 0.05)
    (folder / "cut.parquet").write_bytes(b"PAR1")
    (folder.parent / "log.csv").write_text("fault,run,start\nF3,pass1,600\n")
    with dask_cluster(tmp_path_factory.mktemp("elsewhere"), workers=2) as (address, processes):
        command = ("evaluate", model_file, folder, "--labels", "log.csv", "--json")
        assert cli(*command, "--scheduler", address) == cli(*command, "--jobs", 1)

        for copy in range(12):
            shutil.copy(folder / f"pass{copy % 6}.csv", folder / f"copy{copy}.csv")
        alone = fleet.diagnose(model, folder, jobs=1)

        def without(process):
            def stop(stage, done):
                process.kill()

            return fleet.diagnose(model, folder, scheduler=address, progress=stop)

        assert without(processes[1]) == alone

        monkeypatch.setattr(cluster, "SECONDS_WITHOUT_WORKERS", 0.2)
        monkeypatch.setattr(cluster, "SECONDS_TO_ANSWER", 2)
        rest = without(processes[2])
        assert all(found in alone.diagnoses for found in rest.diagnoses)
        assert len(rest.diagnoses) + len(rest.unreadable) == 19
        assert "lost on the cluster: it had no worker" in rest.unreadable[-1].error
        assert cli("diagnose", model_file, folder, "--scheduler", address).refused("no worker")


def test_a_scheduler_that_does_not_answer(cli, model_file, folder, monkeypatch):
    monkeypatch.setattr(cluster, "SECONDS_TO_ANSWER", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert cli("diagnose", model_file, folder, "--scheduler", address).refused(address)


@pytest.mark.parametrize("address", ["", "nonsense://127.0.0.1"])
def test_what_is_no_address(cli, model_file, folder, address):
    assert cli("diagnose", model_file, folder, "--scheduler", address).refused("scheduler")


def test_without_dask(cli, model_file, folder, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    assert cli("diagnose", model_file, folder, "--scheduler", "").refused("cofault[dask]")
