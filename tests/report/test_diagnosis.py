import os
import re
import zipfile
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from report.pages import NAMES, figures_of, plant, plots_of, text_of

import cofault
from cofault import ChannelEvidence, Diagnosis, Finding, InputError, fleet
from cofault.report import of_diagnosis
from cofault.report.selection import choose


def finding(start, end=None, channels=NAMES[:3], fault=None, confidence=0.9):
    evidence = tuple(ChannelEvidence(name, "high", 60.0, 50.0) for name in channels)
    return Finding(fault, float(start), float(start), end and float(end), confidence, evidence)


def page_saying(model, data, *findings):
    return of_diagnosis(model, data, [Diagnosis("frame", "frame", "faulty", findings)]).html


def test_the_plot_shows_the_rows_and_the_figures_of_the_finding(model):
    data = plant(c3=(300, 600, 2))
    ((found,),) = (diagnosis.findings for diagnosis in model.diagnose(data))
    page = cofault.report.of_diagnosis(model, data).html
    plot = plots_of(page)[0]
    np.testing.assert_allclose(plot["observed"], data["speed"], atol=1e-5)
    assert plot["expected"][300:].mean() == pytest.approx(found.channels[0].expected, abs=0.05)
    outside = (plot["observed"] > plot["high"]) | (plot["observed"] < plot["low"])
    assert outside[:300].mean() < 0.02 and outside[300:].all()
    assert figures_of(page)[1]["finding"]["start"] == 300
    assert "Began at t=300" in text_of(page) and "speed 52.0, expected 50.0" in text_of(page)


def test_a_channel_that_is_only_out_of_line_is_drawn_against_the_others(model):
    """Its offset is well inside its usual range."""
    page = of_diagnosis(model, plant(c0=(300, 600, 1.5))).html
    plot = plots_of(page)[0]
    departures = plot["observed"] - plot["expected"]
    assert np.abs(departures[:300]).max() < 0.5
    assert departures[300:].mean() == pytest.approx(1.5, abs=0.2)
    assert (plot["observed"] > plot["high"])[300:].mean() > 0.8
    assert "what the other channels imply" in text_of(page)


def test_figures_that_no_line_shows_are_drawn_themselves(model):
    stepped = replace(finding(100), channels=(ChannelEvidence("speed", "high", 50.0, 47.0),))
    page = page_saying(model, plant(), stepped)
    assert plots_of(page)[0]["stated"] == [50, 47]
    assert "differ from the expected line" in text_of(page)


def test_a_long_run_keeps_its_spikes_and_every_row_round_the_onset(model):
    data = plant(200_000, c3=(77_777, 77_778, -9))
    (plot,) = plots_of(page_saying(model, data, finding(150_000, channels=["speed"])))
    assert len(plot["times"]) <= 10_000
    assert plot["times"][plot["observed"].argmin()] == 77_777
    assert set(range(149_600, 150_400)) <= set(plot["times"])


def test_a_gap_in_the_recording_breaks_the_line(model):
    data = plant().filter(~pl.col("time").is_between(200, 299))
    assert plots_of(of_diagnosis(model, data).html)[0]["gaps"] == [200]


def test_a_healthy_run_shows_what_was_checked(model):
    page = of_diagnosis(model, plant()).html
    assert "No fault found" in text_of(page) and "level 100%" in text_of(page)
    assert len(plots_of(page)) == 4


def test_an_inconclusive_run_says_why(model):
    data = plant().select("time", "speed")
    (diagnosis,) = model.diagnose(data)
    text = text_of(of_diagnosis(model, data).html)
    assert diagnosis.verdict == "inconclusive" and "Too little could be checked" in text
    assert all(note in text for note in diagnosis.notes)
    assert "level none" in text


@pytest.mark.parametrize("rows", [1, 2, 9])
def test_a_few_rows_make_a_page(model, rows):
    assert "too short to judge" in text_of(of_diagnosis(model, plant(rows)).html)


