"""Physics to labelled telemetry."""

from cofault.simulators.dryer import DRYER_FAULTS, simulate_dryer
from cofault.simulators.pendulums import PENDULUM_FAULTS, simulate_pendulums
from cofault.simulators.power import POWER_FAULTS, POWER_UNITS, simulate_power

__all__ = [
    "DRYER_FAULTS",
    "PENDULUM_FAULTS",
    "POWER_FAULTS",
    "POWER_UNITS",
    "simulate_dryer",
    "simulate_pendulums",
    "simulate_power",
]
