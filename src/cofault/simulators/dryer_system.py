"""The physics and control of a batch dryer: a heater, a wet load, and slow thermometers."""

from collections.abc import Callable

import numpy as np

from cofault.types import Floats

STEP_SECONDS = 10
AMBIENT = 20.0

_HEAT_CAPACITY = 2e5
_HEATER_WATTS = 40_000
_LOSS_WATTS_PER_KELVIN = 300
_LATENT_JOULES = 1.15e8
_GAIN = 0.05
_INTEGRAL_SECONDS = 300


def thermometers(count: int) -> tuple[Floats, Floats]:
    """Return each one's share of the chamber's warmth, and its lag in seconds.

    They belong to the dryer, not to a run, so that a calibration holds for every seed.
    """
    places = np.random.default_rng(0).random((count, 2))
    return 0.9 + 0.1 * places[:, 0], 10 + 20 * places[:, 1]


def dry(
    moisture: Floats, setpoints: Floats, sensors: int, sense: Callable[[int, Floats], Floats]
) -> tuple[Floats, Floats]:
    """Dry one load for each run, while a PI controller holds the mean reading at the setpoint.

    Parameters
    ----------
    moisture : (runs,)
        At the start, in kg of water for each kg of solids.
    setpoints : (steps,)
    sense
        Given the step and the thermometers' temperatures, (runs, sensors), returns their readings.

    Returns
    -------
    The readings, (runs, steps, sensors), and the heater's duty until they were taken.
    """
    shares, lags = thermometers(sensors)
    closing = -np.expm1(-1 / lags)
    chamber = np.full(len(moisture), AMBIENT)
    tips = np.full((len(moisture), sensors), AMBIENT)
    duty = integral = np.zeros(len(moisture))
    readings, duties = [], []
    for step, setpoint in enumerate(setpoints):
        readings.append(sense(step, tips))
        duties.append(duty)
        error = setpoint - readings[-1].mean(axis=1)
        wanted = _GAIN * error + integral
        duty = np.clip(wanted, 0, 1)
        # The integral rests while the heater is at a limit, so that it does not wind up.
        integral = integral + (duty == wanted) * _GAIN * error * STEP_SECONDS / _INTEGRAL_SECONDS
        for _second in range(STEP_SECONDS):
            evaporation = 2e-4 * np.exp((chamber - 70) / 25) * (moisture - 0.05)
            lost = _LOSS_WATTS_PER_KELVIN * (chamber - AMBIENT) + _LATENT_JOULES * evaporation
            chamber = chamber + (_HEATER_WATTS * duty - lost) / _HEAT_CAPACITY
            moisture = moisture - evaporation
            tips = tips + closing * (AMBIENT + shares * (chamber[:, None] - AMBIENT) - tips)
    return np.stack(readings, axis=1), np.stack(duties, axis=1)
