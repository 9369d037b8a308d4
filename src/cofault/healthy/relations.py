"""How the channels of each subsystem predict one another."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from cofault.healthy.columns import count_of, looks_at
from cofault.healthy.filters import Filter
from cofault.healthy.tuning import LAGS, Tuning
from cofault.types import Bools, Floats, Ints


@dataclass(frozen=True)
class Subsystem:
    """Some channels, and filters that leave what they do not explain of one another.

    Attributes
    ----------
    relation, surprise
        The first reads one row. The second reads the rows before it too.
    """

    members: Ints
    relation: Filter
    surprise: Filter

    @classmethod
    def learn(cls, residuals: Floats, age: Ints, members: Ints, tuning: Tuning) -> Self:
        own, count = residuals[:, members], residuals.shape[1]
        rows = count_of(own.T) > 0
        # Slow channels are often alike by chance, so they must explain more to be believed. The
        # members were picked from all channels, so that is the number of chances.
        by_chance = 1 - np.exp(-np.log(2 * count) / looks_at(own))
        least_gains = np.maximum(tuning.least_gain, by_chance * (1 - np.eye(len(members))))
        relation = Filter.learn(own, rows, 0, least_gains)
        return cls(members, relation, Filter.learn(own, rows & (age >= LAGS), LAGS, least_gains))

    def by_changes(self, residuals: Floats, age: Ints, channels: Bools, tuning: Tuning) -> Self:
        """Predict only the changes of the marked `channels`."""
        if not (marked := channels[self.members]).any():
            return self
        changes = self.of_changes(residuals[:, self.members], age, tuning)
        return type(self)(self.members, self.relation, self.surprise.with_changes(changes, marked))

    def of_changes(self, own: Floats, age: Ints, tuning: Tuning) -> Filter:
        """Learn a filter of the changes in the members' `own` residuals."""
        rows = (count_of(own.T) > 0) & (age >= LAGS)
        gains = np.full((len(self.members),) * 2, tuning.least_gain)
        return Filter.learn(np.diff(own, axis=0, prepend=np.nan), rows, LAGS - 1, gains)

    @cached_property
    def links(self) -> Bools:
        """(members, members): whether either of two helps to predict the other."""
        links = self.relation.links() | self.surprise.links()
        return np.asarray(links | links.T)


def across(subsystems: Sequence[Subsystem], work: Callable[..., Floats], *tables: Floats) -> Floats:
    """Call `work` with each subsystem and its columns of `tables`, and join the results."""
    if len(subsystems) == 1:
        return work(subsystems[0], *tables)
    parts = [work(one, *(table[..., one.members] for table in tables)) for one in subsystems]
    order = np.argsort(np.concatenate([one.members for one in subsystems]))
    return np.concatenate(parts, axis=-1).take(order, axis=-1)
