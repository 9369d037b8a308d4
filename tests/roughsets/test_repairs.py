import numpy as np
import pytest
from roughsets.examples import shifted
from roughsets.stress import CASES, recoveries
from scipy.signal import lfilter

from cofault import InputError
from cofault.roughsets import find_reduct, reduction, signature
from cofault.roughsets.table import MAX_EXACT_ROWS, decision_table, sample_rows

HARDEST = {"2000:20 imbalance": 16, "uniform XOR": 17}


@pytest.fixture
def random():
    return np.random.default_rng(0)


@pytest.mark.parametrize("case", CASES)
def test_the_default_recovers_the_relevant_columns(case):
    assert recoveries(case, robust=True) >= HARDEST.get(case, 19)


@pytest.mark.parametrize(
    "case",
    [
        "one 1000σ outlier",
        "a discrete ID",
        "nothing relevant",
        "eight classes",
        "a time stamp, classes in order",
    ],
)
def test_the_published_method_does_not(case):
    assert recoveries(case, robust=False) == 0


def test_more_rows_do_not_widen_the_neighbourhoods(random):
    tables = [decision_table(*shifted(random, (n, n)), robust=True) for n in (250, 50_000)]
    few, many = (table.values.std(axis=1).mean() for table in tables)
    assert many == pytest.approx(few, rel=0.05)


def test_a_trifle_that_many_rows_prove_does_not_displace_a_real_effect(random):
    values, classes = shifted(random, (2500, 2500), noise=0, shift=1.0)
    values = np.column_stack([values, random.random((5000, 3)) + 0.04 * classes[:, None]])
    assert signature(values, classes) == (0, 1, 2, 3, 4)
    assert set(find_reduct(values, classes).attributes) == {0, 1}


def test_a_race_on_samples_gives_the_answer_of_all_rows(random, monkeypatch):
    values, classes = shifted(random, (2500, 1000), relevant=0, noise=14)
    values[:, :12] += classes[:, None] * np.array([0.6] * 10 + [1.5, 2.0])
    exact = find_reduct(values, classes)
    monkeypatch.setattr(reduction, "SAMPLE_ROWS", 2000)
    monkeypatch.setattr(reduction, "HEAT_ROWS", 500)
    raced = find_reduct(values, classes)
    assert (exact.rows_used, raced.rows_used) == (3500, 2000)
    assert raced.attributes == exact.attributes == (11, 10)
    assert raced.risk == pytest.approx(exact.risk, rel=0.15)


def test_a_sample_keeps_every_row_of_a_rare_class():
    classes = np.repeat([0, 1, 2], [5000, 3, 900])
    assert np.bincount(classes[sample_rows(classes, 1003, seed=0)]).tolist() == [500, 3, 500]


def test_the_published_method_refuses_too_many_pairs():
    classes = np.arange(MAX_EXACT_ROWS + 1) % 2
    with pytest.raises(InputError, match="200,001 rows are too many"):
        find_reduct([np.arange(len(classes))], classes, robust=False)
    assert find_reduct([classes == 1], classes, robust=False).risk == 0


def test_the_default_ignores_the_order_of_rows_and_columns(random):
    for _ in range(10):  # Shifts this small pass the screen only about half the time.
        values, classes = shifted(random, relevant=8, noise=0, shift=0.35)
        rows = random.permutation(len(classes))
        reordered = signature(values[rows, ::-1] * 40 - 3, classes[rows])
        assert sorted(7 - a for a in reordered) == list(signature(values, classes))


def test_a_stuck_class_does_not_shelter_an_outlier(random):
    values, classes = shifted(random, relevant=1)
    values[classes == 1, 0], values[0, 0] = 3.0, 1e6
    assert find_reduct(values, classes).attributes == (0,)


def test_a_column_that_is_mostly_zero_keeps_its_rare_values(random):
    values, classes = shifted(random, relevant=0)
    assert signature([*values.T, (np.arange(400) >= 370) * 5.0], classes) == (6,)


def test_missing_and_extreme_numbers_cost_no_column(random):
    values, classes = shifted(random)
    values[random.random(values.shape) < 0.05] = np.nan
    values[:4, 0] = np.inf, -np.inf, 1.7e308, -1.7e308
    values[:, 5] = np.nan
    assert set(find_reduct(values, classes).attributes) == {0, 1}
    assert np.isfinite(find_reduct(values, classes, robust=False).risk)


def test_a_signature_keeps_the_redundant_columns_that_a_reduct_drops(random):
    values, classes = shifted(random, relevant=4, shift=10)
    assert signature(values, classes) == (0, 1, 2, 3)
    assert len(find_reduct(values, classes).attributes) == 1


def test_noise_seldom_has_a_signature(random):
    tables = [shifted(random, relevant=0, noise=50) for _ in range(100)]
    assert sum(bool(signature(*table)) for table in tables) <= 6


def test_block_shuffles_see_through_autocorrelation(random):
    classes = np.arange(1010) >= 600
    values = lfilter([1], [1, -0.9], random.normal(size=(1010, 30)), axis=0)
    values[classes, 3] += 8
    assert len(signature(values, classes)) > 10
    assert signature(values, classes, block_rows=50) == (3,)
    assert signature(values, classes, block_rows=10**12) == ()


@pytest.mark.parametrize(
    ("labels", "cause"),
    [
        (np.zeros(40), "one class"),
        (np.arange(40), "40 different values in 40 rows"),
        (np.arange(40) % 15 / 10, "not classes"),
        ([None, *range(2)] * 13 + [0], "labels are missing"),
        ([0, 1], "one value for each of the 2 labels"),
        (np.zeros((40, 2)), "one label for each row"),
    ],
)
def test_labels_that_are_no_classes_are_refused(labels, cause):
    with pytest.raises(InputError, match=cause):
        find_reduct(np.ones((40, 2)), labels)
