"""Proposals for a chain that do not depend on where a walker is, so that it can cross between separate answers."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture

from damwright.inputs.quantities import Array

_COMPONENTS = 10
_FITTED = 1500  # samples
_FREEDOM = 8  # of Student's t, whose tails reach where the samples have not yet been


class Jumps:
    """A mixture of t distributions, shaped like the samples so far. It is a proposal for emcee's `MHMove`."""

    def fit(self, points: Array, random: np.random.Generator) -> None:
        points = random.permutation(points)[:_FITTED]
        middle = points.mean(axis=0)
        root = np.linalg.cholesky(np.cov(points.T) + np.diag(1e-12 * points.var(axis=0) + 1e-24))
        components = int(np.clip(len(points) // (10 * len(middle)), 1, _COMPONENTS))
        mixture = GaussianMixture(components, reg_covar=1e-6, max_iter=20, random_state=int(random.integers(2**31)))
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # any mixture will do
            mixture.fit(np.linalg.solve(root, (points - middle).T).T)
        self._shares = mixture.weights_
        self._means = middle + mixture.means_ @ root.T
        self._roots = root @ np.linalg.cholesky(mixture.covariances_)
        self._inverses = np.linalg.inv(self._roots)
        self._log_heights = np.log(self._shares) - np.linalg.slogdet(self._roots)[1]

    def _log_density(self, points: Array) -> Array:
        squares = (((points - self._means[:, None]) @ self._inverses.swapaxes(1, 2)) ** 2).sum(axis=2)
        each = self._log_heights[:, None] - (_FREEDOM + points.shape[1]) / 2 * np.log1p(squares / _FREEDOM)
        return np.asarray(np.logaddexp.reduce(each, axis=0))

    def __call__(self, points: Array, random: np.random.RandomState) -> tuple[Array, Array]:
        """New points, and the logarithms of Hastings' ratios."""
        chosen = random.choice(len(self._shares), len(points), p=self._shares)
        steps = random.standard_normal(points.shape) / np.sqrt(random.chisquare(_FREEDOM, (len(points), 1)) / _FREEDOM)
        proposed = self._means[chosen] + np.matvec(self._roots[chosen], steps)
        return proposed, self._log_density(points) - self._log_density(proposed)