def test_wild_readings_make_a_page(model):
    data = plant(c0=(300, 310, 1e30), c3=(400, 410, -np.inf))
    assert plots_of(of_diagnosis(model, data).html)[0]["observed"][305] > 1e11


def test_900_findings_are_all_listed_and_the_strongest_plotted(model):
    findings = [finding(20 * at, 20 * at + 2, confidence=0.6) for at in range(900)]
    findings[700] = replace(findings[700], confidence=0.99)
    page = page_saying(model, plant(18_000), *findings)
    assert len(page.encode()) < 10_000_000
    assert len(figures_of(page)[0]["bars"]) == page.count('<tr id="run-1-row') == 900
    assert '<article id="run-1-701">' in page
    assert "30 of the 900 findings have plots" in text_of(page)


def test_thousands_of_runs_with_long_notes_still_fit(model):
    runs = [
        Diagnosis("gone.csv", f"r{at}", "faulty", (finding(1),) * 3, (f"{at} " + "long " * 2000,))
        for at in range(3000)
    ]
    page = of_diagnosis(model, plant(), runs).html
    assert len(page.encode()) < 10_000_000
    assert re.search(r"The worst \d+ of the 3,000 runs are listed", text_of(page))


def test_the_worst_runs_come_first_and_every_kind_of_finding_gets_a_plot():
    crowd = (
        *(finding(at, at + 1, confidence=0.99) for at in range(99)),
        finding(99, 100, fault="x"),
    )
    verdicts = [("healthy", ()), ("faulty", crowd[:1]), ("inconclusive", ()), ("faulty", crowd)]
    choices = choose([Diagnosis("a", "a", *verdict) for verdict in verdicts])
    assert [choice.place for choice in choices] == [3, 1, 2, 0]
    assert 99 in choices[0].plotted and len(choices[0].plotted) < 99


def test_files_of_every_kind_get_their_own_plots_beside_unreadable_ones(model, tmp_path):
    def faulty(size):
        return plant(seed=size, c3=(300, 600, size))

    (tmp_path / "a.parquet").write_bytes(b"PAR1 cut off")
    faulty(10).write_csv(tmp_path / "b.csv")
    with zipfile.ZipFile(tmp_path / "c.zip", "w") as archive:
        archive.writestr("inner/c.csv", faulty(20).write_csv())
    late = faulty(30).with_columns(pl.col("time") + 5000)
    late.select("time", *NAMES[:2]).write_csv(tmp_path / "d.csv")
    late.select("time", *NAMES[2:]).write_csv(tmp_path / "e.csv")

    results = fleet.diagnose(model, tmp_path, jobs=1)
    page = of_diagnosis(model, tmp_path, results.diagnoses, unreadable=results.unreadable).html
    assert sorted(round(plot["observed"][-1]) for plot in plots_of(page)) == [60, 70, 80]
    assert "1 file could not be read" in text_of(page) and "a.parquet" in text_of(page)


@pytest.mark.parametrize("change", ["spoilt", "replaced", "a pipe"])
def test_a_file_that_cannot_be_read_again_costs_only_the_plots(model, tmp_path, change):
    plant(c3=(300, 600, 2)).write_csv(path := tmp_path / "pass.csv")
    diagnoses = model.diagnose(path)
    path.unlink()
    if change == "a pipe":
        os.mkfifo(path)
    else:
        path.write_text("?" if change == "spoilt" else plant(100).write_csv())
    page = of_diagnosis(model, path, diagnoses).html
    assert not plots_of(page) and "could not be read a second time" in text_of(page)
    assert "speed 52.0, expected 50.0" in text_of(page)


def test_saving_spares_inputs_and_models(model, tmp_path):
    plant().write_csv(data := tmp_path / "data.html")
    model.save(saved := tmp_path / "model.html")
    (link := tmp_path / "link.html").symlink_to(data)
    before, page = (data.read_bytes(), saved.read_bytes()), of_diagnosis(model, data)
    for path, cause in [(data, "inputs"), (link, "inputs"), (saved, "a model")]:
        with pytest.raises(InputError, match=cause):
            page.save(path)
    assert before == (data.read_bytes(), saved.read_bytes())
