from functools import cache

import numpy as np
import pytest
from episodes.rigs import creeping, cyclic, learn, orbit, steady, switched, wandering, watched
from healthy.test_limits import loop


@cache
def lookout_of(plant, runs=4, **options):
    return learn([plant(seed) for seed in range(runs)], **options)[0]


@pytest.mark.parametrize("plant", [steady, wandering, creeping, orbit, cyclic])
def test_healthy_runs_raise_nothing(plant):
    results = [watched(lookout_of(plant), plant(seed)) for seed in range(100, 120)]
    assert [(r.findings, r.conclusive, r.notes) for r in results] == [([], True, ())] * 20


def test_an_offset_is_dated_described_and_closed():
    values = steady(50)
    values[150:260, 0] += 12
    result = watched(lookout_of(steady), values)
    (finding,) = result.findings
    assert (finding.start, finding.detected, finding.end) == (150, 150, 259)
    lead = finding.channels[0]
    assert (lead.name, lead.symptom) == ("c0", "high")
    assert (lead.observed, lead.expected) == pytest.approx((32, 20), abs=0.7)
    assert [(e.kind, e.since) for e in result.events] == [("opened", 150), ("closed", 259)]


def test_an_offset_within_the_healthy_range_breaks_a_relation_and_is_dated_back():
    values = steady(51)
    values[150:, 3] += 0.45
    (finding,) = watched(lookout_of(steady), values).findings
    assert finding.channels[0].name in ("c3", "c4")
    assert abs(finding.start - 150) <= 6 and finding.start < finding.detected < 200
    assert finding.end is None


def test_a_fault_may_be_there_from_the_first_row():
    values = steady(52)
    values[:, 1] -= 15
    (finding,) = watched(lookout_of(steady), values).findings
    assert (finding.start, finding.end, finding.channels[0].symptom) == (0, None, "low")


def test_noise_and_flatness_are_told_as_spreads():
    noisy, frozen = steady(53), steady(53)
    noisy[100:, 4] += 3 * np.random.default_rng(0).standard_normal(300)
    frozen[100:, 4] = frozen[99, 4]
    leads = [watched(lookout_of(steady), v).findings[0].channels[0] for v in (noisy, frozen)]
    assert [(lead.name, lead.symptom) for lead in leads] == [("c4", "noisy"), ("c4", "flat")]
    assert leads[0].observed == pytest.approx(3, rel=0.25)
    assert leads[1].observed < 0.1 * leads[1].expected


def test_a_fault_that_comes_and_goes_gives_a_finding_each_time():
    values, spells = steady(54, 700), [(100, 180), (280, 360), (460, 520)]
    for start, stop in spells:
        values[start:stop, 0] -= 4
    findings = watched(lookout_of(steady), values).findings
    assert len(findings) == 3
    assert np.abs(np.subtract([(f.start, f.end + 1) for f in findings], spells)).max() <= 3


def test_brief_pauses_do_not_split_a_finding():
    values = steady(55)
    values[100:, 0] += 12 * (np.arange(300) % 30 < 10)
    assert len(watched(lookout_of(steady), values).findings) == 1


def test_channels_that_jump_together_are_one_cause_and_a_later_misreading_is_another():
    values = steady(56)
    values[100:, :2] += [40, 32]
    values[220:, 4] = -50
    first, second = watched(lookout_of(steady), values).findings
    assert (first.start, {c.name for c in first.channels[:2]}) == (100, {"c0", "c1"})
    assert (second.start, second.channels[0].name) == (220, "c4")


def test_a_wandering_channel_may_drift_but_not_jump():
    drifted, jumped = wandering(57), wandering(57)
    drifted[:, 5] += np.linspace(0, 6, 400)
    jumped[120:300, 5] += 6
    assert not watched(lookout_of(wandering), drifted).findings
    (finding,) = watched(lookout_of(wandering), jumped).findings
    assert (finding.start, finding.end) == (120, 299)
    assert finding.channels[0].expected == pytest.approx(jumped[119, 5], abs=1e-4)


@pytest.mark.parametrize(("channel", "size"), [(5, 0.8), (5, -0.8), (3, 1.2)])
def test_a_small_step_in_a_drifting_channel_lasts_until_it_is_undone(channel, size):
    values = creeping(66, 600)
    values[123:421, channel] += size
    (finding,) = watched(lookout_of(creeping), values).findings
    assert (finding.start, finding.end) == pytest.approx((123, 420), abs=2)
    lead = finding.channels[0]
    assert lead.name in (["c5"] if channel == 5 else ["c3", "c4"])
    assert abs(lead.observed - lead.expected) == pytest.approx(abs(size), rel=0.3)


def test_a_step_that_takes_some_rows_is_found_in_a_drifting_channel():
    values = creeping(67)
    values[150:, 5] += np.minimum(np.arange(250) / 8, 1.5)
    (finding,) = watched(lookout_of(creeping), values).findings
    assert 150 <= finding.start <= 160 and finding.end is None


def test_the_end_of_an_unnoticed_drift_is_not_the_start_of_a_lasting_fault():
    values = creeping(68)
    values[100:250, 5] += np.linspace(0, 3, 150)
    (finding,) = watched(lookout_of(creeping), values).findings
    assert finding.end == pytest.approx(250, abs=2)


