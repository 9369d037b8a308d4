"""Turns cases into findings, in place of the episodes that they explain."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from cofault.findings import Finding
from cofault.methods.superposition.knowledge import FAINT, Knowledge
from cofault.methods.superposition.lookalikes import Lookalikes
from cofault.methods.superposition.tracking.casebook import Case, Casebook, Setting
from cofault.methods.superposition.tracking.spell import Spell
from cofault.methods.superposition.tracking.symptoms import Witness
from cofault.telemetry.chunks import Channel, Clock


class Writer:
    def __init__(
        self,
        knowledge: Knowledge,
        lookalikes: Lookalikes,
        channels: Sequence[Channel],
        clock: Clock,
    ) -> None:
        self._knowledge, self._clock = knowledge, clock
        self._lookalikes, self._channels = lookalikes, channels
        self._witness = Witness([channels[at].name for at in knowledge.channels], knowledge.scales)

    def on_episodes(
        self, spell: Spell, faults: tuple[int, ...], episodes: Mapping[int, Finding]
    ) -> list[Finding]:
        """Return the episodes of a spell that the faults named in it do not explain."""
        resembled = (at for fault in faults for at in self._lookalikes.channels_of(fault))
        explained = {self._channels[at].name for at in resembled}
        misread = {one.channels[0].name for one in episodes.values() if one.fault} - explained
        kept = [e for e in episodes.values() if bool(e.fault) == (e.channels[0].name in misread)]
        if not faults:
            return [
                replace(one, alternatives=self._knowledge.names(spell.suspects)) for one in kept
            ]
        # The watch tells causes apart by their channels, and sees channels that no signature reads.
        return [
            one
            for one in kept
            if one.fault
            or self._is_unread(one)
            or (spell.episodes > 1 and self._is_apart(one, faults))
        ]

    def setting(
        self,
        case: Case,
        spell: Spell,
        faults: tuple[int, ...],
        episodes: Mapping[int, Finding],
        any_apart: bool,
    ) -> Setting:
        """Return what the finding on a case takes from the spell in which it began."""
        start = self._clock.time(case.start.seconds)
        if case.start.row == spell.start:
            # The watch dates an onset further back than rows are kept to be judged.
            start = next((episode.start for episode in episodes.values()), start)
        # What was there when the watch raised an alarm was detected then, and only named later.
        alarms = (*spell.alarms.values(), *spell.surprises)
        detected = min([case.noticed, *(at for at in alarms if at >= case.start)])
        shown = case.cause is not None or (bool(faults) and not any_apart)
        return Setting(shown, start, self._clock.time(detected.seconds), faults)

    def on_cases(self, cases: Iterable[Case], book: Casebook, rows: int) -> list[Finding]:
        """Return the findings on cases, as they stand after so many rows of the run."""
        return [
            self._finding(case, case.setting, rows - 1 - case.last_seen.row > book.lull(case.cause))
            for case in cases
            if case.setting and case.setting.shown
        ]

    def _is_unread(self, episode: Finding) -> bool:
        return episode.channels[0].name not in self._witness.names

    def _is_apart(self, episode: Finding, faults: tuple[int, ...]) -> bool:
        """Tell whether an episode is led by a channel that none of the named faults moves."""
        # A lone wild reading is kept from the signatures.
        if episode.end == episode.start:
            return True
        lead = self._witness.names.index(episode.channels[0].name)
        return bool((self._knowledge.strengths[list(faults), lead] < FAINT).all())

    def _finding(self, case: Case, setting: Setting, quiet: bool) -> Finding:
        knowledge = self._knowledge
        name = None if case.cause is None else knowledge.faults[case.cause]
        rivals = (rival for rival, rows in case.rivals.items() if 2 * rows >= case.rows)
        alternatives = knowledge.names(rivals, but=name)
        if case.cause is None:
            confidence = min(1 - 0.5 / case.gain, 0.99)
            channels = self._witness.on_unknown(case.tally, case.shares)
        else:
            confidence = knowledge.calibration.confidence(case.gain) / (1 + len(alternatives))
            others = [knowledge.symptoms[at] for at in setting.faults if at != case.cause]
            channels = self._witness.on_fault(case.tally, knowledge.symptoms[case.cause], others)
        end = self._clock.time(case.last_seen.seconds) if case.ended and quiet else None
        confidence = round(confidence, 3)
        return Finding(
            name, setting.start, setting.detected, end, confidence, channels, alternatives
        )
