"""The physics of a geostationary satellite's direct-energy-transfer power system.

A solar array feeds a 42 V bus. Shunt stages dump what the load does not need, and a battery covers
what the array cannot give. Arrays hold one run per row, so all runs advance together.
"""

from dataclasses import dataclass

import numpy as np

from cofault.types import Bools, Floats, Ints

STEP_SECONDS = 60
STRINGS = 30
STAGES = 6
STRINGS_PER_STAGE = 3
CELLS = 27
CAPACITY_AMP_HOURS = 71.2
BATTERY_OHMS = 0.12
EFFICIENCY = 0.95
SELF_DISCHARGE_AMPS = 0.1

# The bus balance is solved between these voltages. They include every kink of the regulators,
# and lie so close elsewhere that a straight line errs far less than one step of the telemetry.
_VOLTS = np.concatenate([np.arange(0, 41, 2), [41 - 25 / 40], np.arange(405, 501) / 10])


@dataclass(frozen=True)
class Damage:
    """The state of the hardware, each field (runs, steps).

    Attributes
    ----------
    open_strings, open_stage
        How many strings are open, and the shunt stage that they belong to.
    stages_off, stages_on
        How many of the first stages never shunt, or always do.
    """

    open_strings: Ints
    open_stage: Ints
    shorted_cells: Ints
    leak_amps: Floats
    stages_off: Ints
    stages_on: Ints


def string_current(days: Floats) -> Floats:
    """Return one string's short-circuit current in A, at fractional days of the year."""
    day = np.round(days)  # The nearest midnight, on which an eclipse is centred.
    declination = 23.44 * np.sin(2 * np.pi * (day - 80) / 365.25)
    eclipse_minutes = 69.4 * np.sqrt(np.maximum(0, 1 - (declination / 8.7) ** 2))
    minutes_from_shadow = np.abs(days - day) * 1440 - eclipse_minutes / 2
    sun = np.where(eclipse_minutes > 0, np.clip(minutes_from_shadow / 2 + 0.5, 0, 1), 1)

    tilt = np.cos(np.radians(23.44) * np.sin(2 * np.pi * (days - 0.5 - 80) / 365.25))
    nearness = 1 + 0.033 * np.cos(2 * np.pi * (days - 0.5 - 3) / 365.25)
    return np.asarray(0.866 * sun * tilt * nearness)


def operate(days: Floats, load_wander: Floats, damage: Damage) -> dict[str, Floats]:
    """Return the true value of each channel, (runs, steps), starting with a full battery.

    `days` and `load_wander` (in A) are (runs, steps).
    """
    light = string_current(days)
    demand = 15.4 + 1.1 * np.sin(2 * np.pi * (days - 0.5)) + load_wander
    charge = np.full(len(days), CAPACITY_AMP_HOURS)
    charging = np.zeros(len(days), dtype=bool)

    history = []
    for step in range(days.shape[1]):
        now = np.s_[:, step : step + 1]
        charging = (charging | (charge < CAPACITY_AMP_HOURS - 1)) & (charge < CAPACITY_AMP_HOURS)
        cell_volts = 1.25 + 0.2 * (charge / CAPACITY_AMP_HOURS)[:, None] ** 4
        bus = _Bus(
            light=light[now],
            demand=demand[now],
            damage=Damage(**{name: values[now] for name, values in vars(damage).items()}),
            rest_volts=(CELLS - damage.shorted_cells[now]) * cell_volts,
            charging=charging[:, None],
            charged=charge[:, None] > 0,
        )
        readings = bus.readings(bus.settle())
        history.append({**readings, "battery_charge": charge[:, None]})

        amps = (readings["battery_current"] * readings["battery_status"])[:, 0]
        stored = np.where(amps > 0, EFFICIENCY * amps, amps)
        gain = stored - SELF_DISCHARGE_AMPS - damage.leak_amps[:, step]
        charge = np.clip(charge + gain * STEP_SECONDS / 3600, 0, CAPACITY_AMP_HOURS)

    channels = {name: np.hstack([readings[name] for readings in history]) for name in history[0]}
    channels["battery_pressure"] = np.maximum(0.3, 2 + 0.2012 * (channels["battery_charge"] - 54.3))
    return channels


