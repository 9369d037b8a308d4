"""Decides which episode an alarm belongs to."""

from collections.abc import Iterable

from cofault.episodes.episode import Episode
from cofault.healthy import Health, Tuning
from cofault.healthy.tuning import LAGS
from cofault.types import Bools


class Grouping:
    """A fault in a plant can move any channel at any time, so an alarm joins an open episode
    unless it plainly has a cause of its own. Only a jump shows that:

    - a jump that no related channel shares is a misreading, whatever else is going on;
    - jumps in related channels are a fault in the plant, which no misreading explains.
    """

    def __init__(self, health: Health, tuning: Tuning) -> None:
        self._health, self._kin, self._twins = health, tuning.kinship, 1 - tuning.kinship
        self._plain = tuning.plain
        self._period = health.cycle.period if health.cycle else 0

    def has_twin(self, channel: int) -> bool:
        """Say whether another channel follows this one so closely that it can vouch for it."""
        return bool(
            (self._health.kinship_with(channel)[self._related(channel)] > self._twins).any()
        )

    def is_lone(self, channel: int, at: int, jumps: Bools) -> bool:
        """Say whether a channel jumped alone at row `at` of `jumps`, which is (rows, watched)."""
        return not (jumps[max(at - LAGS, 0) : at + LAGS + 1] & self._related(channel)).any()

    def home(
        self, channel: int, row: int, jumped: bool, lone: bool, episodes: Iterable[Episode]
    ) -> Episode | None:
        """Return the episode that a new alarm joins, or None if it opens one."""
        episodes = list(episodes)
        if len(episodes) == 1 and not jumped:
            return episodes[0]
        for episode in reversed(episodes):
            if channel == episode.lead or channel in episode.evidence.channels(self._plain):
                return episode
        if jumped:
            episodes = [e for e in episodes if self._explains(e, channel, row, lone)]
        return max(episodes, key=lambda e: (self._closeness(e, channel), e.id), default=None)

    def _explains(self, episode: Episode, channel: int, row: int, lone: bool) -> bool:
        # A fault in a cycle shows at some phases only, so it takes a period to show in full.
        if row - episode.start.row < self._period:
            return True
        evidence = episode.evidence
        follows = self._closeness(episode, channel, self._plain) > self._twins
        follows |= evidence.peaks.max() > self._plain and channel in evidence.channels()
        return not episode.lone and (follows or not lone)

    def _closeness(self, episode: Episode, channel: int, own_beyond: float | None = None) -> float:
        kinship = self._health.kinship_with(channel)
        return float(kinship[episode.evidence.channels(own_beyond)].max(initial=0))

    def _related(self, channel: int) -> Bools:
        health = self._health
        related = (health.kinship_with(channel) > self._kin) | health.linked_with(channel)
        related[channel] = False
        return related
