"""The methods of a study that give parameters. Each answer is confirmed by a real run."""

from dataclasses import replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy.stats import t as student

from damwright.inputs.quantities import Array
from damwright.inverse import fitting
from damwright.inverse.findings import Findings, JointSamples
from damwright.inverse.fit import AS_GOOD, AT_BOUND, Fit, Fits
from damwright.inverse.forward import Forward
from damwright.inverse.networks import Inverter
from damwright.inverse.patterns import Patterns
from damwright.inverse.posterior import Posterior, centre, sample
from damwright.inverse.refinement import real_squares
from damwright.inverse.resolution import unresolved
from damwright.inverse.search import search

_POOR_FIT = 3.0  # standard deviations
_SAME = 0.05  # likewise: a run this close to an answer stands for it


def _hull(ends: Array, others: Array) -> Array:
    return np.array([np.minimum(ends[0], others[0]), np.maximum(ends[1], others[1])])


class Estimates:
    def __init__(self, forward: Forward, findings: Findings) -> None:
        self.forward = forward
        self.findings = findings
        self.space = forward.log_space

    @cached_property
    def fits(self) -> Fits:
        return search(self.forward)

    @cached_property
    def _scatter(self) -> Array:
        """Half the 95 % range of the answer under a further variant like those given, by Student's t."""
        fit, problem = self.fits.narrow, self.forward.problem
        values = self.space.values(fit.best)
        if problem.variants is None or len(found := problem.variants(values)) < 2:
            return np.zeros(len(values))
        departures = (found - found.mean(axis=0))[:, : len(fit.misfit.observed)]
        misfits = [replace(fit.misfit, observed=fit.misfit.observed - each) for each in departures]
        answers = np.array([fitting.minimise(misfit, fit.best) for misfit in misfits])
        self.findings.summary["variant_answers"] = self.space.named(self.space.values(answers).T)
        factor = student.ppf(0.975, len(found) - 1) * np.sqrt(1 + 1 / len(found))
        return np.asarray(factor * answers.std(axis=0, ddof=1))

    def least_squares(self) -> None:
        narrow, wide = self.fits.narrow, self.fits.wide
        ends = self._linearised(narrow, cautious=False), self._linearised(wide, cautious=wide is not narrow)
        details = self._intervals(narrow.best, *ends)
        details["correlations"] = self._correlations(fitting.covariance(narrow.jacobian))
        self._record("least-squares", self._sound(narrow.best, AS_GOOD), details)

    def _sound(self, point: Array, tolerance: float) -> Array:
        """The values at a point; or, if the surrogate flattered it, those of the nearest run that fits well.

        A run fits well if its chi-squared is within `tolerance` of the best run's.
        """
        if self.forward.problem.cheap:
            return self.space.values(point)
        fit = self.fits.narrow
        steps = real_squares(self.forward, fit)[0] - point
        distances = np.linalg.norm(np.hstack([steps @ fit.jacobian.T, steps / fitting.UNIFORM_DEVIATION]), axis=1)
        if distances.min() > _SAME:
            self.forward.readings(point[None])
        points, squares = real_squares(self.forward, fit)
        good = points[squares <= squares.min() + tolerance]
        return self.space.values(good[np.linalg.norm(good - point, axis=1).argmin()])

    def _linearised(self, fit: Fit, cautious: bool) -> Array:
        """The ends (2, parameters) of the 95 % intervals. Student's t allows for a misfit whose size was inferred.

        They are linearised in the values and, if `cautious`, in their logarithms too.
        """
        freedom = max(len(self.forward.gauges) - len(self.space), 3)
        factor = student.ppf(0.975, freedom) if fit.misfit_size else fitting.WIDTH_95 / 2
        reach = np.outer([-factor, factor], fitting.deviations(fit.jacobian, bounded=False))
        values = self.space.values(fit.best) + reach * fitting.slopes(self.space.values, fit.best).diagonal()
        ends = self.space.points(values.clip(self.space.low, self.space.high))
        return _hull(ends, fit.best + reach) if cautious else ends

    def posterior(self) -> None:
        fits, forward = self.fits, self.forward
        if not fits.converged:
            return
        narrow = sample(fits.narrow, forward.random("posterior"), forward.settings.max_steps)
        wide, ends = self._with_model_error() if fits.model_error.names else (narrow, narrow.ends())
        median = np.median(narrow.points, axis=0)
        samples = self.space.values(narrow.points)
        slowest = max(narrow, wide, key=lambda each: (not each.converged, each.autocorrelation))
        details = {
            "converged": slowest.converged,
            "medians": self.space.named(self.space.values(median)),
            **self._intervals(median, narrow.ends(), ends),
            "correlations": self._correlations(np.atleast_2d(np.cov(samples.T))),
            "steps": slowest.steps,
            "autocorrelation_steps": slowest.autocorrelation,
            "effective_samples": slowest.effective_samples,
        }
        answer = self._sound(centre(fits.narrow, narrow.points, forward.start), 4 * AS_GOOD)
        self._record("posterior", answer, details)
        self.findings.tables["posterior"] = pd.DataFrame(samples, columns=self.space.names)
        if not slowest.converged:
            self.findings.failures.append(
                f"back-analysis: the posterior's chain has not converged after {slowest.steps} steps, with an "
                f"autocorrelation time of {slowest.autocorrelation:.0f} or more. Raise back_analysis.max_steps, or "
                "fix parameters that the readings do not resolve."
            )

    def _with_model_error(self) -> tuple[Posterior, Array]:
        """The wide posterior, and the ends of its intervals."""
        forward, fit, error = self.forward, self.fits.wide, self.fits.model_error
        found = sample(fit, forward.random("wide posterior"), forward.settings.max_steps)
        factors = fit.likelihood.factors(fit.misfit.residuals(found.points), forward.random("factors"))
        values = self.space.values(found.points)
        self.findings.with_model_error = JointSamples(values, factors[:, : len(error.names)], error.values)
        # Where many bounds cut the posterior, its mass can lie to one side of the best fit.
        half = fitting.WIDTH_95 / 2 * fitting.deviations(fit.jacobian)
        return found, _hull(found.cautious_ends(forward.priors), fit.best + np.array([-half, half]))

    def network(self, kind: Literal["rbf", "bp"], weights: Array) -> None:
        forward, sets, space = self.forward, self.forward.sets, self.forward.space
        observed = self._mended_readings()
        patterns = Patterns(sets["training"], forward.noise, observed)
        inverter = Inverter(kind, sets["training"], sets["validation"], patterns, weights, forward.random(kind))
        [point] = inverter(observed[None])
        setting = "spread" if kind == "rbf" else "hidden"
        details = {
            setting: inverter.setting,
            "neurons": len(getattr(inverter.network, "centres_", [])) if kind == "rbf" else inverter.setting,
            "validation_error": inverter.validation_error,
            "test_error": inverter.error(sets["test"]),
            "outside_training": patterns.is_unseen(observed) or bool((np.abs(point - 0.5) > 0.55).any()),
        }
        self._record(kind, space.values(point.clip(0, 1)), details)
        curve = {"value": map(float, inverter.curve), "error": inverter.curve.values()}
        self.findings.add_rows("validation", pd.DataFrame({"method": kind, "setting": setting, **curve}))
        true, predicted = space.values(sets["test"].points), space.values(inverter(sets["test"].readings))
        rows = {"sample": np.arange(1, len(true) + 1).repeat(len(space)), "parameter": space.names * len(true)}
        rows |= {"true": true.ravel(), "predicted": predicted.ravel()}
        self.findings.add_rows("test", pd.DataFrame({"method": kind, **rows}))
        if details["outside_training"]:
            self.findings.notices.append(
                f"The readings lie outside what the {kind.upper()} network saw, so its answer is an extrapolation."
            )

    def _mended_readings(self) -> Array:
        """A network needs every reading, so the best fit's stand in for those that are left out."""
        fit = self.fits.narrow
        return np.where(self.fits.kept, self.forward.observed, fit.misfit.model(fit.points)[0])

    def _intervals(self, middle: Array, narrow: Array, wide: Array) -> dict[str, Any]:
        """From the ends (2, parameters) without and with the model's error. The wide are made to hold the narrow."""
        both = middle + np.array([[-1], [1]]) * np.hypot(_hull(narrow, wide) - middle, self._scatter)
        ends = {"intervals": both, "reading_intervals": narrow}
        return {key: self.space.named(self.space.values(each.clip(0, 1)).T) for key, each in ends.items()}

    def _correlations(self, covariance: Array) -> dict[str, Any]:
        return dict(zip(self.space.names, map(self.space.named, fitting.correlation(covariance)), strict=True))

    def _record(self, method: str, values: Array, details: dict[str, Any]) -> None:
        forward, fit, kept = self.forward, self.fits.narrow, self.fits.kept
        # The posterior's centre is never on a bound, but it is pressed against one that the best fit is on.
        point = fit.best if method == "posterior" else self.space.points(values)
        pressed = (np.abs(point - 0.5) > 0.5 - AT_BOUND) & ~unresolved(fit)
        entry = {"parameters": self.space.named(values), "at_bound": self.space.chosen(pressed), **details}
        self.findings.summary["methods"][method] = entry
        computed = forward.runs(values[None])[0, : len(forward.observed)]
        entry["confirmed"] = bool(np.isfinite(computed).all())
        if not entry["confirmed"]:
            cause = forward.runs.cause(values)
            self.findings.failures.append(f"back-analysis: the run at the answer of {method} failed. {cause}")
            return
        residuals = computed - forward.observed
        entry["rms_misfit"] = float(np.sqrt(np.mean(residuals**2)))
        entry["rms_misfit_kept"] = float(np.sqrt(np.mean(residuals**2, where=kept)))
        entry["rms_misfit_in_errors"] = float(np.sqrt(np.mean((residuals / forward.errors) ** 2, where=kept)))
        if method in ("rbf", "bp") and forward.noise.any() and entry["rms_misfit_in_errors"] > _POOR_FIT:
            self.findings.notices.append(
                f"The {method.upper()} network's answer misses the readings by {entry['rms_misfit_in_errors']:.3g} "
                "times their error. Prefer least squares or the posterior."
            )
        rows = {"reading": range(len(computed)), "observed": forward.observed, "error": forward.noise}
        self.findings.add_rows("fit", pd.DataFrame({"method": method, **rows, "computed": computed}))
