"""Fit, diagnose, save and load."""

from cofault.model.model import Model, fit, load

__all__ = ["Model", "fit", "load"]
