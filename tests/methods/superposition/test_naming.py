"""What a user is told about a plant whose faults are known exactly."""

import numpy as np
import polars as pl
import pytest
from methods.superposition.plant import CHANNELS, KNOWN, LEVELS, history, record

import cofault


def diagnose(model, *spells, **options):
    (diagnosis,) = model.diagnose(record(*spells, seed=50, **options))
    return diagnosis


def spans(diagnosis):
    return [(finding.fault, finding.start, finding.end) for finding in diagnosis.findings]


def near(*expected, rows=3):
    return [
        (fault, pytest.approx(start, abs=rows), end and pytest.approx(end, abs=rows))
        for fault, start, end in expected
    ]


def test_a_healthy_run_has_no_finding(model):
    assert (diagnose(model).verdict, diagnose(model).findings) == ("healthy", ())


@pytest.mark.parametrize(
    "spells",
    [
        [("clog", 100), ("leak", 100), ("rattle", 100)],
        [("leak", 50), ("rattle", 120), ("clog", 200)],
        [("clog", 0), ("leak", 0)],
        [("leak", 50, 150)],
        [("leak", 50, 150), ("clog", 100)],
        [("rattle", 50, 150), ("clog", 100, 250)],
        [("leak", 50, 90), ("leak", 150, 190)],
        [("leak", 50), ("clog", 150, 175)],
        [("leak", 294)],
    ],
    ids=str,
)
def test_each_fault_is_named_and_dated(model, spells):
    expected = [(fault, start, stop[0] - 1 if stop else None) for fault, start, *stop in spells]
    found = sorted(spans(diagnose(model, *spells)), key=lambda span: (span[0], span[1]))
    assert found == near(*sorted(expected, key=lambda span: span[:2]))


def test_a_fault_outlives_many_windows_and_a_late_one_is_noticed_soon(model):
    diagnosis = diagnose(model, ("leak", 50), ("clog", 900), rows=1500)
    assert spans(diagnosis) == near(("leak", 50, None), ("clog", 900, None))
    assert 900 <= diagnosis.findings[1].detected <= 910


@pytest.mark.parametrize("severity", [0.35, 0.6, 1.7, 3, 5])
def test_another_severity_is_the_same_fault(model, severity):
    assert [f.fault for f in diagnose(model, ("leak", 100), severity=severity).findings] == ["leak"]


@pytest.mark.parametrize("stranger", ["fire", "overfill", "siphon"])
def test_a_fault_never_seen_gets_no_name(model, stranger):
    diagnosis = diagnose(model, (stranger, 100))
    assert (diagnosis.verdict, spans(diagnosis)) == ("faulty", near((None, 100, None)))


@pytest.mark.parametrize(("leak", "fire"), [(100, 100), (100, 200), (200, 100)])
def test_an_unknown_fault_stands_beside_a_known_one(model, leak, fire):
    findings = {f.fault: f for f in diagnose(model, ("leak", leak), ("fire", fire)).findings}
    starts = {fault: finding.start for fault, finding in findings.items()}
    assert starts == pytest.approx({"leak": leak, None: fire}, abs=3)
    assert findings[None].channels[0].name in ("sensor6", "sensor7")


def test_evidence_is_in_the_users_units_and_belongs_to_its_own_fault(model):
    spells = [(fault, 100) for fault in KNOWN]
    clog, leak, rattle = sorted(diagnose(model, *spells).findings, key=lambda f: f.fault)
    for finding, name, symptom, shift in [(clog, 2, "high", 7), (leak, 0, "low", -6)]:
        first = finding.channels[0]
        assert (first.name, first.symptom) == (CHANNELS[name], symptom)
        assert first.expected == pytest.approx(LEVELS[name], abs=0.2)
        assert first.observed == pytest.approx(LEVELS[name] + shift, abs=0.7)
    assert {(c.name, c.symptom) for c in rattle.channels} == {
        ("sensor3", "noisy"),
        ("sensor4", "noisy"),
    }
    assert all(c.observed > 1.5 * c.expected for c in rattle.channels)


def test_names_order_and_scales_of_channels_do_not_matter(model):
    def disguised(table):
        scaled = (1000 - pl.col(name) * 10.0 ** (at - 4) for at, name in enumerate(CHANNELS))
        renamed = {name: f"x{7 - at}" for at, name in enumerate(CHANNELS)}
        return (
            table.with_columns(**dict(zip(CHANNELS, scaled, strict=True)))
            .rename(renamed)
            .select("run", "time", *sorted(renamed.values()), "faults")
        )

    run = record(("leak", 50), ("rattle", 120, 200), ("clog", 200), seed=50)
    (other,) = cofault.fit(disguised(history())).diagnose(disguised(run))
    assert spans(other) == spans(model.diagnose(run)[0])


def test_a_missing_channel_is_noted_and_the_rest_still_name_the_faults(model):
    (diagnosis,) = model.diagnose(record(("leak", 100), ("clog", 100), seed=50).drop("sensor1"))
    assert diagnosis.faults == ["clog", "leak"]
    assert any("sensor1" in note for note in diagnosis.notes)
    assert all(c.name != "sensor1" for f in diagnosis.findings for c in f.channels)


def test_gaps_in_the_values_change_no_name(model):
    run = record(("leak", 100), ("rattle", 100), seed=50)
    lost = np.random.default_rng(0).random((len(CHANNELS), len(run))) < 0.05
    holes = [
        pl.when(~pl.Series(rows)).then(name) for name, rows in zip(CHANNELS, lost, strict=True)
    ]
    assert [f.fault for f in model.diagnose(run.with_columns(holes))[0].findings] == [
        "leak",
        "rattle",
    ]


