"""Follows one run, and tells what became of the triggers that got no name."""

from typing import TYPE_CHECKING

from cofault.methods.base import Outcome
from cofault.methods.rowwise import RowTracker
from cofault.methods.triggered.agents import Trigger
from cofault.methods.triggered.alarms import Alarms
from cofault.telemetry.chunks import Channel, Clock

if TYPE_CHECKING:
    from cofault.methods.triggered.method import Triggered


class TriggeredTracker(RowTracker):
    """A finding is unknown until its recording has been classified."""

    def __init__(self, method: "Triggered", channels: tuple[Channel, ...], clock: Clock) -> None:
        self.alarms, trigger = Alarms(method), Trigger(method.agents, method.pace)
        super().__init__(trigger, method.rules, channels, clock, self.alarms)

    def finish(self) -> Outcome:
        outcome, alarms = super().finish(), self.alarms
        alarms.finish()
        notes = list(outcome.notes)
        if alarms.dismissed:
            notes.append(f"triggers that were classified as healthy: {alarms.dismissed}")
        if alarms.ended_unknown:
            notes.append("an unknown fault ends when the trigger falls quiet; a shift may remain")
        if any(alarm.recording for alarm in alarms.opened()):
            notes.append("the run ends too soon after a trigger for the fault to be named")
        return Outcome(self.so_far(), outcome.conclusive, tuple(notes))
