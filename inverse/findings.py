"""What a back-analysis found."""

from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from damwright.inputs.errors import ConvergenceError
from damwright.inputs.quantities import Array

TABLES = ("fit", "posterior", "samples", "validation", "test", "sensitivity", "sensitivity-curves")


@dataclass(frozen=True, eq=False)
class JointSamples:
    """The posterior of the parameters together with the model's errors."""

    values: Array  # (samples, parameters)
    factors: Array  # (samples, variations): each error, in its standard deviations
    varied_at: Array  # the parameters' values at which the variations were run


@dataclass(eq=False)
class Findings:
    """`summary` is what `summary.json` holds under `back_analysis`. `failures` are why it is not to be trusted."""

    summary: dict[str, Any] = field(default_factory=lambda: {"methods": {}})
    tables: dict[str, pd.DataFrame] = field(default_factory=dict)
    notices: list[str] = field(default_factory=list)
    failures: list[str] = field(default_factory=list)
    with_model_error: JointSamples | None = None

    @property
    def parameters(self) -> dict[str, float]:
        """The answer of the method named by `summary["chosen"]`."""
        return dict(self.summary["methods"][self.summary["chosen"]]["parameters"])

    def add_rows(self, name: str, rows: pd.DataFrame) -> None:
        self.tables[name] = pd.concat([self.tables[name], rows], ignore_index=True) if name in self.tables else rows


class UnconvergedStudy(ConvergenceError):
    def __init__(self, findings: Findings) -> None:
        super().__init__(" ".join(findings.failures))
        self.findings = findings
