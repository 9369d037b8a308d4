from dataclasses import replace
from functools import cache

import numpy as np
import polars as pl
import pytest

import cofault
from cofault.errors import InputError
from cofault.methods.network import Network, Scaler
from cofault.methods.pace import Pace
from cofault.methods.rowwise import claims_of
from cofault.methods.triggered.agents import Agent, Trigger
from cofault.methods.triggered.predictor import Predictor
from cofault.methods.triggered.recording import Window
from cofault.methods.triggered.start_up import StartUp
from cofault.simulators import PENDULUM_FAULTS, simulate_pendulums
from cofault.telemetry.chunks import Clock, Rows
from cofault.telemetry.intake import Intake

FAULTS = [fault for fault in PENDULUM_FAULTS if "ramp" not in fault]
AGENTS = {"groups": {"leader": "leader_*", "follower": "follower_*"}, "inputs": ["*_voltage"]}


@cache
def runs(faults="", count=12, seed=0):
    return simulate_pendulums(faults, runs=count, seed=seed)


def unseen(faults=""):
    return runs(faults, 1, 1)


@cache
def fitted():
    return cofault.fit(pl.concat(map(runs, ["", *FAULTS])), method="triggered", **AGENTS)


@cache
def fitted_to_one_healthy_run():
    return cofault.fit(unseen(), method="triggered", **AGENTS)


def names(model, data):
    return [finding.fault for finding in model.diagnose(data)[0].findings]


def onset(run):
    return run.filter(pl.col("faults") != "")["time"][0]


def test_a_predictor_absorbs_a_step_within_two_rows():
    idle = Network("tanh", np.zeros((2, 1)), np.zeros(1), np.zeros((1, 1)), np.zeros(1))
    plain, one = Scaler(np.zeros(1), np.ones(1)), np.ones(1)
    straight_on = Predictor(plain, np.array([[0.0], [1]]), 0 * one, one, idle, ())
    agent = Agent(
        "a",
        np.array([0]),
        np.array([], int),
        plain,
        straight_on,
        StartUp(0, np.eye(2), 1),
        one,
        0.4 * one,
    )
    values = np.array([[1, 1, 1, 1, 1, 1.5, 1.5, 1.5, 1.5]]).T
    trigger = Trigger((agent,), Pace(np.array([True]), 1.5))
    claims = claims_of(trigger, Rows(np.arange(9.0), values, values > 0))
    assert (values - claims.expected)[4:, 0].tolist() == [0, 0.5, -0.5, 0, 0]
    assert np.flatnonzero(claims.claimed).tolist() == [5, 6]


def test_a_summary_is_that_of_three_parts():
    signals = np.random.default_rng(0).normal(size=(900, 2))
    parts = signals[30:71], signals[71:250], signals[250:850]
    naive = [
        [
            *np.log(p.std(axis=0) + 0.01),
            *np.log(abs(p).max(axis=0) + 0.01),
            *np.arcsinh(p.mean(0) / 10),
        ]
        for p in parts
    ]
    np.testing.assert_allclose(Window(800).summary(signals, 50), naive)


def test_the_predictor_is_chosen_by_size_and_then_by_rate():
    for agent in fitted().method.agents:
        trials = agent.predictor.trials
        size = min(trials[:3], key=lambda trial: trial.rmse).units
        assert [trial.units for trial in trials] == [8, 16, 32, size, size]
        assert agent.predictor.network.units == size
        assert min(trial.rmse for trial in trials) < 1
        assert agent.spread == pytest.approx([0.0017, 0.0013], rel=0.15)


def test_type_and_place_through_the_command_line(cli, tmp_path):
    passes, model = tmp_path / "p.csv", tmp_path / "m.cofault"
    pl.concat(map(unseen, ["", *FAULTS])).write_csv(passes)
    fitted().save(model)
    healthy, *faulty = cli("diagnose", model, passes, "--json").json()["runs"]
    assert healthy["verdict"] == "healthy"
    for fault, run in zip(FAULTS, faulty, strict=True):
        (finding,) = run["findings"]
        assert (finding["fault"], finding["end"]) == (fault, None)
        assert 0 <= finding["start"] - onset(unseen(fault)) < (1 if "drift" in fault else 0.01)


def test_healthy_data_alone_locates_a_fault_once():
    (finding,) = fitted_to_one_healthy_run().diagnose(unseen("leader_zero"))[0].findings
    assert (finding.fault, finding.start) == (None, onset(unseen("leader_zero")))
    assert finding.channels[0].name.startswith("leader")


def test_a_fault_in_each_agent():
    both = names(fitted(), unseen("leader_deviation+follower_zero"))
    assert sorted(both) == ["follower_zero", "leader_deviation"]


def test_a_fault_never_seen_gets_no_name(cli, tmp_path):
    history, model = tmp_path / "h.parquet", tmp_path / "m.cofault"
    pl.concat(map(runs, ["", "leader_deviation", "leader_zero"])).write_parquet(history)
    agents = ["--group", "leader=leader_*", "--group", "follower=follower_*"]
    assert cli("fit", history, "-o", model, "--method", "triggered", *agents).status == 0
    given = [names(cofault.load(model), unseen(f"leader_{kind}")) for kind in ("zero", "drift")]
    assert given == [["leader_zero"], [None]]


