import subprocess
import sys
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

import cofault
from cofault.errors import InputError
from cofault.methods.fusion.classes import mass_of
from cofault.methods.fusion.standardiser import Standardiser
from cofault.telemetry.gather import gather

NAMES = list("abcdefgh")
# `sag` is `surge` reversed, so all four statistics are the same for both.
SHIFTS = {"surge": ("a", 6), "sag": ("a", -6), "leak": ("e", 9), "novel": ("g", 6)}


def run(fault="", seed=99, rows=160):
    """Two hidden causes move eight channels. `load` and `mode` add to some of them."""
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 2)) @ np.random.default_rng(0).normal(size=(2, 8))
    values += 0.3 * random.normal(size=values.shape)
    load, boosted, late = (
        random.uniform(size=rows),
        np.arange(rows) % 50 < 25,
        np.arange(rows) >= 80,
    )
    values[:, 0] += 50 * load
    values[:, 1] += 30 * boosted
    if fault:
        values[late, NAMES.index(SHIFTS[fault][0])] += SHIFTS[fault][1]
    return pl.DataFrame(values, NAMES).with_columns(
        time=np.arange(rows),
        run=pl.lit(f"{fault}{seed}"),
        load=load,
        mode=np.where(boosted, "boost", "idle"),
        faults=np.where(late, fault, ""),
    )


def history(*faults):
    labels = [""] * 8 + [*faults] * 3
    return pl.concat(run(fault, seed) for seed, fault in enumerate(labels))


def fitted(data):
    return cofault.fit(data, method="fusion", inputs=["load", "mode"])


@pytest.fixture(scope="module")
def model():
    return fitted(history("surge", "sag", "leak"))


def test_a_worked_mass():
    mass = mass_of(np.array([[0.4], [0.08], [0.02]]), np.ones(1)).case(0)
    assert list(mass.to_dict().values()) == pytest.approx([0.72, 0.144, 0.036, 0.1])


@pytest.mark.parametrize("fault", SHIFTS)
def test_a_fault_is_dated_and_shown_and_named_only_if_learnt(model, fault):
    (finding,) = model.diagnose(run(fault))[0].findings
    name, shift = SHIFTS[fault]
    shown = finding.channels[0]
    assert (finding.fault, finding.end) == (None if fault == "novel" else fault, None)
    assert finding.start == pytest.approx(80, abs=2)
    assert (shown.name, shown.symptom) == (name, "high" if shift > 0 else "low")
    assert shown.observed - shown.expected == pytest.approx(shift, abs=0.6)


def test_the_lessons_come_from_examples_left_out(model):
    told = {f.name: (f.examples, f.recognised, f.channels[0]) for f in model.lessons.faults}
    assert told == {"leak": (3, 1, "e"), "sag": (3, 1, "a"), "surge": (3, 1, "a")}
    twins = history("surge", "surge").with_columns(
        faults=pl.when(pl.col("run").is_in(["surge8", "surge9", "surge10"]))
        .then(pl.col("faults").str.replace("surge", "twin"))
        .otherwise("faults")
    )
    assert any(lesson.confused_with for lesson in fitted(twins).lessons.faults)


@pytest.mark.parametrize(("known", "name"), [((), None), (("leak",), "leak")])
def test_with_no_known_fault_or_one(known, name):
    leak, novel = fitted(history(*known)).diagnose(pl.concat([run("leak"), run("novel")]))
    assert [finding.fault for finding in (*leak.findings, *novel.findings)] == [name, None]


def test_the_smallest_shift_is_about_where_detection_begins(model):
    shift = model.lessons.smallest_shifts["c"]
    shifted = (run().with_columns(pl.col("c") + times * shift) for times in (0.3, 2))
    assert [model.diagnose(data)[0].verdict for data in shifted] == ["healthy", "faulty"]


@pytest.mark.parametrize(
    ("change", "note"),
    [
        ({"mode": pl.lit("safe")}, "could not be checked"),
        ({"load": pl.col("load") + 5}, "could not be checked"),
        ({name: pl.lit(0.01) for name in NAMES[2:]}, "frozen"),
    ],
)
def test_what_cannot_be_checked_is_not_healthy(model, change, note):
    (diagnosis,) = model.diagnose(run().with_columns(**change))
    assert diagnosis.verdict != "healthy"
    assert note in " ".join(diagnosis.notes)


def test_a_missing_channel_neither_fakes_nor_hides_a_fault(model):
    healthy, leak = model.diagnose(pl.concat([run(), run("leak")]).drop("c"))
    assert (healthy.verdict, leak.faults) == ("healthy", ["leak"])


def test_a_gap_gets_its_regression_on_the_rest_of_the_row():
    training = gather(cofault.read(history().drop("mode", "load")))[1]
    standardiser = Standardiser.learn(training)
    values = np.vstack([own.rows.values for own in training.runs])
    whole = standardiser.apply(values)[0]
    lost = np.random.default_rng(0).random((16, 8)) < 0.2
    filled = standardiser.apply(np.where(lost, np.nan, values[:16]))[0]
    for row, gaps, ours in zip(whole, lost, filled, strict=False):
        weights = np.linalg.lstsq(whole[:, ~gaps], whole[:, gaps])[0]
        np.testing.assert_allclose(ours[gaps], row[~gaps] @ weights, atol=1e-3)


def test_too_little_health_is_refused():
    with pytest.raises(InputError, match="at least 32 healthy rows"):
        fitted(run(rows=30))
    with pytest.raises(InputError, match="healthy rows"):
        fitted(run().with_columns(faults=pl.lit("leak")))


def test_the_command_line_fits_and_diagnoses_without_heavy_libraries(cli, tmp_path):
    train, test, saved = tmp_path / "train.csv", tmp_path / "test.csv", tmp_path / "m.cofault"
    history("leak").write_csv(train)
    run("leak").write_csv(test)
    options = "--method", "fusion", "--input", "load", "--input", "mode"
    assert cli("fit", train, "-o", saved, *options).status == 0
    command = [sys.executable, "-X", "importtime", "-m", "cofault", "diagnose", saved, test]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "leak" in done.stdout
    assert "numpy" in done.stderr
    assert not [name for name in ("sklearn", "scipy", "numba") if f" {name}\n" in done.stderr]


def test_one_statistic_far_beyond_its_limit_outweighs_three_quiet_ones(model):
    detector = replace(model.method.detector, threshold=0.95)
    assert detector.abnormal(np.diag(1e4 * detector.statistics.limits)).all()
    assert not detector.abnormal(detector.statistics.medians[None])
