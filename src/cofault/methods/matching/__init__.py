"""Fault matching: name faults by the set of channels that they disturb.

The strategy is that of Mathematics 2022, 10(19), 3414, doi:10.3390/math10193414, section 4.
"""

from cofault.methods.matching.plain import PlainMatching
from cofault.methods.matching.signatures import SignatureMatching

__all__ = ["PlainMatching", "SignatureMatching"]
