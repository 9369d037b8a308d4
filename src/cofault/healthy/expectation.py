"""The healthy value of each channel, from its causes alone."""

from dataclasses import dataclass
from typing import NamedTuple, Self

from cofault.healthy.causes import Causes, Inputs
from cofault.healthy.cycle import Cycle, Profile
from cofault.healthy.tuning import Tuning
from cofault.types import Bools, Floats, Ints


class Comparison(NamedTuple):
    """What was expected, how far the rows depart from it, and which have a mode seen before.

    In a cycle, a departure is discounted at the phases where healthy rows scatter most.
    """

    expected: Floats
    departures: Floats
    familiar: Bools


@dataclass(frozen=True)
class Expectation:
    """Inputs and phase to healthy values. No diagnosed channel enters, so no fault moves them."""

    inputs: Inputs
    causes: Causes
    profile: Profile | None

    @classmethod
    def learn(
        cls, values: Floats, phases: Ints, inputs: Inputs, cycle: Cycle | None, tuning: Tuning
    ) -> Self:
        causes = Causes.learn(inputs, values, tuning)
        if cycle is None:
            return cls(inputs, causes, None)
        unexplained = values - causes.expect(inputs, values)[0]
        return cls(inputs, causes, Profile.learn(unexplained, phases, cycle.period))

    def compare(self, values: Floats, phases: Ints) -> Comparison:
        expected, familiar = self.causes.expect(self.inputs, values)
        if self.profile is None:
            return Comparison(expected, values - expected, familiar)
        expected = expected + self.profile.offset[phases]
        return Comparison(expected, (values - expected) / self.profile.widening[phases], familiar)
