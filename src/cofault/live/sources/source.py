"""What the monitor needs of a source."""

from collections.abc import Callable, Iterator
from typing import Any, Literal, Protocol, TypeAlias

from cofault.live.batch import Batch
from cofault.live.reading import Form, Reader
from cofault.live.sources.inbox import Inbox

Ending: TypeAlias = Literal["exhausted", "stopped"]
OpenReader: TypeAlias = Callable[[Form], Reader]


class Source(Protocol):
    """If it is `patient`, input that is of no use is reported and waited out."""

    inbox: Inbox[Any]
    patient: bool

    def read(self, arrivals: list[Any], ending: Ending | None = None) -> Iterator[Batch]:
        """Return the rows in what was gathered from the inbox. At an `ending`, hold none back."""
        ...
