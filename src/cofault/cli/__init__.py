"""The command line: arguments and printing only, one file for each command.

Only the command that is run is imported. It imports the numerical layers inside its function, so
that help and usage errors are quick.
"""

import gc
import os
import sys
from contextlib import suppress

from cofault.errors import CofaultError

BAD_INPUT, INTERRUPTED = 2, 130


def main(arguments: list[str] | None = None) -> None:
    """Run a command and exit. Whatever a user can cause ends quietly, or in one line."""
    own_process = arguments is None
    try:
        if own_process:
            # Imports make objects by the hundred thousand, and no garbage worth a search.
            gc.set_threshold(200_000)
            # A tracker's matrices are so small that further threads only spin.
            if sys.argv[1:2] in (["diagnose"], ["evaluate"], ["monitor"]):
                os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        from cofault.cli.program import run

        run(sys.argv[1:] if arguments is None else arguments)
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except (CofaultError, OSError) as error:
        from cofault.cli.terminal import tell

        tell(f"error: {error}")
        sys.exit(BAD_INPUT)
    finally:
        if own_process:
            _prepare_exit()


def _prepare_exit() -> None:
    """Python flushes once more as it exits, and would complain of what could not be written."""
    for stream in filter(None, (sys.stdout, sys.stderr)):
        try:
            stream.flush()
        except OSError:
            with suppress(OSError):
                os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
    gc.freeze()  # Spares the exit a last search of all objects.
