"""Seeded back-analyses of synthetic surveys: `python trials/studies.py [SET ...] [--count N] [--first SEED]`.

Each study draws a small dam, 2 to 8 parameters with wide bounds, a truth within them, and noise. The sets differ in
what makes the survey:

    right      the model that is fitted
    finer      cells and lifts twice as fine
    held       every held number drawn, on its own, from its stated spread
    bad-gauge  the right model, but one gauge reads 20 % low; compared with the same study without the fault
"""

import argparse
import datetime
import tempfile
import time
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import tomli_w

import damwright
from damwright.analyses import analyse
from damwright.fineness import finer
from damwright.histories import histories
from damwright.inverse.findings import UnconvergedStudy
from damwright.inverse.study import StudySettings, back_analyse
from damwright.model import build
from damwright.parameters import keyed, with_keys
from damwright.store import Store

SETS = ("right", "finer", "held", "bad-gauge")
KINDS = ("construction", "creep", "dynamic")
STATIC = dict(model="duncan-chang-eb", K=1000, n=0.35, Rf=0.78, Kb=550, m=0.15, Kur=2600, phi0=52, dphi=9)
DYNAMIC = dict(model="hardin-drnevich", K=3000, n=0.45, poisson=0.33, reference_strain=8e-4, max_damping=0.22)
RESIDUAL = dict(model="zou", c1=0.7, c2=0.7, c4=8.0, c5=0.9)
CREEP = dict(model="merchant", strain_units="percent", alpha=0.003, b=0.06, d=0.3)
# Moduli and coefficients range over a factor of ten. The first of each kind is always fitted.
BOUNDS = {
    "construction": {
        "rockfill.static.K": [250, 2500],
        "rockfill.static.Kb": [150, 1500],
        "rockfill.static.n": [0.1, 0.7],
        "rockfill.static.m": [0.0, 0.5],
        "rockfill.static.Rf": [0.55, 0.95],
        "rockfill.static.phi0": [47, 58],
        "shell.static.K": [200, 2000],
        "shell.static.Kb": [120, 1200],
    },
    "creep": {
        "rockfill.creep.d": [0.08, 0.8],
        "rockfill.creep.alpha": [0.0008, 0.008],
        "rockfill.creep.b": [0.02, 0.2],
        "rockfill.static.K": [250, 2500],
        "rockfill.static.Kb": [150, 1500],
        "rockfill.static.n": [0.1, 0.7],
        "rockfill.static.m": [0.0, 0.5],
        "rockfill.static.Rf": [0.55, 0.95],
    },
    "dynamic": {
        "rockfill.residual.c4": [2, 20],
        "rockfill.dynamic.K": [800, 8000],
        "rockfill.residual.c1": [0.15, 1.5],
        "rockfill.residual.c2": [0.4, 1.1],
        "rockfill.residual.c5": [0.5, 1.3],
        "rockfill.dynamic.reference_strain": [2.5e-4, 2.5e-3],
        "rockfill.dynamic.max_damping": [0.12, 0.3],
        "rockfill.dynamic.n": [0.3, 0.65],
    },
}
START = datetime.date(2020, 1, 1)


