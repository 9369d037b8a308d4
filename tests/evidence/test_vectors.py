"""Worked examples, and what is refused."""

import doctest
import pickle

import numpy as np
import pytest

from cofault import evidence
from cofault.errors import InputError
from cofault.evidence import (
    RULES,
    Mass,
    TotalConflictError,
    conflict,
    conflict_aware,
    credibility,
    dempster,
    distance,
)

FRAME = ("a", "b", "c")
AB = ("a", "b")
ZADEH = (Mass(FRAME, {"a": 0.99, "b": 0.01}), Mass(FRAME, {"b": 0.01, "c": 0.99}))
VETO = tuple(
    Mass(FRAME, dict(zip(FRAME, masses, strict=True)))
    for masses in [(0.5, 0.2, 0.3), (0, 0.9, 0.1), *[(0.55, 0.1, 0.35)] * 3]
)
MILD = (Mass(FRAME, {"a": 0.6, AB: 0.3, ...: 0.1}), Mass(FRAME, {"a": 0.5, "b": 0.2, ...: 0.3}))


def near(expected):
    return pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("rules", "sources", "expected"),
    [
        (["dempster"], ZADEH, (0, 1, 0, 0, 0)),
        (["yager"], ZADEH, (0, 0.0001, 0, 0, 0.9999)),
        (["murphy", "deng", "conflict-aware"], ZADEH, (0.4999, 0.0002, 0.4999, 0, 0)),
        (["dempster"], VETO, (0, 0.1228, 0.8772, 0, 0)),
        (["yager"], VETO, (0, 0.0002, 0.0013, 0, 0.9985)),
        (["murphy"], VETO, (0.7958, 0.0932, 0.1110, 0, 0)),
        (["deng", "conflict-aware"], VETO, (0.8909, 0.0086, 0.1005, 0, 0)),
        (["dempster", "conflict-aware"], MILD, (0.7727, 0.0909, 0, 0.1023, 0.0341)),
        (["yager"], MILD, (0.68, 0.08, 0, 0.09, 0.15)),
        (["murphy", "deng"], MILD, (0.7725, 0.0899, 0, 0.0927, 0.0449)),
    ],
)
def test_rules(rules, sources, expected):
    for rule in rules:
        fused = RULES[rule](*sources)
        assert [fused.mass(subset) for subset in (*FRAME, AB, ...)] == near(expected)


def test_disagreement():
    assert (conflict(*ZADEH), distance(*ZADEH)) == near((0.9999, 0.99))
    assert (conflict(*MILD), distance(*MILD)) == near((0.12, 0.2041))
    assert credibility(*VETO) == near([0.2229, 0.0893, 0.2293, 0.2293, 0.2293])


def test_decisions():
    mass = Mass(FRAME, {"a": 0.3, "b": 0.1, "c": 0.1, AB: 0.3, ...: 0.2})
    assert mass.pignistic() == near([0.5167, 0.3167, 0.1667])
    assert mass.prbp() == near([0.7156, 0.1693, 0.1151])
    hint = Mass(FRAME, {"a": 0.01, ...: 0.99})
    assert (hint.pignistic()[0], hint.prbp()[0], hint.ignorance) == near((0.34, 1, 0.99))
    assert Mass.vacuous(FRAME).prbp() == near([1 / 3] * 3)
    assert Mass.stack([hint, ZADEH[1]]).decide("prbp").tolist() == ["a", "c"]


def test_discounting_one_case_by_many_reliabilities_makes_a_batch():
    batch = MILD[0].discount([1, 0.5, 0])
    assert batch.mass("a") == near([0.6, 0.3, 0])
    assert batch.ignorance == near([0.1, 0.55, 1])


def test_coarsening_gives_a_mass_to_every_part_that_it_touches():
    coarse = MILD[0].coarsen({"first": "a", "others": ("b", "c")})
    assert coarse.to_dict() == near({("first",): 0.6, ("first", "others"): 0.4})


def test_the_order_of_a_frame_does_not_matter():
    turned = Mass(FRAME[::-1], MILD[1].to_dict())
    assert dempster(MILD[0], turned).to_dict() == near(dempster(*MILD).to_dict())


