import signal
from collections import Counter, deque
from datetime import UTC, datetime

import numpy as np
import pytest
from live.rig import diagnosed, final
from methods.tanks import EVENTFUL, HISTORY, fit

import cofault
from cofault.errors import CofaultError
from cofault.live import Monitor
from cofault.live.journal import Standing
from cofault.live.snapshot import freeze, thaw

HEADER, *LINES = EVENTFUL.write_csv().splitlines(keepends=True)
IN_THE_FAULT = 120


def test_a_snapshot_keeps_types_sharing_and_the_order_of_arrays():
    inner, models = [1.5], np.arange(3)
    columns = np.asfortranarray(np.arange(6, dtype=np.float32).reshape(2, 3))
    plain = deque([(1,)], 4), Counter({(1, 2): 3}), {frozenset("a")}, datetime.now(UTC), np.int8(3)
    value = [inner, inner, models, columns, plain, Standing((), [], 3)]
    copy = thaw(*freeze(value, [models]), ["the model's own"])
    assert copy[0] is copy[1]
    assert copy[2] == "the model's own"
    assert (copy[3].flags.f_contiguous, copy[3].dtype) == (True, np.float32)
    assert copy[3].tolist() == columns.tolist()
    assert repr(copy[4:]) == repr(value[4:])


@pytest.mark.parametrize(
    "path",
    [
        ["subprocess", "Popen"],
        ["cofault.__main__", "main"],
        ["cofault.live.checkpoint", "Path"],
        ["cofault.model.model", "fit"],
    ],
)
def test_a_snapshot_can_name_only_cofaults_own_classes(path):
    with pytest.raises(ValueError, match="not one of cofault's classes"):
        thaw([0, "object", *path, {}], b"", [])


@pytest.mark.parametrize("cut", [3, IN_THE_FAULT + 1])
def test_python_goes_on_from_a_save_with_the_model_loaded_anew(model, plant_file, tmp_path, cut):
    events, rows = [], EVENTFUL.to_dicts()
    for own, part in ((model, rows[:cut]), (cofault.load(plant_file), rows[cut:])):
        monitor = Monitor(own, state=tmp_path / "state")
        events += [event for row in part for event in monitor.feed(row)]
        monitor.save()
    assert final(e.to_dict() for e in events + monitor.finish()) == diagnosed(model, EVENTFUL)


def test_a_state_file_that_does_not_fit_is_refused_and_left_alone(model, plant_file, tmp_path):
    Monitor(model, state=(state := tmp_path / "state")).save()
    with pytest.raises(CofaultError, match="saved with another model"):
        Monitor(fit("superposition", HISTORY.head(1000)), state=state)
    with pytest.raises(CofaultError, match="is not a state file"):
        Monitor(model, state=plant_file)
    state.write_bytes(state.read_bytes()[:-9])
    with pytest.raises(CofaultError, match="is damaged"):
        Monitor(model, state=state)


@pytest.mark.parametrize("halt", [signal.SIGTERM, signal.SIGINT, signal.SIGKILL])
def test_a_restart_neither_loses_nor_repeats_a_finding(model, start, tmp_path, halt):
    first = start("--state", tmp_path / "state", "--silence", 0.1)
    first.write(HEADER + "".join(LINES[:IN_THE_FAULT]))
    first.wait_for('"opened"')
    first.err.clear()
    first.wait_for("silence")
    assert first.end(halt) == (-halt if halt == signal.SIGKILL else 0)
    second = start("--state", tmp_path / "state")
    second.write(HEADER + "".join(LINES))
    assert second.end() == 0
    assert final(first.lines + second.lines) == diagnosed(model, EVENTFUL)
    assert "open findings: 1 (left_high)" in second.err[0]
    assert f"{IN_THE_FAULT} repeated" in second.err[-1]


def test_a_line_that_could_not_be_printed_is_printed_after_the_restart(
    piped, tmp_path, monkeypatch
):
    def fail(*_):
        raise CofaultError("the disk is full")

    with monkeypatch.context() as patch:
        patch.setattr("cofault.cli.status.show", fail)
        assert piped(HEADER + "".join(LINES[:IN_THE_FAULT]), "--state", tmp_path / "s").status == 2
    assert piped("", "--state", tmp_path / "s").out.count('"opened"') == 1
    assert piped("", "--state", tmp_path / "s").out == ""
