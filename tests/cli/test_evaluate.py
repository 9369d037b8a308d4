import re

import polars as pl

import cofault
from cofault.evaluation import evaluate


def test_scores_in_text_json_and_python(cli, model_file, simulated):
    path = simulated("", "F1", "F2", "F1+F2")
    scores = cli("evaluate", model_file, path, "--json").json()
    assert scores["exact_match"] == {"count": 4, "total": 4, "rate": 1}
    assert list(scores["exact_match_by_count"]) == ["0", "1", "2"]
    assert scores["names"] == {"hamming_loss": 0, "precision": 1, "recall": 1, "f1": 1}
    assert scores["delay"]["median"] == evaluate(cofault.load(model_file), path).delay.median
    text = cli("evaluate", model_file, path).out
    assert re.match(r"exact match +100% +4 of 4 runs", text)
    assert "calibration error" in text


def test_a_fault_that_the_model_never_learnt(cli, model_file, simulated):
    path = simulated("F1")
    pl.read_csv(path).with_columns(pl.col("faults").str.replace("F1", "rust")).write_csv(path)
    result = cli("evaluate", model_file, path)
    assert re.search(r"^rust +0% +0 of 1 run .* F1 \(1\)$", result.out, re.MULTILINE)
    assert re.search(r"^F1-1-1 +rust +F1$", result.out, re.MULTILINE)
    assert "never learnt rust" in result.err


def test_labels_must_come_from_somewhere(cli, model_file, simulated):
    path = simulated("F1")
    pl.read_csv(path).drop("faults").write_csv(path)
    assert cli("evaluate", model_file, path).refused("no labels")
    scores = cli("evaluate", model_file, "--fault", f"F1={path}", "--json").json()
    assert scores["faults"]["F1"]["recall"]["count"] == 1
