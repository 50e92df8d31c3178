"""The tables `[back_analysis]` and `[sweep]`."""

from collections.abc import Collection
from typing import Annotated, Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from damwright.inputs.schema import NonNegative, Pair, Positive, Spec
from damwright.inverse.settings import BatchSettings, StudySettings
from damwright.inverse.spreads import Spread

MAX_SWEEP_RUNS = 5000
Keys = Annotated[list[str], Field(min_length=1)]


def _joined(table: object, fields: Collection[str]) -> object:
    """A dotted key written without quotes is read by TOML as tables within tables. An entry has some of `fields`."""
    if not isinstance(table, dict):
        return table
    joined: dict[str, object] = {}
    for name, value in table.items():
        nested = isinstance(value, dict) and value and not set(fields) & set(value)
        inner: Any = _joined(value, fields) if nested else None
        joined |= {f"{name}.{key}": each for key, each in inner.items()} if inner else {name: value}
    return joined


class PriorSpec(Spec):
    value: float | None = None  # default: the case's
    spread: Spread


class ParameterSpec(Spec):
    """Bounds, and the keys that all take the parameter's value: by default, those that its name matches."""

    bounds: Pair
    keys: Keys | None = None
    prior: PriorSpec | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_bounds(cls, value: object) -> object:
        return {"bounds": value} if isinstance(value, list) else value


class BackAnalysis(StudySettings):
    observations: str
    error: NonNegative | None = None  # [m], for rows that give none
    parameters: dict[str, ParameterSpec]
    model_error: list[Literal["mesh", "held"]] | None = None  # default: both, unless the readings are free of noise
    spread: dict[str, Spread] = Field(default_factory=dict)  # of numbers that are held, by pattern

    @field_validator("parameters", mode="before")
    @classmethod
    def _join_parameters(cls, table: object) -> object:
        return _joined(table, ParameterSpec.model_fields)

    @field_validator("spread", mode="before")
    @classmethod
    def _join_spreads(cls, table: object) -> object:
        return _joined(table, ())


class VariableSpec(Spec):
    """What a sweep does to some keys: by default, to those that its name matches."""

    keys: Keys | None = None
    values: Annotated[list[Any], Field(min_length=1, max_length=MAX_SWEEP_RUNS)] | None = None
    factors: Annotated[list[Positive], Field(min_length=1, max_length=MAX_SWEEP_RUNS)] | None = None
    range: Pair | None = None
    spread: Spread | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_values(cls, value: object) -> object:
        return {"values": value} if isinstance(value, list) else value

    @model_validator(mode="after")
    def _check(self) -> Self:
        if sum(each is not None for each in (self.values, self.factors, self.range, self.spread)) != 1:
            raise ValueError("it must vary in just one way. Give one of values, factors, range and spread.")
        if self.range is not None and self.range[0] >= self.range[1]:
            raise ValueError("the range is reversed or empty. Give [lowest, highest].")
        return self


class LimitSpec(Spec):
    max: float | None = None
    min: float | None = None

    @model_validator(mode="after")
    def _check(self) -> Self:
        if (self.max is None) == (self.min is None):
            raise ValueError("a limit has one side. Give either max or min.")
        return self


class Sweep(BatchSettings):
    design: Literal["grid", "one-at-a-time"] = "grid"
    vary: Annotated[dict[str, VariableSpec], Field(max_length=50)] = Field(default_factory=dict)
    posterior: bool = False  # draw the back-analysis's parameters from their posterior
    samples: Annotated[int, Field(ge=2, le=MAX_SWEEP_RUNS)] = 50  # of all that is drawn, at each point of the grid
    seed: Annotated[int, Field(ge=0, lt=2**32)] = 1
    limits: dict[str, LimitSpec] = Field(default_factory=dict)

    @field_validator("vary", mode="before")
    @classmethod
    def _join_variables(cls, table: object) -> object:
        return _joined(table, VariableSpec.model_fields)

    @field_validator("limits", mode="before")
    @classmethod
    def _join_limits(cls, table: object) -> object:
        return _joined(table, LimitSpec.model_fields)

    @model_validator(mode="after")
    def _check(self) -> Self:
        if not (self.vary or self.posterior):
            raise ValueError("nothing varies. Give [sweep.vary], or set posterior = true.")
        if self.posterior and self.design == "one-at-a-time":
            raise ValueError("a posterior's parameters vary together. Remove `design`.")
        return self
