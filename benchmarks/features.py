"""Seconds for each feature at its usual size and at ten times that: `python benchmarks/features.py`.

All inputs are synthetic. A call is timed once, after a smaller one that pays for its imports; a command is timed whole.
"""

import datetime
from collections.abc import Callable, Iterator
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import tomli_w
from mesh_reading import FORMATS, block
from monitoring_speed import synthetic
from timing import CASES, command, seconds

import damwright
from damwright.analyses import analyse
from damwright.fem.slopes import critical_circles
from damwright.inputs.records import read_record
from damwright.inputs.series import SeriesFile, SeriesFiles
from damwright.inverse.study import Problem, StudySettings, back_analyse
from damwright.meshes.files import MeshFile, read_mesh
from damwright.meshes.generator import generate
from damwright.monitoring.assessment import MODELS
from damwright.monitoring.recommended import Recommended
from damwright.monitoring.task import Task
from damwright.sections import slope_section
from damwright.store import Store

Work = Iterator[tuple[str, str, Callable[[], object]]]  # a feature, its size, and what to time


def meshing(scale: float, folder: Path) -> Work:
    for name, case, size in (("2D", "core-dam", 7.5 / scale ** (1 / 2)), ("3D", "zipingpu", 16 / scale**0.4)):
        dam = damwright.load(CASES / case, {"dam.cell_size": size}).tables.dam
        yield f"Meshing, {name}", f"{generate(dam).cell_count:,} cells", partial(generate, dam)


def mesh_files(scale: float, folder: Path) -> Work:
    mesh = block(round(max(10 * scale, 1)), 26)
    size = f"{len(mesh.cells[0]):,} cells"
    for name, (suffix, module, options) in FORMATS.items():
        with redirect_stderr(None):  # meshio warns of missing tags
            module.write(path := str(folder / f"block.{suffix}"), mesh, **options)
        yield f"Mesh file, {name}", size, partial(read_mesh, MeshFile(file=path))
    yield "`damwright mesh`, Abaqus", size, partial(command, "mesh", folder / "block.inp")


def records(scale: float, folder: Path) -> Work:
    values = np.random.default_rng(1).normal(0, 0.05, round(8000 * scale))
    header = f"PEER\nSynthetic\nACCELERATION TIME SERIES IN UNITS OF G\nNPTS= {len(values)}, DT= 0.005 SEC"
    np.savetxt(folder / "a.at2", values.reshape(-1, 5), "%15.7E", header=header, comments="")
    columns = np.column_stack([0.005 * np.arange(len(values)), values])
    np.savetxt(folder / "a.csv", columns, "%.6f", ",", header="time (s),acceleration (g)", comments="")
    size = f"{len(values):,} samples"
    yield "Record, PEER", size, partial(read_record, folder / "a.at2")
    yield "Record, columns", size, partial(read_record, folder / "a.csv")
    yield "`damwright record`, PEER", size, partial(command, "record", folder / "a.at2")


def tables(scale: float, folder: Path) -> Work:
    def read(spec: SeriesFile) -> object:
        (files := SeriesFiles()).add(spec, None, None)
        return [files.series(name, "") for name in files.matching("G*")]

    dates = pd.date_range("1990-01-01", periods=round(1000 * scale), name="date")
    wide = pd.DataFrame(np.random.default_rng(1).normal(size=(len(dates), 10)).round(3), dates).add_prefix("G")
    wide.to_csv(folder / "wide.csv")
    wide.to_excel(folder / "wide.xlsx")
    wide.melt(var_name="gauge", ignore_index=False).to_csv(folder / "long.csv")
    for name, keys in (("wide.csv", {}), ("wide.xlsx", {}), ("long.csv", {"names": ["gauge"], "value": "value"})):
        yield f"Table, {name}", f"{wide.size:,} values", partial(read, SeriesFile(file=str(folder / name), **keys))


