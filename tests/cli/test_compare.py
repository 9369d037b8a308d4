from cofault.cli.compare import describe_comparison
from cofault.errors import InputError
from cofault.evaluation import compare
from cofault.evaluation.baselines import BASELINES
from cofault.methods import METHODS
from cofault.methods.matching import PlainMatching


def test_every_method_and_baseline_meets_the_same_runs(cli, history, simulated):
    test = simulated("", "F1", "F4", "F1+F2")
    document = cli("compare", history, "--test", test, "--json").json()
    rows, unusable = document["methods"], [row["method"] for row in document["unusable"]]
    assert unusable == ["sensor-pairs"]
    usable = [name for name in METHODS if name not in unusable]
    assert [row["method"] for row in rows] == [*usable, *BASELINES]
    for row in rows:
        counts = {faults: share["count"] for faults, share in row["exact_match_by_count"].items()}
        assert (counts["0"], counts["1"]) == (1, 2), row["method"]
    pairs = {row["method"]: row["exact_match_by_count"]["2"]["count"] for row in rows}
    assert (pairs["matching"], pairs["ML-DT"]) == (1, 0)


def test_the_table_has_a_row_each(simulated):
    train = [simulated("", "F1", name="a.csv")]
    lines = describe_comparison(compare(train, simulated("F1"), methods=[]))
    assert lines[0].split("  ")[0] == "method"
    assert [line.split("  ")[0] for line in lines[1:]] == list(BASELINES)


def test_there_must_be_names_to_compare(cli, simulated):
    healthy = simulated("")
    assert cli("compare", healthy, "--test", healthy).refused("no labelled fault")


def test_a_method_that_cannot_use_the_data_is_listed_with_its_reason(cli, simulated, monkeypatch):
    def refuse(training, progress):
        raise InputError(f"it has the groups {', '.join(training.groups)}")

    monkeypatch.setattr(PlainMatching, "learn", refuse)
    path = simulated("", "", "F1", "F1")
    command = ("compare", path, "--test", path, "--group=array=array*", "--method=matching-plain")
    assert cli(*command).refused("matching-plain: it has the groups array")
    document = cli(*command, "--method=matching", "--json").json()
    assert [row["method"] for row in document["methods"]] == ["matching"]
    assert document["unusable"] == [
        {"method": "matching-plain", "reason": "it has the groups array"}
    ]
    assert "matching-plain cannot use this data: it has" in cli(*command, "--method=matching").out


def test_a_misspelt_method(cli):
    assert cli("compare", "a.csv", "--test", "b.csv", "--method", "svm").refused("vote-svm")
