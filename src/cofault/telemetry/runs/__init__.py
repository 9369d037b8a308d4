"""Parsed rows to runs: sorted, pivoted or joined where the export calls for it."""
