"""The pages in headless Chromium. Each test also fails on any console error or request."""

import shutil
from datetime import datetime

import numpy as np
import polars as pl
import pytest
from report.pages import plant
from report.test_scores import scores

import cofault
from cofault.report import of_comparison, of_diagnosis, of_evaluation

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not on the PATH")
PLOT = "figure .js-plotly-plot"


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    with api.sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=flags)


@pytest.fixture
def tab(browser):
    """The reader is far from UTC, so that a time moved into their zone would show."""
    tab = browser.new_page(viewport={"width": 1100, "height": 900}, timezone_id="Asia/Tokyo")
    tab.set_default_timeout(60_000)
    tab.complaints = complaints = []
    tab.on("console", lambda message: complaints.append(message.text))
    tab.on("pageerror", lambda error: complaints.append(error))
    tab.on("request", lambda r: r.url.endswith("/page.html") or complaints.append(r.url))
    yield tab
    tab.close()
    assert not complaints


@pytest.fixture
def show(tab, tmp_path):
    def open_page(html):
        (tmp_path / "page.html").write_text(html, encoding="utf-8")
        tab.goto((tmp_path / "page.html").as_uri())

    return open_page


def point(tab, plot, across):
    """Return a place in a plot, at a share of its width."""
    area = plot.locator(".nsewdrag")
    area.scroll_into_view_if_needed()
    box = area.bounding_box()
    return box["x"] + across * box["width"], box["y"] + box["height"] / 2


def hovered(tab, plot, across):
    x, y = point(tab, plot, across)
    tab.mouse.move(x - 2, y)
    tab.mouse.move(x, y)
    return plot.locator(".hovertext").text_content()


def spans(tab):
    return tab.eval_on_selector_all(PLOT, "plots => plots.map(plot => plot.layout.xaxis.range)")


def test_hover_and_zoom(tab, show, model):
    stamps = pl.lit(datetime(2026, 4, 3, 6)) + pl.duration(seconds="time")
    show(of_diagnosis(model, plant().with_columns(time=stamps)).html)
    plot = tab.locator(PLOT).first
    text = hovered(tab, plot, 0.55)
    assert "2026-04-03 06:05:" in text and "observed" in text and "expected 50" in text

    whole = spans(tab)
    tab.mouse.move(*point(tab, plot, 0.52))
    tab.mouse.down()
    tab.mouse.move(*point(tab, plot, 0.68), steps=3)
    tab.mouse.up()
    last = f"[...document.querySelectorAll('{PLOT}')].at(-1).layout.xaxis.range"
    tab.wait_for_function(f"() => {last}[0].startsWith('2026-04-03 06:05')")
    assert [(a[:16], b[11:16]) for a, b in spans(tab)] == [("2026-04-03 06:05", "06:06")] * 4
    tab.get_by_role("button", name="Whole run").click()
    assert spans(tab) == whole


def test_a_swinging_channel_is_shown_as_a_difference_until_zoomed(tab, show, model):
    show(of_diagnosis(model, plant(20_000, c0=(10_000, 20_000, 1.5))).html)
    plot, note = tab.locator(PLOT).first, tab.locator("figcaption em").first
    height = "plot => plot.layout.yaxis.range[1]"
    assert 1.5 < plot.evaluate(height) < 3 and note.is_visible()
    assert plot.evaluate("plot => plot.data[2].x.length") <= 1210
    tab.get_by_role("button", name="Onset").click()
    assert plot.evaluate(height) > 55 and not note.is_visible()
    assert set(range(9990, 10_010)) <= set(plot.evaluate("plot => plot.data[2].x"))
    tab.get_by_role("button", name="Difference").click()
    assert plot.evaluate(height) < 3


def test_odd_names_stay_text(tab, show, tmp_path):
    names = ["<img src=x onerror=alert(1)>", "</script><!--", "%{y} $x$ &amp;", "<b>a</b>\u202e"]
    fault, state, file = "<a href='x.html'>leak<br>%{x}", "<i>on</i> &lt;", "<u>{{ 7 * 7 }}.csv"

    def run(seed, faulty):
        rows = np.arange(300)
        table = plant(300, seed, names, c3=(150, 300, 3 * faulty), c1=(150, 300, 30 * faulty))
        return table.with_columns(
            run=pl.lit(f"<s>{seed}"),
            mode=pl.Series(np.where((rows >= 150) & faulty, state, "off")),
            faults=pl.Series(np.where((rows >= 150) & faulty, fault, "")),
        )

    model = cofault.fit(pl.concat(run(seed, seed > 2) for seed in range(6)))
    run(9, True).write_csv(tmp_path / file)
    show(of_diagnosis(model, tmp_path / file).html)
    assert fault in hovered(tab, tab.locator(".timeline .plot"), 0.5)
    tab.evaluate("dispatchEvent(new Event('beforeprint'))")
    text = tab.locator("main").text_content()
    assert all(name in text for name in (fault, file, names[1], "<b>a</b>\\u202e"))
    assert state in tab.locator(".ytick").all_text_contents()
    assert file in tab.title()
    assert tab.locator("main :is(img, i, u, s, svg a, script, b b)").count() == 0


def test_figures_are_drawn_when_reached_and_all_for_printing(tab, show, model):
    runs = [plant(100, seed, c3=(50, 100, 3)).with_columns(run=seed) for seed in range(12)]
    show(of_diagnosis(model, pl.concat(runs)).html)
    tab.get_by_role("link", name="run 7", exact=True).click()
    tab.wait_for_selector(f"#run-8 {PLOT}")
    assert tab.locator(".js-plotly-plot").count() < tab.locator(".plot").count() / 2

    count = "document.querySelectorAll('figure .scatterlayer .trace:nth-child(3) path').length"
    tab.evaluate(f"() => addEventListener('beforeprint', () => {{ window.printed = {count} }})")
    tab.pdf()
    assert tab.evaluate("() => window.printed") == tab.locator("figure").count() >= 12


def test_two_pages_in_a_notebook_keep_to_themselves(tab, show, model):
    first = of_diagnosis(model, plant(c3=(300, 600, 2)))
    second = of_evaluation(scores("clog"))
    show(f"<link rel=icon href=data:,><h1>Notes</h1>{first._repr_html_()}{second._repr_html_()}")
    frame = tab.frame_locator("iframe").first
    frame.locator(PLOT).first.wait_for()
    frame.locator(".findings a").click()
    assert frame.locator("h1").text_content().startswith("1 fault")
    assert "0 of 1 run" in tab.frame_locator("iframe").last.locator("h1").text_content()
    assert tab.evaluate("() => typeof Plotly") == "undefined"
    assert tab.eval_on_selector("h1", "h => getComputedStyle(h).fontSize") == "32px"


def test_the_policy_lets_nothing_be_loaded(tab, show, tmp_path):
    show(of_comparison({"one": scores("clog")}).html)
    refused = tab.evaluate(
        """() => new Promise(done => {
            addEventListener("securitypolicyviolation", event => done(event.effectiveDirective));
            fetch("beside.txt").catch(() => {});
        })"""
    )
    assert refused == "connect-src"
    tab.close()
    tab.complaints.clear()
