"""A worked example, the paper's four theorems, and what the risk must ignore."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from roughsets import oracle
from roughsets.examples import quick, tables

from cofault import InputError
from cofault.roughsets import find_reduct, find_regions, rough_set_model
from cofault.roughsets.models import zeta_loss

U = [0, 0.05, 0.1, 0.15, 0.3, 0.4, 1, 1]
V = [0, 0, 0, 0, 0, 0, 0, 1]
CLASSES = [0, 1, 0, 0, 0, 1, 1, 0]

zetas = st.floats(0, 0.999)


def regions_of(table, zeta=0.4):
    values, classes, discrete = table
    return find_regions(values, classes, discrete=discrete, zeta=zeta, robust=False)


def test_the_worked_example_row_by_row():
    found = regions_of(([U, V], CLASSES, [1]))
    expected = {
        "probability": [0.7468, 0.2564, 0.7969, 0.8010, 0.7483, 0.5128, 1, 1],
        "significance": [0.5728, 0.1449, 0.7557, 0.7557, 0.5732, 0.2899, 0.5652, 0.2443],
        "counter_significance": [0.0626, 1.3253, 0.0626, 0.0626, 0.1253, 0.4230, 0, 0],
        "alpha": [0.3607, 0.9591, 0.3203, 0.3203, 0.4758, 0.8067, 0, 0],
        "beta": [0.0409, 0.6393, 0.0315, 0.0315, 0.0769, 0.3141, 0, 0],
        "risk": [0.0159, 0.0372, 0.0127, 0.0125, 0.0315, 0.0706, 0, 0],
    }
    for name, values in expected.items():
        assert getattr(found, name) == pytest.approx(values, abs=5e-5), name
    assert " ".join(found.region) == "accept reject accept accept accept defer accept accept"


def test_the_worked_examples_reduct():
    found = find_reduct([U, V], CLASSES, discrete=[1], robust=False)
    assert found.attributes == (0, 1)
    assert [step.risk for step in found.steps] == pytest.approx([0.354509, 0.180392], abs=5e-7)
    assert regions_of(([V], CLASSES, [0])).risk.sum() == pytest.approx(1.395445, abs=5e-7)


def test_zeta_zero_gives_pawlaks_regions_but_no_reduct():
    found = regions_of(([U, V], CLASSES, [1]), zeta=0)
    assert (set(found.alpha), set(found.beta)) == ({1}, {0})
    assert found.region.tolist() == ["defer"] * 6 + ["accept"] * 2
    with pytest.raises(InputError, match="zeta must be above 0"):
        find_reduct([U, V], CLASSES, model=rough_set_model(zeta=0))


@quick
@given(tables(), zetas)
def test_theorem_1_deferring_costs_less_than_erring(table, zeta):
    found = regions_of(table, zeta)
    p, s, sc = found.probability, found.significance, found.counter_significance
    defer_member, defer_stranger = s * p * zeta, sc * (1 - p) * zeta
    assert ((defer_member >= 0) & (defer_member < s)).all()
    assert ((defer_stranger >= 0) & (defer_stranger <= sc)).all()
    assert ((sc == 0) == (p == 1)).all()
    assert zeta_loss(p, s, sc, zeta)[1] == pytest.approx(
        defer_member * p + defer_stranger * (1 - p)
    )


@quick
@given(tables(), zetas, zetas)
def test_theorem_2_raising_zeta_draws_the_thresholds_together(table, first, second):
    low, high = (regions_of(table, zeta) for zeta in sorted([first, second]))
    assert (high.alpha <= low.alpha + 1e-12).all()
    assert (high.beta >= low.beta - 1e-12).all()


@quick
@given(tables(), zetas)
def test_theorem_3_the_thresholds_are_ordered(table, zeta):
    found = regions_of(table, zeta)
    assert (found.beta >= 0).all()
    assert (found.beta <= found.alpha).all()
    assert (found.alpha <= 1).all()


@quick
@given(tables(), zetas, zetas)
def test_theorem_4_raising_zeta_only_settles_deferred_rows(table, first, second):
    low, high = (regions_of(table, zeta) for zeta in sorted([first, second]))
    assert ((low.region == high.region) | (low.region == "defer")).all()


@quick
@given(tables(), zetas)
def test_each_rows_region_is_its_cheapest_action(table, zeta):
    found = regions_of(table, zeta)
    costs = oracle.costs(
        found.probability, found.significance, found.counter_significance, zeta=zeta
    )
    actions = [["accept", "defer", "reject"].index(region) for region in found.region]
    assert np.choose(actions, costs) == pytest.approx(costs.min(axis=0), abs=1e-8)
    assert found.risk == pytest.approx(costs.min(axis=0))


@quick
@given(tables(), st.sampled_from([-3.0, 1e-6, 1e9]))
def test_risk_ignores_order_names_and_units_and_doubles_with_the_rows(table, scale):
    values, classes, discrete = table
    risk = regions_of(table).risk.sum()
    rows = np.random.default_rng(0).permutation(len(classes))
    last = values.shape[1] - 1
    disguised = (values[rows, ::-1] + 7) * scale, np.array(list("zyxw"))[classes[rows]]
    assert regions_of((*disguised, [last - a for a in discrete])).risk.sum() == pytest.approx(risk)
    doubled = np.tile(values, (2, 1)), np.tile(classes, 2), discrete
    assert regions_of(doubled).risk.sum() == pytest.approx(2 * risk)
