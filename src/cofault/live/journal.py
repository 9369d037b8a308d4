"""Gives findings their ids, and turns the way they stand into events."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple, TypeAlias

from cofault.findings import Finding

Kind: TypeAlias = Literal["opened", "changed", "closed", "withdrawn"]

_CONFIDENCE_STEP = 0.25
_ROWS_TO_WITHDRAW = 16
"""A finding that drops out for a moment keeps its id."""


@dataclass(frozen=True)
class Event:
    """News of one finding. A later event with the same `id` replaces it.

    `kind` is `withdrawn` if later evidence has explained the finding away.
    """

    kind: Kind
    id: int
    run: str
    finding: Finding

    def to_dict(self) -> dict[str, Any]:
        return {"event": self.kind, "id": self.id, "run": self.run, **self.finding.to_dict()}


class Standing(NamedTuple):
    """A tracker's findings after so many `rows`. The `settled` ones will not be given again."""

    settled: Sequence[Finding]
    unsettled: Sequence[Finding]
    rows: int = 0


class Journal:
    """What has been said of the findings that may still change, all of them in one run."""

    def __init__(self) -> None:
        self.said: dict[int, Event] = {}
        self._last_id = 0
        self._missed: dict[int, int] = {}
        self._events: list[Event] = []

    def take_events(self) -> list[Event]:
        events, self._events = self._events, []
        return events

    def enter(
        self, run: str, standing: Standing, *, exact: bool = False, patient: bool = False
    ) -> None:
        """Tell what has changed.

        Of a finding that is not settled, only a marked change is told, unless `exact`. If
        `patient`, nothing is taken back, since the tracker has yet to catch up with what was said.
        """
        findings = [*standing.settled, *standing.unsettled]
        ids = self._identify(findings)
        missing = sorted(self.said.keys() - ids.values())
        self._missed = {gone: self._missed.get(gone, standing.rows) for gone in missing}
        for gone, since in self._missed.items():
            if exact or (standing.rows - since >= _ROWS_TO_WITHDRAW and not patient):
                self._events.append(Event("withdrawn", gone, run, self.said.pop(gone).finding))
        for at, finding in enumerate(findings):
            settled = at < len(standing.settled)
            if at not in ids:
                ids[at] = self._last_id = self._last_id + 1
                self._say(Event("opened", ids[at], run, replace(finding, end=None)))
            last = self.said[ids[at]]
            if settled or exact:
                news = finding != last.finding
            else:
                news = _is_marked(last.finding, finding, patient)
            if news:
                self._say(
                    Event("changed" if finding.end is None else "closed", last.id, run, finding)
                )
            if settled:
                del self.said[last.id]

    def _say(self, event: Event) -> None:
        self.said[event.id] = event
        self._events.append(event)

    def _identify(self, findings: Sequence[Finding]) -> dict[int, int]:
        """Return, by position, the id of each finding that continues one told before."""
        ids: dict[int, int] = {}
        unchanged = {event.finding: event.id for event in self.said.values()}
        for at, finding in enumerate(findings):
            if finding in unchanged:
                ids[at] = unchanged.pop(finding)
        free = self.said.keys() - ids.values()
        pairs = (
            (likeness, -at, -known)
            for at, finding in enumerate(findings)
            if at not in ids
            for known in free
            if (likeness := _likeness(self.said[known].finding, finding))
        )
        for _, at, known in sorted(pairs, reverse=True):
            if -at not in ids and -known in free:
                ids[-at] = -known
                free.remove(-known)
        return ids


def _likeness(old: Finding, new: Finding) -> tuple[float, ...] | None:
    """Rank how surely two findings tell of one cause; None if they cannot."""
    pair: tuple[Any, Any] = old, new
    if any(a.end is not None and a.end < b.start for a, b in (pair, pair[::-1])):
        return None
    named_alike = old.fault is not None and old.fault == new.fault
    dates = (old.start == new.start) + (old.detected == new.detected)
    ours, theirs = ([channel.name for channel in finding.channels] for finding in pair)
    shared = len({*ours} & {*theirs}) / max(len({*ours, *theirs}), 1)
    if not (named_alike or dates or shared):
        return None
    return named_alike, (shared > 0) * dates, ours[:1] == theirs[:1], shared, dates


def _is_marked(old: Finding, new: Finding, patient: bool) -> bool:
    """Whether an operator would want to hear of the change. Levels move with every row."""
    if patient and ((old.fault and not new.fault) or (old.end is not None and new.end is None)):
        return False
    known = {channel.name for channel in old.channels}
    return (
        old.fault != new.fault
        or (old.end is None) != (new.end is None)
        or abs(old.confidence - new.confidence) >= _CONFIDENCE_STEP
        or (new.fault is None and any(lead.name not in known for lead in new.channels[:1]))
    )
