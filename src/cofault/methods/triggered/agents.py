"""Agents, their residuals, and the rows at which those fire the trigger."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.errors import InputError
from cofault.methods.network import Scaler
from cofault.methods.pace import Pace, Past, Recent
from cofault.methods.rowwise import Claims
from cofault.methods.tails import rare_level
from cofault.methods.triggered.predictor import Predictor
from cofault.methods.triggered.start_up import FIRST_ROW, Settling, StartUp
from cofault.telemetry.chunks import Rows
from cofault.types import Floats, Ints

FEWEST_ROWS = 120


@dataclass(frozen=True)
class Agent:
    """Channels that are predicted together, knowing nothing of other agents.

    Attributes
    ----------
    states, inputs
        Positions of the channels that are predicted, and of those that drive them.
    scaler
        Standardises the states and then the inputs.
    spread, limit : (states,)
        A healthy residual's deviation, and the size past which a residual fires the trigger.
    """

    name: str
    states: Ints
    inputs: Ints
    scaler: Scaler
    predictor: Predictor
    start_up: StartUp
    spread: Floats
    limit: Floats

    @classmethod
    def learn(
        cls,
        name: str,
        states: Ints,
        inputs: Ints,
        folds: list[list[Rows]],
        pace: Pace,
        alarms_per_row: float,
        start_up_rows: int,
    ) -> Self:
        """Learn from every other healthy fold, and set the limits on the rest."""
        sides = []
        for side in (folds[::2], folds[1::2]):
            pasts = [Recent(pace).feed(rows[FIRST_ROW - 2 :]) for fold in side for rows in fold]
            parts = [
                np.hstack([_known(p, states, inputs), (p.now - p.last)[:, states]]) for p in pasts
            ]
            table = np.vstack([np.empty((0, 3 * len(states) + len(inputs))), *parts])
            sides.append(table[~np.isnan(table).any(axis=1)])
        if (usable := 2 * min(map(len, sides))) < FEWEST_ROWS:
            raise InputError(
                f"the triggered method needs about {FEWEST_ROWS} consecutive healthy rows with"
                f" a value in every channel of the agent {name!r}, and has {usable}"
            )
        taught, held_out = ((side[:, : -len(states)], side[:, -len(states) :]) for side in sides)
        predictor = Predictor.learn(taught, held_out)
        residuals = held_out[1] - predictor(held_out[0])
        scaler = Scaler.learn(np.delete(taught[0], np.s_[len(states) : 2 * len(states)], axis=1))
        # A constant channel, or one that is predicted exactly, is still allowed its rounding.
        least = 1e-6 * (scaler.scale + np.abs(scaler.centre))[: len(states)]
        spread = np.maximum(np.sqrt(np.mean(residuals**2, axis=0)), least)
        seen = np.abs(taught[1] - predictor(taught[0]))
        limit = np.max([rare_level(r, alarms_per_row) for r in (np.abs(residuals), seen)], axis=0)
        limit = np.maximum(limit, 3 * spread)
        start_up = StartUp.learn(start_up_rows, *map(predictor.scaler, (taught[0], held_out[0])))
        return cls(name, states, inputs, scaler, predictor, start_up, spread, limit)

    def signals(self, values: Floats, expected: Floats) -> Floats:
        """Return what the agent records: its states, inputs and residuals, all standardised."""
        residuals = (values[:, self.states] - expected[:, self.states]) / self.spread
        return np.hstack([self.scaler(values[:, np.append(self.states, self.inputs)]), residuals])


def _known(past: Past, states: Ints, inputs: Ints) -> Floats:
    """The last state and its change say as much as the last two, and are far less alike."""
    now, last, before = past
    return np.hstack([last[:, states], (last - before)[:, states], now[:, inputs]])


def is_faint(firings: int, confidence: float) -> bool:
    """Whether chance could explain a trigger: a row or two, at less than 1.5 times the limit."""
    return firings <= 2 and confidence < 0.8


class Trigger:
    """Judges the rows of one run. The causes that it claims are the agents that fire."""

    def __init__(self, agents: tuple[Agent, ...], pace: Pace) -> None:
        self._agents, self._recent = agents, Recent(pace)
        self._settling = [Settling(agent.start_up) for agent in agents]

    def judge(self, rows: Rows) -> Claims:
        now, last, _ = past = self._recent.feed(rows)
        expected = np.full(now.shape, np.nan)
        scores = np.empty((len(rows), len(self._agents)))
        for at, agent in enumerate(self._agents):
            known = _known(past, agent.states, agent.inputs)
            guess = last[:, agent.states] + agent.predictor(known)
            if not self._settling[at].over:
                guess[self._settling[at].feed(agent.predictor.scaler(known))] = np.nan
            excess = np.abs(now[:, agent.states] - guess) / agent.limit
            expected[:, agent.states] = np.where(np.isnan(excess), np.nan, guess)
            scores[:, at] = np.fmax.reduce(excess, axis=1, initial=0)
        return Claims(
            claimed=scores > 1,
            confidence=1 - 0.5 ** np.minimum(scores**2, 7),
            expected=expected,
            checked=~np.isnan(expected).all(axis=1),
        )
