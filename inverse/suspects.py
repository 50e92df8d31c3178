"""Gauges, and single readings, that disagree with the rest.

Each is left out in turn, and set against what the rest predict for it with the linearised model. The misfit's size is
inferred from the rest alone. As in Rosner's test for many outliers, the search goes on for a few rounds past the last
that was significant, since two bad gauges can hide one another.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import chdtrc, logsumexp

from damwright.inputs.quantities import Array, Indices
from damwright.inverse.likelihood import SIZES, Errors, Likelihood, Whitening, possible_decays

_FALSE_ALARM = 0.01  # the chance that any gauge of a sound survey is named; and likewise any single reading
_LEAST_MISFIT = 0.01  # no model of a dam is so exact that it can accuse a gauge of less
_ALIKE = 3.0  # candidates whose chances are this close, in logarithms, cannot be told apart and go together
_HIDDEN = 2  # rounds past the last significant one
_MOST_GAUGES, _MOST_READINGS = 1 / 3, 1 / 2  # the shares that may be left out


@dataclass(frozen=True, eq=False)
class Suspect:
    gauge: int
    readings: Indices
    whole: bool  # all the gauge's readings; otherwise one among several
    log_chance: float  # that the most discordant of a sound survey would disagree as much


def find_suspects(errors: Errors, residuals: Array, patterns: Array) -> list[Suspect]:
    """`patterns` (readings, any) are all that may explain the residuals, the fitted parameters' effects included."""
    gauges = errors.gauge.max() + 1
    removed: list[Suspect] = []
    significant = 0
    quiet_rounds = 0
    while quiet_rounds <= _HIDDEN and (worst := _most_discordant(errors, residuals, patterns)):
        accused = worst[0].log_chance < np.log(_FALSE_ALARM)
        worst = worst if accused else worst[:1]
        errors = errors.without(np.concatenate([each.readings for each in worst]))
        removed += worst
        if sum(each.whole for each in removed) > _MOST_GAUGES * gauges or errors.kept.mean() < 1 - _MOST_READINGS:
            break
        quiet_rounds = 0 if accused else quiet_rounds + 1
        significant = len(removed) if accused else significant
    return removed[:significant]


def _most_discordant(errors: Errors, residuals: Array, patterns: Array) -> list[Suspect]:
    """The worst candidate first, and then any at other gauges that are about as bad."""
    numbers = np.unique(errors.gauge[errors.kept])
    members = [np.flatnonzero(errors.kept & (errors.gauge == number)) for number in numbers]
    singles = np.flatnonzero(errors.kept & (np.bincount(errors.gauge, errors.kept)[errors.gauge] > 1))
    levels = np.flatnonzero(SIZES >= _LEAST_MISFIT)
    tests = [
        _left_out(Likelihood(Whitening.of(errors, decay), patterns, levels), residuals, members, singles)
        for decay in possible_decays(errors)
    ]
    squares, evidence = np.concatenate(tests, axis=2)
    freedom = np.array([*map(len, members), *np.ones(len(singles))])[:, None]
    with np.errstate(divide="ignore"):
        tails = np.log(chdtrc(freedom, squares.clip(min=0)))
    tails = np.where(np.isfinite(tails), tails, -squares / 2)
    chances = logsumexp(evidence + tails, axis=1) - logsumexp(evidence, axis=1)
    candidates = [
        Suspect(int(number), readings, True, chance + np.log(len(members)))
        for number, readings, chance in zip(numbers, members, chances, strict=False)
    ]
    candidates += [
        Suspect(int(errors.gauge[reading]), np.array([reading]), False, chance + np.log(len(singles)))
        for reading, chance in zip(singles, chances[len(members) :], strict=True)
    ]
    candidates.sort(key=lambda each: each.log_chance)
    by_gauge: dict[int, Suspect] = {}
    for each in candidates:
        if each.log_chance < candidates[0].log_chance + _ALIKE:
            by_gauge.setdefault(each.gauge, each)
    return list(by_gauge.values())


def _left_out(likelihood: Likelihood, residuals: Array, members: list[Indices], singles: Indices) -> Array:
    """(2, candidates, sizes): each one's chi-squared given the rest, and the log-evidence of the rest alone.

    With Q the precision of all readings and r their residuals, the readings g differ from what the rest predict by
    inverse(Q_gg) (Q r)_g, and that difference has the precision Q_gg.
    """
    weights, explained, matrix = likelihood.weights, likelihood.explained, likelihood.whitening.matrix
    rows = likelihood.rows(residuals[None]) * weights
    left = rows - np.matvec(explained, np.vecmat(rows, explained))  # Q r, in the weighted rows
    squares, log_precisions = [], []
    for own in members:
        shares = explained[:, own]
        inner = (1 + 1e-12) * np.eye(shares.shape[2]) - shares.swapaxes(1, 2) @ shares  # for Woodbury's identity
        along = np.vecmat(left[:, own], shares)
        extra = np.vecdot(along, np.linalg.solve(inner, along[..., None])[..., 0])
        squares.append((left[:, own] ** 2).sum(axis=1) + extra)
        log_precisions.append(np.linalg.slogdet(inner)[1] + 2 * np.log(weights[:, own]).sum(axis=1))
    columns = matrix.T[singles]
    shared = np.array([((columns @ each) ** 2).sum(axis=1) for each in explained * weights[:, :, None]]).T
    own_precision = columns**2 @ weights.T**2
    precision = np.maximum(own_precision - shared, 1e-12 * own_precision)
    squares += list((columns @ (left * weights).T) ** 2 / precision)
    log_precisions += list(np.log(precision))
    conditional = 0.5 * (np.array(log_precisions) - np.array(squares))
    return np.array([squares, likelihood.log_joint(residuals[None]) - conditional])