@dataclass(frozen=True)
class _Bus:
    """The circuit at one instant, each field (runs, 1). Its currents depend on the bus voltage."""

    light: Floats
    demand: Floats
    damage: Damage
    rest_volts: Floats
    charging: Bools
    charged: Bools

    def settle(self) -> Floats:
        """Return the voltage at which supply meets demand; 0 V is a blackout."""
        surplus = self.surplus(_VOLTS)
        above = np.argmax(surplus < 0, axis=1, keepdims=True)
        low, high = (np.take_along_axis(surplus, at, axis=1) for at in (above - 1, above))
        share = low / (low - high)
        return np.asarray(_VOLTS[above - 1] + share * (_VOLTS[above] - _VOLTS[above - 1]))

    def surplus(self, volts: Floats) -> Floats:
        delivered, _ = self.array_currents(volts)
        charger = self.charger_current(volts)
        # The charger is off below 41.3 V, so the floor only spares a division by zero.
        drawn = charger * self.battery_volts(charger) / (EFFICIENCY * np.maximum(volts, 1))
        return delivered + self.discharger_current(volts) - drawn - self.load_current(volts)

    def readings(self, volts: Floats) -> dict[str, Floats]:
        delivered, dumped = self.array_currents(volts)
        watts = self.discharger_current(volts) * volts / EFFICIENCY
        # Solves watts = amps * (rest_volts - BATTERY_OHMS * amps).
        root = np.sqrt(self.rest_volts**2 - 4 * BATTERY_OHMS * watts)
        amps = self.charger_current(volts) - 2 * watts / (self.rest_volts + root)
        called = _stages_called(volts)
        return {
            "shunt_duty": np.where(called < STAGES, called % 1, 1),
            "load_current": self.load_current(volts),
            "shunt_current": dumped,
            "battery_current": np.abs(amps),
            "array_power": volts * (delivered + dumped),
            "battery_status": np.sign(amps),
            "bus_voltage": volts,
            "battery_voltage": self.battery_volts(amps),
        }

    def array_currents(self, volts: Floats) -> tuple[Floats, Floats]:
        """Return what the array delivers to the bus, and what the shunts dump."""
        damage = self.damage
        # Stages switch in order, so the shunting ones are those from `stages_off` up to `last`.
        last = np.maximum(_stages_called(volts), np.maximum(damage.stages_on, damage.stages_off))
        open_duty = np.clip(last - damage.open_stage, 0, 1) * (
            damage.open_stage >= damage.stages_off
        )
        shunted = STRINGS_PER_STAGE * (last - damage.stages_off) - damage.open_strings * open_duty
        feeding = STRINGS - damage.open_strings - shunted
        return feeding * self.light * (1 - np.exp((volts - 50) / 2)), shunted * self.light

    def load_current(self, volts: Floats) -> Floats:
        return volts / 42 * self.demand

    def charger_current(self, volts: Floats) -> Floats:
        """Return the current into the battery."""
        return np.where(self.charging, 3.6 * np.clip((volts - 41.3) / 0.4, 0, 1), 0)

    def discharger_current(self, volts: Floats) -> Floats:
        """Return the current into the bus."""
        return np.clip(40 * (41 - volts), 0, 25) * self.charged

    def battery_volts(self, amps: Floats) -> Floats:
        return np.asarray(self.rest_volts + BATTERY_OHMS * amps)


def _stages_called(volts: Floats) -> Floats:
    """Return how many shunt stages the regulator asks for; the last switches on and off."""
    return np.clip((volts - 41.9) / 0.1, 0, STAGES)
