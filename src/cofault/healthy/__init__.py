"""What each channel should read when all is well, and how far it may stray."""

from cofault.healthy.health import Health
from cofault.healthy.learning import learn_health
from cofault.healthy.stream import Reading, Stream
from cofault.healthy.tuning import Tuning

__all__ = ["Health", "Reading", "Stream", "Tuning", "learn_health"]
