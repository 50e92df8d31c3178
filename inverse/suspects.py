"""Gauges, and single readings, that disagree with the rest.

Each is left out in turn, and set against what the rest predict for it with the linearised model. The misfit's size is
inferred from the rest alone. As in Rosner's test for many outliers, the search goes on for a few rounds past the last
that was significant, since two bad gauges can hide one another.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, logsumexp

from damwright.inputs.quantities import Array, Indices
from damwright.inverse.likelihood import SIZES, Errors, Likelihood, Whitening, possible_shapes

_FALSE_ALARM = 0.02  # the chance that any gauge of a sound survey is named; and likewise any single reading
_DOUBT = 0.5  # the chance that a sound survey has a gauge that is doubted, though not named
_LEAST_MISFIT = 0.005  # no model of a dam is so exact that it can accuse a gauge of less
_ALIKE = 2.0  # candidates whose chances are this close, in logarithms, cannot be told apart and go together
_HIDDEN = 2  # rounds past the last significant one
_MOST_GAUGES, _MOST_READINGS = 1 / 3, 1 / 2  # the shares that may be left out


@dataclass(frozen=True, eq=False)
class Suspect:
    gauge: int
    readings: Indices
    whole: bool  # all the gauge's readings; otherwise one among several
    log_chance: float  # that the most discordant of a sound survey would disagree as much


def find_suspects(errors: Errors, residuals: Array, patterns: Array) -> tuple[list[Suspect], list[Suspect]]:
    """Those that disagree beyond doubt, and then the worst of the others if they are doubtful.

    `patterns` (readings, any) are all that may explain the residuals, the fitted parameters' effects included.
    """
    gauges = errors.gauge.max() + 1
    rounds: list[list[Suspect]] = []
    significant = 0
    while len(rounds) - significant <= _HIDDEN:
        rounds.append(worst := _most_discordant(errors, residuals, patterns))
        accused = worst[0].log_chance < np.log(_FALSE_ALARM)
        errors = errors.without(np.concatenate([each.readings for each in (worst if accused else worst[:1])]))
        lost = gauges - len(np.unique(errors.gauge[errors.kept]))
        if lost > _MOST_GAUGES * gauges or errors.kept.mean() < 1 - _MOST_READINGS:
            break
        if accused:
            significant = len(rounds)
    named = [
        each
        for worst in rounds[:significant]
        for each in (worst if worst[0].log_chance < np.log(_FALSE_ALARM) else worst[:1])
    ]
    return named, [each for each in rounds[significant] if each.log_chance < np.log(_DOUBT)]


def _most_discordant(errors: Errors, residuals: Array, patterns: Array) -> list[Suspect]:
    """The worst candidate first, and then any at other gauges that are about as bad."""
    numbers = np.unique(errors.gauge[errors.kept])
    members = [np.flatnonzero(errors.kept & (errors.gauge == number)) for number in numbers]
    singles = np.flatnonzero(errors.kept & (np.bincount(errors.gauge, errors.kept)[errors.gauge] > 1))
    levels = np.flatnonzero(SIZES >= _LEAST_MISFIT)
    tests = [
        _LeftOut(Likelihood(Whitening.of(errors, shape), patterns, levels), residuals)
        for shape in possible_shapes(errors)
    ]
    candidates = []
    for number, own in zip(numbers.tolist(), members, strict=True):
        squares, scaled, evidence = np.hstack([test.gauge(own, errors.computed) for test in tests])
        # A wrong scale is the commonest fault, and a test for it alone is the sharper.
        either = min(_log_chance(squares, len(own), evidence), _log_chance(scaled, 1, evidence))
        trials = len(members) * min(len(own), 2)
        candidates.append(Suspect(number, own, True, float(either + np.log(trials))))
    squares, evidence = np.concatenate([test.readings(singles) for test in tests], axis=2)
    for reading, chance in zip(singles, _log_chance(squares, 1, evidence), strict=True):
        candidates.append(Suspect(errors.gauge[reading], np.array([reading]), False, chance + np.log(len(singles))))
    candidates.sort(key=lambda each: each.log_chance)
    by_gauge: dict[int, Suspect] = {}
    for each in candidates:
        if each.log_chance < candidates[0].log_chance + _ALIKE:
            by_gauge.setdefault(each.gauge, each)
    return list(by_gauge.values())


def _log_chance(squares: Array, freedom: int, evidence: Array) -> Array:
    """Of so large a chi-squared, averaged along the last axis over misfits that have this log-evidence."""
    with np.errstate(divide="ignore"):
        tails = np.log(chdtrc(freedom, squares.clip(min=0)))
    tails = np.where(np.isfinite(tails), tails, -squares / 2)
    return np.asarray(logsumexp(evidence + tails, axis=-1) - logsumexp(evidence, axis=-1))


class _LeftOut:
    """Chi-squared for some readings given the rest, and the log-evidence of the rest alone, at each size of misfit.

    With Q the precision of all readings and r their residuals, the readings g differ from what the rest predict by
    inverse(Q_gg) (Q r)_g, and that difference has the precision Q_gg. In the weighted rows, Q is I - V V'.
    """

    def __init__(self, likelihood: Likelihood, residuals: Array) -> None:
        self._weights = likelihood.weights
        self._explained = likelihood.explained
        self._matrix = likelihood.whitening.matrix
        rows = likelihood.rows(residuals[None]) * self._weights
        self._left = rows - np.matvec(self._explained, np.vecmat(rows, self._explained))  # Q r
        [self._evidence] = likelihood.log_joint(residuals[None])
        self._evidence[0] += np.log(len(self._evidence))  # the least size stands for no misfit too

    def gauge(self, own: Indices, computed: Array) -> Array:
        """(3, sizes): chi-squared, the part of it that a wrong scale would explain, and the log-evidence."""
        weights, explained, left = self._weights[:, own], self._explained[:, own], self._left[:, own]
        inner = (1 + 1e-12) * np.eye(explained.shape[2]) - explained.swapaxes(1, 2) @ explained  # Woodbury's identity
        along = np.vecmat(left, explained)
        squares = np.vecdot(left, left) + np.vecdot(along, np.linalg.solve(inner, along[..., None])[..., 0])
        log_precision = np.linalg.slogdet(inner)[1] + 2 * np.log(weights).sum(axis=1)
        scale = weights * (self._matrix[own][:, own] @ computed[own])
        precision = (1 + 1e-12) * np.vecdot(scale, scale) - (np.vecmat(scale, explained) ** 2).sum(axis=1)
        scaled = np.vecdot(scale, left) ** 2 / precision.clip(min=1e-300)
        return np.array([squares, scaled, self._evidence - (log_precision - squares) / 2])

    def readings(self, singles: Indices) -> Array:
        """(2, readings, sizes): chi-squared and the log-evidence, with each reading left out on its own."""
        columns = self._matrix.T[singles]
        weighted = self._explained * self._weights[:, :, None]
        shared = np.array([((columns @ each) ** 2).sum(axis=1) for each in weighted]).T
        alone = columns**2 @ self._weights.T**2
        precision = np.maximum(alone - shared, 1e-12 * alone)
        squares = (columns @ (self._left * self._weights).T) ** 2 / precision
        return np.array([squares, self._evidence - (np.log(precision) - squares) / 2])