def tables(kind: str, count: int, random: np.random.Generator) -> dict:
    height, slope = float(random.choice([60, 90, 120])), float(random.uniform(1.5, 1.8))
    dam = dict(type="homogeneous", crest_elevation=height, base_elevation=0, crest_width=10, cell_size=height / 6)
    dam |= dict(upstream_slope=slope, downstream_slope=slope)
    first, *others = BOUNDS[kind]
    names = [first, *random.choice(others, count - 1, replace=False)]
    materials = {"rockfill": {"density": 2.2, "static": STATIC}}
    stages = [{"name": f"s{i}", "fill_to": height * i / 3, "lifts": 2} for i in (1, 2, 3)]
    places = [
        (-0.6, 0.2),
        (0, 0.2),
        (0.6, 0.25),
        (-0.5, 0.45),
        (0, 0.5),
        (0.3, 0.45),
        (0.7, 0.5),
        (0, 0.75),
        (0.6, 0.7),
    ]
    case = {"dam": dam, "materials": materials, "stages": stages}
    if any(name.startswith("shell") for name in names):
        dam["zones"] = {"shell": [[0, 0.85 * height], [0.2 * height, 0], [3 * height, 0], [3 * height, 0.85 * height]]}
        materials["shell"] = {"density": 2.1, "static": STATIC | {"K": 800, "Kb": 400, "Kur": 2100}}
    if kind == "creep":
        materials["rockfill"]["creep"] = CREEP
        case["stages"] = [
            {"name": "fill", "start": START, "date": START + datetime.timedelta(540), "fill_to": height, "lifts": 6},
            {"name": "service", "date": START + datetime.timedelta(1300), "steps": 6},
        ]
    if kind == "dynamic":
        materials["rockfill"] |= {"dynamic": DYNAMIC, "residual": RESIDUAL}
        motion = {"synthetic": {"duration": 6, "seed": int(random.integers(100))}, "pga": random.uniform(0.2, 0.4)}
        case |= {"earthquake": {"magnitude": 7.5, "x": motion}}
        places = [*places[1:], (0, 1.0)]
    case["gauges"] = {f"G{i}": [x * slope * height * (1 - z), z * height] for i, (x, z) in enumerate(places)}
    parameters = {f"materials.{name}": BOUNDS[kind][name] for name in names}
    return case | {"back_analysis": {"observations": "survey.csv", "error": 1.0, "parameters": parameters}}


def survey(case: damwright.Case, kind: str) -> pd.DataFrame:
    model = build(case)
    outcome = analyse(model, Store())
    if outcome.failure:
        raise damwright.ConvergenceError(outcome.failure)
    if kind == "creep":
        dates = [START + datetime.timedelta(day) for day in (540, 630, 750, 900, 1100, 1300)]
        read = histories(model, outcome.states)
        rows = [(name, date, "z", each.on(date)[1]) for name, each in read.items() for date in dates]
        rows += [(name, dates[-1], "x", each.on(dates[-1])[0]) for name, each in read.items()]
        return pd.DataFrame(rows, columns=["gauge", "date", "component", "value"])
    rows = pd.DataFrame(outcome.readings(model), columns=["gauge", "stage", "component", "value"])
    return rows[rows.stage == "earthquake"] if kind == "dynamic" else rows


def fitted(case: damwright.Case, readings: pd.DataFrame, seed: int) -> dict:
    readings.to_csv(case.path.parent / "survey.csv", index=False)
    try:
        return back_analyse(damwright.inverse_problem(case), StudySettings(workers=1, seed=seed)).summary
    except UnconvergedStudy as error:
        print(f"  seed {seed}: {error}", flush=True)
        return error.findings.summary


