"""Writes the report, its figures and the workbook."""

import base64
import logging
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from damwright.folder import FIGURES
from damwright.headlines.table import which_dam
from damwright.pictures.catalogue import CHAPTERS
from damwright.pictures.child import Job, RenderError, render
from damwright.pictures.fields import moments
from damwright.pictures.scale import magnification
from damwright.pictures.web import View, templates
from damwright.report import tables
from damwright.report.workbook import write_workbook
from damwright.results import MATERIAL, PAGE, PERMANENT, WORKBOOK, Results

_TYPES = {".png": "image/png", ".svg": "image/svg+xml"}
log = logging.getLogger("damwright")


def write(results: Results, stored: Path, folder: Path) -> list[str]:
    """Gives what had to be left out. A child process reads the results from `stored` while this one draws."""
    (figures := folder / FIGURES).mkdir()
    scenes, gaps = _scenes(results, figures), []
    chapters: dict[str, list[tuple[Path, str]]] = {name: [] for name in CHAPTERS}
    with ThreadPoolExecutor(1) as pool:
        rendering = pool.submit(render, stored, [job for _, job, _ in scenes]) if scenes else None
        for name, pictures in CHAPTERS.items():
            for picture in (each for each in pictures(results) if each.reported):
                try:
                    chapters[name].append((picture.draw().save(figures / picture.name), picture.caption))
                except Exception as error:  # the results stand, and so do the other figures
                    gaps.append(f"The figure {picture.name} could not be drawn ({error!r}).")
        write_workbook(results, folder / WORKBOOK)
        view = View(results).html() if moments(results) else None
        try:
            for chapter, job, caption in scenes if rendering and not rendering.result() else ():
                chapters[chapter].insert(0, (Path(str(job.file)), caption))
        except RenderError as error:
            gaps.append(f"The 3D pictures are left out: {error}")
    for gap in gaps:
        log.warning(gap)
    page = (
        templates("damwright.report")
        .get_template("report.html")
        .render(
            summary=results.summary,
            which_dam=which_dam(results.summary),
            gaps=gaps,
            opening=tables.opening(results),
            material=results.documents.get(MATERIAL),
            view=view,
            chapters=[
                (
                    name,
                    tables.of_chapter(results, name),
                    [(_embedded(file), file.name, caption) for file, caption in shown],
                )
                for name, shown in chapters.items()
                if shown
            ],
            inputs=tables.inputs(results),
        )
    )
    (folder / PAGE).write_text(page, "utf-8")
    return gaps


def _scenes(results: Results, figures: Path) -> list[tuple[str, Job, str]]:
    """The 3D pictures of a 3D model, each with its chapter and caption."""
    grids, scenes = moments(results), []
    if not grids or results.summary["mesh"]["axes"] != "xyz":
        return []
    last = list(results.summary["static"]["stages"])[-1]
    job = Job(str(figures / "static-3d.png"), last, "settlement", cut=True, gauges=False)
    scenes.append(("Construction and loading", job, f"Settlement after '{last}', cut at the largest cross-section."))
    if PERMANENT in grids:
        job = Job(
            str(figures / "permanent-3d.png"), PERMANENT, "settlement", magnification(grids[PERMANENT]), gauges=False
        )
        scenes.append(("Permanent deformation", job, "Settlement by the earthquake, seen from the right bank."))
    return scenes


def _embedded(file: Path) -> str:
    return f"data:{_TYPES[file.suffix]};base64,{base64.b64encode(file.read_bytes()).decode()}"
