"""The numbers of a case that a study varies."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

from damwright.case import Case, split_key
from damwright.fem.static_laws import DuncanChang
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.names import matches
from damwright.inverse.problem import check_priors
from damwright.inverse.space import Space
from damwright.inverse.spreads import Prior

Key = tuple[str, ...]
_NOT_OF_THE_DAM = {"back_analysis", "sweep", "monitoring", "calibration", "refinement", "limits"}


@dataclass(frozen=True)
class Parameter:
    name: str
    keys: list[Key]  # all take its value
    bounds: list[float]
    start: float  # the mean of the keys' values in the case
    prior: Prior | None = None


@dataclass(frozen=True)
class Draw:
    """A sample of a posterior: the parameters' values by name, and the held numbers' that go with them."""

    parameters: dict[str, float]
    held: dict[Key, float]


def dotted(key: Key) -> str:
    return ".".join(json.dumps(part, ensure_ascii=False) for part in key)


def law_of(key: Key) -> str | None:
    return key[2] if key[0] == "materials" else None


def only_seismic(key: Key) -> bool:
    return key[0] in ("earthquake", "permanent") or law_of(key) in ("dynamic", "residual")


def numbers(case: Case) -> list[tuple[Key, Key, float]]:
    """Every number of the dam, under its key with list items numbered, and under the same with stages named."""
    tables = case.tables.model_dump(exclude=_NOT_OF_THE_DAM)
    for name, written in case.document.get("gauges", {}).items():
        if isinstance(written, list):  # keys follow the case as it is written
            tables["gauges"][name] = tables["gauges"][name]["at"]
    return list(_numbers(tables, (), ()))


def matching(case: Case, patterns: Iterable[str], place: str) -> dict[Key, float]:
    """The numbers that these patterns name. Each pattern must name one at least."""
    every = numbers(case)
    values: dict[Key, float] = {}
    for pattern in patterns:
        parts = split_key(pattern)
        found = {key: value for key, alias, value in every if _matches(key, parts) or _matches(alias, parts)}
        if not found:
            known = [".".join(alias) for _, alias, _ in every]
            raise InputError(f"the case has no number '{pattern}'", suggest(pattern, known), place=place)
        values |= found
    return values


def find_parameters(case: Case) -> list[Parameter]:
    assert case.tables.back_analysis is not None
    parameters: list[Parameter] = []
    for name, spec in case.tables.back_analysis.parameters.items():
        place = f"back_analysis.parameters.{name}"
        values = matching(case, spec.keys or [name], place)
        if any(isinstance(value, int) for value in values.values()):
            fix = "Choose a quantity that varies smoothly."
            raise InputError("a count or a seed cannot be fitted", fix, place=place)
        if taken := [other.name for other in parameters if set(other.keys) & set(values)]:
            raise InputError(f"'{taken[0]}' sets the same number", "Give each number to one parameter.", place=place)
        start = sum(values.values()) / len(values)
        prior = None
        if spec.prior is not None:
            prior = Prior(start if spec.prior.value is None else spec.prior.value, spec.prior.spread)
        parameters.append(Parameter(name, list(values), spec.bounds, start, prior))
    bounds = {parameter.name: parameter.bounds for parameter in parameters}
    try:
        Space(bounds)
        check_priors({each.name: each.prior for each in parameters if each.prior}, bounds)
    except InputError as error:
        error.place = f"back_analysis.{error.place}"
        raise
    return parameters


def keyed(parameters: list[Parameter], values: Iterable[float]) -> dict[Key, float]:
    return {key: value for each, value in zip(parameters, values, strict=True) for key in each.keys}


def with_values(case: Case, parameters: list[Parameter], values: Iterable[float]) -> Case:
    return with_keys(case, keyed(parameters, values))


def with_keys(case: Case, changes: Mapping[Key, object]) -> Case:
    """The case with these values, and without its studies."""
    studies = {name: False for name in ("back_analysis", "sweep") if name in case.document}
    changes = {**changes, **raised_kur(case, changes)}
    return case.changed(studies | {dotted(key): value for key, value in changes.items()})


def raised_kur(case: Case, changes: Mapping[Key, object]) -> dict[Key, float]:
    """No fill is softer in unloading than in loading, so Kur follows K where these changes would take it below."""
    raised: dict[Key, float] = {}
    for name, material in case.tables.materials.items():
        law = ("materials", name, "static")
        if isinstance(material.static, DuncanChang) and not {law[:1], law[:2], law} & set(changes):
            loading = changes.get((*law, "K"), material.static.K)
            unloading = changes.get((*law, "Kur"), material.static.Kur)
            if isinstance(loading, int | float) and isinstance(unloading, int | float) and unloading < loading:
                raised[*law, "Kur"] = loading
    return raised


def _matches(key: Key, parts: list[str]) -> bool:
    return len(key) == len(parts) and all(matches(a, b) for a, b in zip(key, parts, strict=True))


def _numbers(node: object, key: Key, alias: Key) -> Iterator[tuple[Key, Key, float]]:
    if isinstance(node, dict):
        for part, value in node.items():
            yield from _numbers(value, (*key, part), (*alias, part))
    elif isinstance(node, list):
        for index, value in enumerate(node):
            name = value.get("name", index) if isinstance(value, dict) else index
            yield from _numbers(value, (*key, str(index)), (*alias, str(name)))
    elif isinstance(node, int | float) and not isinstance(node, bool):
        yield key, alias, node