def test_one_glitch_does_not_blind_a_drifting_channel():
    runs, values = [creeping(seed) for seed in range(4)], creeping(69)
    runs[1][200:205, 5] += 9
    values[150:, 5] += 1
    lookout, lessons = learn(runs)
    assert any("c5 in run1" in note and "left out" in note for note in lessons.notes)
    assert watched(lookout, values).leads == ["c5"]


def test_a_gap_in_time_is_no_jump():
    values, times = wandering(58), np.arange(400.0)
    values[200:, 5] += 6
    times[200:] += 5000
    assert not watched(lookout_of(wandering), values, times=times).findings


def test_an_eclipse_hides_a_weak_panel_without_ending_its_finding():
    values = orbit(59, 1200)
    values[60:800, 0] = np.minimum(values[60:800, 0], 70)
    result = watched(lookout_of(orbit), values)
    (finding,) = result.findings
    assert result.leads == ["c0"]
    assert (finding.start, finding.end) == pytest.approx((60, 799), abs=2)
    assert result.events[-1].row > 900, "it must be seen healthy in sunlight"
    assert finding.channels[0].expected == pytest.approx(100, abs=5)


def test_a_finding_stays_open_while_its_channel_is_missing():
    values = steady(60)
    values[100:, 0] += 12
    values[200:, 0] = np.nan
    assert [finding.end for finding in watched(lookout_of(steady), values).findings] == [None]


def test_commands_explain_channels_in_any_order_and_a_relay_that_disobeys_is_found():
    lookout = lookout_of(switched, inputs=(0, 1))
    values = switched(61, [(1, 1), (0, 0), (0, 1), (1, 0)])
    healthy = watched(lookout, values)
    assert (healthy.findings, healthy.conclusive) == ([], True)
    expected = healthy.joined("expected")
    assert np.isnan(expected[:, :2]).all() and np.isnan(expected[80]).all()
    assert expected[200, 2:] == pytest.approx([0, 3, 24], abs=0.05)
    values[290:, 2] = 0
    assert watched(lookout, values).leads == ["c2"]


def test_a_command_that_merely_steadies_a_channel_does_not_hide_its_recovery():
    def plant(seed, settings=((0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (1, 0))):
        values = switched(seed, settings)
        values[:, 3] += 10
        return values

    lookout, _ = learn([plant(seed) for seed in range(4)], inputs=(0, 1))
    values = plant(70, [(1, 0), (1, 1), (0, 0), (0, 0)])
    values[40:150, 3] += 1
    assert [(f.start, f.end) for f in watched(lookout, values).findings] == [(40, 149)]


def test_a_mode_never_seen_is_inconclusive_but_jumps_in_it_are_still_found():
    lookout, _ = learn([switched(s, [(0, 0), (1, 0), (0, 0)]) for s in range(4)], inputs=(0, 1))
    values = switched(62, [(0, 0), (1, 0), (1, 1)])
    result = watched(lookout, values)
    assert (result.findings, result.conclusive) == ([], False)
    assert any("mode never seen" in note for note in result.notes)
    values[200:, 4] = 0
    (finding,) = watched(lookout, values).findings
    assert (finding.start, finding.end, finding.channels[0].name) == (200, None, "c4")


def test_a_fault_at_one_phase_is_one_finding_over_many_cycles():
    values = cyclic(63, first_phase=11)
    values[124::30, 1] += 1.5
    (finding,) = watched(lookout_of(cyclic), values).findings
    assert (finding.start, finding.end, finding.channels[0].name) == (124, None, "c1")


def test_what_was_not_checked_is_never_called_healthy():
    lookout, one_missing, most_missing = lookout_of(steady), steady(64), steady(64)
    one_missing[:, 2] = most_missing[:, 1:] = np.nan
    runs = [one_missing, most_missing, steady(64, 5), steady(64, 0), steady(64) * np.nan]
    results = [watched(lookout, values) for values in runs]
    assert [r.conclusive for r in results] == [True, False, False, False, False]
    assert not any(r.findings for r in results)
    assert results[0].notes[0].endswith(": c2") and "too short" in results[2].notes[0]


def test_neither_order_nor_units_of_channels_matter():
    order, scale, offset = [3, 0, 4, 2, 1], np.array([1e-6, -3, 1e5, 1, 7]), 1000 * np.arange(5)

    def disguised(values):
        return (values[:, order] + offset) * scale

    values = steady(65)
    values[150:300, 0] += np.linspace(0, 5, 150)
    plain = watched(lookout_of(steady), values)
    other = watched(learn([disguised(steady(seed)) for seed in range(4)])[0], disguised(values))
    assert plain.events == other.events != []
    assert (plain.leads, other.leads) == (["c0"], ["c1"])


def test_a_stretch_with_no_values_is_noted():
    values = steady(70)
    values[100:150] = np.nan
    assert "50 rows had no value in any channel" in "".join(
        watched(lookout_of(steady), values).notes
    )


def faint_scatter(seed, stop):
    values = loop(seed + 10, rows=900)
    values[100:stop] = loop(seed + 10, jitter=2.5, rows=900)[100:stop]
    return watched(learn([loop(seed)])[0], values).findings


def test_a_faint_lasting_fault_is_seldom_split():
    assert sum(len(faint_scatter(seed, 900)) for seed in range(8)) <= 12


@pytest.mark.parametrize("seed", range(4))
def test_a_faint_fault_is_not_outlasted(seed):
    assert faint_scatter(seed, 500)[-1].end < 510
