"""Random decision tables for the rough-set tests."""

import numpy as np
from hypothesis import settings
from hypothesis import strategies as st

quick = settings(max_examples=60, deadline=None, derandomize=True, database=None)


@st.composite
def tables(draw, max_rows=90):
    """Values, classes and discrete columns, rich in ties, duplicates and pairs on the radius."""
    random = np.random.default_rng(draw(st.integers(0, 2**32)))
    rows = draw(st.integers(4, max_rows))
    classes = random.permutation(np.arange(rows) % draw(st.integers(2, 4)))
    classes[random.random(rows) < draw(st.sampled_from([0, 0.5]))] = 0
    classes[:2] = 0, 1
    makers = {
        "smooth": lambda: random.normal(size=rows) + classes * random.random() * 2,
        "grid": lambda: random.integers(0, 11, rows),
        "constant": lambda: np.full(rows, 3.0),
        "discrete": lambda: (random.integers(0, 3, rows) + classes) // 2,
    }
    kinds = draw(st.lists(st.sampled_from(["smooth", *makers]), min_size=1, max_size=11))
    values = np.column_stack([makers[kind]() for kind in kinds]).astype(float)
    classes = np.unique(classes, return_inverse=True)[1]
    return values, classes, [a for a, kind in enumerate(kinds) if kind == "discrete"]


def shifted(random, sizes=(200, 200), relevant=2, noise=6, shift=2.0):
    """Gaussian columns, of which the first `relevant` differ between the classes."""
    classes = np.repeat(np.arange(len(sizes)), sizes)
    values = random.normal(size=(len(classes), relevant + noise))
    values[:, :relevant] += shift * classes[:, None]
    return values, classes
