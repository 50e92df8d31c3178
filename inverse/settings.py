"""How a back-analysis is to be done."""

from typing import Annotated, Literal

from pydantic import Field

from damwright.inputs.schema import Spec

Method = Literal["least-squares", "posterior", "rbf", "bp", "sensitivity", "morris", "sobol"]
SampleCount = Annotated[int, Field(ge=1, le=5000)]


class BatchSettings(Spec):
    """Where batches of runs are done."""

    workers: Annotated[int, Field(ge=1, le=1024)] | None = None  # all cores
    scheduler: str | None = None


class StudySettings(BatchSettings):
    """Counts left out follow the number of parameters, k."""

    methods: Annotated[list[Method], Field(min_length=1)] = Field(default=["least-squares", "posterior"])
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1
    design: Literal["composite-orthogonal", "latin-hypercube"] = "composite-orthogonal"
    training: Annotated[SampleCount, Field(ge=8)] | None = None  # 22.5 k, and at least 30
    validation: SampleCount | None = None  # 1.5 k, and at least 6
    test: SampleCount = 3
    max_runs: Annotated[SampleCount, Field(ge=8)] | None = None  # of the search and the surrogate: 50 (k + 2)
    max_steps: Annotated[int, Field(ge=50, le=500_000)] = 50_000  # of the posterior's chain
    keep_suspects: bool = False  # fit every reading, even those that disagree with the rest
