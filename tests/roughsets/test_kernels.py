import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from roughsets import oracle
from roughsets.examples import quick, shifted, tables

import cofault
from cofault.roughsets import METHODS, find_reduct, find_regions
from cofault.roughsets.discretise import equal_frequency, merged_intervals
from cofault.roughsets.kernels import line_impurities
from cofault.roughsets.table import decision_table

deltas = st.sampled_from([0.05, 0.5, 0.8, 0.9, 0.95, 1.0])


@quick
@given(tables(), deltas, st.booleans())
def test_measures_match_the_oracle(table, delta, robust):
    values, classes, discrete = table
    prepared = decision_table(values, classes, discrete=discrete, robust=robust)
    r = oracle.relation(prepared.values.T, range(values.shape[1]), discrete, delta=delta)
    weights = len(classes) / (classes.max() + 1) / np.bincount(classes)[classes]
    expected = oracle.measures(
        r, classes, weights if robust else np.ones(len(classes)), balanced=robust
    )

    found = find_regions(values, classes, discrete=discrete, delta=delta, robust=robust)
    measured = found.probability, found.significance, found.counter_significance
    np.testing.assert_allclose(measured, expected, atol=1e-10)


@pytest.mark.parametrize("method", METHODS)
@quick
@given(tables(max_rows=40))
def test_every_models_risk_matches_the_oracle(method, table):
    values, classes, discrete = table
    model, subset = METHODS[method], range(min(values.shape[1], 5))
    prepared = decision_table(values, classes, discrete=discrete, robust=False)
    prepared = model.discretise(prepared) if model.discretise else prepared
    delta = 0.95 if method == "fn3wd" else 0.9
    expected = oracle.risk(prepared.values.T, classes, subset, discrete, method, delta)
    assert model.risk(prepared, subset) == pytest.approx(expected, abs=1e-9)


@quick
@given(tables())
def test_the_published_search_matches_the_oracle(table):
    values, classes, discrete = table
    attributes, risk = oracle.reduct(values, classes, discrete)
    found = find_reduct(values, classes, discrete=discrete, robust=False)
    assert (found.attributes, found.risk) == (attributes, pytest.approx(risk, abs=1e-9))


def test_threads_give_the_oracles_reduct():
    values, classes = shifted(np.random.default_rng(0), (700, 400), relevant=3, noise=1)
    attributes, risk = oracle.reduct(values, classes)
    found = find_reduct(values, classes, robust=False)
    assert (found.attributes, found.risk) == (attributes, pytest.approx(risk))


@quick
@given(tables(), deltas)
def test_the_sweep_along_one_column_matches_the_oracle(table, delta):
    values, classes, discrete = table
    column = np.sort(oracle.scaled(values, discrete)[:, :1], axis=0)
    random = np.random.default_rng(0)
    labellings = np.array([random.permutation(classes) for _ in range(32)], dtype=np.uint8)
    weights = 1 / np.bincount(classes)
    r = oracle.relation(column, [0], discrete, delta=delta)
    expected = [
        np.average(1 - oracle.measures(r, labels, weights[labels])[0], weights=weights[labels])
        for labels in labellings
    ]
    radius = 0.0 if 0 in discrete else 1 - delta + 1e-9
    found = line_impurities(column[:, 0].copy(), labellings.T.copy(), weights, radius)
    np.testing.assert_allclose(found, expected, atol=1e-10)


@quick
@given(tables(max_rows=25))
def test_merged_intervals_match_the_oracle(table):
    values, classes, discrete = table
    found = merged_intervals(decision_table(values, classes, discrete=discrete, robust=False))
    expected = oracle.merged_intervals(values, classes, discrete)
    for ours, theirs in zip(found.values, expected.T, strict=True):
        assert ours.tolist() == np.unique(theirs, return_inverse=True)[1].tolist()


def test_equal_frequency_keeps_ties_together():
    columns = [np.array([6, 5, 4, 3, 2, 1]), np.array([1, 1, 1, 2, 3, 4])]
    found = equal_frequency(decision_table(columns, list("aabbcc"), robust=False))
    assert found.values.tolist() == [[2, 2, 1, 1, 0, 0], [0, 0, 0, 1, 2, 2]]


def test_kernels_work_where_the_installation_cannot_be_written(tmp_path):
    package = tmp_path / "cofault"
    shutil.copytree(Path(cofault.__file__).parent, package, ignore=lambda *_: ["__pycache__"])
    # A file in the way stops root too, which permissions would not.
    blocked = package / "roughsets" / "__pycache__"
    blocked.touch()
    # The real kernels would take seconds to compile, each time.
    source = "from .compiling import kernel\n@kernel\ndef double(x): return 2 * x"
    blocked.with_name("probe.py").write_text(source)
    script = "from cofault.roughsets.probe import double as f; print(f(4), len(f.stats.cache_hits))"

    def run(home):
        settings = {name: value for name, value in os.environ.items() if "CACHE" not in name}
        settings |= {"PYTHONPATH": str(tmp_path), "HOME": str(home), "TMPDIR": str(tmp_path)}
        return subprocess.check_output([sys.executable, "-c", script], env=settings, text=True)

    assert [run(home=blocked), run(home=blocked)] == ["8 0\n", "8 1\n"]
    # What others could have written there is not run.
    (tmp_path / f"cofault-kernels-{os.getuid()}").chmod(0o777)
    assert run(home=blocked) == "8 0\n"
    assert [run(home=tmp_path), run(home=tmp_path)] == ["8 0\n", "8 1\n"]


def test_a_second_process_compiles_nothing_whatever_the_table():
    script = """
import sys, numpy as np
from cofault.roughsets import METHODS, find_reduct, kernels, rough_set_model, signature
table = np.random.default_rng(0).normal(size=(60, 4))
labels = table[:, 0] > 0
table[:, 3] = table[:, 0] > 1
table = table.astype(*sys.argv[1:])
for method in METHODS:
    find_reduct(table, labels, discrete=[3], model=rough_set_model(method))
signature(table, labels)
for kernel in (kernels.sorted_by, kernels.neighbour_sums, kernels.line_impurities):
    print(len(kernel.stats.cache_hits), len(kernel.stats.cache_misses))
"""
    subprocess.check_output([sys.executable, "-c", script, "float64", "C"])
    output = subprocess.check_output([sys.executable, "-c", script, "float32", "F"], text=True)
    assert output == "1 0\n" * 3
