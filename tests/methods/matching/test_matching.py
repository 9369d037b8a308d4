"""Both methods on additive faults, whose true signatures are known."""

import numpy as np
import polars as pl
import pytest
from scipy.signal import lfilter

import cofault
from cofault.methods.matching.normal import Normal
from cofault.methods.matching.windows import Window
from cofault.telemetry.intake import Intake

# The channels of the paper's Table 9, and one fault on channels of its own.
SHIFTS = {
    "array": {5: -1},
    "cell": {7: -1},
    "off": {2: 1, 3: -1, 9: 1},
    "on": {2: -1, 3: 1, 9: -1},
    "new": {1: 1},
}
LEARNT = ("array", "cell", "off", "on")


def run(*faults, seed=99, sigmas=10, onsets=(100, 100, 100), until=300):
    values = np.random.default_rng(seed).normal(size=(300, 10))
    active = [[] for _ in values]
    for fault, onset in zip(faults, onsets, strict=False):
        for channel, sign in SHIFTS[fault].items():
            values[onset:until, channel - 1] += sign * sigmas
        for names in active[onset:until]:
            names.append(fault)
    return pl.DataFrame(values, schema=[f"a{k}" for k in range(1, 11)]).with_columns(
        run=pl.lit(f"run{seed}"),
        time=pl.int_range(300),
        faults=pl.Series(["+".join(names) for names in active]),
    )


def fit(method, scenarios=tuple((fault,) for fault in LEARNT), sigmas=10):
    runs = [(), ()] * 3 + list(scenarios) * 3
    history = pl.concat(run(*faults, seed=seed, sigmas=sigmas) for seed, faults in enumerate(runs))
    return cofault.fit(history, method=method)


@pytest.fixture(scope="module")
def matching():
    return fit("matching")


def test_signatures_are_the_channels_that_each_fault_moves(matching):
    for lesson in matching.lessons.faults:
        assert set(lesson.channels) == {f"a{channel}" for channel in SHIFTS[lesson.name]}
        assert (lesson.examples, lesson.recognised) == (3, 1)


@pytest.mark.parametrize(
    "faults",
    [(), ("on",), ("array", "cell"), ("array", "off"), ("cell", "on"), ("array", "cell", "off")],
)
def test_combinations_are_named_from_single_faults(matching, faults):
    (diagnosis,) = matching.diagnose(run(*faults))
    assert diagnosis.faults == list(faults)
    assert diagnosis.verdict == ("faulty" if faults else "healthy")


def test_similarities_are_those_of_the_papers_table(matching):
    (diagnosis,) = matching.diagnose(run("array", "cell", "off"))
    row = "{a2, a3, a5, a7, a9}; Jaccard similarity: array 0.20, cell 0.20, off 0.60, on 0.60"
    assert any(note.endswith(row) for note in diagnosis.notes)


def test_each_fault_gets_its_own_onset_and_evidence(matching):
    (diagnosis,) = matching.diagnose(run("cell", "array", onsets=(60, 140)))
    cell, array = diagnosis.findings
    assert (cell.fault, cell.start) == ("cell", pytest.approx(60, abs=3))
    assert (array.fault, array.start) == ("array", pytest.approx(140, abs=3))
    assert array.start <= array.detected < 150
    (evidence,) = array.channels
    assert (evidence.name, evidence.symptom) == ("a5", "low")
    assert (evidence.observed, evidence.expected) == pytest.approx((-10, 0), abs=0.5)


def test_a_fault_that_clears_has_an_end(matching):
    ((finding,),) = (d.findings for d in matching.diagnose(run("on", until=180)))
    assert (finding.fault, finding.end) == ("on", pytest.approx(179, abs=5))


def test_a_fault_on_other_channels_is_unknown(matching):
    (diagnosis,) = matching.diagnose(run("new"))
    assert (diagnosis.verdict, diagnosis.faults) == ("faulty", [])


def test_a_missing_channel_leaves_the_rest_of_a_signature(matching):
    assert matching.diagnose(run("cell", "on").drop("a3"))[0].faults == ["cell", "on"]


def test_a_fault_seen_only_beside_another_is_learnt_too():
    model = fit("matching", [("array",), ("array", "cell")])
    assert model.diagnose(run("cell"))[0].faults == ["cell"]
    assert model.diagnose(run("array", "cell"))[0].faults == ["array", "cell"]


def test_faults_never_seen_apart_stay_unknown_and_the_fit_says_so():
    model = fit("matching", [("array", "cell")])
    assert sum("can never be named" in note for note in model.lessons.notes) == 2
    (diagnosis,) = model.diagnose(run("array", "cell"))
    assert (diagnosis.verdict, diagnosis.faults) == ("faulty", [])


@pytest.mark.parametrize("method", ["matching", "matching-plain"])
def test_a_saved_model_gives_the_same_diagnosis(method, tmp_path):
    model = fit(method)
    model.save(tmp_path / "m.cofault")
    unseen = run("array", "on")
    assert cofault.load(tmp_path / "m.cofault").diagnose(unseen) == model.diagnose(unseen)


def test_plain_matching_parts_faults_of_one_reduct_by_their_level():
    model = fit("matching-plain")
    *_, off, on = model.lessons.faults
    assert off.channels == on.channels
    for fault in ("off", "on"):
        assert model.diagnose(run(fault))[0].faults == [fault]


def test_plain_matching_names_mild_pairs_but_a_strong_fault_hides_the_other():
    mild = fit("matching-plain", sigmas=3).diagnose(run("array", "cell", sigmas=3))
    assert mild[0].faults == ["array", "cell"]
    assert len(fit("matching-plain").diagnose(run("array", "cell"))[0].faults) == 1


def test_slow_wandering_stays_out_of_a_signature():
    noise = np.random.default_rng(0).normal(size=(9000, 60))
    values = lfilter([np.sqrt(1 - 0.97**2)], [1, -0.97], noise, axis=0)[500:]
    normal, latest = Normal.learn([values[:-200]], []), values[-200:] + 5 * (np.arange(60) == 0)
    signature = normal.signature(Window(np.arange(200), latest, 0 * latest))
    assert signature[0] == 0
    assert len(signature) <= 3


@pytest.mark.parametrize("size", [1, 37])
def test_findings_do_not_depend_on_the_chunks(matching, size):
    unseen = run("cell", "on", onsets=(40, 90), until=220)
    (chunk,) = cofault.read(unseen).chunks()
    rows = Intake(matching.layout, chunk.run).convert(chunk)
    tracker = matching.method.track(matching.layout.channels, chunk.run.clock)
    for start in range(0, len(rows), size):
        tracker.feed(rows[start : start + size])
    (whole,) = matching.diagnose(unseen)
    assert whole.faults == ["cell", "on"]
    assert tracker.finish().findings == whole.findings


def test_a_fault_is_named_while_it_lasts_and_handed_over_once(matching):
    unseen = run("cell", until=220)
    (chunk,) = cofault.read(unseen).chunks()
    rows = Intake(matching.layout, chunk.run).convert(chunk)
    tracker = matching.method.track(matching.layout.channels, chunk.run.clock)
    tracker.feed(rows[:130])
    assert [(finding.fault, finding.end) for finding in tracker.so_far()] == [("cell", None)]
    assert tracker.take_settled() == ()
    tracker.feed(rows[130:])
    assert tracker.take_settled() == matching.diagnose(unseen)[0].findings
    assert tracker.take_settled() == tracker.so_far() == tracker.finish().findings == ()
