"""The posterior of the parameters, sampled by emcee."""

from dataclasses import dataclass

import numpy as np

from damwright.inputs.quantities import Array
from damwright.inverse.fit import AS_GOOD, Fit
from damwright.inverse.fitting import Misfit, Priors, covariance, minimise, slopes
from damwright.inverse.resolution import unresolved

_LENGTH = 50  # autocorrelation times that the chain must last, after its burn-in
_DRIFT = 0.2  # standard deviations by which the means of its two halves may differ
_LEAST_STEPS, _THIN = 120, 4
_NEAR_BOUND = 0.15  # of an interval's width
_KEPT = 8000
_LEEWAYS = 0.3 * 1.5 ** np.arange(8)  # in standard deviations of the posterior


@dataclass(frozen=True, eq=False)
class Posterior:
    points: Array  # (samples, parameters), thinned
    converged: bool
    steps: int
    autocorrelation: float  # the longest, in steps
    effective_samples: int

    def ends(self, weights: Array | None = None) -> Array:
        """Of the 95 % intervals: (2, parameters)."""
        return np.quantile(self.points, [0.025, 0.975], axis=0, weights=weights, method="inverted_cdf")

    def cautious_ends(self, priors: Priors) -> Array:
        """Ends that hold whether values or their logarithms are uniform, and that reach a bound which is plausible."""
        plain, logarithmic = self.ends(), self.ends(np.exp(-priors.log_jacobian(self.points)))
        low, high = np.minimum(plain[0], logarithmic[0]), np.maximum(plain[1], logarithmic[1])
        ends, space = np.array([low, high]), priors.space
        bounds = np.array([np.zeros(len(space)), np.ones(len(space))])
        near = np.zeros(ends.shape, dtype=bool)
        for at, limits in ((ends, bounds), (space.values(ends), space.values(bounds))):
            near |= np.abs(at - limits) < _NEAR_BOUND * np.ptp(at, axis=0)
        return np.where(near, bounds, ends)


def sample(fit: Fit, random: np.random.Generator, max_steps: int) -> Posterior:
    """Run until the chain is long against its autocorrelation, and no longer drifts. Walkers start at all the fits."""
    import emcee

    from damwright.inverse.jumps import Jumps

    def log_probability(points: Array) -> Array:
        found = np.full(len(points), -np.inf)
        if (inside := ((points >= 0) & (points <= 1)).all(axis=1)).any():
            points = points[inside]
            found[inside] = fit.likelihood(fit.misfit.residuals(points)) + fit.misfit.priors.log_density(points)
        return found

    count = len(fit.best)
    walkers = max(96, 12 * count)
    jumps = Jumps()
    # Differential evolution follows ridges; its short steps serve where they are curved.
    moves = [(emcee.moves.MHMove(jumps), 0.6), (emcee.moves.DEMove(), 0.2), (emcee.moves.DEMove(gamma0=0.25), 0.2)]
    sampler = emcee.EnsembleSampler(walkers, count, log_probability, moves=moves, vectorize=True)
    starts = np.stack([_first_walkers(fit.misfit, point, walkers, random) for point in fit.points], axis=1)
    seed = np.random.RandomState(random.integers(2**31)).get_state()
    state = emcee.State(starts.reshape(-1, count)[:walkers], random_state=seed)
    chain, steps, converged = starts, 0, False
    while not converged and steps < max_steps:
        jumps.fit(chain.reshape(-1, count), random)
        more = min(max(_LEAST_STEPS, steps // 3), max_steps - steps)
        state = sampler.run_mcmc(state, -(-more // _THIN), thin_by=_THIN, skip_initial_state_check=True)
        steps, chain = _THIN * sampler.iteration, sampler.get_chain(discard=sampler.iteration // 3)
        with np.errstate(invalid="ignore"):  # of a walker that never moved
            time = float(np.nan_to_num(emcee.autocorr.integrated_time(chain, tol=0), nan=len(chain)).max().clip(min=1))
        early, late = (half.mean(axis=(0, 1)) for half in np.array_split(chain, 2))
        steady = (np.abs(early - late) <= _DRIFT * chain.std(axis=(0, 1))).all()
        converged = bool(len(chain) >= _LENGTH * time and steady)
    points = chain[:: max(1, len(chain) * walkers // _KEPT)].reshape(-1, count)
    return Posterior(points, converged, steps, _THIN * time, int(len(chain) * walkers / time))


def _first_walkers(misfit: Misfit, best: Array, count: int, random: np.random.Generator) -> Array:
    """Draws about the best fit, chosen by their likelihood so that none starts stranded."""
    draws = random.multivariate_normal(best, covariance(slopes(misfit, best)), 50 * count, method="eigh")
    draws = 1 - np.abs(1 - np.abs(draws) % 2)  # reflected at the bounds
    scores = misfit.squares(draws) / 2 - random.gumbel(size=len(draws))
    return np.asarray(draws[np.argsort(scores)[:count]])


def centre(fit: Fit, points: Array, given: Array) -> Array:
    """On a curved ridge the medians lie off the ridge, so move them until they fit nearly as well as the best fit.

    A parameter that the readings do not resolve starts from its `given` value instead, unless that is NaN.
    """
    median = np.where(unresolved(fit) & np.isfinite(given), given, np.median(points, axis=0))
    spread = points.std(axis=0) + 1e-12
    point = points[(((points - median) / spread) ** 2).sum(axis=1).argmin()]
    for leeway in _LEEWAYS:

        def tethered(trial: Array, leeway: float = leeway) -> Array:
            return np.hstack([fit.misfit(trial), (trial - median) / (leeway * spread)])

        point = minimise(tethered, point)
        if fit.misfit.squares(point[None])[0] <= fit.misfit.squares(fit.points)[0] + 2 * AS_GOOD:
            return point
    return fit.best
