"""The physics, against independently computed values and a plain solver."""

import numpy as np
import pytest
from scipy.optimize import brentq

from cofault.simulators.power_system import Damage, operate, string_current


def fly(day=93, first_hour=6, hours=12, **broken):
    days = (day + (first_hour + np.arange(hours * 60) / 60) / 24)[None]
    damage = Damage(**{f: np.full(days.shape, broken.get(f, 0)) for f in Damage.__annotations__})
    return {name: rows[0] for name, rows in operate(days, np.zeros(days.shape), damage).items()}


@pytest.mark.parametrize(
    ("broken", "load", "shunt", "power", "charge", "volts"),
    [
        ({}, 15.49, 9.97, 1081, 70.8, 42.29),
        ({"open_strings": 1}, 15.49, 9.11, 1044, 70.8, 42.29),
        ({"shorted_cells": 1, "leak_amps": 5}, 15.45, 6.90, 1076, 60.4, 42.17),
        ({"stages_off": 3}, 16.48, 7.71, 1092, 70.8, 45.00),
        ({"stages_on": 5}, 15.00, 12.95, 1054, 58.1, 40.95),
        ({"open_strings": 1, "stages_on": 5}, 15.00, 12.08, 1019, 58.1, 40.95),
    ],
)
def test_sunlit_means(broken, load, shunt, power, charge, volts):
    means = {name: rows.mean() for name, rows in fly(**broken).items()}
    assert means["load_current"] == pytest.approx(load, abs=0.02)
    assert means["shunt_current"] == pytest.approx(shunt, abs=0.02)
    assert means["array_power"] == pytest.approx(power, abs=1)
    assert means["battery_charge"] == pytest.approx(charge, abs=0.1)
    assert means["bus_voltage"] == pytest.approx(volts, abs=0.02)


def test_ranges_over_a_day_with_an_eclipse():
    day = fly(day=92, hours=24)
    for name, span in {
        "battery_current": (0, 19),  # 19.3 when the load wanders up.
        "battery_pressure": (1.9, 5.4),
        "battery_charge": (53.7, 71.2),
        "bus_voltage": (40.6, 42.3),
        "battery_voltage": (33.3, 39.6),
    }.items():
        assert (day[name].min(), day[name].max()) == pytest.approx(span, abs=0.2), name
    assert day["array_power"].min() == day["shunt_current"].min() == 0


def test_seasons():
    june = fly(day=172, hours=24)
    assert np.median(june["array_power"]) == pytest.approx(960, abs=3)
    assert june["array_power"].min() > 900
    assert fly(day=79, hours=24)["battery_charge"].min() == pytest.approx(49.2, abs=0.3)


def test_a_leaking_battery_pulls_down_an_unregulated_bus():
    both = fly(stages_off=3, shorted_cells=1, leak_amps=2)
    assert both["bus_voltage"].mean() == pytest.approx(43.5, abs=0.1)


def test_an_empty_battery_in_eclipse_is_a_blackout():
    day = fly(hours=24, stages_on=6, leak_amps=5)
    assert day["bus_voltage"][18 * 60] == 0
    assert all(np.isfinite(rows).all() for rows in day.values())


@pytest.mark.parametrize("seed", range(20))
def test_the_bus_settles_where_a_stage_by_stage_solver_does(seed):
    rng = np.random.default_rng(seed)
    lost, lost_stage, stuck = rng.integers(4), rng.integers(6), rng.integers(7)
    off, on = (stuck, 0) if seed % 2 else (0, stuck)
    light = string_current(np.array(93.5))

    def surplus(volts):
        feeding = 12.0
        for stage in range(6):
            duty = np.clip((volts - 41.9) / 0.1 - stage, 0, 1)
            duty = 0 if stage < off else 1 if stage < on else duty
            feeding += (3 - lost * (stage == lost_stage)) * (1 - duty)
        delivered = feeding * light * (1 - np.exp((volts - 50) / 2))
        return delivered + np.clip(40 * (41 - volts), 0, 25) - volts / 42 * 15.4

    noon = fly(
        first_hour=12,
        hours=1,
        open_strings=lost,
        open_stage=lost_stage,
        stages_off=off,
        stages_on=on,
    )
    assert noon["bus_voltage"][0] == pytest.approx(brentq(surplus, 0, 50), abs=0.002)
