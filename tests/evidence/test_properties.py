"""The library against its definitions, and the laws that follow from them."""

from itertools import combinations

import numpy as np
import pytest
from evidence import oracle
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.evidence import RULES, Mass, TotalConflictError, conflict, dempster, distance

FRAME = ("a", "b", "c", "d")
quickly = settings(deadline=None, derandomize=True, max_examples=60)


def subsets_of(frame):
    return [frozenset(s) for size in range(len(frame)) for s in combinations(frame, size + 1)]


def random_masses(subsets, seed):
    masses = np.random.default_rng(seed).dirichlet(np.ones(len(subsets)))
    return dict(zip(subsets, masses, strict=True))


subsets = st.sampled_from(subsets_of(FRAME))
sparse = st.lists(subsets, min_size=1, max_size=5, unique=True)
tables = st.builds(random_masses, sparse | st.just(subsets_of(FRAME)), st.integers(0, 999))
masses = tables.map(lambda table: Mass(FRAME, table))


def agrees(mass, expected):
    """Say whether each subset has nearly the expected mass."""
    ours = {frozenset(subset): value for subset, value in mass.to_dict().items()}
    theirs = {frozenset(subset): value for subset, value in expected.items()}
    return all(abs(ours.get(s, 0) - theirs.get(s, 0)) < 1e-9 for s in {*ours, *theirs})


@pytest.mark.parametrize("rule", RULES)
@quickly
@given(st.lists(tables, min_size=1, max_size=3))
def test_rules_agree_with_their_definitions(rule, given_tables):
    expected = getattr(oracle, rule.replace("-", "_"))(given_tables, FRAME)
    sources = [Mass(FRAME, table) for table in given_tables]
    if expected is None:
        with pytest.raises(TotalConflictError):
            RULES[rule](*sources)
    else:
        assert agrees(RULES[rule](*sources), expected)


@quickly
@given(tables, tables, subsets)
def test_measures_agree_with_their_definitions(table, other, subset):
    mass, rival = Mass(FRAME, table), Mass(FRAME, other)
    assert mass.belief(subset) == pytest.approx(oracle.belief(table, subset))
    assert mass.plausibility(subset) == pytest.approx(oracle.plausibility(table, subset))
    assert mass.pignistic() == pytest.approx(oracle.pignistic(table, FRAME))
    assert mass.prbp() == pytest.approx(oracle.prbp(table, FRAME))
    assert distance(mass, rival) == pytest.approx(oracle.distance(table, other))
    assert conflict(mass, rival) == pytest.approx(oracle.conjunction([table, other])[oracle.EMPTY])


@pytest.mark.parametrize("rule", RULES)
@settings(quickly, max_examples=15)
@given(st.lists(st.tuples(masses, masses, masses), min_size=1, max_size=4))
def test_a_batch_is_its_cases(rule, cases):
    cases = [[mass.discount(0.99) for mass in case] for case in cases]
    batch = RULES[rule](*(Mass.stack(source) for source in zip(*cases, strict=True)))
    for at, case in enumerate(cases):
        assert agrees(batch.case(at), RULES[rule](*case).to_dict())
        assert batch.prbp()[at] == pytest.approx(batch.case(at).prbp())


@pytest.mark.parametrize("rule", RULES.values())
@pytest.mark.parametrize("sets", [subsets_of(FRAME), [*FRAME, ...]])
def test_a_case_has_the_same_bits_in_any_batch(rule, sets):
    values = np.random.default_rng(0).dirichlet(np.ones(len(sets)), (3, 3000))

    def fused(cases):
        return rule(*(Mass(FRAME, dict(zip(sets, v[cases].T, strict=True))) for v in values)).prbp()

    assert (fused(slice(None))[2041:2049] == fused(slice(2041, 2049))).all()


@quickly
@given(masses, masses, masses)
def test_dempsters_rule_ignores_order_grouping_and_ignorance(first, second, third):
    first, second = first.discount(0.9), second.discount(0.9)
    expected = dempster(first, second, third).to_dict()
    assert agrees(dempster(dempster(third, first), Mass.vacuous(FRAME), second), expected)


@quickly
@given(masses, subsets)
def test_refining_keeps_belief_and_coarsening_undoes_it(mass, subset):
    parts = {"c": ["c1"], "a": ["a1", "a2"], "d": ["d1", "d2", "d3"], "b": ["b1"]}
    fine = mass.refine(parts)
    image = [name for coarse in subset for name in parts[coarse]]
    assert fine.belief(image) == pytest.approx(mass.belief(subset))
    assert agrees(fine.coarsen(parts), mass.to_dict())


def test_a_dense_frame_in_nearly_total_conflict_keeps_its_precision():
    frame = tuple("abcdef")
    faint = [random_masses(subsets_of(frame), seed) for seed in range(2)]
    sources = [
        {s: 1e-14 * mass + (s == {name}) for s, mass in table.items()}
        for table, name in zip(faint, "ab", strict=True)
    ]
    assert agrees(dempster(*(Mass(frame, s) for s in sources)), oracle.dempster(sources, frame))


def test_a_dense_frame_invents_no_focal_sets():
    frame = tuple("abcdefg")
    holding = [subset for subset in subsets_of(frame) if "a" in subset]
    fused = dempster(*(Mass(frame, random_masses(holding, seed)) for seed in range(2)))
    assert set(map(frozenset, fused.to_dict())) == set(holding)
