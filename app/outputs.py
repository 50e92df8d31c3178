"""A run's results: its summary, its tables and its grids."""

from dataclasses import replace
from xml.etree import ElementTree

import numpy as np
import pandas as pd

from damwright import core_checks, histories, seepage_checks, slab_checks, slope_checks, suite
from damwright.analyses import Outcome
from damwright.fem.seismic import PASS_COLUMNS, SeismicResult
from damwright.grids import grids, mark, stage_grids
from damwright.inputs.spectra import PERIODS, response_spectrum
from damwright.inverse.findings import TABLES
from damwright.meshes.core import CORE
from damwright.model import Model
from damwright.pictures.planes import Site
from damwright.results import CALIBRATED, COLLECTION, Results
from damwright.second_opinion import second_opinion
from damwright.summary import summarise

_SEISMIC_TABLES = ("passes", "accelerations", "displacements", "spectra")


def file_names(model: Model) -> list[str]:
    """The tables and grids that a run of this model may write."""
    seismic = [f"{name}.csv" for name in _SEISMIC_TABLES] + ["seismic.vtu", "shaking.vtu", "permanent.vtu"]
    seismic += suite.FILES * bool(model.suite)
    fitted = [f"back-analysis-{name}.csv" for name in (*TABLES, "readings", "figures", "forecast")]
    fitted += [CALIBRATED, "back-analysis-before.vtu"]
    static = ["gauges.csv", COLLECTION, *(f"{name}.vtu" for name in ("model", "slab", *stage_grids(model).values()))]
    static += slab_checks.FILES * bool(len(model.structure.links))
    static += slope_checks.FILES[: 1 + bool(model.motions)] * bool(model.tables.slopes)
    static += seepage_checks.FILES * bool(model.materials.pervious.any())
    static += core_checks.FILES * (CORE in model.mesh.zones)
    static += [f"{histories.TABLE}.csv"] * bool(model.materials.creep_laws)
    if model.tables.sweep is not None:
        static.append("sweep.csv")
    return static + seismic * bool(model.motions) + fitted * bool(model.tables.back_analysis)


def results(model: Model, outcome: Outcome) -> Results:
    """Under a suite, those of its governing motion, and then the suite's."""
    shown = replace(model.suite.get(outcome.governing, model), notices=model.notices)
    found = _of_one_motion(shown, outcome).joined(slab_checks.slab_results(shown, outcome))
    if model.materials.pervious.any():
        found = found.joined(seepage_checks.seepage_results(model, outcome, Site(found)))
    if CORE in model.mesh.zones:
        found = found.joined(core_checks.core_results(model, outcome, Site(found)))
    found = found.joined(slope_checks.slope_results(model, outcome)).joined(second_opinion(shown, outcome))
    return found.joined(suite.suite_results(model, outcome)) if outcome.suite else found


def _of_one_motion(model: Model, outcome: Outcome) -> Results:
    summary = summarise(model, outcome)
    root = ElementTree.Element("VTKFile", type="Collection", version="0.1")
    collection = ElementTree.SubElement(root, "Collection")
    for number, (name, stage) in enumerate(summary["static"]["stages"].items(), start=1):
        stage["grid"] = stage_grids(model)[name]
        ElementTree.SubElement(collection, "DataSet", timestep=str(number), file=f"{stage['grid']}.vtu")
    documents = {COLLECTION: ElementTree.tostring(root, "unicode")}
    return Results(summary, _tables(model, outcome), grids(model, outcome), documents)


def _tables(model: Model, outcome: Outcome) -> dict[str, pd.DataFrame]:
    found = {"gauges": pd.DataFrame(outcome.readings(model), columns=["gauge", "stage", "component", "value"])}
    found |= histories.history_tables(model, outcome.states)
    if outcome.seismic is not None:
        names = [name + mark(outcome.seismic) for name in _SEISMIC_TABLES]
        found |= dict(zip(names, _seismic_tables(model, outcome.seismic), strict=True))
    return found


def _seismic_tables(model: Model, result: SeismicResult) -> list[pd.DataFrame]:
    axes, time = model.mesh.axes, np.arange(len(result.ground)) * result.time_step
    passes = pd.DataFrame(result.passes, columns=list(PASS_COLUMNS)).astype({"vectors": int})
    passes[[f"worst_{axis}" for axis in axes]] = model.mesh.centroids[passes.pop("worst_cell").astype(int)]
    passes.insert(0, "pass", np.arange(1, len(passes) + 1))
    channels = [f"{gauge.name}.{axis}" for gauge in model.gauges for axis in axes]
    with_ground = [*(f"ground_{axis}" for axis in axes), *channels]
    acceleration = np.hstack([result.ground, result.gauge_acceleration.reshape(len(time), -1)])
    spectra = response_spectrum(acceleration, result.time_step, PERIODS)
    return [
        passes,
        pd.DataFrame(np.column_stack([time, acceleration]), columns=["time", *with_ground]),
        pd.DataFrame(
            np.column_stack([time, result.gauge_displacement.reshape(len(time), -1)]), columns=["time", *channels]
        ),
        pd.DataFrame(np.column_stack([PERIODS, spectra]), columns=["period", *with_ground]),
    ]
