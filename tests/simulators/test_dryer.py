import numpy as np
import polars as pl
import pytest

from cofault.errors import InputError
from cofault.simulators import simulate_dryer


def readings(run):
    return run.select(pl.col(r"^T\d+$")).to_numpy()


def test_the_mean_reading_settles_at_each_setpoint():
    runs = simulate_dryer(runs=2)
    hours = readings(runs).mean(axis=1).reshape(2, 3, 360)
    assert np.abs(hours[..., -30:].mean(axis=2) - [60, 80, 70]).max() < 0.3
    assert runs["heater"].is_between(0, 1).all()
    assert runs.head(1080).equals(simulate_dryer())


def test_a_dead_sensor_makes_the_controller_overheat_the_load():
    run = simulate_dryer("t2:Zero")
    assert (run["T2"] == 0).to_list() == (run["faults"] == "T2:zero").to_list()
    assert run["T1"][-1] > 90


def test_each_kind_strikes_its_sensor_from_its_label_on():
    run = simulate_dryer("T1:stuck+T2:noise+T3:bias+T4:drift+T5:spike+T6:gain", sensors=30)
    values = readings(run)
    working = values[:, 6:].mean(axis=1) - 20
    gains = (values[40:90] - 20).mean(axis=0) / working[40:90].mean()
    errors = (values - 20 - np.outer(working, gains))[800:]
    assert run.filter(pl.col("faults").str.contains("stuck"))["T1"].n_unique() == 1
    assert errors[:, 1].std() > 0.9
    assert abs(errors[:, 2].mean()) > 0.4
    assert abs(errors[-50:, 3].mean() - errors[:50, 3].mean()) > 1
    assert ((abs(errors[:, 4]) > 3) == run["faults"][800:].str.contains("spike").to_numpy()).all()
    assert abs(errors[:, 5].mean()) > 2
    assert abs(errors[:, 6:].mean(axis=0)).max() < 0.4


def test_bare_kinds_are_dealt_to_random_sensors():
    runs = simulate_dryer("bias+zero", runs=2, sensors=200, broken=20).partition_by("run")
    first, second = (run["faults"][-1] for run in runs)
    assert (first.count(":bias"), first.count(":zero")) == (10, 10)
    assert first != second
    assert simulate_dryer("bias", sensors=9, broken=4, alike=True)["faults"].n_unique() == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"faults": "T5:bias"}, "no dryer fault 'T5:bias'"),
        ({"faults": "rust"}, "no dryer fault 'rust'"),
        ({"faults": "T1:bias+T1:zero"}, "only one fault"),
        ({"faults": "bias", "broken": 5}, "cannot break 5 of 4"),
        ({"broken": 2}, "at least one bare kind"),
        ({"sensors": 0}, "number of sensors"),
        ({"sensors": 1000, "runs": 1000}, "number of runs"),
    ],
)
def test_impossible_requests_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        simulate_dryer(**arguments)
