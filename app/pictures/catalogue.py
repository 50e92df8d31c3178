"""Every figure of a run. A new analysis adds a module with a function `pictures`, and lists it here."""

from collections.abc import Iterator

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
    water,
)
from damwright.pictures.contours import contours
from damwright.pictures.fields import FIELDS, choose, moments
from damwright.pictures.style import Drawing, Picture, styled
from damwright.pictures.web import View
from damwright.results import Results

CHAPTERS = {
    "Laboratory tests": calibration.pictures,
    "Model": model.pictures,
    "Construction and loading": static.pictures,
    "Seepage and the core": water.pictures,
    "Earthquake": seismic.pictures,
    "Permanent deformation": permanent.pictures,
    "Slab, joints and interfaces": slab.pictures,
    "Slope safety": slopes.pictures,
    "Suite of motions": suite.pictures,
    "Back-analysis": back_analysis.pictures,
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
        with styled():
            return contours(results, moments(results)[stage], [field])
    if (name := name or next(iter(named), "")) not in named:
        raise InputError(f"these results have no figure '{name}'", suggest(name, [*named, *FIELDS, "3d"]))
    return named[name].draw()
