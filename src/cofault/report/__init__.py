"""Results as one HTML page that opens offline, or shows in a notebook."""

from cofault.report.diagnosis import inputs_of, of_diagnosis
from cofault.report.page import Report, check_target

__all__ = ["Report", "check_target", "inputs_of", "of_diagnosis"]
