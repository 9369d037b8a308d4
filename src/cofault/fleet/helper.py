"""A process that helps `Cores`: it takes a parcel and then jobs, until its input ends."""

import pickle
import signal
import sys
from contextlib import redirect_stdout, suppress

from cofault.fleet.examiner import Job, examine_elsewhere


def serve() -> None:
    # Leaving by an exception removes the temporary files of a job that is cut short.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit())
    questions, answers = sys.stdin.buffer, sys.stdout.buffer
    with suppress(EOFError), redirect_stdout(sys.stderr):
        parcel = pickle.load(questions)
        jobs: list[Job] = []  # Its first answer says that it is ready.
        while True:
            pickle.dump(examine_elsewhere(parcel, jobs), answers)
            answers.flush()
            jobs = pickle.load(questions)


if __name__ == "__main__":
    serve()
