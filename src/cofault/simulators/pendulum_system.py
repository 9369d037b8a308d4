"""The physics and control of a rotary inverted pendulum, close to a QUBE-Servo 2.

A motor turns an arm, on whose tip a pendulum stands. A state is the arm's angle, the pendulum's
tilt from upright, and their rates, along the first axis. Units are SI.
"""

from collections.abc import Callable

import numpy as np

from cofault.types import Floats

STEP_SECONDS = 0.005
MAX_VOLTS = 10
TOPPLED = 0.5

_ARM_INERTIA = 4.022e-4
_PENDULUM_INERTIA = 1.331e-4
_COUPLING = 1.316e-4
_WEIGHT_TORQUE = 0.01519

FEEDBACK = np.array([-2.07, 36.06, -1.41, 3.03])
OBSERVER = np.array([[0.419, -0.008], [-0.008, 0.440], [21.453, -0.319], [-1.738, 24.134]])


def rates(state: Floats, volts: Floats) -> Floats:
    """Return the state's derivative, from Lagrange's equations."""
    _, tilt, arm_rate, tilt_rate = state
    sin, cos = np.sin(tilt), np.cos(tilt)
    swing = _PENDULUM_INERTIA * sin * cos * arm_rate
    motor = 0.005 * (volts - 0.042 * arm_rate) - 0.0015 * arm_rate
    on_arm = motor - 2 * swing * tilt_rate - _COUPLING * sin * tilt_rate**2
    on_pendulum = swing * arm_rate + _WEIGHT_TORQUE * sin - 5e-5 * tilt_rate

    inertia, coupling = _ARM_INERTIA + _PENDULUM_INERTIA * sin**2, _COUPLING * cos
    determinant = inertia * _PENDULUM_INERTIA - coupling**2
    arm_push = (_PENDULUM_INERTIA * on_arm + coupling * on_pendulum) / determinant
    tilt_push = (coupling * on_arm + inertia * on_pendulum) / determinant
    return np.array([arm_rate, tilt_rate, arm_push, tilt_push])


def advance(state: Floats, volts: Floats) -> Floats:
    """Take one Runge-Kutta step with the voltage held."""
    first = rates(state, volts)
    second = rates(state + STEP_SECONDS / 2 * first, volts)
    third = rates(state + STEP_SECONDS / 2 * second, volts)
    fourth = rates(state + STEP_SECONDS * third, volts)
    return state + STEP_SECONDS / 6 * (first + 2 * second + 2 * third + fourth)


def linearised() -> Floats:
    """Return the (4, 5) matrix that takes a nearly upright state and a voltage one step on."""
    nudges = 1e-6 * np.eye(5)
    return advance(nudges[:4], nudges[4]) / 1e-6


def balance(
    tilts: Floats, command: Floats, sense: Callable[[int, Floats], Floats], hum: Floats
) -> Floats:
    """Run a leader, whose arm follows `command`, and a follower, whose arm follows the leader's.

    Parameters
    ----------
    tilts : (runs, agents)
        At the start, with the arm at zero and all at rest.
    command : (steps,)
    sense
        Given the step and the two true angles, (2, runs, agents), returns their readings.
    hum : (runs, steps, agents)
        Noise on the motor's voltage.

    Returns
    -------
    (3, runs, steps, agents): the two readings, and the voltage held until they were taken.
    """
    model = linearised()
    state: Floats = np.zeros((4, *tilts.shape))
    state[1] = tilts
    estimate, volts, upright = state.copy(), np.zeros_like(tilts), np.ones(tilts.shape, bool)
    log = []
    for step, target in enumerate(command):
        readings = sense(step, state[:2])
        log.append([*readings, volts])
        estimate += _apply(OBSERVER, readings - estimate[:2])
        error = estimate.copy()
        error[0, :, 0] -= target
        error[0, :, 1] -= readings[0, :, 0]
        upright &= np.abs(readings[1]) <= TOPPLED
        volts = np.where(upright, np.clip(-_apply(FEEDBACK, error), -MAX_VOLTS, MAX_VOLTS), 0)
        state = advance(state, volts + upright * hum[:, step])
        estimate = _apply(model, np.array([*estimate, volts]))
    return np.array(log).transpose(1, 2, 0, 3)


def _apply(matrix: Floats, vectors: Floats) -> Floats:
    """Multiply term by term: the last bits of a matrix product depend on the number of runs."""
    return np.asarray((matrix[..., None, None] * vectors).sum(axis=-3))
