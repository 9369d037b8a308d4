"""Systems that the library of states serves: one that saturates, and one that repeats a cycle."""

import numpy as np
import polars as pl
import pytest

import cofault
from cofault.evaluation import evaluate
from cofault.simulators import simulate_power

PERIOD = 40
_PHASES = np.arange(PERIOD)
_PROFILE = np.column_stack([20.0 * (_PHASES >= 10), 8 * np.sin(_PHASES / 3), 15.0 * (_PHASES < 25)])
_EFFECTS = {
    "lag": np.outer(_PHASES == 10, [-6, 0, 0]),
    "heat": np.outer(np.ones(PERIOD), [0, 2, 1]),
    "knock": np.outer((_PHASES == 24) | (_PHASES == 25), [0, 0, 5]),
}


def cycles(faults, count, seed):
    """Return `count` runs of one cycle each."""
    rng = np.random.default_rng([seed, *"+".join(faults).encode()])
    values = _PROFILE + 0.2 * rng.normal(size=(count, PERIOD, 3))
    for fault in faults:
        values += rng.uniform(0.7, 1.3, (count, 1, 1)) * _EFFECTS[fault]
    return pl.DataFrame(values.reshape(-1, 3), schema=["a", "b", "c"]).with_columns(
        run=pl.Series(np.repeat([f"{faults} {at}" for at in range(count)], PERIOD)),
        time=np.tile(_PHASES, count),
        faults=pl.lit("+".join(faults)),
    )


@pytest.fixture(scope="module")
def rig():
    return cofault.fit(pl.concat(cycles(faults, 30, 0) for faults in [[], *zip(_EFFECTS)]))


@pytest.mark.parametrize(
    "faults", [[], ["lag"], ["heat", "lag"], ["heat", "knock", "lag"]], ids=str
)
def test_faults_of_a_cycle_are_named_in_single_cycles(rig, faults):
    assert [diagnosis.faults for diagnosis in rig.diagnose(cycles(faults, 8, 1))] == [faults] * 8


def test_faults_come_and_go_in_a_long_run_that_starts_at_any_phase(rig):
    parts = [cycles(faults, 6, 2) for faults in ([], ["lag"], ["heat", "lag"], [])]
    run = pl.concat(parts).drop("run").with_columns(time=pl.int_range(pl.len()))[13:]
    findings = rig.diagnose(run)[0].findings
    assert [finding.fault for finding in findings] == ["lag", "heat"]
    assert [f.start for f in findings] == pytest.approx([6 * PERIOD, 12 * PERIOD], abs=PERIOD)
    assert [f.end for f in findings] == pytest.approx([18 * PERIOD] * 2, abs=PERIOD)


def test_faults_that_do_not_add_are_named_in_the_power_system(model_file):
    scenarios = ["F1+F2", "F1+F3", "F1+F4", "F2+F3", "F2+F4", "F1+F2+F3", "F1+F2+F4"]
    test = pl.concat(simulate_power(faults, runs=2, seed=1) for faults in scenarios)
    assert evaluate(cofault.load(model_file), test).exact_match.count >= 13
