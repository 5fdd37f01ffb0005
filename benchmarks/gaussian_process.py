"""A Gaussian process for emulators, tuned by its marginal likelihood.

It has a length for each input and a noise level, and takes the likelier of two kernels. The noise
may fall to 1e-13 of the signal's variance, far below what scikit-learn's defaults allow.
"""

import numpy as np
from scipy.linalg import cho_solve, lapack
from scipy.optimize import minimize
from scipy.spatial.distance import cdist


def squared_exponential(squares):
    """The kernel, and minus twice its slope by the squared distance."""
    kernel = np.exp(-squares / 2)
    return kernel, kernel


def matern(squares):
    r = np.sqrt(5 * squares)
    return (1 + r + r**2 / 3) * np.exp(-r), 5 / 3 * (1 + r) * np.exp(-r)


def surprise(logs, X, y, kernel):
    """Minus the log-likelihood of a row, at the best variance, and its gradient."""
    scaled, noise, rows = X / np.exp(logs[:-1]), np.exp(logs[-1]), len(y)
    covariance, slopes = kernel(cdist(scaled, scaled, "sqeuclidean"))
    factor, failed = lapack.dpotrf(covariance + noise * np.eye(rows), lower=True)
    if failed:
        return 1e6, np.zeros_like(logs)
    weights, inverse = cho_solve((factor, True), y), lapack.dpotri(factor, lower=True)[0]
    variance = y @ weights / rows
    by_covariance = inverse + np.tril(inverse, -1).T - np.outer(weights, weights) / variance
    pulls = by_covariance * slopes
    by_lengths = pulls.sum(axis=1) @ scaled**2 - (pulls @ scaled * scaled).sum(axis=0)
    gradient = np.r_[by_lengths, noise * np.trace(by_covariance) / 2] / rows
    return np.log(variance) / 2 + np.log(factor.diagonal()).mean(), gradient


class GaussianProcess:
    def fit(self, X, y):
        self.centre, self.lengths, self.mean = X.mean(axis=0), X.std(axis=0), y.mean()
        X, y, columns = (X - self.centre) / self.lengths, y - self.mean, X.shape[1]
        bounds = [(-3, 9)] * columns + [(np.log(1e-13), 0)]
        fits = [
            (minimize(surprise, start, (X, y, kernel), "L-BFGS-B", True, bounds=bounds), kernel)
            for kernel in (squared_exponential, matern)
            for start in ([1] * columns + [-8], [0] * columns + [-4])
        ]
        best, self.kernel = min(fits, key=lambda fit: fit[0].fun)
        self.lengths, self.rows = self.lengths * np.exp(best.x[:-1]), X / np.exp(best.x[:-1])
        noise = np.exp(best.x[-1]) * np.eye(len(y))
        self.weights = np.linalg.solve(self._covariance(self.rows) + noise, y)
        return self

    def predict(self, X):
        return self._covariance((X - self.centre) / self.lengths) @ self.weights + self.mean

    def _covariance(self, scaled):
        return self.kernel(cdist(scaled, self.rows, "sqeuclidean"))[0]
