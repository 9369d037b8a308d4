"""`--method triggered`."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from cofault.lessons import FaultLesson, Lessons
from cofault.methods.cutting import fault_lengths, healthy_folds, healthy_values
from cofault.methods.pace import Pace
from cofault.methods.rowwise import RowBaseline, Rules, frozen_after
from cofault.methods.tails import alarms_per_row
from cofault.methods.telling import remarks, unused_channels
from cofault.methods.triggered.agents import Agent, Trigger
from cofault.methods.triggered.classifier import Classifier
from cofault.methods.triggered.examples import fault_lessons, record, teach
from cofault.methods.triggered.members import members_of
from cofault.methods.triggered.recording import Window
from cofault.methods.triggered.tracker import TriggeredTracker
from cofault.telemetry.chunks import Channel, Clock
from cofault.telemetry.training import Training
from cofault.types import Bools, Floats, Progress

_MOST_START_UP = 256


@dataclass(frozen=True)
class Triggered:
    """Predicts each agent one row ahead, and classifies the rows after a residual too large.

    It sees only what is abrupt: a predictor that starts from the last reading follows a slow drift.

    Attributes
    ----------
    classifiers
        One for each agent, or none if no labelled fault fired the trigger.
    absorbed : (faults,)
        True for a fault that the predictors get used to, so that quiet is no sign of its end.
    bounds : (2, channels)
        Beyond these a predictor has never been tried, so that quiet is no sign of health.
    """

    faults: tuple[str, ...]
    pace: Pace
    agents: tuple[Agent, ...]
    window: Window
    classifiers: tuple[Classifier, ...]
    absorbed: Bools
    frozen_after: Floats
    bounds: Floats

    @classmethod
    def learn(cls, training: Training, progress: Progress) -> tuple[Self, Lessons]:
        pace, folds = Pace.learn(training), healthy_folds(training, 4)
        members = members_of(training)
        per_row = alarms_per_row(training, sum(len(states) for states, _ in members.values()))
        start_up = min(int(training.run_rows) // 10, _MOST_START_UP)
        agents: tuple[Agent, ...] = ()
        for name, (states, inputs) in members.items():
            progress("learning to predict", 0.7 * len(agents) / len(members))
            agents += (Agent.learn(name, states, inputs, folds, pace, per_row, start_up),)

        progress("learning the faults", 0.7)
        window = _window(training)
        examples = record(training, agents, pace, window) if training.faults else []
        absorbed = np.zeros(len(training.faults), bool)
        absorbed[[e.label for e in examples if e.label >= 0 and e.fell_quiet]] = True
        frozen, bounds = frozen_after(training), _bounds(training, agents)
        method = cls(
            training.faults, pace, agents, window, teach(examples), absorbed, frozen, bounds
        )
        return method, method._lessons(training, fault_lessons(training, examples))

    def track(self, channels: tuple[Channel, ...], clock: Clock) -> TriggeredTracker:
        return TriggeredTracker(self, channels, clock)

    def baseline(self, channels: tuple[Channel, ...], clock: Clock) -> RowBaseline:
        return RowBaseline(Trigger(self.agents, self.pace), self.rules)

    @property
    def rules(self) -> Rules:
        """They name no cause, since `Alarms` makes the findings."""
        return Rules(
            (), self.spread, persistence=1, frozen_after=self.frozen_after, bounds=self.bounds
        )

    @property
    def spread(self) -> Floats:
        spread = np.full(len(self.pace.brisk), np.nan)
        for agent in self.agents:
            spread[agent.states] = agent.spread
        return spread

    def _lessons(self, training: Training, faults: tuple[FaultLesson, ...]) -> Lessons:
        shifts: dict[str, float] = {}
        used = (at for agent in self.agents for at in (*agent.states, *agent.inputs))
        notes = unused_channels(training, used)
        for agent in self.agents:
            names = (training.channels[at].name for at in agent.states)
            shifts |= zip(names, agent.limit.tolist(), strict=True)
            best = min(agent.predictor.trials, key=lambda trial: trial.rmse)
            notes.append(
                f"the predictor of {agent.name!r} has {best.units} hidden units and learning rate"
                f" {best.rate}, the best of {len(agent.predictor.trials)} by held-out RMSE"
            )
        silent = [fault.name for fault in faults if not fault.channels]
        notes += remarks({"too gradual or brief to be recorded, so never named": silent})
        notes.append("this method detects a shift only if it comes within a row or two")
        return Lessons(faults, shifts, tuple(notes))


def _bounds(training: Training, agents: tuple[Agent, ...]) -> Floats:
    """Widen each healthy range by half on either side, and at least by the trigger's limit."""
    healthy = healthy_values(training)
    low, high = np.fmin.reduce(healthy), np.fmax.reduce(healthy)
    room = (high - low) / 2
    for agent in agents:
        room[agent.states] = np.maximum(room[agent.states], agent.limit)
    return np.array([low - room, high + room])


def _window(training: Training) -> Window:
    """Fit the window into nine faults of ten, or without any into a tenth of a run."""
    lengths = [n for fault in range(len(training.faults)) for n in fault_lengths(training, fault)]
    if lengths:
        return Window.within(float(np.quantile(lengths, 0.1)))
    return Window.within(training.run_rows / 10)
