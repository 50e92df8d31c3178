"""What the readings leave open, and which further readings would tell most."""

import numpy as np
from scipy.stats import norm

from damwright.inputs.quantities import Array, Mask
from damwright.inverse import fitting
from damwright.inverse.fit import Fit

_CUT = 0.6  # another's bound sets an end of an interval if it brings that end in to this share of its distance
_TOGETHER = 0.7  # a correlation
_TELLING = 0.01  # the least share of the parameters' joint variance that a further reading must remove


def unresolved(fit: Fit) -> Mask:
    """An interval that would be wider than the bounds, or a rival fit well outside it."""
    widths = fitting.WIDTH_95 * fitting.deviations(fit.jacobian, bounded=False)
    return np.asarray((widths > 1) | (np.ptp(fit.points, axis=0) > widths))


def set_by_bounds(fit: Fit) -> Mask:
    """[i, j]: whether an end of parameter i's interval is where it is only because j stops at a bound.

    In the linearised posterior without any bounds, j's bound cuts off the tail that i's end lies in.
    """
    matrix = fitting.covariance(fit.jacobian, bounded=False)
    deviations, correlations = np.sqrt(matrix.diagonal()), fitting.correlation(matrix)
    free = fitting.WIDTH_95 / 2
    room = np.array([fit.best, 1 - fit.best]) / deviations  # to the lower and the upper bounds
    # Where j's own tail ends once its bound has cut it, in standard deviations.
    reach = norm.ppf(0.975 * norm.cdf(room))
    found = np.zeros(matrix.shape, dtype=bool)
    for side in (0, 1):
        along = np.where(correlations > 0, reach[side], reach[1 - side])
        end = np.hypot(correlations * along.clip(min=0), free * np.sqrt((1 - correlations**2).clip(min=0)))
        found |= end < _CUT * np.minimum(free, room[side])[:, None]
    # A straight line may exaggerate what j would do far beyond its bounds, so they must go together within them too.
    together = np.abs(fitting.correlation(fitting.covariance(fit.jacobian))) > _TOGETHER
    return found & together & ~np.eye(len(found), dtype=bool)


def most_telling(jacobian: Array, candidates: Array, count: int, parameters: int) -> list[tuple[int, Array]]:
    """The rows of `candidates` that would shrink the parameters' uncertainty most, each given those before it.

    With each comes the factor on every parameter's standard deviation. Rows are in standard deviations. Columns after
    the first `parameters` are of other unknowns, which a new reading has to tell apart from them.
    """
    picks: list[tuple[int, Array]] = []
    for _ in range(min(count, len(candidates))):
        before = fitting.covariance(jacobian)
        others, rest = fitting.covariance(jacobian[:, parameters:]), candidates[:, parameters:]
        gains = (1 + np.vecdot(candidates @ before, candidates)) / (1 + np.vecdot(rest @ others, rest)) - 1
        gains[[row for row, _ in picks]] = -1
        if gains.max() < _TELLING:
            break
        jacobian = np.vstack([jacobian, candidates[gains.argmax()]])
        factors = np.sqrt(fitting.covariance(jacobian).diagonal() / before.diagonal())
        picks.append((int(gains.argmax()), factors[:parameters]))
    return picks
