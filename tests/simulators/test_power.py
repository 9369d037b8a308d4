import numpy as np
import polars as pl
import pytest

from cofault.errors import InputError
from cofault.simulators import simulate_power


def test_each_fault_starts_at_its_own_time_and_stays():
    table = simulate_power("F2+F1+F4", runs=5)
    assert table.shape == (5 * 720, 13)
    onsets = set()
    for run in table.partition_by("run"):
        assert (run["faults"][0], run["faults"][-1]) == ("", "F1+F2+F4")
        for fault in ("F1", "F2", "F4"):
            active = run["faults"].str.contains(fault)
            assert active.is_sorted()
            assert 360 <= active.sum() <= 660
            onsets.add(active.arg_max())
    assert len(onsets) > 10


def test_the_label_marks_the_row_at_which_the_physics_changes():
    for run in simulate_power("F1", runs=5).partition_by("run"):
        onset = (run["faults"] == "F1").arg_max()
        assert np.diff(run["array_power"]).argmin() == onset - 1


def test_a_run_depends_on_its_seed_and_not_on_the_number_of_runs():
    assert simulate_power(["F1"], runs=3, seed=4).head(720).equals(simulate_power("f1", seed=4))


def test_other_seeds_and_other_faults_give_independent_runs():
    tables = [simulate_power(), simulate_power(seed=1), simulate_power("F1"), simulate_power("F2")]
    assert pl.concat(tables)["run"].n_unique() == 4
    noise = np.array([table["battery_pressure"].head(60).diff().drop_nulls() for table in tables])
    assert np.abs(np.corrcoef(noise) - np.eye(4)).max() < 0.5


def test_options():
    assert simulate_power(eclipse=True)["array_power"].min() == 0
    powers = simulate_power(runs=12, seasons=True)["array_power"].gather_every(720)
    assert powers.max() - powers.min() > 50
    mild = simulate_power("F4", runs=8, mild=True)["battery_charge"].mean()
    assert mild > simulate_power("F4", runs=8)["battery_charge"].mean() + 3


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"faults": "F3+F4"}, "exclude each other"),
        ({"faults": ["F5"]}, "no power fault 'F5'"),
        ({"runs": 0}, "number of runs"),
        ({"runs": 10**9}, "number of runs"),
        ({"seed": -1}, "seed"),
    ],
)
def test_impossible_requests_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        simulate_power(**arguments)
