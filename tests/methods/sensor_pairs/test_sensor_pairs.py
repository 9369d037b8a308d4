from functools import cache
from itertools import pairwise

import numpy as np
import polars as pl
import pytest

import cofault
from cofault.errors import InputError
from cofault.model.sensors import add_sensor, beliefs
from cofault.simulators import simulate_dryer, simulate_power
from cofault.telemetry.chunks import Clock
from cofault.telemetry.intake import Intake


@cache
def healthy(sensors=4):
    return simulate_dryer(runs=4, sensors=sensors)


@cache
def fitted(sensors=4):
    return cofault.fit(healthy(sensors), method="sensor-pairs")


@cache
def dryer(faults="", **options):
    return simulate_dryer(faults, seed=1, **options)


def during(start, stop, **values):
    rows = pl.col("time").is_between(start, stop)
    return [pl.when(rows).then(value).otherwise(name).alias(name) for name, value in values.items()]


def test_the_papers_case_through_the_command_line(cli, tmp_path):
    history, batch, model = (tmp_path / name for name in ("h.csv", "b.csv", "m.cofault"))
    cli("simulate", "dryer", "-o", history, "--runs", 3)
    cli("simulate", "dryer", "-o", batch, "--faults", "T1:bias+T4:stuck", "--seed", 1)
    fit = cli("fit", history, "-o", model, "--method", "sensor-pairs", "--group", "air=T*")
    assert "'air' compares T1, T2, T3, T4" in fit.err
    (run,) = cli("diagnose", model, batch, "--json").json()["runs"]
    assert run["faults"] == ["T1:bias", "T4:stuck"]
    assert "T4 [0.000, 0.010], T2 [1.000, 1.000]" in run["notes"][0]


@pytest.mark.parametrize("kind", ["bias", "drift", "noise", "stuck", "zero"])
def test_each_kind_is_named_and_dated(kind):
    run = dryer(f"T2:{kind}")
    (finding,) = fitted().diagnose(run)[0].findings
    onset = run.filter(pl.col("faults") != "")["time"][0]
    assert (finding.fault, finding.end) == (f"T2:{kind}", None)
    assert finding.start == pytest.approx(onset, abs=600 if kind == "drift" else 50)


@pytest.mark.parametrize("every", [5, 40])
def test_each_spike_is_a_finding_and_the_rows_between_are_not(every):
    spiked = pl.int_range(pl.len()) % every == every - 1
    run = dryer().with_columns(pl.col("T2") + 15 * spiked)
    told = [(f.fault, f.start, f.end) for f in fitted().diagnose(run)[0].findings]
    *times, last = run.filter(spiked)["time"]
    assert told == [*(("T2:spike", time, time) for time in times), ("T2:spike", last, None)]


def test_spikes_in_many_sensors_are_not_taken_for_noise_in_the_others():
    spikes = np.random.default_rng(0).uniform(20, 60, (1080, 12))
    spikes *= np.random.default_rng(1).random(spikes.shape) < 0.25 * (np.arange(12) < 9)
    run = dryer(sensors=12).with_columns(pl.col(f"T{n + 1}") + spikes[:, n] for n in range(12))
    blamed = beliefs(fitted(12), run)["blamed"].to_numpy().reshape(spikes.shape)
    assert blamed[spikes == 0].mean() < 0.03


def test_faults_that_pass_have_an_end():
    spoilt = dryer().with_columns(*during(2000, 2990, T1=0.0), *during(5000, 5000, T3=99.0))
    findings = fitted().diagnose(spoilt)[0].findings
    told = [(finding.fault, finding.start, finding.end) for finding in findings]
    assert told == [("T1:zero", 2000, 2990), ("T3:spike", 5000, 5000)]


def test_twenty_of_two_hundred():
    run = dryer("bias+stuck+noise+zero", sensors=200, broken=20)
    assert set(fitted(200).diagnose(run)[0].faults) == set(run["faults"][-1].split("+"))


@pytest.mark.parametrize("sensors", [4, 12])
def test_any_chunking_gives_the_same_findings(sensors):
    model, run = (
        fitted(sensors),
        dryer("drift+noise+spike" if sensors > 4 else "drift+spike", sensors=sensors),
    )
    (chunk,) = cofault.read(run.with_columns(during(4000, 6000, T1=None))).chunks()
    rows, outcomes = Intake(model.layout, chunk.run).convert(chunk), []
    for size in (1080, 131, 7):
        tracker = model.method.track(model.layout.channels, Clock())
        for start, stop in pairwise([*range(0, 1080, size), 1080]):
            tracker.feed(rows[start:stop])
        outcomes.append(tracker.finish())
    assert outcomes[0].findings
    assert outcomes == [outcomes[0]] * 3


