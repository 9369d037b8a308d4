"""Saves a small model of each method, and its diagnoses, for a format that has no folder yet.

PYTHONPATH=tests python tests/model/save_models.py
"""

import json
from pathlib import Path
from unittest.mock import patch

import polars as pl
from methods.tanks import HISTORY, fit, run

from cofault.methods import DEFAULT_METHOD, METHODS
from cofault.methods.superposition.learning import faults
from cofault.model.file import FORMAT_VERSION


def models():
    for method in METHODS:
        yield method, fit(method, HISTORY)
    yield "healthy-only", fit(DEFAULT_METHOD, HISTORY.filter(pl.col("faults") == ""))
    best = faults.best_learner
    with patch.object(faults, "best_learner", lambda e, every, *rest: best(e, every[1:], *rest)):
        yield "states", fit(DEFAULT_METHOD, HISTORY)


if __name__ == "__main__":
    folder = Path(__file__).with_name("saved") / f"format-{FORMAT_VERSION}"
    folder.mkdir(parents=True)
    both = run("left_high", seed=97).with_columns(right_b=run("right_low", seed=97)["right_b"])
    passes = pl.concat([run(), run("right_low"), both]).drop("faults")
    passes.with_columns(pl.col(pl.Float64).cast(pl.Float32)).write_parquet(
        folder / "passes.parquet"
    )
    for name, model in models():
        model.save(folder / f"{name}.cofault")
        runs = [one.to_dict() for one in model.diagnose(folder / "passes.parquet")]
        kept = [{key: one[key] for key in ("verdict", "findings")} for one in runs]
        (folder / f"{name}.json").write_text(json.dumps(kept, indent=1) + "\n")
