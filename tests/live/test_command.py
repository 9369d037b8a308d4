import json
import os
import pty
import subprocess
import sys
from dataclasses import replace

import polars as pl
import pytest
from live.rig import PATIENCE, diagnosed, final
from methods.tanks import EVENTFUL, PASSES

from cofault.cli.status import view
from cofault.live.ledger import Ledger
from cofault.live.service import Status
from cofault.live.silence import Silence
from cofault.live.sources.inbox import Inbox

HEADER, *LINES = EVENTFUL.write_csv().splitlines(keepends=True)


def test_standard_output_has_only_findings(model, piped):
    result = piped(PASSES.write_csv() + "rubbish\n")
    lines = [json.loads(line) for line in result.out.splitlines()]
    assert (result.status, final(lines)) == (0, diagnosed(model, PASSES))
    assert result.err.endswith(f"note: {len(PASSES)} rows read; left out: 1 malformed\n")


def test_a_line_comes_while_the_input_is_still_open_and_so_does_word_of_silence(start):
    monitor = start("--silence", 0.2)
    monitor.wait_for("silence: no new data")
    monitor.write(HEADER + "".join(LINES[:80]))
    monitor.wait_for('"opened"')
    monitor.wait_for("data again")
    monitor.write("".join(LINES[80:400]))
    monitor.wait_for('"closed"')
    assert monitor.end() == 0
    assert {line["id"] for line in monitor.lines} == {1}


@pytest.mark.parametrize(
    ("text", "arguments", "cause"),
    [
        ("", [], "no rows of data"),
        (HEADER, [], "no rows of data"),
        ("time,a\n1,2\n2,3\n", [], "none of the model's channels"),
        (HEADER + "".join(LINES[:20]) + EVENTFUL[20:, ::-1].write_csv(), [], "other columns"),
        (HEADER, ["--state", "/no/such/folder/state"], "cannot write"),
        (HEADER, ["--silence", "0"], "positive"),
        (HEADER, ["--topic", "a"], "there is no default"),
        (HEADER, ["--mqtt", "mqtt://127.0.0.1"], "needs a --topic"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_bad_input_is_refused(piped, text, arguments, cause):
    assert piped(text, *arguments).refused(cause)


def test_silence_is_measured_in_steps_and_told_ever_less_often():
    silence = Silence(60.0, None, 0, ledger := Ledger())
    silence.see(1, 1)
    times = [now for now in range(2, 1000) if silence.see(1, now) and ledger.take_notes()]
    assert times == [241, 481, 961]


def test_a_full_inbox_refuses_until_it_is_emptied():
    inbox = Inbox(10)
    assert [inbox.put(n, 6, wait=False) for n in range(3)] == [True, True, False]
    assert inbox.gather() == ([0, 1], True)
    assert inbox.put(3, 6, wait=False)


def test_the_view_never_shows_all_clear_for_what_is_not_checked(model):
    well = Status("pass", 60.0, [], True, None, True, [], "")
    changes = [{}, {"silent_for": 30}, {"connected": False}, {"conclusive": False}, {"dark": ["a"]}]
    clear = ["NO OPEN FINDING" in str(view(replace(well, **change), model)) for change in changes]
    assert clear == [True, False, False, False, False]


def test_a_terminal_gets_a_view_in_which_names_stay_text(plant_file):
    ours, theirs = pty.openpty()
    command = [sys.executable, "-m", "cofault", "monitor", plant_file]
    environment = os.environ | {"TERM": "xterm", "COLUMNS": "120"}
    streams = {"stdin": subprocess.PIPE, "stdout": theirs, "stderr": theirs}
    with subprocess.Popen(command, env=environment, **streams) as process:
        os.close(theirs)
        data = EVENTFUL[:120].with_columns(run=pl.lit("[red]x\u202e"))
        process.stdin.write(data.write_csv().encode())
        process.stdin.flush()
        screen = b""
        while b"120 rows read" not in screen:
            screen += os.read(ours, 4096)
        process.stdin.close()
        assert process.wait(PATIENCE) == 0
    os.close(ours)
    assert b"1 FAULT  run [red]x\\u202e, t=119" in screen
    assert b"#1  left_high  since t=60" in screen
