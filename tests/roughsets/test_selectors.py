import doctest

import numpy as np
import pandas as pd
import polars as pl
import pytest
from roughsets.examples import shifted
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from cofault import InputError
from cofault.roughsets import ComparisonReducer, FuzzyNeighborhoodReducer, reduction, selectors


@pytest.mark.filterwarnings("ignore:No features were selected", "ignore:left out strictly")
@parametrize_with_checks(
    [FuzzyNeighborhoodReducer(), FuzzyNeighborhoodReducer(robust=False), ComparisonReducer()]
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("module", [reduction, selectors])
def test_the_documented_examples(module):
    results = doctest.testmod(module)
    assert results.attempted and not results.failed


@pytest.fixture
def mixed():
    random = np.random.default_rng(0)
    values, classes = shifted(random, relevant=1, noise=1)
    modes = np.array(["safe", "sun", None])[classes + (random.random(400) < 0.4)]
    return {"noise": values[:, 1], "mode": modes.tolist(), "volts": values[:, 0]}, classes


def test_tuning_in_a_pipeline():
    values, classes = shifted(np.random.default_rng(0))
    pipeline = make_pipeline(FuzzyNeighborhoodReducer(), LogisticRegression())
    grid = GridSearchCV(pipeline, {"fuzzyneighborhoodreducer__delta": [0.9, 0.95]}, cv=3)
    assert grid.fit(values, classes).best_score_ > 0.88
    assert grid.best_estimator_[0].get_support(indices=True).tolist() == [0, 1]


@pytest.mark.parametrize(
    "container",
    [
        pd.DataFrame,
        pl.DataFrame,
        lambda columns: pd.DataFrame(columns).convert_dtypes(),
        lambda columns: pd.DataFrame(columns).astype({"mode": "category"}),
        lambda columns: pd.DataFrame(columns).to_numpy(),
        lambda columns: pd.DataFrame(columns).to_numpy().tolist(),
    ],
)
def test_mixed_tables_in_any_container(mixed, container):
    columns, classes = mixed
    expected = reduction.find_reduct(list(columns.values()), classes)
    reducer = FuzzyNeighborhoodReducer().fit(container(columns), classes)
    assert reducer.get_support().tolist() == [False, True, True]
    assert reducer.risk_ == pytest.approx(expected.risk)
    assert reducer.transform(container(columns)).shape == (400, 2)


def test_steps_and_regions_account_for_the_risk(mixed):
    frame, classes = pl.DataFrame(mixed[0]), mixed[1]
    reducer = FuzzyNeighborhoodReducer().fit(frame, classes)
    first, second = reducer.steps_
    assert reducer.get_feature_names_out().tolist() == ["mode", "volts"]
    assert [first.attribute, second.attribute] == reducer.reduct_.tolist()
    assert first.risk > second.risk == reducer.risk_
    assert reducer.regions(frame, classes).risk.sum() == pytest.approx(reducer.risk_)


@pytest.mark.parametrize("discrete", [["code"], "code", [1], [False, True], np.array([1])])
def test_codes_can_be_marked_discrete(discrete):
    codes = np.random.default_rng(0).integers(0, 40, 400)
    frame = pd.DataFrame({"flat": 0.0, "code": codes})
    assert FuzzyNeighborhoodReducer(discrete=discrete).fit(frame, codes % 2).risk_ == 0
    assert FuzzyNeighborhoodReducer().fit(frame, codes % 2).risk_ > 1
    assert FuzzyNeighborhoodReducer().fit(frame.astype("category"), codes % 2).risk_ == 0


def test_a_clock_is_left_out_with_a_warning(mixed):
    frame = pd.DataFrame(mixed[0]).assign(time=pd.date_range("2026-01-01", periods=400))
    with pytest.warns(UserWarning, match="monotone columns: time"):
        assert not FuzzyNeighborhoodReducer().fit(frame, mixed[1]).get_support()[-1]


@pytest.mark.parametrize(
    ("reducer", "cause"),
    [
        (FuzzyNeighborhoodReducer(delta=0), "delta must be above 0"),
        (FuzzyNeighborhoodReducer(zeta=1), "zeta must be at least 0 and below 1"),
        (FuzzyNeighborhoodReducer(discrete=["amps"]), "'amps', which is not a column"),
        (FuzzyNeighborhoodReducer(discrete=[3]), "numbered from 0 to 2"),
        (ComparisonReducer("quick"), "choose from fnzdtrs"),
        (ComparisonReducer("fdtrs", zeta=0.3), "fdtrs has no zeta"),
    ],
)
def test_bad_settings_are_named(mixed, reducer, cause):
    with pytest.raises(InputError, match=cause):
        reducer.fit(pl.DataFrame(mixed[0]), mixed[1])
