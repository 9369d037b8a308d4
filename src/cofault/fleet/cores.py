"""Jobs shared between this process and others like it on the same machine.

This process starts work at once and never waits for a helper to start, so short work loses nothing.
"""

import math
import os
import pickle
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Self

from cofault.errors import CofaultError
from cofault.fleet.examiner import Answer, Examiner, Job
from cofault.types import Progress

_SECONDS_PER_DOUBLING = 0.4
_THREAD_COUNTS = (
    "POLARS_MAX_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)


class Cores:
    """Uses `count` processes. If that is None, their number doubles until each core has one."""

    def __init__(self, examiner: Examiner, count: int | None, progress: Progress) -> None:
        self._examiner, self._count, self._progress = examiner, count, progress
        self._changed = threading.Condition()
        self._waiting: deque[tuple[int, list[Job]]] = deque()
        self._answers: dict[int, list[Answer]] = {}
        self._helpers: list[subprocess.Popen[bytes]] = []
        self._threads: list[threading.Thread] = []
        self._over = threading.Event()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with self._changed:
            self._over.set()
            self._changed.notify_all()
            for helper in self._helpers:
                helper.terminate()
        for thread in self._threads:
            thread.join()

    def __call__(self, batches: list[list[Job]]) -> list[list[Answer]]:
        with self._changed:
            self._answers = {}
            self._waiting.extend(enumerate(batches))
            self._changed.notify_all()
        for number in range(len(self._threads) + 1, min(self._count or _cores(), len(batches))):
            self._threads.append(threading.Thread(target=self._help, args=[number], daemon=True))
            self._threads[-1].start()
        while taken := self._take(unless=lambda: len(self._answers) == len(batches)):
            self._progress("diagnosing", len(self._answers) / len(batches))
            self._answers[taken[0]] = [self._examiner.examine(job) for job in taken[1]]
        return [self._answers[at] for at in range(len(batches))]

    def _take(self, unless: Callable[[], bool]) -> tuple[int, list[Job]] | None:
        with self._changed:
            self._changed.wait_for(lambda: self._waiting or unless())
            return None if unless() else self._waiting.popleft()

    def _help(self, number: int) -> None:
        """Keep one helper busy. If it fails, its batch goes back to be done by another process."""
        self._over.wait(0 if self._count else _SECONDS_PER_DOUBLING * math.log2(number + 1))
        taken = None
        try:
            with suppress(CofaultError, EOFError, OSError, pickle.UnpicklingError):
                if not (helper := self._start()):
                    return
                with helper:
                    _ask(helper, self._examiner.parcel)
                    while taken := self._take(unless=self._over.is_set):
                        answers = _ask(helper, taken[1])
                        with self._changed:
                            self._answers[taken[0]] = answers
                            self._changed.notify_all()
        finally:
            with self._changed:
                self._waiting.extend([taken] if taken else [])
                self._changed.notify_all()

    def _start(self) -> "subprocess.Popen[bytes] | None":
        # A fresh interpreter: Polars does not survive a fork, and `multiprocessing` would run the
        # user's script again.
        path = {"PYTHONPATH": os.pathsep.join(sys.path)}
        with self._changed:
            if self._over.is_set():
                return None
            helper = subprocess.Popen(
                [sys.executable, "-P", "-m", "cofault.fleet.helper"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                env=os.environ | path | dict.fromkeys(_THREAD_COUNTS, "1"),
            )
            self._helpers.append(helper)
            return helper


def _ask(helper: "subprocess.Popen[bytes]", message: object) -> list[Answer]:
    assert helper.stdin and helper.stdout
    pickle.dump(message, helper.stdin)
    helper.stdin.flush()
    answers: list[Answer] = pickle.load(helper.stdout)
    return answers


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
