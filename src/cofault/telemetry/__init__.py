"""Files and frames to chunks of rows: runs, times, channels and labels."""
