"""Writes the findings on the suspects that were named."""

import numpy as np

from cofault.episodes.evidence import confidence_at
from cofault.episodes.kinds import Kind
from cofault.episodes.sensors.rules import STRIDE, WINDOW
from cofault.episodes.sensors.scene import Scene
from cofault.episodes.sensors.suspects import NEVER, Course, Manner, Suspects
from cofault.findings import ChannelEvidence, Finding
from cofault.healthy import Health
from cofault.healthy.tuning import TICK
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.training import stretches
from cofault.types import Bools, Floats, Ints


class Clerk:
    """A fault is one finding, but in a burst of spikes each spike is one.

    The findings on `unproven` channels get no name.
    """

    def __init__(
        self, suspects: Suspects, health: Health, channels: tuple[Channel, ...], clock: Clock
    ) -> None:
        self._suspects, self._clock = suspects, clock
        self._names, count = [channels[at].name for at in health.watched], len(health.watched)
        self._detected, self.unproven = np.zeros(count), np.zeros(count, bool)
        self._spikes: dict[int, list[tuple[int, Finding]]] = {}
        self._spikes_until = np.full(count, NEVER)

    def open(self, channels: Ints, detected: Floats, unproven: Bools) -> None:
        """Begin the record of some channels, which were `detected` at these times."""
        self._detected[channels], self.unproven[channels] = detected, unproven
        self._spikes_until[channels] = self._suspects.start[channels]

    def note_spikes(self, course: Course, scene: Scene, *, last: bool) -> Ints:
        """Give each spike that is over a finding. Return where one began that is too long."""
        suspects, at = self._suspects, course.channels
        lasting = np.full(len(at), NEVER)
        spiky = suspects.named[at] & (suspects.manner[at] == Manner.SPIKY)
        self._spikes = {c: self._spikes.get(c, []) for c in at[spiky].tolist()}
        if not spiky.any():
            return lasting
        spikes = suspects.spikes(course) & spiky & (course.rows >= self._spikes_until[at])
        final = len(spikes) - np.isnan(course.errors[::-1]).argmin(axis=0)
        for column in np.flatnonzero(spikes.any(axis=0)).tolist():
            for span in stretches(spikes[:, column]):
                rows, channel = course.rows[span, 0], int(at[column])
                if (over := span.stop < final[column]) or last:
                    finding = self._spike(course, span, column, scene, ended=bool(over))
                    self._spikes[channel].append((int(rows[-1]), finding))
                    self._spikes_until[channel] = rows[-1] + 1
                elif len(rows) >= STRIDE:
                    lasting[column], suspects.last[channel] = rows[0], rows[0] - 1
        return lasting

    def take_spikes(self, now: int, as_one: Bools) -> list[Finding]:
        """Hand over the spikes that can no longer prove to be noise.

        Of a burst that is told `as_one`, the first and last spike are kept and the rest dropped.
        """
        taken = []
        for channel, spikes in self._spikes.items():
            if as_one[channel]:
                del spikes[1:-1]
            else:
                taken += [finding for row, finding in spikes if row < now - WINDOW]
                spikes[:] = [spike for spike in spikes if spike[0] >= now - WINDOW]
        return taken

    def close(self, channel: int) -> tuple[Finding, ...]:
        findings = self.findings(channel, ended=True)
        self._spikes.pop(channel, None)
        return findings

    def findings(self, channel: int, *, ended: bool) -> tuple[Finding, ...]:
        """Return those on a channel that have not been handed over."""
        suspects, time, name = self._suspects, self._clock.time, self._names[channel]
        manner = suspects.manner[channel]
        if manner == Manner.SPIKY and self._spikes_until[channel] > suspects.start[channel]:
            return tuple(finding for _, finding in self._spikes[channel])
        kind: Kind = suspects.sums.kind(channel)
        if manner == Manner.NOISY:
            kind = "noise"
        elif kind in ("noise", "spike"):
            kind = "stuck" if manner == Manner.FROZEN else "bias"
        start, last = suspects.seconds[:, channel].tolist()
        detected = max(self._detected[channel], start)
        times = time(start), time(detected), time(last) if ended else None
        fault = None if self.unproven[channel] and manner != Manner.FROZEN else f"{name}:{kind}"
        evidence = suspects.sums.evidence(channel, name, kind)
        return (Finding(fault, *times, self._confidence(channel), (evidence,)),)

    def _spike(
        self, course: Course, span: slice, column: int, scene: Scene, *, ended: bool
    ) -> Finding:
        channel, time = int(course.channels[column]), self._clock.time
        name, observed = self._names[channel], float(course.values[span, column].mean())
        due = float(course.references[span, column].mean())
        evidence = ChannelEvidence(name, "high" if observed > due else "low", observed, due)
        start, end = scene.seconds(course.rows[[span.start, span.stop - 1], 0]).tolist()
        kind = "spike" if span.stop - span.start <= TICK else "bias"
        times = time(start), time(start), time(end) if ended else None
        return Finding(f"{name}:{kind}", *times, self._confidence(channel), (evidence,))

    def _confidence(self, channel: int) -> float:
        return confidence_at(float(self._suspects.strength[channel]))
