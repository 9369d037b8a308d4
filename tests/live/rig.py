"""Ways to put telemetry through the monitor, and to compare what comes out with `diagnose`."""

import json
import os
import queue
import re
import subprocess
import sys
import threading
from collections import defaultdict
from functools import partial

from cofault.live.checkpoint import Checkpoint
from cofault.live.ledger import Ledger
from cofault.live.reading import Reader
from cofault.live.runs import Runs
from cofault.live.sources.pipe import Pipe
from cofault.telemetry.options import Options

PATIENCE = 60


def final(lines):
    """Return what the last line of each id says, by run, having checked that id's history."""
    histories = defaultdict(list)
    for line in lines:
        histories[line["id"]].append(dict(line))
    found = []
    for history in histories.values():
        events = " ".join(line["event"] for line in history)
        assert re.fullmatch(r"opened( changed| closed)*( withdrawn)?", events)
        last = history[-1]
        if (event := last.pop("event")) != "withdrawn":
            assert (event == "closed") == (last["end"] is not None)
            del last["id"]
            found.append(last)
    return _ordered(found)


def diagnosed(model, data, run=None):
    found = [
        {"run": run or diagnosis.run, **finding.to_dict()}
        for diagnosis in model.diagnose(data)
        for finding in diagnosis.findings
    ]
    assert found
    return _ordered(found)


def _ordered(findings):
    return sorted(findings, key=lambda finding: json.dumps(finding, sort_keys=True))


class Bench:
    """The monitor's parts without its threads, so that a test decides how the bytes are cut."""

    def __init__(self, model, state=None):
        self.ledger, self.lines = Ledger(), []
        self.checkpoint = state and Checkpoint(state, model, self.ledger)
        saved = state and self.checkpoint.load()
        self.runs = saved[0] if saved else Runs(model, "stdin", self.ledger)
        self.open_reader = partial(
            Reader,
            source="stdin",
            layout=model.layout,
            options=Options(),
            ledger=self.ledger,
            time_column=self.runs.time_column,
        )
        with open(os.devnull) as nothing:  # noqa: PTH123
            self.source = Pipe(nothing.fileno(), self.open_reader, self.ledger)
            self.source.inbox.gather()

    def feed(self, *arrivals, ending=None):
        for batch in self.source.read(list(arrivals), ending):
            self.runs.take(batch)
        self.runs.look()
        return self._hear()

    def end(self):
        self.feed(ending="exhausted").runs.end()
        return self._hear()

    def pause(self):
        self.feed(ending="exhausted").runs.pause()
        self._hear().checkpoint.save(self.runs)
        return self

    def stop(self):
        self.feed(ending="stopped").checkpoint.save(self.runs)
        return self

    @property
    def losses(self):
        return dict(+self.ledger.losses)

    @property
    def notes(self):
        return "\n".join(self.ledger.take_notes())

    def _hear(self):
        self.lines += [event.to_dict() for event in self.runs.journal.take_events()]
        return self


def through(model, data, size=None):
    """Pipe text or bytes through, `size` lines at a time."""
    lines = (data.encode() if isinstance(data, str) else data).splitlines(keepends=True)
    bench, size = Bench(model), size or len(lines)
    for start in range(0, len(lines), size):
        bench.feed(b"".join(lines[start : start + size]))
    return bench.end()


class Process:
    """`cofault monitor` in a process of its own."""

    def __init__(self, *arguments, **environment):
        command = [sys.executable, "-m", "cofault", "monitor", *map(str, arguments)]
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        environment = os.environ | {"PYTHONUNBUFFERED": ""} | environment
        self.process = subprocess.Popen(command, text=True, env=environment, **pipes)
        self.out, self.err, self._news = [], [], queue.Queue()
        streams = (self.process.stdout, self.out), (self.process.stderr, self.err)
        self._threads = [threading.Thread(target=self._listen, args=pair) for pair in streams]
        for thread in self._threads:
            thread.start()

    @property
    def lines(self):
        return [json.loads(line) for line in self.out]

    def write(self, text):
        self.process.stdin.write(text)
        self.process.stdin.flush()

    def wait_for(self, text):
        while not any(text in line for line in self.out + self.err):
            assert self._news.get(timeout=PATIENCE), f"it ended without {text!r}: {self.err}"

    def end(self, signal=None):
        """Send a signal, or else end the input. Return the exit status."""
        if signal:
            self.process.send_signal(signal)
            self.process.wait(PATIENCE)
        self.process.stdin.close()
        for thread in self._threads:
            thread.join(PATIENCE)
        assert "Traceback" not in "".join(self.err)
        return self.process.wait(PATIENCE)

    def _listen(self, stream, lines):
        with stream:
            for line in stream:
                lines.append(line)
                self._news.put(True)
        self._news.put(False)
