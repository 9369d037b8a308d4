"""Follows one run, and puts names to the windows that the lookout finds in it."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cofault.episodes import Seen
from cofault.findings import ChannelEvidence, Finding, Time, time_to_json
from cofault.methods.base import Outcome
from cofault.methods.matching.normal import filled
from cofault.methods.matching.strategy import jaccard
from cofault.methods.matching.windows import Window, WindowFinder
from cofault.methods.stillness import FROZEN, Stillness
from cofault.methods.telling import remarks
from cofault.telemetry.chunks import Channel, Clock, Rows

if TYPE_CHECKING:
    from cofault.methods.matching.strategy import Match, Strategy

_FIRST_DRAFT, _LONGEST_WAIT = 16, 2048
"""The rows of a window that is still open: when it is first matched, and the most until next."""


@dataclass(frozen=True)
class _Matched:
    """What is kept of a window."""

    episodes: tuple[int, ...]
    opening: Time
    findings: list[Finding]
    note: str | None = None

    def explain(self, by_number: Mapping[int, Finding]) -> list[Finding]:
        """Put the names in place of the episodes, but give the watch the last word on the dates."""
        episodes = [by_number[number] for number in self.episodes if number in by_number]
        if not episodes or not self.findings:
            return episodes
        ends = [episode.end for episode in episodes if episode.end is not None]
        return [
            replace(
                finding,
                start=episodes[0].start if finding.start == self.opening else finding.start,
                detected=max(finding.detected, episodes[0].detected),
                end=max(ends) if len(ends) == len(episodes) else None,
            )
            for finding in self.findings
        ]


class MatchingTracker:
    """A window is matched when it ends. Until then, only if it is asked about, and as a draft."""

    def __init__(self, strategy: "Strategy", channels: tuple[Channel, ...], clock: Clock) -> None:
        self._strategy, self._channels, self._clock = strategy, channels, clock
        self._watch = strategy.lookout.watch(channels, clock)
        self._finder, self._stillness = WindowFinder(), Stillness(len(channels))
        self._matched: list[_Matched] = []
        self._draft: _Matched | None = None
        self._next_draft = _FIRST_DRAFT

    def feed(self, rows: Rows) -> None:
        self._follow(self._watch.feed(rows))

    def take_settled(self) -> tuple[Finding, ...]:
        matched, self._matched = self._matched, []
        closed = self._watch.findings
        own = {n: closed.pop(n) for window in matched for n in window.episodes if n in closed}
        return _explained(matched, own)

    def so_far(self) -> tuple[Finding, ...]:
        episodes = self._watch.findings | self._watch.lasting()
        return _explained([*self._matched, *self._drafts()], episodes)

    def finish(self) -> Outcome:
        watch = self._watch
        self._follow(watch.finish())
        self._record(self._finder.finish())
        found = (w for w in self._matched if not watch.findings.keys().isdisjoint(w.episodes))
        notes = (*watch.notes, *(window.note for window in found if window.note))
        still = self._stillness.longest >= self._strategy.frozen_after
        frozen = [
            self._channels[at].name for at in self._strategy.lookout.health.watched if still[at]
        ]
        findings = _explained(self._matched, watch.findings)
        return Outcome(
            findings, watch.conclusive and not frozen, (*notes, *remarks({FROZEN: frozen}))
        )

    def _follow(self, seen: Seen) -> None:
        self._stillness.add(seen.observed)
        self._record(self._finder.feed(seen))

    def _record(self, windows: Iterable[tuple[Window, list[int]]]) -> None:
        for window, episodes in windows:
            self._matched.append(self._match(window, episodes))
            self._draft, self._next_draft = None, _FIRST_DRAFT

    def _drafts(self) -> list[_Matched]:
        """Match the open window anew when it has grown by half, or soon after a new episode."""
        window, episodes = self._finder.window, self._finder.episodes
        if window is None:
            return []
        rows = len(window) * window.stride
        if self._draft and len(episodes) > len(self._draft.episodes):
            self._draft = replace(self._draft, episodes=tuple(episodes))
            self._next_draft = min(self._next_draft, rows + _FIRST_DRAFT)
        if rows >= self._next_draft:
            self._draft = self._match(window, episodes)
            self._next_draft = rows + min(rows // 2, _LONGEST_WAIT)
        return [self._draft] if self._draft else []

    def _match(self, window: Window, episodes: list[int]) -> _Matched:
        if not self._strategy.faults or not window.checked:
            return _Matched(tuple(episodes), 0.0, [])
        channels = self._strategy.channels_of(window)
        matches = self._strategy.match(window, channels)
        findings = [self._finding(match, window, channels) for match in matches]
        opening = self._clock.time(window.times[0])
        return _Matched(tuple(episodes), opening, findings, self._note(window, channels))

    def _finding(self, match: "Match", window: Window, channels: tuple[int, ...]) -> Finding:
        shown = [at for at in match.fault.channels if at in channels]
        return Finding(
            match.fault.name,
            start=self._clock.time(window.times[match.onset]),
            detected=self._clock.time(window.times[match.detected]),
            end=None,
            confidence=match.confidence,
            channels=tuple(self._evidence(window, match.onset, at) for at in shown),
            alternatives=match.alternatives,
        )

    def _note(self, window: Window, channels: tuple[int, ...]) -> str:
        """Give the window's row of the paper's Table 10."""
        names = ", ".join(self._channels[at].name for at in sorted(channels))
        similarities = ", ".join(
            f"{fault.name} {jaccard(fault.channels, channels):.2f}"
            for fault in self._strategy.faults
        )
        start = time_to_json(self._clock.time(window.times[0]))
        return f"the window from {start} shows in {{{names}}}; Jaccard similarity: {similarities}"

    def _evidence(self, window: Window, onset: int, channel: int) -> ChannelEvidence:
        name, usual = self._channels[channel].name, float(self._strategy.normal.scale[channel])
        residuals = filled(window.residuals[:, channel])[onset:]
        expected = float(filled(window.expected[:, channel])[onset:].mean())
        shift, spread = float(residuals.mean()), float(residuals.std())
        if abs(shift) >= abs(spread - usual):
            return ChannelEvidence(name, "high" if shift > 0 else "low", expected + shift, expected)
        return ChannelEvidence(name, "noisy" if spread > usual else "flat", spread, usual)


def _explained(windows: list[_Matched], episodes: Mapping[int, Finding]) -> tuple[Finding, ...]:
    covered = {number for window in windows for number in window.episodes}
    findings = [finding for window in windows for finding in window.explain(episodes)]
    findings += [episode for number, episode in episodes.items() if number not in covered]
    return tuple(sorted(findings, key=lambda finding: finding.start))
