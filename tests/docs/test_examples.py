"""Runs the manual's examples, page by page, as a reader would.

A page's `sh` and `python` blocks must succeed. A `console` block must also print what it shows, but
for digits and for lines that `...` stands for. Blocks marked `text` are not run.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from cofault.simulators import simulate_power

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^```(sh|python|console)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
SETTING_UP = re.compile(r"^(make|pip|python benchmarks/).*\n", re.MULTILINE)


def examples_of(page):
    blocks = ((kind, SETTING_UP.sub("", text)) for kind, text in BLOCK.findall(page.read_text()))
    return [(kind, text) for kind, text in blocks if text]


@pytest.fixture
def folder(tmp_path, model_file):
    """The files that examples speak of as the reader's own."""
    (tmp_path / "history").mkdir()
    healthy = simulate_power(runs=5)
    for (name,), run in healthy.drop("faults").group_by("run"):
        run.write_csv(tmp_path / "history" / f"{name}.csv")
    healthy.write_parquet(tmp_path / "history.parquet")
    simulate_power("F1", seed=1).drop("run", "faults").write_csv(tmp_path / "pass.csv")
    (tmp_path / "events.csv").write_text("fault,start,end,run\nsolar_array_open,6780,,pass\n")
    (tmp_path / "sat.cofault").write_bytes(model_file.read_bytes())
    simulate_power("F1+F2", seed=1).write_csv(tmp_path / "test.csv")
    return tmp_path


def run(command, folder):
    path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
    done = subprocess.run(
        command, cwd=folder, env=os.environ | {"PATH": path}, capture_output=True, text=True
    )
    assert done.returncode == 0, f"{command[-1]}\n{done.stderr}"
    return done.stdout


def outline(text):
    return re.sub(r" +", " ", re.sub(r"\b\d+(\.\d+)?\b", "0", text))


@pytest.mark.parametrize("page", [p for p in PAGES if examples_of(p)], ids=lambda page: page.name)
def test_the_examples_run(page, folder):
    program = ""
    for kind, text in examples_of(page):
        if kind == "python":
            program += text
        elif kind == "sh":
            run(["bash", "-ec", text], folder)
        else:
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", text, re.MULTILINE):
                pattern = "(?s:.*)".join(map(re.escape, outline(shown).split("...\n")))
                printed = run(["bash", "-ec", command], folder)
                assert re.fullmatch(pattern, outline(printed)), f"{command}\n{printed}"
    run([sys.executable, "-c", program], folder)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text()):
        other = page.parent / target if target else page
        assert other.exists(), target
        if anchor:
            titles = re.findall(r"^#+ (.*)", other.read_text(), re.MULTILINE)
            assert anchor in (re.sub(r"[^\w -]", "", t).lower().replace(" ", "-") for t in titles)
