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

Here `rules.causes` has one `Cause(channels=(at,))` for each channel. A judge that remembers
earlier rows is an object of its own, made anew for each run. A method whose findings open and close
in another way gives the tracker a `Casebook` too.

To honour the false-alarm rate, `learn` leaves each of `cutting.healthy_folds(training)` out of a
fit, runs `claims_of(judge, rows)` on its stretches, and gives what they claimed to
`persistence_for`.
"""

from cofault.methods.rowwise.baseline import RowBaseline
from cofault.methods.rowwise.blocks import bounded, claims_of
from cofault.methods.rowwise.claims import Cause, Claims, Judge, Rules
from cofault.methods.rowwise.persistence import persistence_for
from cofault.methods.rowwise.tracker import RowTracker
from cofault.methods.stillness import frozen_after

__all__ = [
    "Cause",
    "Claims",
    "Judge",
    "RowBaseline",
    "RowTracker",
    "Rules",
    "bounded",
    "claims_of",
    "frozen_after",
    "persistence_for",
]
