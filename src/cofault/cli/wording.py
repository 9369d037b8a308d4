"""The wording that the commands use."""

from cofault.wording import bare, counted, decimal, duration, listed, moment, percent, quantity

__all__ = ["bare", "counted", "decimal", "duration", "listed", "moment", "percent", "quantity"]
