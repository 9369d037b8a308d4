"""A neural predictor for each agent, and a fault classifier that runs only once it is triggered."""

from cofault.methods.triggered.method import Triggered

__all__ = ["Triggered"]
