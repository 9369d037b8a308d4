"""Broken sensors, found by fusing the evidence of every pair that measures the same thing."""

from cofault.methods.sensor_pairs.method import SensorPairs

__all__ = ["SensorPairs"]
