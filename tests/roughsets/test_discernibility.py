from itertools import combinations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from cofault.errors import InputError
from cofault.roughsets import discernibility_reducts


def clauses_of(table, labels):
    pairs = [(i, j) for i, j in combinations(range(len(table)), 2) if labels[i] != labels[j]]
    return [set(np.flatnonzero(table[i] != table[j]).tolist()) for i, j in pairs]


def expanded(clauses):
    """The paper's way: multiply the conjunction out, and absorb."""
    terms = {frozenset()}
    for clause in filter(None, clauses):
        terms = {term | {attribute} for term in terms for attribute in clause}
        terms = {term for term in terms if not any(other < term for other in terms)}
    return {tuple(sorted(term)) for term in terms}


def greedy(clauses, first, attributes):
    clauses, chosen = list(filter(None, clauses)), [first]
    while still := [clause for clause in clauses if clause.isdisjoint(chosen)]:
        chosen.append(max(attributes, key=lambda a: sum(a in clause for clause in still)))
    for attribute in chosen[::-1]:
        if all(clause & set(chosen) - {attribute} for clause in clauses):
            chosen.remove(attribute)
    return tuple(sorted(chosen))


@st.composite
def tables(draw):
    rows, columns, levels, classes = (draw(st.integers(1, most)) for most in (14, 7, 12, 4))
    random = np.random.default_rng(draw(st.integers(0, 999)))
    return random.integers(levels, size=(rows, columns)) - 1, random.integers(classes, size=rows)


def test_a_worked_example():
    table = [list(row) for row in ("0000", "0010", "1100", "1110", "0101", "0111")]
    found = discernibility_reducts(table, ["normal", "normal", "A", "A", "B", "B"])
    assert (found.reducts, found.complete, found.conflicts) == (((0, 1), (0, 3), (1, 3)), True, 0)


@settings(deadline=None, derandomize=True, max_examples=150)
@given(tables())
def test_both_searches_agree_with_their_oracles(case):
    clauses = clauses_of(*case)
    exact, quick = (
        discernibility_reducts(*case),
        discernibility_reducts(*case, most_exact=0, starts=3),
    )
    assert set(exact.reducts) == expanded(clauses) >= set(quick.reducts)
    assert exact.conflicts == quick.conflicts == clauses.count(set())
    if varying := np.flatnonzero(np.ptp(case[0], axis=0)).tolist():
        firsts = sorted(varying, key=lambda a: -sum(a in clause for clause in clauses))[:3]
        assert set(quick.reducts) == {greedy(clauses, first, varying) for first in firsts}


def test_fifteen_attributes_are_listed_in_full_and_more_are_not():
    labels = np.arange(6) % 2
    table = np.repeat(labels[:, None], 16, axis=1)
    wide, narrow = (
        discernibility_reducts(table, labels),
        discernibility_reducts(table[:, 1:], labels),
    )
    assert (narrow.complete, len(narrow.reducts)) == (True, 15)
    assert (wide.complete, len(wide.reducts)) == (False, 10)


def test_a_missing_value_is_a_level():
    found = discernibility_reducts([[np.nan, 1], [np.nan, 2], [5, 2]], [0, 1, 2])
    assert found.reducts == ((0, 1),)


@pytest.mark.parametrize(("table", "labels"), [([1, 2], [0, 1]), ([[1], [2]], [0]), ([[]], [0])])
def test_what_is_no_table(table, labels):
    with pytest.raises(InputError, match="a label for each row"):
        discernibility_reducts(table, labels)
