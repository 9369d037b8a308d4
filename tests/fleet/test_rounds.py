"""The oracle is `Model.diagnose`, which opens all the files at once."""

import json
import os
import subprocess
import threading
import zipfile

import numpy as np
import polars as pl
import pytest

import cofault
from cofault import InputError, evaluation, fleet
from cofault.fleet import cores
from cofault.fleet.examiner import Examiner


def same(model, data):
    results = fleet.diagnose(model, data, jobs=1)
    assert (results.diagnoses, results.unreadable) == (model.diagnose(data), ())
    return results.diagnoses


def split(table, paths, columns):
    for path, names in zip(paths, columns, strict=True):
        table.select("time", *names).write_csv(path)


@pytest.mark.parametrize("seed", range(6))
def test_any_mix_of_whole_and_split_files_gives_the_readers_runs(model, passes, tmp_path, seed):
    random = np.random.default_rng(seed)
    channels = [channel.name for channel in model.layout.channels]
    names = iter(random.permutation(20))
    for table in passes[:4]:
        table = table.with_columns(pl.col("time") + 1e6 * random.integers(3))
        parts = np.split(np.array(channels), np.unique(random.integers(2, 7, random.integers(3))))
        split(table, [tmp_path / f"{next(names)}.csv" for _ in parts], parts)
    assert len(same(model, tmp_path)) >= 4


def test_files_of_one_channel_are_named_after_themselves_and_joined(model, passes, tmp_path):
    for channel in model.layout.channels:
        passes[1].select("time", value=channel.name).write_csv(tmp_path / f"{channel.name}.csv")
    assert [found.faults for found in same(model, tmp_path)] == [["F1"]]


def test_archives_frames_and_what_else_lies_in_a_folder(model, passes, folder):
    (folder / "limits.csv").write_text("low,high\n1.5,2.5\n0.3,7.1\n")
    (folder / "empty.csv").touch()
    with zipfile.ZipFile(folder / "pass2a.zip", "w") as archive:
        archive.writestr("a.csv", passes[0].write_csv())
        archive.writestr("b.csv", passes[1].write_csv())
    diagnoses = same(model, [folder, passes[2]])
    assert (len(diagnoses), len(diagnoses[0].notes)) == (9, 2)


def test_a_pipe_is_read_once(model, passes, folder):
    os.mkfifo("pipe")
    threading.Thread(target=lambda: passes[1].write_csv(open("pipe", "wb")), daemon=True).start()  # noqa: PTH123, SIM115
    results = fleet.diagnose(model, [folder / "pass0.csv", "pipe"], jobs=2)
    assert [found.faults for found in results.diagnoses] == [[], ["F1"]]


def test_labels_from_a_log_or_from_fault_files(model, passes, folder):
    for at, table in enumerate(passes):
        table.drop("faults").write_csv(folder / f"pass{at}.csv")
    log = pl.DataFrame({"fault": ["F1", "F4"], "run": ["pass1", "pass5"], "start": [600, 900]})
    for labels in ({"labels": log}, {"fault_files": {"F2": folder / "pass2.csv"}}):
        data = cofault.read(folder, **labels)
        assert fleet.evaluate(model, data, jobs=1)[0] == evaluation.evaluate(model, data)
    with pytest.raises(InputError, match=r"'F4'.* matches no row"):
        fleet.evaluate(model, cofault.read(folder / "pass[0-2].csv", labels=log), jobs=1)


@pytest.fixture
def helped(monkeypatch):
    """Hold this process at its first job until a helper has answered one."""
    answered, examine, ask = threading.Event(), Examiner.examine, cores._ask

    def ask_and_tell(helper, message):
        if answers := ask(helper, message):
            answered.set()
        return answers

    monkeypatch.setattr(cores, "_ask", ask_and_tell)
    monkeypatch.setattr(Examiner, "examine", lambda *job: answered.wait(120) and examine(*job))
    return answered


def test_two_processes_give_the_results_of_one(cli, model_file, folder, request):
    (folder / "pass3.csv").write_bytes(b"PAR1 cut off")
    (folder.parent / "log.csv").write_text("fault,run,start\nF3,pass1,600\n")
    command = ("evaluate", model_file, folder, "--labels", "log.csv", "--json")
    alone = cli(*command, "--jobs", 1)
    assert json.loads(alone.out)["faults"]["F3"]["recall"]["total"] == 1
    helped = request.getfixturevalue("helped")
    assert cli(*command, "--jobs", 2) == alone
    assert helped.is_set()


def test_the_batch_of_a_helper_that_dies_is_done_again(model, folder, helped, monkeypatch):
    ask = cores._ask

    def ask_the_dead(helper, message):
        if isinstance(message, list):
            helper.kill()
            helper.wait()
            helped.set()
        return ask(helper, message)

    monkeypatch.setattr(cores, "_ask", ask_the_dead)
    assert fleet.diagnose(model, folder, jobs=2).diagnoses == model.diagnose(folder)


def test_work_that_ends_soon_starts_no_process(model, folder, monkeypatch):
    started = []
    monkeypatch.setattr(cores, "_SECONDS_PER_DOUBLING", 600)
    monkeypatch.setattr(cores, "_cores", lambda: 8)
    monkeypatch.setattr(subprocess, "Popen", lambda *command, **_: started.append(command))
    assert (len(fleet.diagnose(model, folder).diagnoses), started) == (6, [])


def test_bad_files_are_reported_and_lose_nothing(cli, model_file, folder):
    good = cli("diagnose", model_file, folder, "--json").json()["runs"]
    (folder / "a.parquet").write_bytes(b"PAR1 cut off")
    (folder / "b.csv").write_text("time,flow,level\n1e7,1.5,3\n2e7,1.2,5\n3e7,1.7,4\n")
    result = cli("diagnose", model_file, "absent.csv", folder, "--json")
    document = json.loads(result.out)
    assert (result.status, document["runs"]) == (2, good)
    lost = ["absent.csv", "passes/a.parquet", "passes/b.csv"]
    assert [file["source"] for file in document["unreadable"]] == lost
    assert result.err.splitlines() == [f"error: {file['error']}" for file in document["unreadable"]]
    assert cli("diagnose", model_file, folder).out.endswith(", ".join(lost[1:]) + "\n")
    assert cli("diagnose", model_file, folder / "a.parquet", "--json").refused("a.parquet")


def test_options_that_cannot_be_met(cli, model_file, folder):
    assert cli("diagnose", model_file, folder, "--jobs", 0).refused("at least 1")
    assert cli("diagnose", model_file, folder, "--jobs", 2, "--scheduler", "").refused("either")
