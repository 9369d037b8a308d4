"""Findings do not depend on how the rows arrive, and memory does not grow with them."""

import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from methods.superposition.plant import EFFECTS, record

import cofault
from cofault.methods.superposition.tracking import register
from cofault.simulators import simulate_power
from cofault.telemetry.intake import Intake


def tracked(model, table, sizes, ask=None):
    (chunk,) = cofault.read(table).chunks()
    rows = Intake(model.layout, chunk.run).convert(chunk)
    tracker = model.method.track(model.layout.channels, chunk.run.clock)
    stops = np.resize(sizes, len(rows)).cumsum()
    for start, stop in zip([0, *stops], stops, strict=False):
        if start < len(rows):
            tracker.feed(rows[start:stop])
            if ask:
                ask(tracker, stop)
    return tracker


spells = st.tuples(st.sampled_from(sorted(EFFECTS)), st.integers(0, 590), st.integers(1, 400)).map(
    lambda spell: (spell[0], spell[1], min(spell[1] + spell[2], 600))
)
sizes = st.lists(st.integers(1, 150), min_size=1, max_size=4)


@settings(max_examples=40, deadline=None, derandomize=True)
@given(st.lists(spells, max_size=4), sizes)
def test_any_faults_in_any_chunks_give_the_same_sound_findings(model, spells, sizes):
    run = record(*spells, rows=600)
    outcome = tracked(model, run, [600]).finish()
    assert tracked(model, run, sizes).finish() == outcome
    for finding in outcome.findings:
        assert finding.start <= finding.detected
        assert finding.end is None or finding.start <= finding.end
        assert finding.channels
        assert 0 < finding.confidence < 1


@settings(max_examples=5, deadline=None, derandomize=True)
@given(st.sampled_from(["F1+F3", "F1+F2+F4"]), sizes)
def test_so_do_states(model_file, faults, sizes):
    model, run = cofault.load(model_file), simulate_power(faults, seed=1)
    assert tracked(model, run, sizes).finish() == tracked(model, run, [720]).finish()


def test_a_lasting_fault_takes_no_more_memory_with_time(model):
    def held_rows(rows):
        follower = tracked(model, record(("leak", 50), rows=rows), [64])._follower
        return len(pickle.dumps(follower._recent._parts))

    assert held_rows(6000) < 1.5 * held_rows(1000)


def asked(model, run, sizes):
    """Return every finding of a tracker that is asked after each chunk, and its largest state."""
    settled, held = [], []

    def ask(tracker, _):
        settled.extend(tracker.take_settled())
        assert not set(settled) & set(tracker.so_far())
        follower = tracker._follower
        held.append(len(pickle.dumps([follower.spells, follower.casebook.cases])))
        held[-1] += len(pickle.dumps([follower.register.episodes, tracker._watch.findings]))

    rest = tracked(model, run, sizes, ask).finish().findings
    return sorted([*settled, *rest], key=lambda f: (f.start, f.fault or "")), held


@settings(max_examples=12, deadline=None, derandomize=True)
@given(st.lists(spells, max_size=4), sizes)
def test_asking_changes_no_finding(model, spells, sizes):
    run = record(*spells, rows=1000)
    assert tuple(asked(model, run, sizes)[0]) == tracked(model, run, [1000]).finish().findings


def test_a_name_shows_long_before_its_rows_go_on_record(model):
    names = {}

    def ask(tracker, row):
        names[row] = [finding.fault for finding in tracker.so_far()]

    tracked(model, record(("leak", 96), ("rattle", 400), rows=640), [8], ask)
    assert names[96] == []
    assert all(names[row] == ["leak"] for row in range(120, 400, 8))
    assert all(names[row] == ["leak", "rattle"] for row in range(432, 640, 8))


@pytest.mark.parametrize("lasting", [(), (("rattle", 20),)])
def test_faults_that_are_over_are_forgotten(model, lasting, monkeypatch):
    monkeypatch.setattr(register, "LONGEST_WAIT", 512)
    comings = [(("leak", "fire")[at % 2], 500 * at + 200, 500 * at + 320) for at in range(16)]
    run = record(*lasting, *comings, rows=8000)
    findings, held = asked(model, run, [250])
    assert tuple(findings) == tracked(model, run, [8000]).finish().findings
    assert [finding.fault for finding in findings].count("leak") == 8
    assert max(held[16:]) < 1.3 * max(held[:16])
