"""Turns cases into findings, in place of the episodes that they explain."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import partial

from cofault.findings import Finding
from cofault.methods.superposition.knowledge import FAINT
from cofault.methods.superposition.tracking.casebook import Case
from cofault.methods.superposition.tracking.follower import Follower, Spell
from cofault.methods.superposition.tracking.symptoms import Witness
from cofault.telemetry.chunks import Channel, Clock


class Writer:
    def __init__(
        self,
        follower: Follower,
        episodes: Mapping[int, Finding],
        channels: Sequence[Channel],
        clock: Clock,
    ) -> None:
        self._follower, self._episodes, self._clock = follower, episodes, clock
        self._knowledge = knowledge = follower.knowledge
        self._witness = Witness([channels[at].name for at in knowledge.channels], knowledge.scales)

    def findings(self) -> list[Finding]:
        spells, findings = self._follower.spells, []
        waiting = sorted(self._follower.casebook.cases, key=lambda case: case.start)[::-1]
        active: list[Case] = []
        for spell, following in zip(spells, [*spells[1:], None], strict=True):
            new = []
            while waiting and (following is None or waiting[-1].start.row < following.start):
                new.append(waiting.pop())
            # A fault that comes in pulses is one case through many spells.
            active = [case for case in active if case.last_seen.row >= spell.start] + new
            findings += self._on_spell(spell, new, [c.cause for c in active if c.cause is not None])
        return findings

    def _on_spell(self, spell: Spell, cases: list[Case], faults: list[int]) -> list[Finding]:
        episodes = [self._episodes[at] for at in spell.alarms]
        if not faults:
            alternatives = self._knowledge.names(spell.suspects)
            return [replace(episode, alternatives=alternatives) for episode in episodes]
        # The watch tells causes apart by their channels, and sees channels that no signature reads.
        is_apart = partial(self._is_apart, faults=faults) if len(episodes) > 1 else self._is_unread
        apart = list(filter(is_apart, episodes))
        own = [case for case in cases if case.cause is not None or not apart]
        return apart + [self._finding(case, faults, spell) for case in own]

    def _is_unread(self, episode: Finding) -> bool:
        return episode.channels[0].name not in self._witness.names

    def _is_apart(self, episode: Finding, faults: list[int]) -> bool:
        """Tell whether an episode is led by a channel that none of the named faults moves."""
        # A lone wild reading is kept from the signatures.
        if self._is_unread(episode) or episode.end == episode.start:
            return True
        lead = self._witness.names.index(episode.channels[0].name)
        return bool((self._knowledge.strengths[faults, lead] < FAINT).all())

    def _finding(self, case: Case, faults: list[int], spell: Spell) -> Finding:
        knowledge, time = self._knowledge, self._clock.time
        name = None if case.cause is None else knowledge.faults[case.cause]
        rivals = (rival for rival, rows in case.rivals.items() if 2 * rows >= case.rows)
        alternatives = knowledge.names(rivals, but=name)
        if case.cause is None:
            confidence = min(1 - 0.5 / case.gain, 0.99)
            channels = self._witness.on_unknown(case.tally, case.shares)
        else:
            confidence = knowledge.calibration.confidence(case.gain) / (1 + len(alternatives))
            others = [knowledge.symptoms[at] for at in sorted(set(faults) - {case.cause})]
            channels = self._witness.on_fault(case.tally, knowledge.symptoms[case.cause], others)

        start = time(case.start.seconds)
        if case.start.row == spell.start and spell.alarms:
            # The watch dates an onset further back than rows are kept to be judged.
            start = self._episodes[next(iter(spell.alarms))].start
        # What was there when the watch raised an alarm was detected then, and only named later.
        alarms = (*spell.alarms.values(), *spell.surprises)
        detected = min([case.noticed, *(at for at in alarms if at >= case.start)])
        quiet = self._follower.rows - 1 - case.last_seen.row
        over = case.ended and quiet > self._follower.casebook.lull(case.cause)
        end = time(case.last_seen.seconds) if over else None
        confidence = round(confidence, 3)
        return Finding(name, start, time(detected.seconds), end, confidence, channels, alternatives)
