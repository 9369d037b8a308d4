"""Steps in channels whose level cannot be judged, as they drift or their mode is new."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cofault.episodes.episode import Episode
from cofault.healthy import Health, Reading
from cofault.healthy.columns import mean_of, quantiles_of, zero_filled
from cofault.healthy.tuning import LOOKBACK, SPANS, TICK
from cofault.types import Bools, Floats


@dataclass
class Step:
    """The level just before a step stands in for health, until the channel has come back.

    It has come back once its rows have been at that level for half a tick on balance, or when it
    turns back by `sudden` from one row to the next.

    Attributes
    ----------
    signal
        The level or the shift that showed it.
    last
        The last row that was away so far.
    followed
        The last row that was looked at.
    """

    episode: Episode
    signal: int
    before: float
    size: float
    sudden: float
    last: int
    followed: int
    deficit: float = 0.0

    def follow(self, course: Floats) -> bool:
        """Follow the rows from `followed` on, and say whether the channel is still away."""
        away = (course - self.before) / self.size
        turns = np.diff(away) < -self.sudden / abs(self.size)
        for gain, turned in zip(zero_filled(2 * away[1:].clip(0, 1) - 1), turns, strict=True):
            self.followed += 1
            self.deficit = max(self.deficit - gain, 0)
            if turned or self.deficit >= TICK / 2:
                return False
            if not self.deficit:
                self.last = self.followed
        return True


class Steps:
    """The open step of each channel. `see` gives it the recent rows before each tick is judged."""

    def __init__(self, health: Health) -> None:
        self._health = health
        self._open: dict[int, Step] = {}
        self._calm_since: dict[int, int] = {}

    def __contains__(self, channel: int) -> bool:
        return channel in self._open

    def see(self, recent: Reading, first_row: int) -> None:
        self._recent, self._first = recent, first_row

    def jump(self, episode: Episode, channel: int, row: int) -> None:
        """Begin a step from the row before `row` to that row."""
        before, after = self._course(channel)[row - self._first - 1 :][:2].tolist()
        self._begin(episode, channel, row, before, after, sudden=abs(after - before) / 2)

    def shift(self, episode: Episode, signal: int, rows: range, side: int) -> None:
        """Take a shift over `rows` as the end of a step, or as one that opens `episode`."""
        channel = int(self._health.channel[signal])
        if step := self._open.get(channel):
            if side * step.size < 0:
                self._end(channel)
        elif rows.start - episode.start.row < LOOKBACK:
            course, at = self._course(signal)[:, None], rows.start - self._first
            before = mean_of(course[max(at - LOOKBACK, 0) : at]).item()
            after = mean_of(course[at : at + len(rows)]).item()
            self._begin(episode, signal, rows.start, before, after, sudden=np.inf)

    def follow(self) -> Iterator[tuple[Episode, int]]:
        """Add the new rows that are away to the evidence, and yield each episode's last one."""
        for channel, step in list(self._open.items()):
            course, since = self._course(step.signal), max(step.last + 1 - self._first, 0)
            if not step.follow(course[step.followed - self._first :]):
                self._end(channel)
            if (stop := step.last + 1 - self._first) > since:
                away = course[since:stop].astype(float) - step.before
                step.episode.evidence.add_step(channel, away, self._recent[since:stop])
                yield step.episode, step.last

    def drop(self, episode: Episode) -> None:
        self._open = {c: step for c, step in self._open.items() if step.episode is not episode}

    def excuse(self, signals: Bools) -> None:
        self._open = {c: step for c, step in self._open.items() if not signals[step.signal]}

    def _begin(
        self, episode: Episode, signal: int, row: int, before: float, after: float, sudden: float
    ) -> None:
        channel = int(self._health.channel[signal])
        since = max(self._calm_since.get(channel, 0) - self._first, 0)
        past = self._course(signal)[since : max(row - self._first, 0), None]
        if not len(past):
            return
        earlier = quantiles_of(past[: SPANS[2]], 0.5).item()
        # A step back to where the channel once was ends a departure that went unnoticed.
        if after != before and not abs(after - earlier) < abs(before - earlier) / 2:
            sudden = min(sudden, self._health.least_jumps()[channel])
            size, last = after - before, row - 1
            self._open[channel] = Step(episode, signal, before, size, sudden, last, last)

    def _end(self, channel: int) -> None:
        # The rows just after it are left out, so that its return is not taken for a new step.
        self._calm_since[channel] = self._open.pop(channel).last + TICK

    def _course(self, signal: int) -> Floats:
        """Return the recent values of what steps: the residual, or what its relation leaves."""
        health, residuals = self._health, self._recent.residuals
        if health.own[signal]:
            return residuals[:, health.channel[signal]]
        return health.views.baselines(residuals)[:, signal - len(health.view)]
