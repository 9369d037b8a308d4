import numpy as np
import pytest
from scipy.integrate import solve_ivp

from cofault.errors import InputError
from cofault.simulators import simulate_pendulums
from cofault.simulators.pendulum_system import (
    FEEDBACK,
    OBSERVER,
    STEP_SECONDS,
    advance,
    linearised,
)


def lagrange(_, state, volts):
    _, tilt, arm_rate, tilt_rate = state
    arm, pendulum, coupling = 4.022e-4, 1.331e-4, 1.316e-4
    cross, twice = -coupling * np.cos(tilt), pendulum * np.sin(2 * tilt)
    inertia = [[arm + pendulum * np.sin(tilt) ** 2, cross], [cross, pendulum]]
    torques = [
        0.005 * (volts - 0.042 * arm_rate)
        - 0.0015 * arm_rate
        - twice * arm_rate * tilt_rate
        - coupling * np.sin(tilt) * tilt_rate**2,
        twice * arm_rate**2 / 2 + 0.01519 * np.sin(tilt) - 5e-5 * tilt_rate,
    ]
    return [arm_rate, tilt_rate, *np.linalg.solve(inertia, torques)]


def test_a_step_agrees_with_a_general_solver():
    for *state, volts in np.random.default_rng(0).uniform(-3, 3, (10, 5)):
        exact = solve_ivp(lagrange, (0, STEP_SECONDS), state, args=(volts,), rtol=1e-10).y[:, -1]
        assert advance(np.array(state), volts) == pytest.approx(exact, abs=1e-5)


def test_the_plant_is_unstable_and_its_controller_and_observer_are_not():
    def radius(matrix):
        return np.abs(np.linalg.eigvals(matrix)).max()

    plant, motor = linearised()[:, :4], linearised()[:, 4]
    assert np.log(radius(plant)) / STEP_SECONDS == pytest.approx(12.0, abs=0.05)
    assert radius(plant - np.outer(motor, FEEDBACK)) == pytest.approx(0.978, abs=0.001)
    assert radius(plant - OBSERVER @ plant[:2]) == pytest.approx(0.749, abs=0.001)


def test_healthy_pendulums_stand_and_the_follower_lags():
    runs = simulate_pendulums(runs=5)
    settled = runs.filter(runs["time"] > 3)
    assert set(runs["faults"]) == {""}
    assert np.abs(settled["leader_tilt", "follower_tilt"].to_numpy()).max() < 0.016
    lag = (settled["leader_arm"] - settled["follower_arm"]).to_numpy()
    assert np.sqrt(np.mean(lag**2)) == pytest.approx(0.21, abs=0.02)
    assert runs.head(2800).equals(simulate_pendulums())


def test_a_fault_acts_through_the_controller_and_only_downstream():
    for run in simulate_pendulums("follower_zero", runs=3).partition_by("run"):
        faulty = run.filter(faults="follower_zero")
        assert 4 <= faulty["time"][0] < 8
        assert set(faulty["follower_arm"]) == {0}
        assert faulty["follower_tilt"].abs().max() > 3
        assert faulty["follower_voltage"][-1] == 0
        assert faulty["leader_tilt"].abs().max() < 0.016


def test_a_deviation_jumps_at_its_label_by_its_severity():
    for run in simulate_pendulums("leader_deviation", runs=4, severity=0.5).partition_by("run"):
        jumps = run["leader_arm"].diff().abs()
        assert jumps.arg_max() == (run["faults"] != "").arg_max()
        assert 0.02 < jumps.max() < 0.11


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [({"faults": "zero"}, "no pendulum fault 'zero'"), ({"severity": np.nan}, "severity")],
)
def test_impossible_requests_are_refused(arguments, cause):
    with pytest.raises(InputError, match=cause):
        simulate_pendulums(**arguments)
