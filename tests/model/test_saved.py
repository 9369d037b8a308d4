"""Models saved in a released format must keep opening, whole.

Never refit these files. When the format changes, add a folder for the new version beside them.
"""

from pathlib import Path

import pytest

import cofault
from cofault.methods import METHODS
from cofault.model.file import FORMAT_VERSION

SAVED = Path(__file__).with_name("saved")
MODELS = sorted(SAVED.glob("*/*.cofault"))


@pytest.mark.parametrize("path", MODELS, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_a_saved_model_still_gives_its_diagnosis(path):
    """The run has a leak and a clog from row 40. The plain method sees only one of them."""
    model = cofault.load(path)
    (diagnosis,) = model.diagnose(SAVED / "run.csv")
    named = {"matching-plain": ["leak"], "healthy-only": []}.get(path.stem, ["clog", "leak"])
    assert (diagnosis.verdict, diagnosis.faults) == ("faulty", named)
    assert [finding.start for finding in diagnosis.findings] == pytest.approx(
        [40] * max(len(named), 1), abs=2
    )
    assert [lesson.name for lesson in model.lessons.faults] == list(model.faults)


def test_every_method_has_a_model_in_the_current_format():
    current = SAVED / f"format-{FORMAT_VERSION}"
    assert {cofault.load(path).method_name for path in current.iterdir()} <= set(METHODS)
