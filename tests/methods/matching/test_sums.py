import numpy as np
from scipy.stats import multivariate_t

from cofault.methods.matching import sums


def test_the_misfit_is_a_mixture_of_student_densities_at_the_summed_examples(monkeypatch):
    monkeypatch.setattr(sums, "DAMPED_SHARE", 0)
    random = np.random.default_rng(0)
    first, second = random.normal(scale=5, size=(2, 1, 8, 3))
    points = random.normal(scale=5, size=(6, 3))

    shape = np.eye(3) + sums.SMOOTHING * (np.cov(first[0].T) + np.cov(second[0].T))
    kernels = [multivariate_t(at, shape, sums.DEGREES_OF_FREEDOM) for at in first[0] + second[0]]
    expected = -np.log(np.mean([kernel.pdf(points) for kernel in kernels], axis=0))
    constant = multivariate_t(np.zeros(3), df=sums.DEGREES_OF_FREEDOM).logpdf(np.zeros(3))

    misfit = sums.Sums([first, second], healthy=np.zeros((1, 3))).misfit({0, 1}, points)
    np.testing.assert_allclose(misfit, expected + constant, rtol=1e-5)
