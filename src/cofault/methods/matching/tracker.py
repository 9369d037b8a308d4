"""Follows one run, and puts names to the windows that the lookout finds in it."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from cofault.findings import ChannelEvidence, Finding, Time, time_to_json
from cofault.methods.base import Outcome
from cofault.methods.matching.normal import filled
from cofault.methods.matching.strategy import jaccard
from cofault.methods.matching.windows import Window, WindowFinder
from cofault.telemetry.chunks import Channel, Clock, Rows

if TYPE_CHECKING:
    from cofault.methods.matching.strategy import Match, Strategy


@dataclass(frozen=True)
class _Matched:
    """What is kept of a window."""

    episodes: list[int]
    opening: Time
    findings: list[Finding]
    note: str

    def dated_by(self, episodes: list[Finding]) -> list[Finding]:
        """Give the watch the last word on when the trouble began, was detected and ended."""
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
    def __init__(self, strategy: "Strategy", channels: tuple[Channel, ...], clock: Clock) -> None:
        self._strategy, self._channels, self._clock = strategy, channels, clock
        self._watch = strategy.lookout.watch(channels, clock)
        self._finder = WindowFinder()
        self._matched: list[_Matched] = []

    def feed(self, rows: Rows) -> None:
        self._match(self._finder.feed(self._watch.feed(rows)))

    def finish(self) -> Outcome:
        watch = self._watch
        self._match(self._finder.feed(watch.finish()))
        self._match(self._finder.finish())
        unnamed, named, notes = dict(watch.findings), [], list(watch.notes)
        for window in self._matched:
            episodes = [episode for episode in window.episodes if episode in unnamed]
            if episodes:
                notes.append(window.note)
            if episodes and window.findings:
                named += window.dated_by([unnamed.pop(episode) for episode in episodes])
        findings = sorted([*named, *unnamed.values()], key=lambda finding: finding.start)
        return Outcome(tuple(findings), watch.conclusive, tuple(notes))

    def _match(self, windows: Iterable[tuple[Window, list[int]]]) -> None:
        for window, episodes in windows:
            if self._strategy.faults and window.checked:
                channels = self._strategy.channels_of(window)
                matches = self._strategy.match(window, channels)
                findings = [self._finding(match, window, channels) for match in matches]
                opening = self._clock.time(window.times[0])
                self._matched.append(
                    _Matched(episodes, opening, findings, self._note(window, channels))
                )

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
