"""Normal data, and the channels that tell a window from it."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from cofault import roughsets
from cofault.healthy.columns import mean_of
from cofault.methods.matching.windows import Window
from cofault.types import Bools, Floats, Ints

BLOCKS = 8

_KEPT_PIECES = 16
_PIECE_ROWS = 512
# Rows of a window are shuffled in so few blocks that slow wandering stays within one, and among
# so many normal blocks that a real change can stand out.
_SHUFFLED_BLOCKS = 4
_NORMAL_BLOCKS = 48


@dataclass(frozen=True)
class Normal:
    """Unbroken pieces of healthy residuals, and each channel's healthy standard deviation."""

    residuals: Floats
    scale: Floats

    @classmethod
    def learn(cls, healthy: Sequence[Floats], faulty: Sequence[Floats]) -> "Normal":
        starts = [(part, row) for part in healthy for row in range(0, len(part), _PIECE_ROWS)]
        kept = [starts[at] for at in evenly(len(starts), _KEPT_PIECES)]
        residuals = filled(np.concatenate([part[row : row + _PIECE_ROWS] for part, row in kept]))
        # A channel that never moved in health is measured by how far the faults move it.
        reach = np.abs(np.nan_to_num(np.concatenate([residuals, *faulty]))).max(axis=0)
        scale = np.maximum(residuals.std(axis=0), reach / 1000)
        return cls(residuals, np.where(scale > 0, scale, 1))

    @property
    def rows(self) -> Floats:
        """A few hundred healthy rows, standardised."""
        return self.residuals[evenly(len(self.residuals), _PIECE_ROWS)] / self.scale

    def reduct(self, residuals: Floats, channels: list[int]) -> tuple[int, ...]:
        """Return the fewest `channels` that tell these rows from normal ones, as published."""
        table, labels = _decision_table(self.rows, residuals / self.scale, channels)
        found = roughsets.find_reduct(table, labels, robust=False).attributes
        return tuple(channels[at] for at in found)

    def signature(self, window: Window) -> tuple[int, ...]:
        """Return every channel that tells a window from normal rows, allowing for memory."""
        size = -(-len(window) // _SHUFFLED_BLOCKS)
        stride = max(1, min(window.stride, len(self.residuals) // (size * _NORMAL_BLOCKS // 2)))
        rows = self.residuals[::stride]
        size = min(size, len(rows))
        blocks = rows[: len(rows) // size * size].reshape(-1, size, rows.shape[1])
        normal = np.concatenate(blocks[evenly(len(blocks), _NORMAL_BLOCKS)])
        channels = window.checked
        table, labels = _decision_table(normal, window.residuals, channels)
        return tuple(channels[at] for at in roughsets.signature(table, labels, block_rows=size))

    def standardised(self, window: Window) -> Floats:
        """Return the residuals in healthy standard deviations, with gaps filled."""
        return filled(window.residuals) / self.scale

    def shifts(self, window: Window) -> Floats:
        """Return the median standardised residual in each part of a window, (BLOCKS, channels)."""
        rows = self.standardised(window)
        starts = np.arange(BLOCKS) * len(rows) // BLOCKS
        parts = starts[:, None] + np.arange(max(1, len(rows) // BLOCKS))
        return np.asarray(np.median(rows[parts], axis=1))


def evenly(count: int, at_most: int) -> Ints:
    """Return positions spread over `count` items."""
    kept = min(count, at_most)
    return np.arange(kept) * count // max(kept, 1)


def filled(values: Floats) -> Floats:
    """Put each column's mean in its gaps, and zeros in a column that has nothing else."""
    return np.where(np.isnan(values), mean_of(values), values)


def _decision_table(normal: Floats, other: Floats, channels: list[int]) -> tuple[Floats, Bools]:
    table = np.concatenate([normal[:, channels], filled(other[:, channels])])
    return table, np.arange(len(table)) >= len(normal)
