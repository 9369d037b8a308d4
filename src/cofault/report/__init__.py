"""Results as one HTML page that opens offline, or shows in a notebook."""

from cofault.report.diagnosis import inputs_of, of_diagnosis
from cofault.report.page import Report, check_target
from cofault.report.scores import of_comparison, of_evaluation

__all__ = ["Report", "check_target", "inputs_of", "of_comparison", "of_diagnosis", "of_evaluation"]