def test_total_conflict_names_its_cases_and_other_rules_survive_it():
    sources = Mass(FRAME, {"a": [1, 0.5, 1], "b": [0, 0.5, 0]}), Mass(FRAME, {"b": 1})
    with pytest.raises(TotalConflictError, match="case 0, 2") as refusal:
        dempster(*sources)
    assert refusal.value.cases == (0, 2)
    assert conflict(*sources).tolist() == [1, 0.5, 1]
    assert RULES["yager"](*sources).ignorance.tolist() == [1, 0.5, 1]
    assert conflict_aware(*sources).mass("a")[0] == 0.5


def test_sources_that_agree_only_in_pairs_are_averaged():
    sources = [Mass(FRAME, {pair: 1}) for pair in (AB, ("b", "c"), ("a", "c"))]
    assert conflict_aware(*sources).pignistic() == near([1 / 3] * 3)


def test_thousands_of_sources_do_not_underflow():
    sources = [Mass(AB, {"a": 0.7, "b": 0.3}), Mass(AB, {"a": 0.3, "b": 0.7})] * 600
    assert dempster(*sources).mass("a") == near(0.5)


def test_the_largest_frame():
    frame = [f"h{at}" for at in range(64)]
    fused = dempster(Mass(frame, {"h63": 0.5, ...: 0.5}), Mass(frame, {("h0", "h63"): 1}))
    assert (fused.decide(), fused.belief("h63"), fused.plausibility("h0")) == ("h63", 0.5, 0.5)


@pytest.mark.parametrize("rule", RULES.values())
def test_an_empty_batch(rule):
    assert rule(Mass(FRAME, {"a": [], ...: []}), MILD[0]).pignistic().shape == (0, 3)


def crowded():
    frame = [f"h{at}" for at in range(30)]
    chosen = np.random.default_rng(0).random((3000, 30)) < 0.5
    return Mass(frame, {tuple(np.array(frame)[row]): 1 / 3000 for row in chosen})


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: Mass(FRAME, {"a": 0.5, "b": 0.4}), "sum to 1, not 0.9"),
        (lambda: Mass(FRAME, {"a": [1, 2]}), "not 2 in case 1"),
        (lambda: Mass(FRAME, {}), "sum to 1, not 0"),
        (lambda: Mass(FRAME, {"a": 1.5, "b": -0.5}), "not -0.5"),
        (lambda: Mass(FRAME, {"a": np.nan}), "not nan"),
        (lambda: Mass(FRAME, {"a": "most"}), "must be numbers"),
        (lambda: Mass(FRAME, {"a": [[1]]}), "flat arrays"),
        (lambda: Mass(FRAME, {"ab": 1}), "'ab' is not in the frame"),
        (lambda: Mass(FRAME, {0: 1}), "0 is not in the frame"),
        (lambda: Mass(FRAME, {(): 1}), "empty set"),
        (lambda: Mass.vacuous("abc"), "sequence of names"),
        (lambda: Mass.vacuous(["a", "a"]), "twice"),
        (lambda: Mass.vacuous([1, 2]), "named by text"),
        (lambda: Mass.vacuous(map(str, range(65))), "1 to 64"),
        (lambda: dempster(), "at least one"),
        (lambda: dempster(list(MILD)), "not a list"),
        (lambda: dempster(MILD[0], Mass.vacuous(AB)), "frames differ"),
        (lambda: dempster(Mass.stack(MILD), Mass.stack(VETO)), "2 and 5 cases"),
        (lambda: dempster(crowded(), crowded()), "too many focal sets"),
        (lambda: conflict_aware(*MILD, most_conflict=2), "between 0 and 1"),
        (lambda: MILD[0].discount(1.2), "not 1.2"),
        (lambda: MILD[0].decide("luck"), "not 'luck'"),
        (lambda: MILD[0].coarsen({"x": AB}), "no coarse hypothesis: c"),
        (lambda: MILD[0].coarsen({"x": AB, "y": ("b", "c")}), "more than one"),
        (lambda: MILD[0].refine({"a": "x", "b": "y"}), "no coarse hypothesis: c"),
        (lambda: MILD[0].refine({"a": "x", "b": "y", "c": "y"}), "'y' twice"),
    ],
)
def test_refusals(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


def test_a_mass_can_be_pickled_and_its_repr_rebuilds_it():
    assert pickle.loads(pickle.dumps(MILD[0])).to_dict() == eval(repr(MILD[0])).to_dict()


def test_the_docstring_runs():
    assert doctest.testmod(evidence) == (0, 5)