def pipe(seed, rows=600):
    """`inlet` wanders, `outlet` follows it a row later, and `tank` wanders by itself."""
    pushes = np.random.default_rng(seed).normal(size=(3, rows + 200))
    inlet, tank = (np.convolve(own, 0.97 ** np.arange(200), "valid") for own in pushes[:2])
    outlet = inlet[:-1] + 0.05 * pushes[2, :rows]
    columns = {"inlet": inlet[1:], "outlet": outlet, "tank": tank[1:]}
    return pl.DataFrame({"run": str(seed), "time": np.arange(rows), **columns})


@cache
def fitted_to_pipe():
    history = pl.concat(map(pipe, range(8)))
    return cofault.fit(history, method="triggered", groups={"pipe": "*let"})


def test_a_ramp_that_never_triggers_is_not_healthy_once_far_out_of_range():
    ramped = pipe(9).with_columns(pl.col("tank") + pl.col("time") / 15)
    assert fitted_to_pipe().diagnose(pipe(9))[0].verdict == "healthy"
    (diagnosis,) = fitted_to_pipe().diagnose(ramped)
    assert diagnosis.verdict == "inconclusive"
    assert "far outside the range seen in health: tank" in diagnosis.notes


def test_the_evidence_leads_with_what_broke_and_not_with_what_it_misleads():
    time = pl.col("time")
    run = pipe(9).with_columns(
        pl.col("inlet") + 30 * (time >= 300), pl.col("tank") - 30 * (time >= 310)
    )
    (finding,) = fitted_to_pipe().diagnose(run)[0].findings
    shown = [(channel.name, channel.symptom) for channel in finding.channels]
    assert shown == [("inlet", "high"), ("tank", "low"), ("outlet", "low")]


def test_the_follower_names_its_neighbours_fault_from_its_own_signals():
    model, run = fitted(), unseen("leader_zero")
    (chunk,) = cofault.read(run).chunks()
    rows, method = Intake(model.layout, chunk.run).convert(chunk), model.method
    claims = claims_of(Trigger(method.agents, method.pace), rows)
    signals = method.agents[1].signals(rows.values, claims.expected)
    summary = method.window.summary(signals, claims.claimed.any(axis=1).argmax())
    follower = method.classifiers[1]
    assert model.faults[follower.classes[follower.chances(summary).argmax()]] == "leader_zero"


def test_the_classifier_runs_only_once_triggered_whatever_the_chunks():
    model = fitted()
    for faults, calls in (("", 0), ("leader_drift+follower_deviation", 2)):
        (chunk,) = cofault.read(unseen(faults)).chunks()
        rows, outcomes = Intake(model.layout, chunk.run).convert(chunk), []
        for size in (2800, 37):
            tracker = model.method.track(model.layout.channels, Clock())
            for start in range(0, 2800, size):
                tracker.feed(rows[start : start + size])
            outcomes.append(tracker.finish())
            assert tracker.alarms.classified == calls
        assert outcomes[0] == outcomes[1]


def test_a_faint_false_trigger_is_dismissed():
    model = fitted()
    keen = tuple(replace(agent, limit=3.9 * agent.spread) for agent in model.method.agents)
    diagnoses = replace(model, method=replace(model.method, agents=keen)).diagnose(runs("", 3, 1))
    assert {diagnosis.verdict for diagnosis in diagnoses} == {"healthy"}
    assert any("classified as healthy" in note for d in diagnoses for note in d.notes)


def test_a_run_that_ends_soon_after_the_trigger():
    run = unseen("follower_drift")
    assert names(fitted(), run.filter(pl.col("time") < onset(run) + 2)) == ["follower_drift"]
    assert names(fitted(), run.filter(pl.col("time") < onset(run) + 0.5)) == [None]


def test_a_start_unlike_the_only_one_in_training_is_no_fault():
    model = fitted_to_one_healthy_run()
    assert {diagnosis.verdict for diagnosis in model.diagnose(runs())} == {"healthy"}


def test_gaps_and_lost_samples_fire_no_trigger():
    lost = pl.when(pl.int_range(pl.len()) % 200 > 2).then("leader_arm")
    gappy = unseen().with_columns(lost).filter(~pl.col("time").is_between(5, 6))
    (diagnosis,) = fitted().diagnose(gappy)
    assert diagnosis.verdict == "healthy"
    assert "trigger" not in " ".join(diagnosis.notes)


def test_the_window_follows_the_data_not_the_clock():
    slow = pl.concat(runs(faults).gather_every(4) for faults in ("", "leader_zero"))
    model = cofault.fit(slow.with_columns(pl.col("time") * 1000), method="triggered")
    assert [agent.name for agent in model.method.agents] == ["all channels"]
    assert model.method.window.rows == pytest.approx(fitted().method.window.rows / 4, rel=0.1)


@pytest.mark.parametrize(
    ("rows", "options", "cause"),
    [
        (50, {}, "needs about 120 consecutive healthy rows"),
        (500, {"groups": {"a": "*arm", "b": "leader*"}}, "two agents, not leader_arm"),
        (500, {"groups": {"a": "*voltage"}, "inputs": ["*voltage"]}, "no channel to predict"),
    ],
)
def test_what_cannot_be_learnt_is_refused(rows, options, cause):
    with pytest.raises(InputError, match=cause):
        cofault.fit(runs().head(rows), method="triggered", **options)
