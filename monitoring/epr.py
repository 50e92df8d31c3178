"""EMD-PSO-GPR, and the plain Gaussian process that it is compared with."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from scipy.optimize import minimize

from damwright.inputs.quantities import Array
from damwright.inverse.swarm import swarm_minimum
from damwright.monitoring.decomposition import decompose, ends
from damwright.monitoring.gaussian import BOUNDS, Processes
from damwright.monitoring.task import Prediction, Task, papers_inputs

Tuner = Callable[[Callable[[Array], Array]], Array]


def epr(task: Task) -> Prediction:
    tune = partial(
        swarm_minimum, bounds=BOUNDS, particles=task.epr.particles, iterations=task.epr.iterations, seed=task.seed
    )
    inputs = papers_inputs(task.conditions)
    if task.steps_ahead:
        found = ends(task.values, task.epr)
        components = dict(zip(("high", "low", "residue"), found[: task.trained].T, strict=True))
        inputs, series = np.hstack([inputs, task.earlier(found)]), (found - task.earlier(found))[task.taught]
    else:
        components = decompose(task.conditions.day[: task.trained], task.values, task.epr)
        series = np.column_stack(list(components.values()))
    inputs, _, origin = task.regression(inputs)
    mean, variance = _summed(inputs, task.taught, series, tune)
    # The components' errors partly cancel, which a sum of their variances ignores.
    shared = min(1.0, series.sum(axis=1).var() / (series.var(axis=0).sum() + 1e-300)) if task.steps_ahead else 1.0
    return replace(Prediction.normal(origin + mean, np.sqrt(shared * variance)), components=components)


def gpr(task: Task) -> Prediction:
    def climb(costs: Callable[[Array], Array]) -> Array:
        def cost(settings: Array) -> float:
            return float(costs(settings[None])[0])

        return np.asarray(minimize(cost, np.log([2.0, 1.0, 0.1]), bounds=BOUNDS.tolist(), method="L-BFGS-B").x)

    inputs, targets, origin = task.regression(papers_inputs(task.conditions))
    mean, variance = _summed(inputs, task.taught, targets[:, None], climb)
    return Prediction.normal(origin + mean, np.sqrt(variance))


def _summed(inputs: Array, taught: slice, series: Array, tune: Tuner) -> Array:
    """The summed means and variances of one process for each series."""
    processes = Processes(inputs[taught], series)
    each = [processes.predict(i, tune(partial(processes.costs, i)), inputs, taught) for i in range(series.shape[1])]
    return np.asarray(np.sum(each, axis=0))
