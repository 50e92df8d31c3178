"""The sensitivity methods of a study, and their place in its findings."""

import numpy as np
import pandas as pd

from damwright.inputs.quantities import Array
from damwright.inverse import sensitivity
from damwright.inverse.findings import Findings
from damwright.inverse.forward import Forward


def corrected_morris(forward: Forward, findings: Findings) -> Array:
    """The paper's factors. Returns the weights of the networks' error: equal, if the factors tell nothing."""
    problem, space = forward.problem, forward.space
    response = int(np.abs(forward.observed).argmax()) if problem.response is None else problem.response
    start = space.points(forward.given)
    start = np.where((start >= 0) & (start <= 1) & (forward.given != 0), start, 0.5)
    start = np.where(space.values(start) == 0, 0.75, start)  # a relative change needs a value that is not zero
    steps = 3 if problem.cheap else 1
    curves = sensitivity.corrected_morris(lambda points: forward.runs(space.values(points)), space, start, steps)
    forward.require(all(len(curve.changes) > 1 for curve in curves), "the runs for the corrected Morris factor")
    if restarted := space.chosen(np.isfinite(forward.given) & ~np.isclose(forward.given, space.values(start))):
        findings.notices.append(
            f"The case's {', '.join(restarted)} is zero or out of bounds, so the corrected Morris factors "
            "are taken about the middle of those bounds."
        )
    factors, outputs = (
        np.array([curve.factors for curve in curves]).T,
        sorted({*range(len(forward.observed)), response}),
    )
    _tabulate(forward, findings, "corrected_morris", {"factor": factors[outputs]}, outputs)
    for name, curve in zip(space.names, curves, strict=True):
        rows = {"parameter": name, "change": curve.changes, "response": curve.outputs[:, response]}
        findings.add_rows("sensitivity-curves", pd.DataFrame(rows))
    findings.summary.setdefault("sensitivity", {})["corrected_morris"] = {
        "response": problem.label(response),
        "start": space.named(space.values(start)),
        "factors": space.named(factors[response]),
        "classes": dict(zip(space.names, map(sensitivity.sensitivity_class, factors[response]), strict=True)),
    }
    weights = np.abs(factors[response])
    return weights if weights.sum() > 0 else np.ones(len(space))


def morris(forward: Forward, findings: Findings) -> None:
    trajectories = 100 if forward.problem.cheap else 10
    indices = sensitivity.morris_screening(forward.exact, len(forward.space), trajectories, forward.settings.seed)
    forward.require(np.isfinite(indices["mu"]).all(), "the runs for Morris's screening")
    _tabulate(forward, findings, "morris", indices, list(range(len(forward.observed))))
    overall = {key: forward.space.named(np.sqrt((indices[key] ** 2).mean(axis=0))) for key in ("mu_star", "sigma")}
    findings.summary.setdefault("sensitivity", {})["morris"] = overall


def sobol(forward: Forward, findings: Findings) -> None:
    indices = sensitivity.sobol_indices(forward.everywhere(), len(forward.space), forward.settings.seed)
    forward.require(np.isfinite(indices["total"]).all(), "the runs for Sobol's indices")
    shares = indices.pop("variance") + 1e-300
    _tabulate(forward, findings, "sobol", indices, list(range(len(forward.observed))))
    overall = {key: forward.space.named(np.average(values, axis=0, weights=shares)) for key, values in indices.items()}
    findings.summary.setdefault("sensitivity", {})["sobol"] = overall


def _tabulate(forward: Forward, findings: Findings, method: str, indices: dict[str, Array], outputs: list[int]) -> None:
    rows = [
        (method, forward.problem.label(output), name, index, value)
        for index, table in indices.items()
        for output, values in zip(outputs, table, strict=True)
        for name, value in zip(forward.space.names, values, strict=True)
    ]
    findings.add_rows("sensitivity", pd.DataFrame(rows, columns=["method", "output", "parameter", "index", "value"]))
