from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from episodes.rigs import channels_of, cyclic, learn, steady, training_of, wandering, watched

from cofault.episodes import Lookout
from cofault.errors import InputError
from cofault.telemetry.chunks import Channel


def test_the_smallest_shift_is_about_the_smallest():
    lookout, lessons = learn([steady(seed) for seed in range(4)])
    assert lessons.notes == ()
    for at, shift in enumerate(lessons.smallest_shifts.values()):
        runs = [steady(70) + np.eye(5)[at] * shift * factor for factor in (1.5, -1.5, 0.3)]
        assert [bool(watched(lookout, v).findings) for v in runs] == [True, True, False]


def test_a_wandering_channel_is_named_with_the_jump_that_it_would_show():
    _, lessons = learn([wandering(seed) for seed in range(3)])
    (note,) = lessons.notes
    assert "wander" in note and note.endswith(": c5")
    assert 0.2 < lessons.smallest_shifts["c5"] < 1


@pytest.mark.parametrize("runs", [1, 5])
def test_healthy_data_that_looks_faulty_is_pointed_out(runs):
    data = [steady(seed, 2000 // runs) for seed in range(runs)]
    data[-1][220:290, 2] += 25
    note = learn(data)[1].notes[0]
    assert note.startswith(f"c2 in run{runs - 1} from 22") and "label it" in note


def test_one_glitch_does_not_blind_a_channel():
    data = [steady(seed) for seed in range(4)]
    clean = learn(data)[1].smallest_shifts["c1"]
    data[2][77, 1] = 65535
    _, lessons = learn(data)
    assert lessons.notes == (
        "c1 in run2 from 77.0 to 77.0 looks faulty, and was left out of the limits",
    )
    assert lessons.smallest_shifts["c1"] == pytest.approx(clean, rel=0.2)


def test_rows_under_a_label_are_not_learnt_from():
    faulty = steady(4)
    faulty[200:] += 50
    training = training_of([*(steady(seed) for seed in range(3)), faulty])
    runs = [replace(run, active=run.rows.values[:, :1] > 50) for run in training.runs]
    lookout, lessons = Lookout.learn(replace(training, faults=("f",), runs=tuple(runs)))
    assert lessons.notes == ()
    assert watched(lookout, faulty).findings[0].start == 200


def test_a_higher_false_alarm_rate_buys_smaller_shifts():
    data = [steady(seed) for seed in range(4)]
    shifts = [
        learn(data, false_alarm_rate=rate)[1].smallest_shifts["c0"] for rate in (1e-4, 0.01, 0.3)
    ]
    assert shifts[0] > shifts[1] > shifts[2]


def test_a_cycle_is_recognised_in_one_long_run_and_across_short_ones():
    one_long, short = [cyclic(0, first_phase=7)], [cyclic(seed, 30) for seed in range(20)]
    for runs, first in ((one_long, 7), (short, 0)):
        lookout, _ = learn(runs)
        result = watched(lookout, cyclic(80, 100, first_phase=19))
        assert (lookout.period, result.findings) == (30, [])
        np.testing.assert_array_equal(result.joined("phase"), (19 - first + np.arange(100)) % 30)
    assert learn([steady(seed, 30) for seed in range(20)])[0].period is None


def test_constant_duplicate_quantised_and_empty_channels():
    def awkward(seed):
        values = steady(seed)
        return np.column_stack(
            [values, values[:, 0], (values[:, 1] / 8).round(), [[0, 7, np.nan]] * 400]
        )

    lookout, lessons = learn([awkward(0)])
    assert lessons.notes[-1] == "too few healthy values to watch these channels: c9"
    assert not watched(lookout, awkward(81)).findings
    for column in (7, 8):
        values = awkward(81)
        values[100:, column] += 1
        assert watched(lookout, values).leads == [f"c{column}"]


def test_a_state_never_seen_is_a_finding():
    channels = (*channels_of(5), Channel("status", states=("off", "on")))
    values = np.column_stack([steady(0), np.arange(400) // 25 % 2])
    lookout, _ = learn([values], channels=channels)
    values[300:, 5] = -1
    assert watched(lookout, values, channels=channels).leads == ["status"]


@pytest.mark.parametrize(
    ("runs", "inputs", "cause"),
    [
        ([steady(0, 20)], (), "at least 32 healthy rows; found 20"),
        ([steady(0) * [1, np.nan, np.nan, np.nan, np.nan]], (0,), "no channel but the inputs"),
    ],
)
def test_too_little_to_learn_from_is_refused(runs, inputs, cause):
    with pytest.raises(InputError, match=cause):
        learn(runs, inputs=inputs)


@pytest.mark.parametrize("lengths", [[32], [1] * 40, [3, 50], [9] * 5, [33, 33]])
@pytest.mark.parametrize("channels", [1, 5])
def test_scraps_of_data_give_a_model_that_raises_no_false_alarm(lengths, channels):
    lookout, _ = learn([steady(seed, rows)[:, :channels] for seed, rows in enumerate(lengths)])
    assert not watched(lookout, steady(82, max(lengths))[:, :channels]).findings


def test_healthy_only_through_the_command_line(cli, tmp_path):
    faulty = steady(83)
    faulty[150:260, 0] += 12
    for name, values in (("healthy", steady(0, 1000)), ("pass", faulty)):
        pl.DataFrame(values, schema=list("abcde")).write_csv(tmp_path / f"{name}.csv")
    assert cli("fit", tmp_path / "healthy.csv", "-o", tmp_path / "model").status == 0
    (run,) = cli("diagnose", tmp_path / "model", tmp_path / "pass.csv", "--json").json()["runs"]
    (finding,) = run["findings"]
    assert (finding["fault"], finding["start"], finding["end"]) == ("a:bias", 150, 259)
    assert finding["channels"][0]["name"] == "a"


@pytest.mark.parametrize("period", [24, 288])
def test_a_smooth_cycle_in_one_channel_of_many_is_recognised(period):
    values = np.random.default_rng(0).normal(size=(10 * period, 6))
    values[:, 0] += 20 * np.sin(2 * np.pi * np.arange(len(values)) / period)
    lookout, lessons = learn([values])
    assert lookout.period == pytest.approx(period, abs=2)
    assert lessons.smallest_shifts["c0"] < 6
