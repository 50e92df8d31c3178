"""How far a study's answer can be trusted: its misfit, its gauges, and what the readings leave open."""

from dataclasses import replace

import numpy as np
import pandas as pd

from damwright.inputs.quantities import Array, Indices
from damwright.inverse import fitting, resolution
from damwright.inverse.findings import Findings
from damwright.inverse.fit import Fit, Fits
from damwright.inverse.forward import Forward
from damwright.inverse.model_error import ASSUMED

_NEXT_GAUGES = 3
_NOTABLE = 1.5  # a misfit that raises the errors by less than this factor gets no notice


def diagnose(forward: Forward, fits: Fits, findings: Findings) -> None:
    if not forward.problem.cheap:
        findings.summary["surrogate_error"] = fits.surrogate_error
    if not fits.converged:
        findings.failures.append(
            "back-analysis: the surrogate is not yet accurate where the answer lies. Raise "
            "back_analysis.max_runs; finished runs are kept."
        )
        return
    for judge in (_misfit, _gauges, _model_error, _resolution, _next_gauges):
        judge(forward, fits, findings)


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(values**2)))


def _misfit(forward: Forward, fits: Fits, findings: Findings) -> None:
    fit, observed = fits.narrow, forward.observed
    computed = fit.misfit.model(fit.points)[0]
    misfit = fit.misfit_size * forward.known_errors(computed).amplitude(computed)
    factor = _rms((np.hypot(misfit, forward.errors) / forward.errors)[fits.kept])
    correlation = fit.likelihood.whitening.correlation if fit.misfit_size else None
    findings.summary["error_factor"] = factor
    findings.summary["misfit"] = {"size": _rms(misfit), "share": fit.misfit_size, "correlation": correlation}
    if factor > _NOTABLE and (forward.noise.any() or fit.misfit_size > 0.01):
        worst = int(np.abs(fits.kept * (computed - observed) / np.hypot(misfit, forward.errors)).argmax())
        stated = f", or {factor:.3g} times their stated error" if forward.noise.any() else ""
        hint = " Most have the opposite sign to the computed ones." if np.mean(computed * observed < 0) > 0.5 else ""
        findings.notices.append(
            f"The best fit misses the readings by about {100 * fit.misfit_size:.2g} %{stated}, and the intervals "
            f"allow for that. The worst is {forward.problem.label(worst)}: {observed[worst]:.4g} against "
            f"{computed[worst]:.4g} computed.{hint}"
        )


def _gauges(forward: Forward, fits: Fits, findings: Findings) -> None:
    """Predict each gauge from a fit to the others, and name those that disagree."""
    fit, observed, summary = fits.narrow, forward.observed, findings.summary
    gauge = forward.known_errors(observed).gauge
    predicted = np.full(len(observed), np.nan)
    if len(forward.gauges) > 1:
        for number in range(len(forward.gauges)):
            predicted[gauge == number] = _predicted_without(fit, np.flatnonzero(gauge == number))
        errors = predicted - observed
        by_gauge = {name: _rms(errors[gauge == number]) for number, name in enumerate(forward.gauges)}
        summary["left_out"] = {"rms_error": _rms(errors), "rms_error_kept": _rms(errors[fits.kept]), "gauges": by_gauge}
    suspect = np.zeros(len(observed), dtype=bool)
    fate = "It is fitted all the same" if forward.settings.keep_suspects else "It is left out of the fit"
    for each in fits.suspects:
        suspect[each.readings] = True
        expected = predicted if each.whole else fit.misfit.model(fit.points)[0]
        worst = each.readings[np.abs(expected - observed)[each.readings].argmax()]
        what = "Gauge" if each.whole else "A reading of gauge"
        findings.notices.append(
            f"{what} {forward.gauges[each.gauge]} disagrees with the rest: {forward.problem.label(worst)} is "
            f"{observed[worst]:.4g}, where they predict {expected[worst]:.4g}. {fate}. Check the gauge, and the "
            "model near it."
        )
    summary["suspect_gauges"] = list(dict.fromkeys(forward.gauges[each.gauge] for each in fits.suspects))
    rows = {"reading": range(len(observed)), "observed": observed, "predicted": predicted, "suspect": suspect}
    findings.tables["left-out"] = pd.DataFrame(rows)


