"""Tells a broken sensor from a fault in the plant, from healthy data alone."""

from cofault.episodes.sensors.guard import Guard
from cofault.episodes.sensors.habits import Habits
from cofault.episodes.sensors.rules import Rules
from cofault.episodes.sensors.screen import Taught

__all__ = ["Guard", "Habits", "Rules", "Taught"]
