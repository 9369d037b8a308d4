"""Support vector machines on rough-set reducts, joined by a hybrid vote (HVM-SVM)."""

from typing import TYPE_CHECKING, Any

from cofault.methods.vote_svm.method import VoteSvm

if TYPE_CHECKING:
    from cofault.methods.vote_svm.classifier import VoteSvmClassifier

__all__ = ["VoteSvm", "VoteSvmClassifier"]


def __getattr__(name: str) -> Any:
    # A diagnosis does without scikit-learn.
    if name != "VoteSvmClassifier":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from cofault.methods.vote_svm.classifier import VoteSvmClassifier

    return VoteSvmClassifier
