"""Fit, diagnose, save and load."""
