"""`--method fusion`: PCA and ICA statistics, fused as evidence."""

from cofault.methods.fusion.method import Fusion

__all__ = ["Fusion"]
