from typing import get_args

import numpy as np
import polars as pl
import pytest
from roughsets.examples import shifted

from cofault.cli.reduce import Reducer
from cofault.roughsets import METHODS, find_reduct

EXAMPLE = "u,v,class\n0,a,0\n.05,a,1\n.1,a,0\n.15,a,0\n.3,a,0\n.4,a,1\n1,a,1\n1,b,0\n"
ARFF_HEADER = """% A comment
@relation plant
@attribute 'bus volts' real
@attribute amps numeric
@attribute noise real
@attribute valve {1, 2, 3}
@attribute state {ok, 'not ok', unused}
@data
"""


@pytest.fixture
def frame():
    random = np.random.default_rng(0)
    values, classes = shifted(random, noise=1)
    return pl.DataFrame(values, schema=["bus volts", "amps", "noise"]).with_columns(
        valve=pl.Series(1 + classes + (random.random(400) < 0.5)),
        state=pl.Series(np.array(["ok", "not ok"])[classes]),
    )


@pytest.fixture
def reduce(cli, tmp_path):
    def run(content, *options, name="table.csv", label="state"):
        path = tmp_path / name
        if isinstance(content, str):
            path.write_text(content, encoding="utf-8")
        elif name.endswith(".parquet"):
            content.write_parquet(path)
        else:
            content.write_csv(path)
        return cli("reduce", path, "--label", label, *options)

    return run


def test_the_published_method_on_the_worked_example(reduce):
    found = reduce(EXAMPLE, "--no-robust", "--regions", "--json", label="class").json()
    assert (found["attributes"], found["risk"]) == (["u", "v"], pytest.approx(0.180392, abs=1e-6))
    assert [step["attribute"] for step in found["steps"]] == ["u", "v"]
    assert [row["row"] for row in found["regions"] if row["region"] != "accept"] == [2, 6]


def test_the_text_shows_each_step_and_region(reduce):
    lines = reduce(EXAMPLE, "--no-robust", "--regions", label="class").out.splitlines()
    assert lines[:3] == ["2 of 2 attributes: u, v", "  add  u  risk 0.355", "  add  v  risk 0.180"]
    assert lines[4] == "accept 6, defer 1, reject 1"
    assert lines[7].split() == ["2", "reject", "0.2564", "0.9591", "0.6393", "0.0372"]


def test_an_empty_reduct_is_an_answer(reduce, frame):
    result = reduce(frame.select("noise", "state"), "--regions")
    assert (result.status, result.out.split(":")[0]) == (0, "0 of 1 attribute")


def test_csv_parquet_and_arff_agree(reduce, frame):
    frame = frame.with_columns(frame["amps"].scatter(3, None), frame["valve"].scatter(5, None))
    cells = frame.write_csv(include_header=False, null_value="?")
    expected = reduce(frame, "--discrete", "valve", "--json", name="t.parquet").json()
    assert set(expected["attributes"]) == {"bus volts", "amps", "valve"}
    assert reduce(frame, "--discrete", "v*", "--json").json() == expected
    assert reduce(frame.write_csv(null_value="?"), "--discrete", "v*", "--json").json() == expected
    arff = ARFF_HEADER + cells.replace("not ok", "'not ok'")
    spaced, accented = arff.replace(",", " ,  "), arff.replace("not ok", "not l\\'été, 5%")
    for variant in (arff, spaced, accented, arff.replace("'not ok'", '"not ok"')):
        assert reduce(variant, "--json", name="t.arff").json() == expected


@pytest.mark.parametrize("method", METHODS)
def test_each_method_can_be_chosen(reduce, frame, method):
    expected = find_reduct(frame[:, :4].to_numpy(), frame["state"], model=METHODS[method])
    assert method in get_args(Reducer)
    assert reduce(frame, "--method", method, "--json").json()["risk"] == pytest.approx(
        expected.risk
    )


def test_a_word_among_numbers_is_a_missing_number(reduce, frame):
    result = reduce(frame.with_columns(frame["amps"].cast(pl.String).scatter(9, "ERR")), "--json")
    assert "amps" in result.json()["attributes"]
    assert "median stands in for cells without a number in amps" in result.err


def test_rows_without_a_label_are_left_out(reduce, frame):
    result = reduce(frame.with_columns(frame["state"].scatter([0, 1], [None, "?"])), "--json")
    assert result.json() == reduce(frame[2:], "--json").json()
    assert "left out 2 rows without a label" in result.err


def test_telemetry_is_reduced_on_its_channels(reduce, frame):
    telemetry = frame.with_columns(run="state", faults=pl.col("state").replace("ok", None))
    result = reduce(telemetry, "--ignore", "state", "--json", label="faults")
    assert result.json()["attributes"] == reduce(frame, "--json").json()["attributes"]


def test_only_the_published_method_falls_for_a_counter(reduce, frame):
    counted = frame.with_columns(counter=pl.int_range(400) + 400 * (pl.col("state") != "ok"))
    assert reduce(counted, "--no-robust", "--json").json()["attributes"] == ["counter"]
    result = reduce(counted, "--json")
    assert "counter" not in result.json()["attributes"]
    assert "left out as strictly monotone: counter" in result.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--label", "State"], "no column 'State'; it has bus volts, amps"),
        (["--label", "amps"], "400 different values in 400 rows"),
        (["--discrete", "pump"], "--discrete 'pump' matches none"),
        (["--ignore", "*"], "no column to choose from"),
        (["--delta", "nan"], "delta must be above 0"),
        (["--zeta", "0"], "zeta must be above 0"),
        (["--method", "dtrs-ef", "--delta", "0.8"], "dtrs-ef has no delta"),
        (["--method", "ndtrs", "--regions"], "--regions needs"),
    ],
)
def test_bad_options_are_refused(reduce, frame, options, cause):
    assert reduce(frame, *options).refused(cause)


def test_bad_tables_are_refused(reduce, frame, cli, tmp_path):
    assert reduce(frame[:200]).refused("one class")
    assert reduce(ARFF_HEADER, name="t.arff").refused("no rows")
    assert reduce(frame.with_columns(pair=[1, 2]), name="t.parquet").refused("'pair' holds")
    assert cli("reduce", tmp_path / "absent.arff", "--label", "state").refused("absent.arff")
    assert cli("reduce", tmp_path / "absent.csv", "--label", "state").refused("absent.csv")


@pytest.mark.parametrize(
    "text",
    [
        "",
        "a,b\n1,2\n",
        ARFF_HEADER + "1,2\n",
        ARFF_HEADER + "1,2,3,4,ok\n",
        ARFF_HEADER + "{0 1.5, 4 ok}\n",
        ARFF_HEADER.replace("noise real", "noise string") + "1,2,x,1,ok\n",
        ARFF_HEADER.replace("noise", "amps") + "1,2,3,1,ok\n",
    ],
)
def test_a_broken_arff_file_is_refused(reduce, text):
    assert reduce(text, name="t.arff").refused("cannot read")


@pytest.mark.parametrize("kind", [pl.Decimal(9, 2), pl.Duration, pl.Date])
def test_a_class_may_be_of_any_plain_type(cli, tmp_path, kind):
    sizes = pl.Series("size", range(40))
    pl.DataFrame([sizes % 7, (sizes % 7 // 4).cast(kind).alias("class")]).write_parquet(
        tmp_path / "t"
    )
    assert cli("reduce", tmp_path / "t", "--label", "class", "--json").json()["attributes"] == [
        "size"
    ]
