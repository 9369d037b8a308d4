"""The default method: a combination of faults is the sum of its single faults."""

from cofault.methods.superposition.method import Superposition

__all__ = ["Superposition"]
