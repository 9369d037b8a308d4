"""The slow path: turns the alarms of each tick into episodes that open and close."""

import numpy as np

from cofault.episodes.alarms import Alarms, Raised, first_rows_of
from cofault.episodes.episode import Episode, Moment
from cofault.episodes.evidence import Evidence
from cofault.episodes.grouping import Grouping
from cofault.episodes.jumps import find_jumps
from cofault.episodes.steps import Steps
from cofault.healthy import Health, Reading, Tuning
from cofault.healthy.columns import mean_of
from cofault.healthy.tuning import LAGS, LOOKBACK, SPANS, TICK
from cofault.healthy.views import View
from cofault.types import Bools, Floats, Ints

_NOBODY = -1
_ECHOES = {View.ROUGHNESS: 1, View.SURPRISE: LAGS, View.SHIFT: LOOKBACK}
"""A signal that looks back stays raised for some rows after the last affected one."""


class Judge:
    """Keeps the open episodes of one run, and the episode that owns each signal's alarm."""

    def __init__(self, health: Health, tuning: Tuning) -> None:
        self._health, self._tuning = health, tuning
        self._patience = max(tuning.patience, health.cycle.period + 1 if health.cycle else 0)
        self._alarms = Alarms(health.limits.reach, self._patience)
        self._grouping = Grouping(health, tuning)
        self._owner = np.full(len(health.view), _NOBODY)
        self._echo = np.array([_ECHOES.get(view, 0) for view in View])[health.view]
        self._steps = Steps(health)
        self._opened = 0
        self._excuses = np.zeros(len(health.view), int)
        self._void_until, self._voids_end = np.full(len(health.view), -1.0), -np.inf
        self.open: dict[int, Episode] = {}

    def judge(
        self, row: int, recent: Reading, ratios: Floats
    ) -> tuple[list[Episode], list[Episode]]:
        """Judge the tick that begins at `row` and ends `recent`. Return what opened and closed."""
        alarms, tick, known = self._alarms, recent[-TICK:], self._opened
        self._recent, self._first = recent, row + TICK - len(recent)
        self._steps.see(recent, self._first)
        if row < self._voids_end:
            ratios = np.where(first_rows_of(row)[:, None] > self._void_until, ratios, 0)
        strengths = np.abs(ratios).max(axis=0).astype(float)
        strengths[self._health.view == View.ROUGHNESS] **= 2

        was_active = alarms.active.copy()
        self._credit(*alarms.sustain(row, tick.signals), tick)
        if raised := alarms.trigger(row, ratios, recent.signals):
            self._place(raised, row, ratios, strengths, was_active)
            since = int(raised.covered.any(axis=1).argmax())
            self._credit(raised.signals, raised.covered[since:], recent[since:])
        for episode, last in self._steps.follow():
            episode.extend(self._moment(last))

        opened = [episode for episode in self.open.values() if episode.id >= known]
        closed = [e for e in self.open.values() if self._recovered(e, row, tick, strengths)]
        for episode in closed:
            self._drop(episode)
        return opened, closed

    def first_alarms(self) -> Floats:
        """Return (5, watched): when each channel first showed in an open episode, by itself.

        The rows are those of `Evidence.firsts`, and the time of its first alarm of any kind.
        """
        health, firsts = self._health, np.full((len(self._health.watched), 5), np.inf)
        for episode in self.open.values():
            own = np.flatnonzero(health.own & np.isfinite(episode.evidence.firsts[2]))
            np.minimum.at(firsts[:, :4], health.channel[own], episode.evidence.firsts[:, own].T)
            np.minimum.at(firsts[:, 4], health.channel, episode.evidence.firsts[3])
        return firsts.T

    def excuse(self, signals: Bools, since: float) -> list[Episode]:
        """Ignore some signals, and the alarms that they have raised `since` a row.

        Returns the episodes that are withdrawn, as they had no others.
        """
        self._excuses += signals
        self._void_until[signals] = self._voids_end = np.inf
        self._alarms.active[signals], self._owner[signals] = False, _NOBODY
        self._steps.excuse(signals)
        withdrawn, excused = [], np.flatnonzero(signals)
        for episode in list(self.open.values()):
            raised = episode.evidence.firsts[2, excused]
            if not np.isfinite(raised[raised >= since]).any():
                continue
            if len(left := episode.evidence.strike(excused[raised >= since])):
                episode.rest_on(left, self._health.channel[left])
            else:
                withdrawn.append(episode)
                self._drop(episode)
        return withdrawn

    def readmit(self, signals: Bools, row: int) -> None:
        """Heed some excused signals again, from after `row`."""
        self._excuses -= signals
        signals = signals & (self._excuses == 0)
        self._alarms.silence(signals, row)
        self._void_until[signals] = row
        self._voids_end = self._void_until.max() + SPANS[-1]

    def _drop(self, episode: Episode) -> None:
        del self.open[episode.id]
        self._steps.drop(episode)
        owned = np.flatnonzero(self._owner == episode.id)
        self._owner[owned] = _NOBODY
        self._alarms.clear(owned, episode.last.row + LAGS)

    def _moment(self, row: int) -> Moment:
        return Moment(int(row), float(self._recent.times[max(row - self._first, 0)]))

    def _credit(self, signals: Ints, covered: Bools, rows: Reading) -> None:
        """Give each episode the rows that its alarms have come to cover."""
        alarms = self._alarms
        for episode in self.open.values():
            if (owned := self._owner[signals] == episode.id).any():
                mine = signals[owned]
                episode.evidence.add(mine, alarms.side[mine], covered[:, owned], rows)
                episode.extend(self._moment((alarms.end[mine] - self._echo[mine]).max()))

    def _place(
        self, raised: Raised, row: int, ratios: Floats, strengths: Floats, was_active: Bools
    ) -> None:
        """Give each new alarm an episode: jumps first, as they came, then the strongest."""
        health, alarms = self._health, self._alarms
        plain = strengths[raised.signals] > self._tuning.plain
        channels, at = health.channel[raised.signals], raised.rows - row
        jumps = find_jumps(health, self._recent, self._tuning.abruptness)
        shifted = health.view[raised.signals] == View.SHIFT
        jumped = (raised.spans == 1) & jumps[at, channels] & ~shifted
        for i in np.flatnonzero(jumped):
            jumped[i] = not self._returns(channels[i], raised.rows[i], was_active)

        # Healthy channels jump too, as when a pump starts, so only alarmed ones count as company.
        company = jumps & (np.bincount(health.channel, alarms.active) > 0)
        for i in np.lexsort((-strengths[raised.signals], raised.rows * jumped, ~jumped)):
            signal, channel, when = int(raised.signals[i]), int(channels[i]), int(raised.rows[i])
            # While another fault upsets the relations, only a channel's own signals are news.
            news = health.own[signal] or not self.open
            apart = bool(jumped[i] and plain[i] and news)
            lone = apart and self._grouping.is_lone(channel, at[i], company)
            episode = self._grouping.home(channel, when, apart, lone, self.open.values())
            episode = episode or self._begin(signal, when, lone)
            if episode.detected.row >= row:
                episode.detected = min(episode.detected, self._moment(when))
                if raised.spans[i] <= TICK:
                    episode.start = min(episode.start, self._moment(alarms.start[signal]))
            episode.lone &= channel == episode.lead or not (plain[i] and health.own[signal])
            self._owner[signal] = episode.id
            if (firsts := episode.evidence.firsts[:, signal])[0] == np.inf:
                firsts[:] = *self._moment(alarms.start[signal]), *self._moment(when)
            if alarms.start[signal] - episode.start.row < self._patience:
                episode.evidence.from_onset[signal] = True
            self._rise(episode, raised.signals[i : i + 1], strengths, row)
            if jumped[i] and abs(ratios[at[i], channel]) <= 1:
                self._steps.jump(episode, channel, when)
            elif shifted[i] and not alarms.active[channel]:
                rows = range(alarms.start[signal], alarms.end[signal] + 1)
                self._steps.shift(episode, signal, rows, alarms.side[signal])

    def _returns(self, channel: int, row: int, was_active: Bools) -> bool:
        """Say whether a jump is a return to health, and so no new cause."""
        at = row - self._first
        before, after = self._recent.residuals[at - 1 : at + 1, channel]
        implied = self._health.views.implied(self._recent.residuals[at : at + 1])[0, channel]
        vouched = self._recent.checked[at] and self._grouping.has_twin(channel)
        rejoins = vouched and abs(after - implied) < abs(before - implied) / 2
        recedes = was_active[channel] and abs(after) < abs(before)
        return bool(channel in self._steps or rejoins or recedes)

    def _begin(self, signal: int, row: int, lone: bool) -> Episode:
        health, lead = self._health, int(self._health.channel[signal])
        start, end = self._alarms.start[signal], self._alarms.end[signal]
        shown = self._recent.values[start - self._first : end - self._first + 1]
        episode = Episode(
            self._opened,
            start=self._moment(start),
            detected=self._moment(row),
            last=self._moment(start),
            lead=lead,
            lone=lone,
            can_hide=bool(health.shade.hides(health.watched[lead], shown).mean() < 0.5),
            evidence=Evidence(health),
        )
        self.open[episode.id] = episode
        self._opened += 1
        return episode

    def _rise(self, episode: Episode, signals: Ints, strengths: Floats, row: int) -> None:
        lateness = max(row - episode.detected.row, 0) / self._patience
        episode.evidence.rise(signals, strengths[signals], lateness)

    def _recovered(self, episode: Episode, row: int, tick: Reading, strengths: Floats) -> bool:
        """Count the rows in which the fault would have shown, and say whether they suffice."""
        health = self._health
        alarms, owned = self._alarms, self._owner == episode.id
        self._rise(episode, np.flatnonzero(owned & alarms.active), strengths, row)
        telling = ~np.isnan(tick.signals[:, episode.lead]) & (not self._excuses[episode.lead])
        if episode.can_hide and 2 * episode.shown_at_rest < self._patience:
            hidden = health.shade.hides(health.watched[episode.lead], tick.values)
            showing = (alarms.end[owned & (health.channel == episode.lead)] == row + TICK - 1).any()
            episode.shown_at_rest += TICK * bool(showing and hidden.all())
            telling &= ~hidden
        episode.cleared += int(telling[max(episode.last.row + 1 - row, 0) :].sum())
        # The plainest of the last symptoms is the quickest to be missed.
        latest = alarms.patience[owned & (alarms.end > episode.last.row - self._patience)]
        patience = latest.min() if len(latest) else self._patience
        return bool(episode.cleared >= patience) and not self._smoulders(episode, owned)

    def _smoulders(self, episode: Episode, owned: Bools) -> bool:
        """Say whether a signal of the lead, since its alarm, is nearer its limit than health.

        An alarm that one wild row raised has too high a bar to follow a faint fault.
        """
        alarms, health = self._alarms, self._health
        # A channel that drifts can lie halfway to its limit for long in health.
        if episode.cleared > SPANS[-1] or episode.lead in health.views.drifting:
            return False
        signals = np.flatnonzero(owned & (health.channel == episode.lead))
        rows = self._first + np.arange(len(self._recent))[:, None]
        since = rows > np.maximum(alarms.end[signals], episode.last.row + LAGS)
        sides = alarms.side[signals]
        means = sides * mean_of(np.where(since, self._recent.signals[:, signals], np.nan))
        limits = health.limits.reach[(sides < 0).astype(int), -1, signals]
        return bool((means > limits / 2).any())
