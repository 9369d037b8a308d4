"""Tables that defeat the published method. Each gives columns, classes and the right reduct."""

import numpy as np
from roughsets.examples import shifted

from cofault.roughsets import find_reduct


def _with(random, *extra, **options):
    values, classes = shifted(random, **options)
    return [*values.T, *extra], classes, {0, 1}


def _outlier(random):
    columns, classes, answer = _with(random)
    columns[0][7] = 1000
    return columns, classes, answer


def _xor(random):
    values = random.random((400, 8))
    return values, (values[:, 0] > 0.5) ^ (values[:, 1] > 0.5), {0, 1}


def _eight_classes(random):
    classes = np.arange(800) % 8
    values = random.normal(size=(800, 8))
    values[:, :3] += 4 * (classes[:, None] >> np.arange(3) & 1)
    values[:, 3] = random.random(800) + 0.03 * classes
    return values, classes, {0, 1, 2}


CASES = {
    "clean": _with,
    "a constant column": lambda random: _with(random, np.ones(400)),
    "one 1000σ outlier": _outlier,
    "2000:20 imbalance": lambda random: _with(random, sizes=(2000, 20)),
    "a discrete ID": lambda random: _with(random, random.permutation(400).astype(str)),
    "three categorical noise columns": lambda random: _with(
        random, *random.choice(list("abcde"), (3, 400))
    ),
    "200 Gaussian noise columns": lambda random: _with(random, noise=200),
    "200 uniform noise columns": lambda random: _with(random, *random.random((200, 400)), noise=0),
    "nothing relevant": lambda random: (*shifted(random, relevant=0, noise=8), set()),
    "uniform XOR": _xor,
    "eight classes": _eight_classes,
    "a time stamp, classes in order": lambda random: _with(random, 1.7e9 + np.arange(400)),
}


def recoveries(case, *, robust):
    """In how many of 20 seeds the reduct is exactly right."""
    tables = (CASES[case](np.random.default_rng(seed)) for seed in range(20))
    return sum(
        set(find_reduct(columns, classes, robust=robust).attributes) == answer
        for columns, classes, answer in tables
    )