def study(name: str, seed: int) -> list[dict]:
    """A row for each parameter."""
    random, started = np.random.default_rng([SETS.index(name), seed]), time.perf_counter()
    kind, count = KINDS[seed % 3], 2 + seed // 3 % 7
    with tempfile.TemporaryDirectory() as folder:
        (Path(folder) / "case.toml").write_text(tomli_w.dumps(tables(kind, count, random)))
        case = damwright.load(folder)
        survey(case, kind).to_csv(Path(folder) / "survey.csv", index=False)
        checked, readings = damwright.check(case).survey, None
        while readings is None:  # a truth whose dam does not stand, or settles a twentieth of its height, is redrawn
            shares = random.uniform(0.02, 0.98, count)
            truth = [
                low * (high / low) ** share if high > 4 * low > 0 else low + (high - low) * share
                for (low, high), share in zip((each.bounds for each in checked.parameters), shares, strict=True)
            ]
            changes = keyed(checked.parameters, map(float, truth))
            for held in checked.held if name == "held" else ():
                changes |= {key: prior.at(random.standard_normal()).item() for key, prior in held.numbers.items()}
            try:
                readings = survey(finer(with_keys(case, changes), 2 if name == "finer" else 1), kind)
            except (damwright.ConvergenceError, damwright.InputError):
                continue
            if readings.value.abs().max() > case.tables.dam.crest_elevation / 20:
                readings = None
        error = float(random.uniform(0.005, 0.02) * readings.value.abs().max())
        case = case.changed({"back_analysis.error": error})
        noise = random.normal(0, error, len(readings))
        found = sound = fitted(case, readings.assign(value=readings.value + noise), seed)
        bad = None
        if name == "bad-gauge":
            bad = f"G{random.integers(9)}"
            low = np.where(readings.gauge == bad, 0.8, 1.0)
            found = fitted(case, readings.assign(value=low * readings.value + noise), seed)
    row = {"seed": seed, "kind": kind, "count": count, "runs": found["runs"], "seconds": time.perf_counter() - started}
    row |= {
        "converged": found["converged"] and sound["converged"],
        "suspects": " ".join(found.get("suspect_gauges", [])),
    }
    if bad is not None:
        row |= {"bad": bad, "fault": 0.2 * np.linalg.norm(readings.value[readings.gauge == bad]) / error}
    if not row["converged"]:
        return [row]
    rows = []
    for each, true in zip(checked.parameters, truth, strict=True):
        answer, reference = found["methods"]["posterior"], sound["methods"]["posterior"]
        (low, high), (narrow_low, narrow_high) = answer["intervals"][each.name], answer["reading_intervals"][each.name]
        linear_low, linear_high = found["methods"]["least-squares"]["intervals"][each.name]
        moved = abs(answer["parameters"][each.name] - reference["parameters"][each.name])
        rows.append(
            row
            | {"parameter": each.name.removeprefix("materials."), "true": true, "low": low, "high": high}
            | {"holds": low <= true <= high, "holds_narrow": narrow_low <= true <= narrow_high}
            | {"holds_linear": linear_low <= true <= linear_high, "width": (high - low) / np.ptp(each.bounds)}
            | {"width_narrow": (narrow_high - narrow_low) / np.ptp(each.bounds), "moved": moved / (high - low)}
        )
    return rows


def report(name: str, rows: pd.DataFrame) -> None:
    studies = rows.drop_duplicates("seed")
    print(f"\n{name}: {studies.converged.sum()} of {len(studies)} converge; {studies.seconds.mean():.1f} s each")
    print(f"  median runs over k + 1: {(studies.runs / (studies['count'] + 1)).median():.1f}")
    rows = rows[rows.converged]
    if name == "bad-gauge":
        clear = studies[studies.fault > 6]
        for words, some in (("all", studies), ("a fault over 6 times the noise", clear)):
            print(f"  {words}: named in {(some.suspects == some.bad).sum()} of {len(some)}")
        moved = rows.groupby("seed").moved.max()
        print(f"  an answer moves by at most {moved.max():.2f} of its interval; over half in {(moved > 0.5).sum()}")
        return
    print(f"  a sound gauge is named in {(studies.suspects != '').sum()}")
    figures = {key: "mean" for key in ("holds", "holds_narrow", "holds_linear")}
    figures |= {"width": "median", "width_narrow": "median", "seed": "size"}
    table = pd.concat([rows, rows.assign(parameter="all")]).infer_objects().groupby("parameter").agg(figures)
    print(table.rename(columns={"seed": "trials"}).round(2).to_string(), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("sets", nargs="*", default=SETS)
    parser.add_argument("--count", type=int, default=105)
    parser.add_argument("--first", type=int, default=210)
    parser.add_argument("--workers", type=int, default=-1)
    parser.add_argument("--out", type=Path, help="a folder for each set's rows")
    options = parser.parse_args()
    for name in options.sets:
        seeds = range(options.first, options.first + options.count)
        found = joblib.Parallel(options.workers)(joblib.delayed(study)(name, seed) for seed in seeds)
        rows = pd.DataFrame([row for each in found for row in each])
        if options.out:
            rows.to_csv(options.out / f"{name}.csv", index=False)
        report(name, rows)


if __name__ == "__main__":
    main()
