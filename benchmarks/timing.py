"""What the benchmarks share: timing work or a whole process, and printing tables."""

import os
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor

POLARS = "import sys, numpy, polars\nfor path in sys.argv[1:]: polars.read_csv(path)"
COFAULT = "import sys, cofault\nfor chunk in cofault.read(sys.argv[1]).chunks(): pass"


def measure(*arguments, source=None):
    """Return the seconds, the CPU seconds and the peak megabytes of one Python process.

    The file `source` is piped into it.
    """
    start = time.perf_counter()
    cat = source and subprocess.Popen(["cat", source], stdout=subprocess.PIPE)
    # An installed package has its bytecode.
    environment = {k: v for k, v in os.environ.items() if k != "PYTHONDONTWRITEBYTECODE"}
    quiet = dict.fromkeys(("stdout", "stderr"), subprocess.DEVNULL)
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdin=cat and cat.stdout, env=environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    if status or (cat and cat.wait()):
        raise SystemExit(f"{arguments[:8]} failed")
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024


def timed(work, *arguments):
    """Return what some work in this process gives, and the CPU seconds that it takes."""
    started = time.process_time()
    return work(*arguments), time.process_time() - started


def best(repeats, *commands):
    """Return the least of each figure for each command. They take turns, to share the noise."""
    trials = [[measure(*command) for command in commands] for _ in range(repeats)]
    return [[*map(min, *own, own[0])] for own in zip(*trials, strict=True)]


def apart(work, *arguments):
    """Work in a process of its own, since a child's peak memory starts from its parent's."""
    with ProcessPoolExecutor(1) as pool:
        pool.submit(work, *arguments).result()


def row(*cells):
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def heading(*cells):
    print()
    row(*cells)
    print("|---" * len(cells) + "|")
