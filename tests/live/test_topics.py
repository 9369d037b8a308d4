"""One topic for each channel."""

import json

import numpy as np
import polars as pl
import pytest
from live.rig import Bench, diagnosed, final
from methods.tanks import SENSORS, run

from cofault.live.sources.inbox import Inbox
from cofault.live.sources.topics import Message, Topics

PASS = run("left_high").select("time", "drive", *SENSORS)
SAMPLES = PASS.unpivot(index="time").sort("time", maintain_order=True).rows()


def listening(model, messages, stamp=False):
    bench = Bench(model)
    bench.source = Topics(
        Inbox(1), bench.open_reader, model.layout, bench.ledger, several=True, stamp=stamp
    )
    for start in range(0, len(messages), 31):
        bench.feed(*messages[start : start + 31])
    return bench.end()


def stamped(time, name, value):
    return Message(f"rig/{name}", json.dumps({"time": time, "value": value}).encode(), 0)


def bare(name, value, arrived=0.0):
    return Message(f"rig/{name}", repr(value).encode(), arrived)


def test_samples_with_times_make_rows_though_shuffled_skewed_and_repeated(model):
    random = np.random.default_rng(0)
    order = np.argsort(np.arange(len(SAMPLES)) + random.uniform(0, 8, len(SAMPLES)))
    messages = [stamped(*SAMPLES[at]) for at in order]
    messages[500:500] = [messages[499], stamped(1e12, "left_b", 20), bare("left_b", [1])]
    bench = listening(model, messages)
    assert final(bench.lines) == diagnosed(model, PASS, "stdin")
    assert bench.losses == {"repeated": 1, "malformed": 2}


def test_samples_polled_in_turn_belong_to_one_row(model):
    messages = [stamped(t + at % 9 / 20, *rest) for at, (t, *rest) in enumerate(SAMPLES)]
    assert final(listening(model, messages).lines) == diagnosed(model, PASS, "stdin")


@pytest.mark.parametrize("stamp", [False, True])
def test_bare_values_make_rows_that_are_counted_or_dated_by_arrival(model, stamp):
    messages = [bare(name, value, 1.8e9 + t) for t, name, value in SAMPLES]
    stale = bare("left_a", 99.0)._replace(retained=True)
    bench = listening(model, [stale, *messages], stamp)
    data = PASS.with_columns(pl.col("time") + 1.8e9) if stamp else PASS.drop("time")
    assert final(bench.lines) == diagnosed(model, data, "stdin")
    assert bench.losses == {"late": 1}


def test_topics_that_end_alike_are_not_taken_for_one_channel(model):
    messages = [bare(name.replace("_", "/"), value) for _, name, value in SAMPLES]
    messages[40:40] = [bare("spare/left_a", 99.0), bare("humidity", 0.4)]
    bench = listening(model, messages)
    assert final(bench.lines) == diagnosed(model, PASS.drop("time"), "stdin")
    assert "rig/left/a and rig/spare/left_a both name left_a" in bench.notes