def back_analysis(scale: float, folder: Path) -> Work:
    """Of four parameters, on a function that costs nothing but is treated as costly."""
    random = np.random.default_rng(1)
    powers = random.uniform(-1, 1, (round(max(20 * scale, 6)), 4))

    def function(values: np.ndarray) -> np.ndarray:
        return np.exp(powers @ np.log(values))

    observed = function(np.array([1.2, 1.7, 1.4, 1.5])) + random.normal(0, 0.01, len(powers))
    problem = Problem(function, dict.fromkeys("abcd", (1.0, 2.0)), observed, 0.01)
    for method in ("sensitivity", "morris", "sobol", "rbf", "bp", "least-squares", "posterior"):
        settings = StudySettings(methods=[method], workers=1)
        yield f"Back-analysis, {method}", f"{len(powers)} readings", partial(back_analyse, problem, settings)


def strain_to_stress(scale: float, folder: Path) -> Work:
    dates = pd.date_range("2013-01-01", "2022-01-01", round(3400 * scale), name="date").round("min")
    strains = 30 * np.sin(np.linspace(0, 57, len(dates)))[:, None] * np.linspace(0.5, 1, 6)
    pd.DataFrame(strains.round(2), dates).add_prefix("e").to_csv(folder / "strains.csv")
    group = {"layout": "tetrahedron", "columns": [f"e{n}" for n in range(6)], "placed": datetime.date(2012, 12, 1)}
    concrete = {"law": "zhu", "final_modulus": 42500, "poisson": 0.17}
    monitoring = {"files": ["strains.csv"], "concrete": concrete, "groups": {"heel": group | {"no_stress": False}}}
    (folder / "case.toml").write_text(tomli_w.dumps({"monitoring": monitoring}))
    yield "Strain to stress", f"{len(dates):,} rounds", partial(damwright.run, damwright.load(folder))
    yield "`damwright run`, strain to stress", f"{len(dates):,} rounds", partial(command, "run", folder, "--no-report")


def models(scale: float, folder: Path) -> Work:
    conditions, values = synthetic(round(max(260 * scale, 60)), 2)
    trained, size = round(0.75 * len(values)), f"{len(values):,} readings"
    yield "Model, recommended", size, lambda: Recommended(conditions, values, trained).from_loads()
    for name, model in MODELS.items():
        if scale >= 1 or name != "lstm":  # it takes as long at any size
            yield f"Model, {name}", size, partial(model, Task(conditions, values[:trained], trained))


def slopes_and_report(scale: float, folder: Path) -> Work:
    if scale < 1:
        return
    changes = {"dam.cell_size": 7.5 / scale**0.5, "earthquake": False, "stages.fill.lifts": 5}
    case = damwright.load(CASES / "core-dam", changes | {"stages.impound.steps": 2})
    damwright.run(case.changed({"slopes": False}), folder / "results", report=False)
    model = damwright.check(case).model
    state, size = analyse(model, Store(folder / "results" / "steps")).states[-1], f"{model.mesh.cell_count:,} cells"
    yield "Slopes", size, lambda: critical_circles(slope_section(model, state)[0], state.stress, case.tables.slopes)
    yield "`damwright report`, static 2D", size, partial(command, "report", folder / "results")


FEATURES = meshing, mesh_files, records, tables, back_analysis, strain_to_stress, models, slopes_and_report


def rows(feature: Callable[[float, Path], Work]) -> Iterator[str]:
    timed: dict[str, list[tuple[str, float]]] = {}
    for scale in (0.1, 1, 10):
        with TemporaryDirectory() as folder:
            for name, size, work in feature(scale, Path(folder)):
                if scale >= 1:
                    timed.setdefault(name, []).append((size, seconds(work)))
                elif not name.startswith("`"):
                    work()
    for name, ((size, usual), (larger, tenfold)) in timed.items():
        yield f"| {name} | {size} | {usual:.2f} | {larger.split()[0]} | {tenfold:.2f} | {tenfold / usual:.1f} |"


def main() -> None:
    print("| Feature | Usual size | s | Larger size | s | Ratio |\n|---|---|---|---|---|---|")
    for feature in FEATURES:
        print(*rows(feature), sep="\n", flush=True)


if __name__ == "__main__":
    main()