def test_the_swing_of_a_recovery_is_no_new_fault():
    model = cofault.fit(history(ringing=True))
    diagnosis = diagnose(model, ("clog", 40, 160), ("leak", 100), rows=500, ringing=True)
    assert spans(diagnosis) == near(("clog", 40, 159), ("leak", 100, None))


def with_value(run, channel, rows, value):
    return run.with_columns(
        pl.when(pl.col("time").is_in(rows)).then(value).otherwise(channel).alias(channel)
    )


@pytest.mark.parametrize("value", [500.0, 2.0**32, 1e30])
def test_a_wild_reading_costs_no_name_and_no_evidence(model, value):
    run = record(("leak", 100), seed=50)
    leak = model.diagnose(with_value(run, "sensor0", [200.0], value))[0].findings[0]
    assert (leak.fault, leak.channels[0].observed) == ("leak", pytest.approx(4, abs=0.7))
    railed = with_value(run, "sensor6", np.arange(200.0, 300), value)
    assert spans(model.diagnose(railed)[0]) == near(("leak", 100, None), (None, 200, None))


def test_half_a_signature_is_a_broken_sensor(model):
    assert spans(diagnose(model, ("drip", 100))) == near(("sensor0:bias", 100, None))


def test_a_run_without_the_channels_of_a_known_fault_is_not_called_healthy(model):
    (diagnosis,) = model.diagnose(record(("rattle", 100), seed=50).drop("sensor3", "sensor4"))
    assert diagnosis.verdict == "inconclusive"
    assert "every channel that would show these faults went unchecked: rattle" in diagnosis.notes


def test_a_frozen_sensor_is_learnt_and_a_fault_without_symptoms_never_named():
    def frozen(*spells, seed):
        run = record(("nothing", 150), *spells, seed=seed)
        run = with_value(run, "sensor5", np.arange(150.0, 300), run["sensor5"][150])
        return run.with_columns(pl.col("faults").str.replace("nothing", "frozen"))

    model = cofault.fit(pl.concat([history(["leak", "nothing"]), frozen(seed=7), frozen(seed=8)]))
    for seed in range(50, 54):
        findings = model.diagnose(frozen(("leak", 60), seed=seed))[0].findings
        assert [(f.fault, f.channels[0].name) for f in findings] == [
            ("leak", "sensor0"),
            ("frozen", "sensor5"),
        ]
        assert findings[1].channels[0].symptom == "flat"
        assert model.diagnose(record(("fire", 60), seed=seed))[0].faults == []


def test_one_example_of_each_fault_suffices():
    model = cofault.fit(history(runs=1))
    assert diagnose(model, *((fault, 100) for fault in KNOWN)).faults == KNOWN
    assert [lesson.recognised for lesson in model.lessons.faults] == [None] * 3


def test_faults_that_cannot_be_told_apart_say_so():
    model = cofault.fit(history(["clog", "leak", "leak twin"]))
    (finding,) = diagnose(model, ("leak", 100)).findings
    assert {finding.fault, *finding.alternatives} == {"leak", "leak twin"}
    assert finding.confidence <= 0.5
    confusions = {lesson.name: lesson.confused_with for lesson in model.lessons.faults}
    assert confusions == {"clog": (), "leak": ("leak twin",), "leak twin": ("leak",)}


def test_fit_says_where_each_fault_shows_and_how_well_it_is_known(model):
    assert {
        (f.name, f.examples, f.recognised, frozenset(f.channels)) for f in model.lessons.faults
    } == {
        ("clog", 4, 1.0, frozenset(["sensor1", "sensor2"])),
        ("leak", 4, 1.0, frozenset(["sensor0", "sensor1"])),
        ("rattle", 4, 1.0, frozenset(["sensor3", "sensor4"])),
    }


def test_a_fault_seen_only_beside_a_known_one_is_learnt_alone():
    together = [record(("leak", 60), ("clog", 60), seed=seed) for seed in range(3)]
    model = cofault.fit(pl.concat([history(["leak"]), *together]))
    assert diagnose(model, ("clog", 100)).faults == ["clog"]
    assert diagnose(model, ("clog", 100), ("leak", 100)).faults == ["clog", "leak"]


def test_faults_only_ever_seen_together_are_named_together():
    together = [record(("leak", 60), ("clog", 60), seed=seed) for seed in range(3)]
    model = cofault.fit(pl.concat([history([]), *together]))
    assert diagnose(model, ("clog", 100), ("leak", 100)).faults == ["clog", "leak"]
    assert "clog was never seen alone, and is named only with leak" in model.lessons.notes


def test_a_fault_too_brief_to_learn_is_noted_and_stays_unknown():
    model = cofault.fit(pl.concat([history([]), record(("fire", 100, 102))]))
    assert any(note.startswith("fire was not learnt") for note in model.lessons.notes)
    assert [finding.fault for finding in diagnose(model, ("fire", 100)).findings] == [None]


def test_hundreds_of_unrelated_channels_hide_nothing():
    def widened(table, seed):
        noise = np.random.default_rng(seed).normal(size=(len(table), 150))
        return table.hstack(pl.DataFrame(noise, schema=[f"other{at}" for at in range(150)]))

    model = cofault.fit(widened(history(), 0))
    run = widened(record(*((fault, 100) for fault in KNOWN), seed=50), 1)
    assert [finding.fault for finding in model.diagnose(run)[0].findings] == KNOWN
