"""A real `dask scheduler` and its workers, on 127.0.0.1 alone. The benchmark uses it too."""

import json
import subprocess
import sys
import time
from contextlib import contextmanager

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextmanager
def dask_cluster(folder, workers):
    """Give the address and the processes, the scheduler first. They work in `folder`."""
    processes = []

    def start(*arguments):
        command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
        processes.append(subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL))

    try:
        start("scheduler", "--port", "0", "--scheduler-file", "scheduler.json")
        for _ in range(workers):
            start("worker", "--scheduler-file", "scheduler.json", "--nthreads", "1", "--no-nanny")
        from distributed import Client

        address = _address(folder / "scheduler.json", processes[0])
        with Client(address, set_as_default=False) as client:
            if workers:
                client.wait_for_workers(workers, timeout=120)
        yield address, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def _address(path, scheduler):
    while scheduler.poll() is None:
        try:
            return json.loads(path.read_text())["address"]
        except (FileNotFoundError, ValueError):
            time.sleep(0.1)
    raise RuntimeError("the scheduler did not start")
