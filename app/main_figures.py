"""The few numbers of a run that are compared between meshes, before and after a back-analysis, and across a sweep."""

from collections.abc import Iterator, Mapping
from itertools import product
from typing import Any, NamedTuple

from damwright.fem.slopes import METHODS
from damwright.inputs.names import matches
from damwright.meshes.geometry import SIDES

# By their places in the summary. `*` is any key, which fills the next {} of the name; LAST is the last stage.
_MAIN = {
    "static.max_settlement": ("settlement at the end of filling", "m"),
    "static.stages.LAST.max_settlement": ("last stage, settlement", "m"),
    "static.stages.LAST.max_downstream": ("last stage, downstream", "m"),
    "static.stages.LAST.max_compression": ("last stage, compression", "kPa"),
    "static.stages.LAST.max_stress_level": ("last stage, stress level", ""),
    "dynamic.initial_frequencies.0": ("first frequency", "Hz"),
    "dynamic.final_frequencies.0": ("first frequency, softened", "Hz"),
    "dynamic.max_shear_strain": ("peak shear strain", ""),
    **{f"dynamic.max_acceleration_{axis}": (f"peak acceleration {axis}", "g") for axis in "xyz"},
    "permanent.max_settlement": ("earthquake, settlement", "m"),
    "permanent.max_downstream": ("earthquake, downstream", "m"),
    "seepage.stages.FULLEST.flow": ("seepage", "m³/s"),
    "core.*.ratio": ("core's ratio, {}", ""),
    "slopes.sides.*.*.value": ("{} slope, {}", ""),
    "slab.*.*.value": ("{1} {0}", ""),
}
_FURTHER = {
    "second_opinion.crest_settlement": ("earthquake, settlement of the crest", "m"),
    "second_opinion.freeboard_left": ("freeboard left", "m"),
    "second_opinion.core_freeboard_left": ("freeboard left to the core", "m"),
    "slopes.shaking.*.slip": ("{} slope, slip", "m"),
    "slopes.shaking.*.slip_reversed": ("{} slope, slip under the reversed motion", "m"),
}


class Figure(NamedTuple):
    key: str  # its dotted place in the summary
    name: str
    unit: str
    value: float


def patterns(last_stage: str) -> list[str]:
    """That the keys of all figures match."""
    places = [place.replace("FULLEST", "*").replace("LAST", last_stage) for place in _MAIN | _FURTHER]
    for stem, choices in (("slopes.sides.*.*", product(SIDES, METHODS)), ("slopes.shaking.*", product(SIDES))):
        filled = [stem.replace("*", "{}").format(*choice) for choice in choices]
        places = list(dict.fromkeys(place.replace(stem, each) for place in places for each in filled))
    return places


def main_figures(summary: Mapping[str, Any], further: bool = False) -> Iterator[Figure]:
    """Those that a finished run has. The `further` ones follow from the others."""
    stages = {"LAST": list(summary["static"]["stages"])[-1], "FULLEST": summary.get("seepage", {}).get("fullest")}
    for place, (name, unit) in (_MAIN | _FURTHER if further else _MAIN).items():
        parts = place.split(".")
        for path, value in _found(summary, parts, stages):
            words = [key.replace("_", " ") for key, part in zip(path, parts, strict=True) if part == "*"]
            own_unit = summary["slab"][path[1]]["unit"] if path[0] == "slab" else unit
            yield Figure(".".join(path), name.format(*words), own_unit, value)


def _found(node: object, parts: list[str], stages: Mapping[str, Any]) -> Iterator[tuple[list[str], float]]:
    if not parts and isinstance(node, int | float):
        yield [], node
    if parts and isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            if key == stages[parts[0]] if parts[0] in stages else matches(str(key), parts[0]):
                yield from (([str(key), *path], value) for path, value in _found(child, parts[1:], stages))
