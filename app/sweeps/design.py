"""The runs of a sweep: what each changes in the case."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain, product, repeat
from typing import Any

import numpy as np
from scipy.stats import norm, qmc

from damwright.case import Case, split_key
from damwright.inputs.errors import InputError
from damwright.inverse.spreads import Prior
from damwright.parameters import Draw, Key, Parameter, matching, only_seismic
from damwright.study_tables import MAX_SWEEP_RUNS, Sweep, VariableSpec

_ENDS = np.array([0.025, 0.975])  # of a spread, where one variable is varied at a time


@dataclass(frozen=True, eq=False)
class Run:
    levels: dict[str, Any]  # by variable; one that is left out keeps the case's values
    varied: dict[Key, Any]
    held: dict[Key, float] = field(default_factory=dict)  # the values that go with a sample of a posterior

    @property
    def changes(self) -> dict[Key, Any]:
        return self.held | self.varied


@dataclass(frozen=True, eq=False)
class Variable:
    """A level is what the table shows: the keys' value or, for `factors` and for a spread of several keys, a factor."""

    name: str
    spec: VariableSpec
    given: dict[Key, Any]  # the case's value of each key; None for a key that is set to listed values

    @property
    def listed(self) -> list[Any] | None:
        return self.spec.values or self.spec.factors

    @property
    def kind(self) -> str:
        """What a level is."""
        if self.spec.spread is not None and len(set(self.given.values())) > 1:
            return "factor" if isinstance(self.spec.spread, str) else "change"
        return "value" if self.spec.factors is None else "factor"

    def drawn(self, shares: np.ndarray) -> list[float]:
        """The levels below which these shares of its distribution lie."""
        if self.spec.range is not None:
            return list(np.interp(shares, (0, 1), self.spec.range).tolist())
        assert self.spec.spread is not None
        middle = {"value": next(iter(self.given.values())), "factor": 1.0, "change": 0.0}[self.kind]
        return list(Prior(middle, self.spec.spread).at(norm.ppf(shares)).tolist())

    @property
    def alone(self) -> list[Any]:
        """Its levels when it is varied on its own."""
        return self.listed or self.spec.range or self.drawn(_ENDS)

    def run(self, level: Any) -> Run:
        if self.kind == "value":
            return Run({self.name: level}, dict.fromkeys(self.given, level))
        values = {key: given * level if self.kind == "factor" else given + level for key, given in self.given.items()}
        return Run({self.name: level}, values)


def variables(sweep: Sweep, case: Case, parameters: list[Parameter]) -> list[Variable]:
    """Those of `vary`, and then any parameters that are drawn from their posterior."""
    found = [Variable(name, spec, _given(case, name, spec)) for name, spec in sweep.vary.items()]
    for each in parameters if sweep.posterior else ():
        found.append(Variable(each.name, VariableSpec(range=each.bounds), dict.fromkeys(each.keys)))
    owners: dict[Key, Variable] = {}
    for variable in found:
        for key in variable.given:
            if (owner := owners.setdefault(key, variable)) is not variable:
                cause = f"'{variable.name}' sets {'.'.join(key)} too"
                raise InputError(cause, "Give each key to one variable.", place=f"sweep.vary.{owner.name}")
    return found


def _given(case: Case, name: str, spec: VariableSpec) -> dict[Key, Any]:
    """Listed values may go to any key, as with --set. All else needs numbers that the case has."""
    place, given = f"sweep.vary.{name}", dict[Key, Any]()
    for pattern in spec.keys or [name]:
        try:
            given |= matching(case, [pattern], place)
        except InputError:
            if spec.values is None or set(pattern) & set("*?["):
                raise
            given[tuple(split_key(pattern))] = None
    if spec.values is None and any(isinstance(value, int) for value in given.values()):
        raise InputError("a count or a seed takes whole numbers", "List its values.", place=place)
    return given


def runs(sweep: Sweep, varied: list[Variable], draws: Iterable[Draw] = ()) -> list[Run]:
    """Runs that share their static stages follow one another, so that those are computed once."""
    if sweep.design == "one-at-a-time":
        _check_count(sum(len(each.alone) for each in varied))
        return [each.run(level) for each in varied for level in each.alone]
    axes = [([each], [each.run(level) for level in each.listed]) for each in varied if each.listed]
    axes.sort(key=lambda axis: all(only_seismic(key) for key in axis[0][0].given))
    if drawn := [each for each in varied if not each.listed]:
        seismic = not sweep.posterior and all(only_seismic(key) for each in drawn for key in each.given)
        axes.insert(len(axes) if seismic else 0, (drawn, _samples(sweep, drawn, draws)))
    _check_count(math.prod(len(levels) for _, levels in axes))
    return [_together(parts) for parts in product(*(levels for _, levels in axes))]


def _samples(sweep: Sweep, drawn: list[Variable], draws: Iterable[Draw]) -> list[Run]:
    """A Latin hypercube; but a parameter takes its values from `draws`, which bring held numbers with them."""
    shares = qmc.LatinHypercube(len(drawn), rng=np.random.default_rng(sweep.seed)).random(sweep.samples)
    levels = zip(*(each.drawn(own) for each, own in zip(drawn, shares.T, strict=True)), strict=True)
    samples = []
    for row, draw in zip(levels, chain(draws, repeat(Draw({}, {}))), strict=False):
        parts = [each.run(draw.parameters.get(each.name, level)) for each, level in zip(drawn, row, strict=True)]
        samples.append(_together([*parts, Run({}, {}, draw.held)]))
    return samples


def _together(parts: Sequence[Run]) -> Run:
    levels = {name: level for part in parts for name, level in part.levels.items()}
    held = {key: value for part in parts for key, value in part.held.items()}
    return Run(levels, {key: value for part in parts for key, value in part.varied.items()}, held)


def _check_count(count: int) -> None:
    if count > MAX_SWEEP_RUNS:
        cause = f"it comes to {count:,} runs, over the limit of {MAX_SWEEP_RUNS:,}"
        raise InputError(cause, "List fewer values, or draw them from a `range`.", place="sweep")
