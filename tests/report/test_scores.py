import pytest
from report.pages import text_of
from scipy.stats import binomtest

from cofault import Diagnosis, Finding
from cofault.evaluation import Comparison, Truth, score
from cofault.metrics import Share
from cofault.report import of_comparison, of_evaluation
from cofault.report.scores import interval

ODD = "<b>leak</b>"


def scores(*said):
    """Each run holds the odd fault, and was given one name."""
    findings = (Finding(name, 1.0, 61.0, None, 0.9, ()) for name in said)
    diagnoses = [Diagnosis("a", f"r{at}", "faulty", (one,)) for at, one in enumerate(findings)]
    return score(diagnoses, [Truth({ODD: 1.0})] * len(said), [ODD, "clog"])


def test_an_evaluation():
    page = of_evaluation(scores(ODD, ODD, "clog")).html
    text = text_of(page)
    assert "2 of 3 runs diagnosed exactly" in text
    assert f"{ODD} 66.7% 2 of 3 runs 0 60 s, at worst 60 s clog (1)" in text
    assert f"r2 {ODD} clog" in text
    assert ODD not in page and len(page) < 50_000


def test_a_comparison_puts_the_best_first_and_says_what_is_missing():
    compared = Comparison()
    compared.update(poor=scores("clog", ODD), good=scores(ODD, ODD))
    compared.unusable["other"] = "it needs groups"
    text = text_of(of_comparison(compared).html)
    assert "Best, with 2 of 2 runs exact: good" in text
    assert text.index("good 100%") < text.index("poor 50.0%")
    assert "other cannot use this data: it needs groups" in text


@pytest.mark.parametrize(("count", "total"), [(0, 1), (3, 7), (30, 30), (208, 212)])
def test_the_interval_is_wilsons(count, total):
    theirs = binomtest(count, total).proportion_ci(method="wilson")
    assert interval(Share(count, total)) == pytest.approx(tuple(theirs), abs=1e-4)
