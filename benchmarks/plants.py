"""Small made-up plants, each awkward in one way, for checking that detection generalises."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy.signal import lfilter

ROWS, TRAINING_RUNS, SENSORS = 600, 3, 6
NOISE = 0.1


def lagging(drive, memory):
    return lfilter([1 - memory], [1, -memory], drive, axis=0)


def sensors_of(states, mixing, rng):
    return states @ mixing + NOISE * rng.standard_normal((ROWS, SENSORS))


def stirred(rng, tails=None):
    shape = (ROWS + 100, 2)
    return 2 * lagging(rng.standard_t(tails, shape) if tails else rng.normal(size=shape), 0.8)[100:]


def steady(rng, mixing):
    return sensors_of(stirred(rng), mixing, rng), {}


def bursty(rng, mixing):
    return sensors_of(stirred(rng, tails=3), mixing, rng), {}


def drifting(rng, mixing):
    """Beside the sensors are temperatures that walk at random, and one that only climbs."""
    walks = rng.normal(size=3) + 0.05 * rng.standard_normal((ROWS, 3)).cumsum(axis=0)
    walks[:, 2] = rng.normal() + rng.uniform(0, 2) * np.linspace(0, 1, ROWS)
    noisy = (walks + 0.03 * rng.standard_normal(walks.shape)).round(1)
    return steady(rng, mixing)[0], {f"temperature{at}": noisy[:, at] for at in range(3)}


def creeping(rng, mixing):
    """Every sensor's zero walks at random, by about its noise in the course of a run."""
    zeros = NOISE / np.sqrt(ROWS) * rng.standard_normal((ROWS, SENSORS)).cumsum(axis=0)
    return steady(rng, mixing)[0] + zeros, {}


def warming(rng, mixing):
    """The sensors follow two states that walk at random, from a new place in each run."""
    states = 2 * rng.normal(size=2) + 0.03 * rng.standard_normal((ROWS, 2)).cumsum(axis=0)
    return sensors_of(states, mixing, rng), {}


def unrelated(rng, mixing):
    """Each sensor walks by itself, so none can vouch for another."""
    walks = rng.normal(size=SENSORS) + 0.01 * rng.standard_normal((ROWS, SENSORS)).cumsum(axis=0)
    return sensors_of(walks, np.eye(SENSORS), rng), {}


def commanded(rng, mixing):
    switches = np.repeat(rng.integers(0, 2, (ROWS // 60, 2)), 60, axis=0)
    states = 10 * lagging(np.vstack([switches[[0] * 50], switches]), 0.5)[50:]
    return sensors_of(states, mixing, rng), {f"command{at}": switches[:, at] for at in range(2)}


def cyclic(rng, mixing):
    """A cycle of 37.3 rows, which starts anywhere."""
    turns = (np.arange(ROWS) / 37.3 + rng.random()) % 1
    states = 10 * np.column_stack([np.sin(2 * np.pi * turns), np.abs(2 * turns - 1)])
    return sensors_of(states, mixing, rng), {}


def spells(*bounds):
    return np.any([(np.arange(ROWS) >= a) & (np.arange(ROWS) < b) for a, b in bounds], axis=0)


# When each fault is present, and what the first sensor then reads.
FAULTS = {
    "offset": (spells((200, 400)), lambda x, rng: x + 15 * NOISE),
    "on and off": (spells((100, 180), (280, 360), (460, 520)), lambda x, rng: x - 30 * NOISE),
    "faint": (spells((200, 400)), lambda x, rng: x + 4 * NOISE),
    "brief": (spells((100, 120), (250, 290), (400, 415)), lambda x, rng: x + 8 * NOISE),
    "ramp": (spells((200, 400)), lambda x, rng: x + (np.arange(ROWS) - 200) * NOISE / 8),
    "noise": (spells((200, 400)), lambda x, rng: x + 6 * NOISE * rng.standard_normal(ROWS)),
    "frozen": (spells((200, 400)), lambda x, rng: x[199]),
}


@dataclass(frozen=True)
class Plant:
    behave: Callable
    inputs: tuple[str, ...] = ()

    def tables(self, seed, fault, runs=1):
        """Return healthy training runs, and test runs that hold `fault` if it is not None."""
        rng = np.random.default_rng(seed)
        mixing = rng.standard_normal((2, SENSORS))

        def run(number, fault):
            sensors, others = self.behave(rng, mixing)
            rows, misread = FAULTS[fault] if fault else (np.zeros(ROWS, bool), lambda x, rng: x)
            sensors[:, 0] = np.where(rows, misread(sensors[:, 0], rng), sensors[:, 0])
            columns = {f"sensor{at}": sensors[:, at] for at in range(SENSORS)} | others
            labels = {"run": f"run{number}", "faults": np.where(rows, "fault", "")}
            return pl.DataFrame({"time": np.arange(ROWS), **columns, **labels})

        training = pl.concat(run(number, None) for number in range(TRAINING_RUNS))
        return training, pl.concat(run(number, fault) for number in range(runs))


PLANTS = {
    "steady": Plant(steady),
    "bursty": Plant(bursty),
    "drifting": Plant(drifting),
    "creeping": Plant(creeping),
    "warming": Plant(warming),
    "unrelated": Plant(unrelated),
    "commanded": Plant(commanded, ("command*",)),
    "cyclic": Plant(cyclic),
}
