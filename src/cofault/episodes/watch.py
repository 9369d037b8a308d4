"""Follows one run."""

from collections import deque
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np

from cofault.episodes.coverage import Coverage
from cofault.episodes.judge import Judge
from cofault.episodes.scanner import Scan, Scanner
from cofault.episodes.seen import Event, Seen
from cofault.episodes.sensors import Guard
from cofault.episodes.sensors.rules import STRIDE
from cofault.episodes.sensors.scene import Scene
from cofault.findings import Finding
from cofault.healthy import Health, Reading, Stream, Tuning
from cofault.healthy.tuning import SPANS, TICK
from cofault.telemetry.chunks import Channel, Clock, Rows
from cofault.types import Bools, Floats

HISTORY = 2 * SPANS[-1]
"""The most rows by which an onset is dated back."""


class Watch:
    """Judges the rows of one run in bounded memory, however they are cut into chunks.

    Attributes
    ----------
    findings
        By episode, those that have closed; `finish` adds the rest. Any may be taken out.
    conclusive, notes
        Set by `finish`: whether enough was checked to call a quiet run healthy, and what was not.
    """

    def __init__(
        self,
        health: Health,
        tuning: Tuning,
        channels: tuple[Channel, ...],
        clock: Clock,
        guard: Guard | None = None,
    ) -> None:
        self._health, self._tuning, self._channels, self._clock = health, tuning, channels, clock
        self._stream, self._scanner = Stream(health, channels), Scanner(health.limits)
        self._coverage = Coverage(health)
        self._guard, self._screening = guard, False
        self._judge: Judge | None = None
        self._past: deque[Reading] = deque()
        self._past_rows = self._fed = 0
        self.findings: dict[int, Finding] = {}
        self.conclusive = False
        self.notes: tuple[str, ...] = ()

    def feed(self, rows: Rows) -> Seen:
        """Take further rows, and return those that can now be judged."""
        self._fed += len(rows)
        return self._see(self._stream.feed(rows.times, rows.values))

    def take_settled(self) -> tuple[Finding, ...]:
        """Hand over the findings on closed episodes, and forget them."""
        settled, self.findings = self.findings, {}
        return tuple(finding for _, finding in sorted(settled.items()))

    def lasting(self) -> dict[int, Finding]:
        """Return by episode the findings on those that are open, as they stand."""
        episodes = self._judge.open.values() if self._judge else ()
        lasting = {e.id: e.finding(self._channels, self._clock, ended=False) for e in episodes}
        return lasting | self._guard.lasting_episodes() if self._guard and self._judge else lasting

    def so_far(self) -> tuple[Finding, ...]:
        return tuple(self.lasting().values())

    def finish(self) -> Seen:
        """End the run, and return the rows that were still held back."""
        seen = self._see(self._stream.finish(), last=True)
        self.findings = dict(sorted((self.findings | self.lasting()).items()))
        self._judge = None
        self.conclusive, self.notes = self._coverage.verdict(self._channels, self._clock)
        if self._guard and self._guard.notes:
            self.conclusive, self.notes = False, self.notes + self._guard.notes
        return seen

    def _see(self, readings: Iterable[Reading], *, last: bool = False) -> Seen:
        first_row, events, parts = self._coverage.rows, [], []
        for reading in readings:
            row, scan = self._coverage.rows, self._scanner.scan(reading)
            frozen = self._guard.frozen(reading.values) if self._guard else None
            going_on = self._screening or (self._judge and self._judge.open)
            if going_on or frozen is not None or scan.hot.any():
                events += self._decide(row, reading, scan, frozen)
            self._remember(reading)
            real = reading if row + len(reading) <= self._fed else reading[: self._fed - row]
            parts.append((real.times, real.values, self._checked(real), real.phases))
        if last and self._screening:
            events += self._screen_the_end()
        if not parts:
            none = np.empty((0, len(self._channels)))
            parts = [(np.empty(0), none, none, np.empty(0, int))]
        joined = parts[0] if len(parts) == 1 else map(np.concatenate, zip(*parts, strict=True))
        times, observed, expected, phases = joined
        phase = phases if self._health.cycle else None
        # The last tick of a run is filled up with blank rows.
        end = self._fed - 1
        events = [replace(e, row=min(e.row, end), since=min(e.since, end)) for e in events]
        blackouts = self._guard.take_blackouts() if self._guard else ()
        blackouts = tuple(replace(one, row=min(one.row, end)) for one in blackouts)
        return Seen(first_row, times, observed, expected, phase, tuple(events), blackouts)

    def _checked(self, reading: Reading) -> Floats:
        """Count the cells that were checked, and return what was expected of them."""
        watched, missing = self._health.watched, np.isnan(reading.residuals)
        self._coverage.add(reading, missing)
        unchecked = missing | ~reading.checked[:, None]
        if len(watched) < len(self._channels):
            among_watched, unchecked = unchecked, np.ones(reading.values.shape, bool)
            unchecked[:, watched] = among_watched
        expected = reading.expected.copy()
        expected[unchecked] = np.nan
        return expected

    def _remember(self, reading: Reading) -> None:
        self._past.append(reading)
        self._past_rows += len(reading)
        while self._past_rows - len(self._past[0]) >= HISTORY:
            self._past_rows -= len(self._past.popleft())

    def _decide(
        self, first_row: int, reading: Reading, scan: Scan, frozen: Bools | None
    ) -> list[Event]:
        judge = self._judge = self._judge or Judge(self._health, self._tuning)
        rows, events = Reading.join([*self._past, reading]), list[Event]()
        for tick, hot in enumerate(scan.hot.tolist()):
            row, stop = first_row + tick * TICK, self._past_rows + (tick + 1) * TICK
            amiss = hot or bool(judge.open)
            if self._guard:
                self._screening |= amiss or (frozen is not None and bool(frozen[tick].any()))
            if not (amiss or self._screening):
                continue
            recent = rows[max(stop - HISTORY, 0) : stop]
            if amiss:
                events += self._on_tick(judge, row, recent, scan.ratios(tick))
            if self._screening and (row + TICK) % STRIDE == 0:
                events += self._screen(recent, row + TICK, None if frozen is None else frozen[tick])
        return events

    def _on_tick(self, judge: Judge, row: int, recent: Reading, ratios: Floats) -> Iterator[Event]:
        opened, closed = judge.judge(row, recent, ratios)
        for episode in sorted(opened, key=lambda episode: episode.detected):
            yield Event(episode.detected.row, "opened", episode.id, episode.start.row)
        for episode in closed:
            self.findings[episode.id] = episode.finding(self._channels, self._clock, ended=True)
            yield Event(row + TICK - 1, "closed", episode.id, episode.last.row)

    def _screen(
        self, recent: Reading, now: int, frozen: Bools | None, *, last: bool = False
    ) -> list[Event]:
        assert self._guard and self._judge
        frozen = np.zeros(len(self._health.watched), bool) if frozen is None else frozen
        scene = Scene(self._health, recent, now)
        events = self._guard.look(scene, frozen, self._judge, self.findings, last=last)
        self._screening = self._guard.busy
        return events

    def _screen_the_end(self) -> list[Event]:
        """Fill up the last stride with blank rows, so that no suspect is left waiting."""
        rows = self._coverage.rows + -self._coverage.rows % TICK
        recent, blanks = Reading.join(self._past)[-HISTORY:], STRIDE - rows % STRIDE
        blank = Reading.join([recent[-1:]] * blanks)
        blank = replace(blank, values=blank.values * np.nan, residuals=blank.residuals * np.nan)
        return self._screen(Reading.join([recent, blank]), rows + blanks, None, last=True)
