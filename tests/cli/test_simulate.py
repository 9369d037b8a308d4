import polars as pl
import pytest

from cofault.simulators import simulate_dryer, simulate_pendulums, simulate_power


@pytest.mark.parametrize(("name", "read"), [("a.csv", pl.read_csv), ("a.parquet", pl.read_parquet)])
def test_the_file_holds_what_the_simulator_gave(cli, tmp_path, name, read):
    options = ["--faults", "F1+F3", "--runs", 2, "--seed", 7]
    result = cli("simulate", "power", "-o", tmp_path / name, *options)
    assert (result.status, result.out) == (0, "")
    assert read(tmp_path / name).equals(simulate_power(["F1", "F3"], runs=2, seed=7))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--faults", "F9"], "no power fault 'F9'"),
        (["--faults", "F3+F4"], "exclude each other"),
        (["--faults", "F3", "--faults", "F4"], "exclude each other"),
        (["--runs", "0"], "number of runs"),
    ],
)
def test_a_refusal_leaves_an_older_file_alone(cli, tmp_path, options, cause):
    path = tmp_path / "old.csv"
    path.write_text("kept")
    assert cli("simulate", "power", "-o", path, *options).refused(cause)
    assert path.read_text() == "kept"


def test_files_that_cannot_be_written(cli, tmp_path):
    assert cli("simulate", "power", "-o", tmp_path / "no" / "a.csv").refused("No such file")
    assert cli("simulate", "power", "-o", tmp_path / "a.xlsx").refused(".csv or .parquet")


def test_the_dryer_and_the_pendulums_take_their_options(cli, tmp_path):
    path = tmp_path / "a.parquet"
    cli(
        "simulate",
        "dryer",
        "-o",
        path,
        "--faults",
        "bias",
        "--sensors",
        9,
        "--broken",
        3,
        "--alike",
    )
    assert pl.read_parquet(path).equals(simulate_dryer("bias", sensors=9, broken=3, alike=True))
    cli(
        "simulate", "pendulums", "-o", path, "--faults", "leader_ramp", "--severity", 2, "--seed", 3
    )
    assert pl.read_parquet(path).equals(simulate_pendulums("leader_ramp", severity=2, seed=3))
