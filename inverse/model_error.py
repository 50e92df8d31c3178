"""The model's own error: what each of a problem's variations does to the outputs."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import Array
from damwright.inverse.problem import Variation
from damwright.inverse.runs import Runs

ASSUMED = 0.05  # of every output: one standard deviation of an error whose run failed


@dataclass(frozen=True, eq=False)
class ModelError:
    values: Array  # of the parameters, at which it was found
    names: list[str]
    patterns: Array  # (outputs, variations): the effect of one standard deviation
    scatter: Array  # likewise: by how much the real effect may differ, from gauge to gauge
    failures: dict[str, str]  # the causes, by variation


def model_error(runs: Runs, variations: Sequence[Variation], values: Array) -> ModelError:
    found = runs.varied(values, [None, *variations, *(each.base for each in variations)])
    if cause := runs.cause(values):
        raise ConvergenceError(f"back-analysis: the run at the best fit failed. {cause}")
    varied, bases = np.split(found[1:], 2)
    patterns = (varied - bases).T / [each.deviations for each in variations]
    patterns = np.where(np.isnan(patterns), ASSUMED * found[0][:, None], patterns)
    scatter = patterns * [each.scatter for each in variations]
    causes = {each.name: runs.cause(values, each) or runs.cause(values, each.base) for each in variations}
    return ModelError(values, list(causes), patterns, scatter, {name: cause for name, cause in causes.items() if cause})