@pytest.mark.parametrize("sensors", [4, 12])
def test_equal_camps_blame_nobody(sensors):
    shifted = {f"T{n + 1}": pl.col(f"T{n + 1}") + 5 for n in range(sensors // 2)}
    run = dryer(sensors=sensors).with_columns(during(5000, 11000, **shifted))
    (diagnosis,) = fitted(sensors).diagnose(run)
    assert diagnosis.verdict == "inconclusive"
    assert "equal camps" in " ".join(diagnosis.notes)


def test_a_large_rival_camp_is_reported_and_lowers_confidence():
    (diagnosis,) = fitted(12).diagnose(dryer("bias", sensors=12, broken=5, alike=True))
    assert len(diagnosis.faults) == 5
    assert max(finding.confidence for finding in diagnosis.findings) < 0.7
    assert "agree with each other" in " ".join(diagnosis.notes)


def test_sensors_drop_out():
    assert fitted().diagnose(dryer().drop("T3"))[0].verdict == "healthy"
    assert fitted().diagnose(dryer("T2:bias").drop("T3"))[0].faults == ["T2:bias"]
    assert fitted().diagnose(dryer("T2:bias").drop("T3", "T4"))[0].verdict == "inconclusive"


def test_a_gap_in_time_during_a_ramp_is_no_fault():
    gappy = dryer().filter(~pl.col("time").is_between(50, 400))
    assert fitted().diagnose(gappy)[0].verdict == "healthy"


def test_a_sensor_joins_and_the_others_stay_as_they_were(tmp_path):
    old = cofault.fit(healthy(5).drop("T5"), method="sensor-pairs")
    add_sensor(old, dryer("T5:zero", sensors=5, runs=3), "T5").save(tmp_path / "m.cofault")
    new = cofault.load(tmp_path / "m.cofault")
    (before,), (after,) = old.method.groups, new.method.groups
    np.testing.assert_array_equal(after.tolerance.limits[:, :4], before.tolerance.limits)
    np.testing.assert_array_equal(after.calibration.gain[:4], before.calibration.gain)
    assert new.diagnose(dryer(sensors=5))[0].verdict == "healthy"
    assert new.diagnose(dryer("T5:drift", sensors=5))[0].faults == ["T5:drift"]
    for sensor, data, cause in [
        ("T1", healthy(5), "already in a group"),
        ("T9", healthy(5), "no numeric channel"),
        ("T5", healthy(5).head(50), "100 healthy rows"),
    ]:
        with pytest.raises(InputError, match=cause):
            add_sensor(old, data, sensor)


def test_belief_intervals_for_every_row():
    table = beliefs(fitted(), dryer("T2:zero").with_columns(during(0, 90, T4=None)))
    assert table.shape == (4 * 1080, 6)
    assert table.filter(pl.col("belief").is_null())["sensor"].to_list() == ["T4"] * 10
    assert (table["belief"] <= table["plausibility"]).all()
    last = table.tail(4)
    assert last["blamed"].to_list() == (last["plausibility"] < 0.1).to_list()
    assert last["blamed"].to_list() == [False, True, False, False]


def test_sensors_of_a_steady_process_are_compared_as_they_read():
    def tank(level, seed):
        noise = np.random.default_rng(seed).normal(0, 0.1, (600, 3))
        return pl.DataFrame(np.reshape(level, (-1, 1)) + noise + [0, 1, 2], ["a", "b", "c"])

    model = cofault.fit(tank(20, 0), method="sensor-pairs", groups={"tank": "*"})
    rising = tank(np.linspace(20, 60, 600), 1)
    assert model.diagnose(rising)[0].verdict == "healthy"
    assert model.diagnose(rising.with_columns(pl.col("b") + 2))[0].faults == ["b:bias"]


def among_others():
    others = np.random.default_rng(0).normal(size=(len(healthy()), 5))
    return healthy().hstack(pl.DataFrame(others, list("abcde")))


def along_a_pipe():
    return healthy().with_columns(pl.col("T2") + 100, pl.col("T3") * 3)


@pytest.mark.parametrize(
    ("data", "groups", "cause"),
    [
        (simulate_power, None, "found none that read alike"),
        (along_a_pipe, None, "found none that read alike"),
        (among_others, None, "only 4 of 11 channels read alike"),
        (healthy, {"air": "T[12]"}, "'air' needs from 3 to 1000 numeric sensors"),
        (healthy, {"air": "T*", "top": "T[123]"}, "only one group"),
    ],
)
def test_too_few_comparable_sensors_are_refused(data, groups, cause):
    with pytest.raises(InputError, match=cause):
        cofault.fit(data(), method="sensor-pairs", groups=groups)
