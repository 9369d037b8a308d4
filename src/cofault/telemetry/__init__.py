"""Files and frames to chunks of rows: runs, times, channels and labels."""

from cofault.telemetry.reader import Telemetry, read, read_table

__all__ = ["Telemetry", "read", "read_table"]
