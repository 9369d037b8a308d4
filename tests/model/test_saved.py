"""Models saved in a released format must keep opening, whole, and diagnose as they did.

Never refit these files. When the format changes, `save_models.py` adds a folder beside them.
"""

import json
from pathlib import Path

import pytest

import cofault
from cofault.methods import METHODS
from cofault.model.file import FORMAT_VERSION

SAVED = Path(__file__).with_name("saved")
MODELS = sorted(SAVED.glob("*/*.cofault"))


def roughly(value):
    """The last digits of a figure depend on the machine's linear algebra."""
    if isinstance(value, dict):
        return {key: roughly(item) for key, item in value.items()}
    if isinstance(value, list):
        return [roughly(item) for item in value]
    return pytest.approx(value, rel=1e-3) if isinstance(value, float) else value


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_still_gives_its_diagnosis(path):
    runs = [one.to_dict() for one in cofault.load(path).diagnose(path.with_name("passes.parquet"))]
    found = [{key: one[key] for key in ("verdict", "findings")} for one in runs]
    assert found == roughly(json.loads(path.with_suffix(".json").read_text()))
    assert [one["verdict"] for one in runs] == ["healthy", "faulty", "faulty"]


def test_every_method_has_a_model_in_the_current_format():
    current = (SAVED / f"format-{FORMAT_VERSION}").glob("*.cofault")
    assert {cofault.load(path).method_name for path in current} == set(METHODS)
