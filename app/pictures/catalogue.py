"""Every figure of a run. A new analysis adds a module with a function `pictures`, and lists it here."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from damwright.headlines.table import which_dam
from damwright.inputs.errors import InputError, suggest
from damwright.pictures import (
    back_analysis,
    calibration,
    model,
    monitoring,
    permanent,
    seismic,
    slab,
    slopes,
    static,
    suite,
    sweep,
    water,
)
from damwright.pictures.contours import contours
from damwright.pictures.fields import FIELDS, choose, moments
from damwright.pictures.style import Drawing, Picture
from damwright.pictures.web import View
from damwright.results import Results

Chapter = Callable[[Results], Iterator[Picture]]


def _of_the_dam(chapter: Chapter) -> Chapter:
    """After a back-analysis, a figure says which values it is of."""
    return lambda results: (replace(each, heading=which_dam(results.summary)) for each in chapter(results))


CHAPTERS: dict[str, Chapter] = {
    "Laboratory tests": calibration.pictures,
    "Model": _of_the_dam(model.pictures),
    "Construction and loading": _of_the_dam(static.pictures),
    "Seepage and the core": _of_the_dam(water.pictures),
    "Earthquake": _of_the_dam(seismic.pictures),
    "Permanent deformation": _of_the_dam(permanent.pictures),
    "Slab, joints and interfaces": _of_the_dam(slab.pictures),
    "Slope safety": _of_the_dam(slopes.pictures),
    "Suite of motions": _of_the_dam(suite.pictures),
    "Back-analysis": back_analysis.pictures,
    "Sweep": _of_the_dam(sweep.pictures),
    "Monitoring": monitoring.pictures,
}


def pictures(results: Results) -> Iterator[Picture]:
    for chapter in CHAPTERS.values():
        yield from chapter(results)


def plot(results: Results, name: str | None, stage: str | None) -> Drawing | View:
    named = {picture.name: picture for picture in pictures(results)}
    if name == "3d":
        return View(results, stage)
    if name in FIELDS or (name is None and moments(results)):
        field, stage = choose(results, name, stage)
        make = partial(contours, results, moments(results)[stage], [field])
        return Picture(field, "", make, heading=which_dam(results.summary)).draw()
    if (name := name or next(iter(named), "")) not in named:
        raise InputError(f"these results have no figure '{name}'", suggest(name, [*named, *FIELDS, "3d"]))
    return named[name].draw()
