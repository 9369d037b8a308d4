"""What the methods that judge row by row have in common.

Such a method supplies a `Judge`, which says what each row claims, and `Rules`, which say how claims
become findings. Chunking, persistence, back-dating, evidence and coverage are then taken care of::

    @dataclass(frozen=True)
    class Redlines:
        mean: Floats
        rules: Rules

        def judge(self, rows: Rows) -> Claims:
            beyond = np.abs(rows.values - self.mean) > 4 * self.rules.spread
            return Claims(
                claimed=beyond,
                confidence=np.full(beyond.shape, 0.9),
                expected=np.broadcast_to(self.mean, beyond.shape),
                checked=~np.isnan(rows.values).all(axis=1),
            )

        def track(self, channels: tuple[Channel, ...], clock: Clock) -> RowTracker:
            return RowTracker(self, self.rules, channels, clock)

        def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> RowBaseline:
            return RowBaseline(self, self.rules)

Here `rules.causes` has one `Cause(channels=(at,))` for each channel. A judge that
remembers earlier rows is an object of its own, made anew for each run.

To honour the false-alarm rate, `learn` leaves each of `healthy_folds(training)` out of a fit, runs
`claims_of(judge, rows)` on its stretches, and gives what they claimed to `persistence_for`.
"""

from cofault.methods.rowwise.blocks import claims_of, product
from cofault.methods.rowwise.calibration import healthy_folds, persistence_for
from cofault.methods.rowwise.claims import Cause, Claims, Judge, Rules
from cofault.methods.rowwise.stillness import frozen_after
from cofault.methods.rowwise.tracker import RowBaseline, RowTracker

__all__ = [
    "Cause",
    "Claims",
    "Judge",
    "RowBaseline",
    "RowTracker",
    "Rules",
    "claims_of",
    "frozen_after",
    "healthy_folds",
    "persistence_for",
    "product",
]
