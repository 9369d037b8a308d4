"""Dempster-Shafer evidence over named hypotheses, for one case or a batch of them.

>>> frame = ("leak", "clog", "wear")
>>> pressure = Mass(frame, {"leak": 0.6, ("leak", "clog"): 0.3, ...: 0.1})
>>> flow = Mass(frame, {"leak": 0.5, "clog": 0.2, ...: 0.3})
>>> fused = dempster(pressure, flow)
>>> fused.decide(), round(fused.belief("leak"), 4), round(fused.plausibility("leak"), 4)
('leak', 0.7727, 0.9091)
"""

from cofault.evidence.mass import Mass
from cofault.evidence.rules import (
    RULES,
    TotalConflictError,
    conflict,
    conflict_aware,
    credibility,
    dempster,
    deng,
    distance,
    murphy,
    yager,
)

__all__ = [
    "RULES",
    "Mass",
    "TotalConflictError",
    "conflict",
    "conflict_aware",
    "credibility",
    "dempster",
    "deng",
    "distance",
    "murphy",
    "yager",
]
