"""Jobs sent to the workers of a Dask scheduler."""

import logging
import time
import warnings
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError
from contextlib import contextmanager, suppress
from queue import Empty, SimpleQueue
from typing import Any

from cofault.errors import InputError
from cofault.fleet.examiner import Answer, Examiner, Job, examine_elsewhere
from cofault.types import Progress

SECONDS_TO_ANSWER = 10
SECONDS_WITHOUT_WORKERS = 120
_SECONDS_BETWEEN_LOOKS = 1


@contextmanager
def cluster(
    examiner: Examiner, address: str, progress: Progress
) -> Iterator[Callable[[list[list[Job]]], list[list[Answer]]]]:
    """Connect, and give the function that has batches of jobs answered."""
    try:
        import distributed
    except ImportError:
        raise InputError("--scheduler needs Dask: pip install 'cofault[dask]'") from None
    dask: Any = distributed
    # An empty address would make Dask start a cluster of its own.
    if not address.strip():
        raise InputError("--scheduler needs an address, such as tcp://127.0.0.1:8786")

    with _hushed():
        try:
            client = dask.Client(address, timeout=SECONDS_TO_ANSWER, set_as_default=False)
        except (OSError, RuntimeError, TypeError, ValueError) as error:
            raise InputError(f"no Dask scheduler answers at {address}: {_cause(error)}") from None
        try:
            yield _Cluster(client, address, examiner.parcel, progress)
        finally:
            with suppress(OSError):
                client.close()


class _Cluster:
    def __init__(self, client: Any, address: str, parcel: bytes, progress: Progress) -> None:
        self._client, self._address, self._progress = client, address, progress
        # As the result of a task, it reaches each worker once and outlives the loss of them all.
        self._parcel = client.submit(bytes, parcel, pure=False)
        self._answered = False

    def __call__(self, batches: list[list[Job]]) -> list[list[Answer]]:
        answers: dict[int, list[Answer]] = {}
        causes: dict[int, str] = {}
        cause = ""
        try:
            for at, outcome in self._outcomes(batches):
                self._progress("diagnosing", len(answers) / len(batches))
                if isinstance(outcome, list):
                    answers[at], self._answered = outcome, True
                else:
                    causes[at] = _cause(outcome)
        except (CancelledError, OSError) as error:
            cause = _cause(error)
        if not self._answered:
            cause = next(iter(causes.values()), cause)
            raise InputError(f"the cluster at {self._address} did no work: {cause}")
        return [
            answers.get(at) or [_lost(job, causes.get(at, cause)) for job in batch]
            for at, batch in enumerate(batches)
        ]

    def _outcomes(self, batches: list[list[Job]]) -> Iterator[tuple[int, Any]]:
        """Yield each batch's answers, or its error, as it ends. Dask redoes a lost worker's."""
        self._check_scheduler()
        parcels = [self._parcel] * len(batches)
        tasks = self._client.map(examine_elsewhere, parcels, batches, pure=False)
        open_tasks = {task: at for at, task in enumerate(tasks)}
        ended: SimpleQueue[Any] = SimpleQueue()
        for task in tasks:
            task.add_done_callback(ended.put)
        while open_tasks:
            task = self._next(ended)
            try:
                outcome = task.result(timeout=SECONDS_TO_ANSWER)
            except TimeoutError:
                task.add_done_callback(ended.put)  # Its worker left with the answers.
                continue
            except Exception as error:
                self._check_scheduler()
                outcome = error
            yield open_tasks.pop(task), outcome
            task.release()

    def _next(self, ended: "SimpleQueue[Any]") -> Any:
        """Wait for a task to end, for as long as there is someone to do it."""
        manned = time.monotonic()
        while time.monotonic() - manned <= SECONDS_WITHOUT_WORKERS:
            with suppress(Empty):
                return ended.get(timeout=_SECONDS_BETWEEN_LOOKS)
            self._check_scheduler()
            if self._client.nthreads():
                manned = time.monotonic()
        raise TimeoutError(f"it had no worker for {SECONDS_WITHOUT_WORKERS} s")

    def _check_scheduler(self) -> None:
        if self._client.status != "running":
            raise ConnectionError("the scheduler stopped answering")


def _lost(job: Job, cause: str) -> Answer:
    return Answer(errors={s.name: f"{s.name}: lost on the cluster: {cause}" for s in job.sources})


def _cause(error: BaseException) -> str:
    return str(error).partition("\n")[0][:200] or type(error).__name__


@contextmanager
def _hushed() -> Iterator[None]:
    """Keep Dask's own tracebacks and advice out of the way; what goes wrong is reported anyway."""
    loggers = map(logging.getLogger, ("distributed", "distributed.client"))
    levels = {logger: logger.level for logger in loggers}
    for logger in levels:
        logger.setLevel(logging.CRITICAL + 1)
    try:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            yield
    finally:
        for logger, level in levels.items():
            logger.setLevel(level)
