from dataclasses import replace

from cofault.findings import ChannelEvidence, Finding
from cofault.live.journal import Journal, Standing


def finding(fault, channel, start=10.0):
    return Finding(fault, start, start + 2, None, 0.9, (ChannelEvidence(channel, "high", 2, 1),))


def told(*standings, **manner):
    journal = Journal()
    for tick, standing in enumerate(standings):
        journal.enter("run", Standing(*standing, rows=8 * tick), **manner)
    return [(event.kind, event.id, event.finding.fault) for event in journal.take_events()]


def test_a_finding_keeps_its_id_when_it_gets_its_name_and_when_it_ends():
    named = finding("leak", "flow", start=8.0)
    over = replace(named, end=50.0)
    standings = ([], [finding(None, "flow")]), ([], [named]), ([], [over]), ([over], []), ([], [])
    assert told(*standings) == [("opened", 1, None), ("changed", 1, "leak"), ("closed", 1, "leak")]


def test_small_changes_are_told_only_when_they_are_final():
    first = finding("leak", "flow")
    later = replace(first, confidence=0.95, channels=(ChannelEvidence("flow", "high", 2.2, 1),))
    assert len(told(([], [first]), ([], [later]))) == 1
    assert told(([], [first]), ([], [later]), ([later], []))[1:] == [("changed", 1, "leak")]


def test_of_two_findings_that_one_name_explains_the_other_is_withdrawn():
    unknown = [finding(None, "heat"), finding(None, "flow")]
    named = [([], [finding("leak", "flow")])] * 3
    assert told(([], unknown), *named)[2:] == [("changed", 2, "leak"), ("withdrawn", 1, None)]


def test_a_finding_that_drops_out_for_a_moment_keeps_its_id():
    present = [], [finding("leak", "flow")]
    assert told(present, ([], []), present, ([], []), ([], []), present) == [("opened", 1, "leak")]


def test_ids_follow_the_cause_and_not_the_order():
    pair = [finding(None, "heat"), finding(None, "flow")]
    moved = [replace(each, confidence=0.91) for each in reversed(pair)]
    assert len(told(([], pair), ([], moved))) == 2


def test_a_fault_that_comes_again_is_a_new_finding():
    over = replace(finding("leak", "flow"), end=20.0)
    standings = ([], [finding("leak", "flow")]), ([over], [finding("leak", "flow", start=90.0)])
    assert [event[:2] for event in told(*standings)] == [
        ("opened", 1),
        ("closed", 1),
        ("opened", 2),
    ]


def test_nothing_is_taken_back_while_a_resumed_tracker_catches_up():
    said = [finding("leak", "flow"), finding(None, "heat", start=30.0)]
    assert len(told(([], said), *[([], [finding(None, "flow")])] * 4, patient=True)) == 2
