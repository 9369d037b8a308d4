"""Names the faults in telemetry, also when several strike at once."""
