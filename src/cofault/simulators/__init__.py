"""Physics to labelled telemetry."""

from cofault.simulators.power import POWER_FAULTS, POWER_UNITS, simulate_power

__all__ = ["POWER_FAULTS", "POWER_UNITS", "simulate_power"]
