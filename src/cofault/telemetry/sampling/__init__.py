"""Training data too long to hold, cut down as it is read."""

from cofault.telemetry.sampling.sampler import Sample, sample

__all__ = ["Sample", "sample"]
