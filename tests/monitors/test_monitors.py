import numpy as np
import pytest
from sklearn.utils.estimator_checks import check_estimator

from cofault.errors import InputError
from cofault.monitors import ICAMonitor, PCAMonitor, kernel_limit, spe_limit, t2_limit

both = pytest.mark.parametrize("monitor", [PCAMonitor, ICAMonitor])


def plant(rows, seed):
    """Three hidden causes, seen by eight noisy channels in different units."""
    mixing = np.random.default_rng(0).normal(size=(3, 8))
    random = np.random.default_rng(seed)
    values = random.normal(size=(rows, 3)) @ mixing + 0.2 * random.normal(size=(rows, 8))
    return (values + 5) * np.geomspace(1e-3, 1e4, 8)


def test_worked_limits():
    limits = t2_limit(100, 3), spe_limit(2, 3), kernel_limit([1, 2, 3, 4, 5], bandwidth=1)
    assert limits == pytest.approx((12.3395, 7.9966, 6.6826), abs=1e-4)


def test_the_cross_validated_kernel_limit_is_near_the_true_quantile():
    samples = np.random.default_rng(0).exponential(size=5000)
    assert kernel_limit(samples) == pytest.approx(np.log(100), rel=0.05)


def test_pca_statistics_are_those_of_the_textbook():
    healthy, rows = plant(700, 1), plant(5, 2)
    variances, axes = np.linalg.eigh(np.corrcoef(healthy.T))
    expected = []
    for row in (rows - healthy.mean(axis=0)) / healthy.std(axis=0, ddof=1):
        scores = axes[:, -3:].T @ row
        expected.append([sum(scores**2 / variances[-3:]), sum((row - axes[:, -3:] @ scores) ** 2)])
    np.testing.assert_allclose(PCAMonitor(3).fit(healthy).statistics(rows), expected)


@both
def test_each_limit_is_passed_about_as_often_as_asked(monitor):
    fitted = monitor(alpha=0.05).fit(plant(2000, 1))
    passed = (fitted.statistics(plant(10_000, 2)) > fitted.limits_).mean(axis=0)
    assert passed == pytest.approx([0.05, 0.05], abs=0.015)


@both
def test_contributions_sum_to_the_statistics_and_point_at_a_bias(monitor):
    fitted, rows = monitor().fit(plant(500, 1)), plant(50, 2)
    rows[:, 4] += 10 * fitted.scale_[4]
    shares = fitted.contributions(rows)
    np.testing.assert_allclose(shares.sum(axis=2), fitted.statistics(rows))
    # Contributions smear over correlated channels, those to I² most of all.
    ranked = np.argsort(-(shares / fitted.limits_[:, None]).sum(axis=(0, 1)))
    assert 4 in ranked[: 1 if monitor is PCAMonitor else 2]
    assert (fitted.predict(rows) == -1).all()


def test_ica_separates_peaked_and_flat_sources():
    random = np.random.default_rng(0)
    sources = np.hstack([random.laplace(size=(2000, 3)), random.uniform(size=(2000, 3))])
    scores = ICAMonitor(6).fit_transform(sources @ random.normal(size=(6, 6)))
    assert np.abs(np.corrcoef(sources.T, scores.T)[:6, 6:]).max(axis=1).min() > 0.99


def test_ica_is_not_pca_again():
    rows = plant(500, 1)
    first, second = (m().fit(rows).statistics(rows)[:, 0] for m in (PCAMonitor, ICAMonitor))
    assert np.abs(first / second - 1).max() > 0.1


@both
def test_order_and_units_do_not_matter(monitor):
    rows = plant(500, 1)
    other = rows[:, ::-1] * np.arange(1, 9) - 3
    statistics = [monitor().fit(table).statistics(table) for table in (rows, other)]
    np.testing.assert_allclose(*statistics, rtol=1e-6)


@both
def test_constant_and_duplicate_channels_are_watched(monitor):
    rows = plant(500, 1)
    rows = np.column_stack([rows, rows[:, 0], np.full(500, 0.1)])
    fitted = monitor().fit(rows)
    assert (fitted.predict(rows) == 1).mean() > 0.95
    rows[:, -1] = 0.11
    assert (fitted.predict(rows) == -1).all()


@pytest.mark.parametrize(
    ("attempt", "cause"),
    [
        (lambda: PCAMonitor(9).fit(plant(50, 1)), "from 1 to 8"),
        (lambda: PCAMonitor(alpha=1).fit(plant(50, 1)), "alpha"),
        (lambda: ICAMonitor().fit(np.ones((9, 2))), "constant"),
        (lambda: t2_limit(3, 3), "no limit"),
        (lambda: spe_limit(np.nan, 1), "mean nan"),
        (lambda: kernel_limit([]), "at least one"),
        (lambda: kernel_limit([1, 2], bandwidth=0), "above 0"),
    ],
)
def test_refusals(attempt, cause):
    with pytest.raises(InputError, match=cause):
        attempt()


@both
def test_they_keep_scikit_learns_contract(monitor):
    check_estimator(monitor(), on_skip=None)
