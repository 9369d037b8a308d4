from dataclasses import replace

import pytest

import cofault
from cofault.cli.fit import describe_lessons
from cofault.lessons import FaultLesson, Lessons
from cofault.simulators import simulate_power


def test_fit_writes_the_model_and_says_what_it_learnt(cli, history, model_file, tmp_path):
    result = cli("fit", history, "-o", tmp_path / "m.cofault")
    assert result.status == 0
    assert result.out.startswith("Learnt 4 faults on 10 channels.")
    (line,) = (line for line in result.out.splitlines() if line.startswith("F1 "))
    assert "array_power" in line
    assert (tmp_path / "m.cofault").read_bytes() == model_file.read_bytes()


def test_data_without_labels_is_health(cli, tmp_path):
    simulate_power(runs=4).drop("faults").write_csv(tmp_path / "healthy.csv")
    result = cli("fit", tmp_path / "healthy.csv", "-o", tmp_path / "m", "--ignore", "shunt_*")
    assert result.out.startswith("Learnt health on 8 channels.")
    assert cofault.load(tmp_path / "m").faults == ()


def test_limits_are_spelt_out(model_file):
    lessons = Lessons(
        (FaultLesson("a", 1, (), None, ("b",)), FaultLesson("b", 9, ("x",), 0.9999, (), ("a",))),
        smallest_shifts={"x": 0.0123, "y": float("inf")},
    )
    lines = describe_lessons(replace(cofault.load(model_file), lessons=lessons))
    assert [" ".join(line.split()) for line in lines[3:] if line] == [
        "a 1 untried nothing",
        "b 9 99.9% x",
        "Hard to tell apart:",
        "a can be taken for b",
        "b can be missed beside a",
        "Smallest lasting shift that would be detected:",
        "x 0.012",
        "no shift would be detected on y",
    ]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "at least one telemetry file"),
        (["absent.csv"], "absent.csv"),
        (["empty.csv"], "empty.csv"),
        (["pass.csv", "--method", "magic"], "no method 'magic'"),
        (["pass.csv", "--false-alarm-rate", "5"], "between 0 and 1"),
        (["pass.csv", "--group", "panels"], "NAME=GLOB"),
        (["pass.csv", "--group", "a=bus*", "--group", "a=shunt*"], "twice"),
        (["pass.csv", "--input", "typo"], "typo"),
        (["--fault", "F1=bare.csv"], "healthy"),
    ],
)
def test_a_failed_fit_leaves_the_old_model_whole(
    cli, simulated, model_file, tmp_path, monkeypatch, arguments, cause
):
    monkeypatch.chdir(tmp_path)
    simulated("")
    simulate_power().drop("faults").write_csv("bare.csv")
    (tmp_path / "empty.csv").touch()
    old = tmp_path / "old.cofault"
    old.write_bytes(model_file.read_bytes())
    assert cli("fit", *arguments, "-o", old).refused(cause)
    assert old.read_bytes() == model_file.read_bytes()


def test_fit_never_writes_over_telemetry(cli, simulated):
    first, second = simulated("", name="a.csv"), simulated("", name="b.csv")
    kept = first.read_bytes()
    assert cli("fit", "-o", first, second).refused("will not overwrite")
    assert first.read_bytes() == kept


def test_a_place_that_cannot_take_the_model(cli, history, tmp_path):
    assert cli("fit", history, "-o", tmp_path / "no" / "m.cofault").refused("no folder")
    assert cli("fit", history, "-o", tmp_path).refused("it is a folder")
