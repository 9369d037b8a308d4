"""The definitions in the plainest loops. A mass function is a dict from frozenset to mass."""

from collections import Counter
from itertools import combinations, product
from math import prod, sqrt

EMPTY = frozenset()


def conjunction(sources):
    result = Counter()
    for choice in product(*(source.items() for source in sources)):
        sets, masses = zip(*choice, strict=True)
        result[frozenset.intersection(*sets)] += prod(masses)
    return result


def dempster(sources, frame):
    """None in total conflict."""
    kept = {s: mass for s, mass in conjunction(sources).items() if s and mass}
    return {s: mass / sum(kept.values()) for s, mass in kept.items()} or None


def yager(sources, frame):
    result = conjunction(sources)
    result[frozenset(frame)] += result.pop(EMPTY, 0)
    return result


def distance(first, second):
    change = {s: first.get(s, 0) - second.get(s, 0) for s in {*first, *second}}
    square = sum(change[a] * change[b] * len(a & b) / len(a | b) for a in change for b in change)
    return sqrt(max(square, 0) / 2)


def averaged(sources, frame, weights):
    mean = Counter()
    for source, weight in zip(sources, weights, strict=True):
        for subset, mass in source.items():
            mean[subset] += mass * weight / sum(weights)
    return dempster([mean] * len(sources), frame)


def murphy(sources, frame):
    return averaged(sources, frame, [1] * len(sources))


def deng(sources, frame):
    support = [sum(1 - distance(own, other) for other in sources) - 1 for own in sources]
    return averaged(sources, frame, support) if any(support) else murphy(sources, frame)


def conflict_aware(sources, frame):
    pairs = combinations(sources, 2)
    clash = any(conjunction(pair)[EMPTY] > 0.5 and distance(*pair) > 0.5 for pair in pairs)
    return (not clash and dempster(sources, frame)) or deng(sources, frame)


def belief(source, subset):
    return sum(mass for s, mass in source.items() if s <= subset)


def plausibility(source, subset):
    return sum(mass for s, mass in source.items() if s & subset)


def shared(source, weights):
    return [
        sum(mass * weight / sum(weights[n] for n in s) for s, mass in source.items() if name in s)
        for name, weight in weights.items()
    ]


def pignistic(source, frame):
    return shared(source, dict.fromkeys(frame, 1))


def prbp(source, frame):
    against = {name: belief(source, set(frame) - {name}) for name in frame}
    return shared(source, {n: (belief(source, {n}) + 1e-12) / (against[n] + 1e-12) for n in frame})
