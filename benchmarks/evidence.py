"""Dempster's rule beside two peers, in processor time. Every result is checked against theirs.

    python benchmarks/evidence.py [batches frames]

Needs `pip install pybelief evtools-dst`.
"""

import argparse
import time
from functools import partial

import numpy as np
from evtools import combinations
from evtools.dsvector import DSVector
from pybelief import MassFunction

from cofault.evidence import Mass, dempster

CASES = 10_000


def timed(job, repeats=5):
    """The result, and the milliseconds of the quickest run."""
    seconds = []
    for _ in range(repeats):
        start = time.process_time()
        result = job()
        seconds.append(time.process_time() - start)
    return result, 1000 * min(seconds)


def problem(size, sets, cases):
    """A frame, the names in each of `sets`, and two sources' (cases, sets) masses on them."""
    frame = [f"h{at}" for at in range(size)]
    names = [tuple(name for at, name in enumerate(frame) if bits >> at & 1) for bits in sets]
    return frame, names, np.random.default_rng(0).dirichlet(np.ones(len(sets)), (2, cases))


def built(frame, names, tables):
    return [Mass(frame, dict(zip(names, table.T, strict=True))) for table in tables]


def batch(title, size, sets):
    frame, names, tables = problem(size, sets, CASES)
    ours, building = timed(partial(built, frame, names, tables))
    fused, fast = timed(partial(dempster, *ours))
    first, second = (
        [MassFunction(frame, dict(zip(sets, case, strict=True))) for case in table.tolist()]
        for table in tables
    )
    theirs, slow = timed(lambda: list(map(MassFunction.combine_dempster, first, second)), 2)
    for subset in names:
        np.testing.assert_allclose(fused.belief(subset), [m.belief(set(subset)) for m in theirs])
    print(
        f"{CASES:,} cases, {title}: {fast:.2f} ms against {slow:.0f} ms for pybelief,"
        f" {slow / fast:.0f}×; {slow / (fast + building):.0f}× if only we must build the masses"
    )


def batches():
    batch("3 hypotheses and ignorance", 3, [1, 2, 4, 7])
    batch("full frame of 3", 3, range(1, 8))
    batch("full frame of 4", 4, range(1, 16))


def full_frame(size):
    frame, names, tables = problem(size, range(1, 2**size), 1)
    fused, fast = timed(partial(dempster, *built(frame, names, tables[:, 0])), 20)
    sources = [DSVector.from_dense(frame, np.append(0, table[0])) for table in tables]
    theirs, slow = timed(partial(combinations.dempster, *sources, method="dense"))
    expected = {tuple(sorted(s, key=frame.index)): mass for s, mass in theirs.sparse.items()}
    ours = fused.to_dict()
    np.testing.assert_allclose(
        [ours.get(s, 0) for s in names], [expected.get(s, 0) for s in names], atol=1e-9
    )
    print(
        f"one case, full frame of {size}: {fast:.2f} ms against {slow:.2f} ms for evtools-dst,"
        f" {slow / fast:.1f}×"
    )


def frames():
    for size in (4, 8, 12, 14):
        full_frame(size)


if __name__ == "__main__":
    sections = {"batches": batches, "frames": frames}
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("sections", nargs="*", help=" or ".join(sections))
    for section in parser.parse_args().sections or sections:
        sections[section]()