def _predicted_without(fit: Fit, readings: Indices) -> Array:
    """A weak pull to the middle of the bounds makes a parameter that only this gauge fixes forget it."""
    whitening = fit.likelihood.whitening
    others = ~np.isin(np.arange(len(whitening.gains)), readings)
    rest = fit.under(replace(fit.likelihood, whitening=replace(whitening, matrix=whitening.matrix * others[:, None])))

    def residuals(points: Array) -> Array:
        return np.hstack([rest.misfit(points), (points - 0.5) / fitting.UNIFORM_DEVIATION])

    return np.asarray(fit.misfit.model(fitting.minimise(residuals, fit.best, 1e-6)[None])[0, readings])


def _model_error(forward: Forward, fits: Fits, findings: Findings) -> None:
    error = fits.model_error
    effects = error.patterns[: len(forward.observed)].T
    findings.summary["model_error"] = {name: _rms(effect) for name, effect in zip(error.names, effects, strict=True)}
    for name, cause in error.failures.items():
        findings.notices.append(
            f"The run with {name} failed, so the intervals take that error as {ASSUMED:.0%} of the readings. {cause}"
        )


def _resolution(forward: Forward, fits: Fits, findings: Findings) -> None:
    fit, space = fits.narrow, forward.log_space
    open_ended = resolution.unresolved(fit)
    leaning = resolution.set_by_bounds(fit)
    findings.summary["unresolved"] = space.chosen(open_ended | leaning.any(axis=1))
    findings.summary["set_by_bounds"] = {
        name: space.chosen(others) for name, others in zip(space.names, leaning, strict=True) if others.any()
    }
    if open_ended.any():
        names = ", ".join(space.chosen(open_ended))
        findings.notices.append(f"The readings cannot resolve {names}: do not rely on one value.")
    for name, others in findings.summary["set_by_bounds"].items():
        findings.notices.append(
            f"The interval of {name} is set by a bound of {' and '.join(others)}, not by the readings."
        )
    methods = findings.summary["methods"]
    intervals = (methods.get("posterior") or methods.get("least-squares") or {}).get("intervals", {})
    spanning = [
        name
        for name, ends in intervals.items()
        if np.allclose(ends, forward.problem.bounds[name], atol=0) and name not in findings.summary["unresolved"]
    ]
    if spanning:
        findings.notices.append(
            f"The readings fix {', '.join(spanning)} for this model, but with the model's own error the true value "
            "may lie anywhere within the bounds."
        )
    if len(fit.points) > 1 and fitting.WIDTH_95 * fitting.deviations(fit.jacobian, bounded=False).max() < 1:
        other = ", ".join(f"{value:.4g}" for value in space.values(fit.points[1]))
        findings.notices.append(f"A separate answer fits the readings about as well: {other}.")


def _next_gauges(forward: Forward, fits: Fits, findings: Findings) -> None:
    """A new gauge is taken to be as good as those there are. Each of the model's errors is an unknown of its own."""
    fit, problem, count = fits.wide, forward.problem, len(forward.observed)
    [outputs] = fits.all_outputs(fit.best[None])
    doubted = findings.summary["suspect_gauges"]
    others = [
        output
        for output in range(count, len(outputs))
        if output != problem.response and problem.gauge(output) not in doubted
    ]
    findings.summary["next_gauges"] = []
    if not others:
        return
    patterns = fits.model_error.patterns / fitting.UNIFORM_DEVIATION  # `covariance` gives each that deviation
    rows = np.nan_to_num(np.hstack([fitting.slopes(fits.all_outputs, fit.best), patterns]))
    plain = replace(fit.likelihood, patterns=patterns[:count, :0])
    priors = np.pad(fit.jacobian[count:], ((0, 0), (0, patterns.shape[1])))
    jacobian = np.vstack([plain.standardised(rows[:count].T).T, priors])
    misfit = fit.misfit_size * forward.known_errors(outputs[:count]).amplitude(outputs)
    variances = np.median(forward.errors) ** 2 + misfit**2 + (fits.model_error.scatter**2).sum(axis=1)
    candidates = (rows / np.sqrt(variances)[:, None])[others]
    for row, factors in resolution.most_telling(jacobian, np.nan_to_num(candidates), _NEXT_GAUGES, len(fit.best)):
        advice = {"reading": problem.label(others[row]), "narrows_to": forward.space.named(factors)}
        findings.summary["next_gauges"].append(advice)
