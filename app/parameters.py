"""The numbers of a case that a back-analysis varies."""

import json
from collections.abc import Iterator
from dataclasses import dataclass

from damwright.case import Case, split_key
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.names import matches
from damwright.inverse.space import Space

Key = tuple[str, ...]


@dataclass(frozen=True)
class Parameter:
    name: str
    keys: list[Key]  # all take its value
    bounds: list[float]
    start: float  # the mean of the keys' values in the case


def dotted(key: Key) -> str:
    return ".".join(json.dumps(part, ensure_ascii=False) for part in key)


def law_of(key: Key) -> str | None:
    return key[2] if key[0] == "materials" else None


def find_parameters(case: Case) -> list[Parameter]:
    assert case.tables.back_analysis is not None
    tables = case.tables.model_dump(exclude={"back_analysis", "monitoring", "calibration", "refinement", "limits"})
    for name, written in case.document.get("gauges", {}).items():
        if isinstance(written, list):  # keys follow the case as it is written
            tables["gauges"][name] = tables["gauges"][name]["at"]
    numbers = list(_numbers(tables, (), ()))
    parameters: list[Parameter] = []
    for name, spec in case.tables.back_analysis.parameters.items():
        place = f"back_analysis.parameters.{name}"
        values: dict[Key, float] = {}
        for pattern in spec.keys or [name]:
            parts = split_key(pattern)
            found = {key: value for key, alias, value in numbers if _matches(key, parts) or _matches(alias, parts)}
            if not found:
                known = [".".join(alias) for _, alias, _ in numbers]
                raise InputError(f"the case has no number '{pattern}'", suggest(pattern, known), place=place)
            values |= found
        if any(isinstance(value, int) for value in values.values()):
            raise InputError(
                "a count or a seed cannot be fitted", "Choose a quantity that varies smoothly.", place=place
            )
        if taken := [other.name for other in parameters if set(other.keys) & set(values)]:
            raise InputError(f"'{taken[0]}' sets the same number", "Give each number to one parameter.", place=place)
        parameters.append(Parameter(name, list(values), spec.bounds, sum(values.values()) / len(values)))
    try:
        Space({parameter.name: parameter.bounds for parameter in parameters})
    except InputError as error:
        error.place = f"back_analysis.{error.place}"
        raise
    return parameters


def with_values(case: Case, parameters: list[Parameter], values: list[float]) -> Case:
    """The case with these values, and without its back-analysis."""
    changes = {dotted(key): value for each, value in zip(parameters, values, strict=True) for key in each.keys}
    return case.changed({"back_analysis": False, **changes})


def _matches(key: Key, parts: list[str]) -> bool:
    return len(key) == len(parts) and all(matches(a, b) for a, b in zip(key, parts, strict=True))


def _numbers(node: object, key: Key, alias: Key) -> Iterator[tuple[Key, Key, float]]:
    """Every number, under its key with list items numbered, and under the same with stages named."""
    if isinstance(node, dict):
        for part, value in node.items():
            yield from _numbers(value, (*key, part), (*alias, part))
    elif isinstance(node, list):
        for index, value in enumerate(node):
            name = value.get("name", index) if isinstance(value, dict) else index
            yield from _numbers(value, (*key, str(index)), (*alias, str(name)))
    elif isinstance(node, int | float) and not isinstance(node, bool):
        yield key, alias, node
