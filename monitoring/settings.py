"""The `[monitoring]` table."""

import datetime
from typing import Annotated, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from damwright.inputs.schema import Spec
from damwright.inputs.series import SeriesFile
from damwright.monitoring.concrete import ConcreteSpec
from damwright.monitoring.groups import GroupSpec
from damwright.monitoring.task import EprSettings

ModelName = Literal["recommended", "epr", "hst", "gpr", "svr", "lstm", "previous"]


class Limit(Spec):
    low: float | None = None
    high: float | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if self.low is not None and self.high is not None and self.low >= self.high:
            raise ValueError("`low` is not below `high`. Swap them.")
        return self


class AlarmSettings(Spec):
    persistence: Annotated[int, Field(ge=1, le=1000)] = 3  # readings in a row on one side of the band
    drift_slack: Annotated[float, Field(gt=0, le=5)] = 1.0  # standard deviations that do not count as drift
    drift_threshold: Annotated[float, Field(gt=0)] = 6.0  # standard deviations times months, beyond the slack
    limits: dict[str, Limit] = Field(default_factory=dict)  # by target, or pattern of targets


class DamGauge(Spec):
    gauge: str
    component: Literal["x", "y", "z", "settlement"]
    offset: float = 0.0  # what the instrument read when the gauge was installed

    @property
    def axis(self) -> str:
        return "z" if self.component == "settlement" else self.component


class DamCase(Spec):
    """A dam case, and the gauge of it that stands for each target."""

    file: str
    units: Literal["m", "cm", "mm"]  # of those targets' readings
    targets: Annotated[dict[str, DamGauge], Field(min_length=1)]


class Monitoring(Spec):
    files: Annotated[list[SeriesFile], Field(min_length=1)]
    time: str | None = None
    day_first: bool | None = None
    missing: list[float | str] = Field(default_factory=list)
    targets: list[str] = Field(default_factory=list)
    water_level: str | None = None
    base_elevation: float | None = None
    temperatures: Annotated[list[str], Field(max_length=20)] = Field(default_factory=list)
    rainfall: str | None = None
    cover: str | None = None
    train_until: datetime.date | datetime.datetime | None = None
    period: Annotated[list[datetime.date], Field(min_length=2, max_length=2)] | None = None  # its first and last days
    models: Annotated[list[ModelName], Field(min_length=1)] = Field(default=["recommended"])
    steps_ahead: Annotated[int, Field(ge=1, le=1000)] | None = None
    future: SeriesFile | None = None
    stored_model: str | None = None
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1
    workers: Annotated[int, Field(ge=1, le=1024)] | None = None
    epr: EprSettings = EprSettings()
    alarms: AlarmSettings = AlarmSettings()
    dam: DamCase | None = None
    concrete: ConcreteSpec | None = None
    groups: dict[str, GroupSpec] = Field(default_factory=dict)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not self.targets and not self.groups:
            raise ValueError("there is nothing to do. Give `targets`, or strain-gauge `groups`.")
        if self.groups and self.concrete is None:
            raise ValueError("strain-gauge groups need the concrete's law. Add [monitoring.concrete].")
        if self.stored_model and self.models != ["recommended"]:
            raise ValueError('only the recommended model is stored. Set models = ["recommended"].')
        if self.future and not self.load_names:
            raise ValueError("future loads need loads. Give water_level, temperatures, rainfall or cover.")
        if self.period and self.period[1] < self.period[0]:
            raise ValueError("the period ends before it starts. Give its first day, then its last.")
        if self.period and self.targets and not (self.train_until or self.stored_model):
            raise ValueError("a period is judged against earlier readings. Set train_until, or stored_model.")
        return self

    @property
    def span(self) -> tuple[np.datetime64, np.datetime64] | None:
        """The period's first and last seconds."""
        if self.period is None:
            return None
        return np.datetime64(self.period[0], "s"), np.datetime64(f"{self.period[1]}T23:59:59")

    @property
    def load_names(self) -> list[str]:
        return [name for name in (self.water_level, *self.temperatures, self.rainfall, self.cover) if name]
