import numpy as np
import polars as pl
from scipy.signal import lfilter

import cofault

CHANNELS = 400
MOVED = {"leak": [3, 150, 399], "clog": [20, 21, 200], "short": [77, 250, 300]}


def run(seed, rows, *faults, shift=6):
    """Slow channels, so that among so many some stray far in any short example."""
    rng = np.random.default_rng(seed)
    values = lfilter([0.6], [1, -0.8], rng.standard_normal((rows + 50, CHANNELS)), axis=0)[50:]
    for fault in faults:
        values[:, MOVED[fault]] += shift
    labels = {"run": pl.lit(f"run{seed}"), "faults": pl.lit("+".join(faults))}
    return pl.DataFrame(values, [f"c{at}" for at in range(CHANNELS)]).with_columns(**labels)


def test_faults_are_named_among_more_channels_than_healthy_rows():
    examples = [run(seed, 30, fault) for seed, fault in enumerate(MOVED, start=1)]
    model = cofault.fit(pl.concat([run(0, 300), *examples]))
    for lesson in model.lessons.faults:
        assert {f"c{at}" for at in MOVED[lesson.name]} == set(lesson.channels[:3])
    assert len(model.method.knowledge.channels) < 24
    cases = [(), ("clog",), ("leak", "short"), ("clog", "leak", "short")]
    diagnoses = model.diagnose(pl.concat(run(9 + len(c), 100, *c) for c in cases))
    assert [tuple(diagnosis.faults) for diagnosis in diagnoses] == cases
    assert diagnoses[0].verdict == "healthy"


def test_a_known_fault_is_named_although_it_is_too_faint_to_raise_an_alarm():
    examples = [run(seed, 30, fault, shift=3.5) for seed, fault in enumerate(MOVED, start=1)]
    faint, healthy = run(20, 24, "leak", shift=3.5), run(0, 300)
    assert cofault.fit(healthy).diagnose(faint)[0].verdict == "healthy"
    model = cofault.fit(pl.concat([healthy, *examples]))
    assert [(f.fault, f.start) for f in model.diagnose(faint)[0].findings] == [("leak", 0)]
    assert {one.verdict for one in model.diagnose([run(seed, 300) for seed in (30, 31)])} == {
        "healthy"
    }
