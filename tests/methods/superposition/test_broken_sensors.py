"""Broken sensors beside learnt faults."""

import numpy as np
import polars as pl
import pytest
from methods.superposition.plant import history, record

import cofault
from cofault.methods.superposition.libraries.base import Stretch
from cofault.methods.superposition.tracking.verdict import Held, read_segment

TIME = pl.col("time")


def broken(run, channel, how, start=150, stop=500):
    column = pl.col(channel)
    wrong = {"stuck": column.get(start), "high": column + 30, "low": column - 12}[how]
    return run.with_columns(
        pl.when(TIME.is_between(start, stop - 1)).then(wrong).otherwise(column).alias(channel)
    )


def names(model, run):
    (diagnosis,) = model.diagnose(run)
    return sorted(finding.fault or "unknown" for finding in diagnosis.findings)


@pytest.mark.parametrize("onset", [60, 260], ids=["fault first", "sensor first"])
@pytest.mark.parametrize("channel", ["sensor1", "sensor4"])
@pytest.mark.parametrize(("how", "kind"), [("stuck", "stuck"), ("high", "bias")])
def test_a_known_fault_is_named_beside_a_broken_sensor(model, how, kind, channel, onset):
    run = broken(record(("clog", onset), rows=500), channel, how)
    assert names(model, run) == ["clog", f"{channel}:{kind}"]


def test_a_sensor_cannot_fake_the_fault_that_moves_it_most(model):
    assert names(model, broken(record(rows=600), "sensor0", "low")) == ["sensor0:bias"]


def test_a_learnt_fault_that_looks_like_a_broken_sensor_wins():
    def jammed(seed):
        run = broken(record(seed=seed + 50), "sensor6", "high", 100, 300)
        return run.with_columns(
            faults=pl.when(TIME >= 100).then(pl.lit("jam")).otherwise(pl.lit(""))
        )

    model = cofault.fit(pl.concat([history(["leak"]), *map(jammed, range(4))]))
    assert names(model, jammed(9)) == ["jam"]
    assert names(model, broken(record(rows=500), "sensor6", "stuck")) == ["sensor6:stuck"]
    assert names(model, broken(record(("leak", 60), rows=500), "sensor6", "stuck")) == [
        "leak",
        "sensor6:stuck",
    ]


@pytest.mark.parametrize("slope", [0.01, 0.02, 0.04])
@pytest.mark.parametrize(("channel", "side"), [("sensor0", -1), ("sensor2", 1)])
def test_a_drift_is_not_the_fault_that_would_move_another_channel_too(model, channel, side, slope):
    run = record(rows=900).with_columns(pl.col(channel) + side * slope * (TIME - 100).clip(0))
    assert not {"clog", "leak"} & set(names(model, run))


def test_a_name_already_given_falls_where_one_of_its_channels_is_at_rest(model):
    knowledge = model.method.knowledge
    leak = knowledge.faults.index("leak")
    pattern = knowledge.pattern_of(leak)
    noise = np.random.default_rng(0).standard_normal((200, len(knowledge.channels)))
    shifts = knowledge.symptoms[leak].shifts[0]
    half = np.where(np.abs(shifts) == np.abs(shifts).max(), shifts, 0)
    for effect, stands in ((shifts, True), (half, False)):
        rows = noise + effect
        stretch = Stretch(rows[: knowledge.library.lead_in], rows)
        verdict = read_segment(knowledge, stretch, 100, {pattern: Held(100, -1.0)})
        assert (pattern in [one.pattern for one in verdict.confirmed]) == stands
