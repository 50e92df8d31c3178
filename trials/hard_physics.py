"""Seeded random dams, materials and motions, up to 300 m and 1 g: `python trials/hard_physics.py [FIRST LAST]`.

Each must end in equilibrium with finite results, or stop with a message that names the stage and the place.
At least 98 % must converge under the defaults. All values are synthetic.
"""

import re
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import joblib
import numpy as np
import tomli_w

import damwright

CONCRETE = {
    "density": 2.4,
    "static": {"model": "linear", "E": 2.8e7, "poisson": 0.167},
    "dynamic": {"model": "linear", "shear_modulus": 1.4e7, "poisson": 0.167, "damping": 0.05},
}
STOP = {"opening_stiffness": 175.0, "shear_stiffness": 608.0}
# Ranges of K, n, Kb / K, m, phi0, dphi, c, the dynamic K, and the power of ten of the permeability.
ROCKFILL = (500, 1600), (0.2, 0.5), (0.3, 0.9), (-0.1, 0.35), (47, 57), (6, 12), (0, 0), (1500, 4500), (-4, -2)
CLAY = (200, 600), (0.3, 0.7), (0.6, 1.5), (0.2, 0.5), (24, 35), (0, 2), (20, 80), (700, 2000), (-9, -7)


def soil(chance: np.random.Generator, ranges: tuple, zones: list[str], pervious: bool) -> dict:
    uniform = chance.uniform
    modulus, n, bulk, m, phi, drop, c, dynamic, power = (uniform(*each) for each in ranges)
    static = {"K": modulus, "n": n, "Rf": uniform(0.65, 0.9), "Kur": modulus * uniform(1.5, 3), "c": c}
    static |= {"phi0": phi, "dphi": drop}
    if chance.random() < 0.8:
        static |= {"model": "duncan-chang-eb", "Kb": bulk * modulus, "m": m}
    else:
        static |= {"model": "duncan-chang-enu", "G": uniform(0.3, 0.45), "F": uniform(0, 0.2), "D": uniform(2, 8)}
    damping = uniform(0.18, 0.3)
    curves = [
        {"model": "hardin-drnevich", "reference_strain": uniform(3e-4, 1.2e-3), "max_damping": damping},
        {"model": "hardin-drnevich", "reference_strain": "strength", "max_damping": damping},
        {"model": "rollins"},
        {"model": "darendeli", "plasticity_index": uniform(0, 25)},
    ][chance.integers(4)]
    residual = {"c1": uniform(0.2, 1), "c2": uniform(0.5, 0.9), "c4": uniform(4, 12), "c5": uniform(0.6, 1.1)}
    material = {
        "zones": zones,
        "density": (density := uniform(1.95, 2.3)),
        "static": static,
        "dynamic": curves | {"K": dynamic, "n": uniform(0.35, 0.6), "poisson": uniform(0.3, 0.42)},
        "residual": residual | {"model": ["zou", "shen"][chance.integers(2)]},
    }
    if pervious:
        material["permeability"] = {"horizontal": uniform(1, 9) * 10**power, "vertical": 10**power}
        material["saturated_density"] = density + uniform(0.05, 0.25)
        if ranges is ROCKFILL and chance.random() < 0.6:
            collapse = {"Cw": uniform(0.02, 0.12), "nw": uniform(0, 0.8), "Dw": uniform(0.05, 0.3)}
            material["wetting"] = collapse | {"model": "shen", "strain_units": "percent"}
    return material


def random_case(seed: int) -> dict:
    chance = np.random.default_rng(seed)
    uniform, kind = chance.uniform, ["concrete-face", "core", "homogeneous"][chance.choice(3, p=[0.45, 0.4, 0.15])]
    height, base, solid = uniform(30, 300), uniform(0, 2500), chance.random() < 0.25
    crest, slopes = base + height, ((1.9, 2.6), (1.7, 2.2)) if kind == "core" else ((1.35, 1.6), (1.35, 1.8))
    dam = {"type": kind, "base_elevation": base, "crest_elevation": crest, "crest_width": uniform(8, 16)}
    dam |= {"upstream_slope": uniform(*slopes[0]), "downstream_slope": uniform(*slopes[1])}
    dam["cell_size"] = height / (uniform(4, 6) if solid else uniform(10, 20))
    if solid:
        floor, (left, right) = uniform(0.1, 0.4) * height, uniform(0.5, 1.5, 2) * height
        dam["valley"] = [[-floor - left, crest], [-floor, base], [floor, base], [floor + right, crest]]
    stages = [{"name": "fill", "fill_to": crest}, {"name": "impound", "reservoir": base + uniform(0.7, 0.96) * height}]
    tables = {"dam": dam, "stages": stages}
    materials = {"rockfill": soil(chance, ROCKFILL, ["shell*" if kind == "core" else "rockfill"], kind == "core")}
    if kind == "core":
        lean = uniform(0.4, 0.7) * (chance.random() < 0.3)
        sides = {"upstream_slope": uniform(0.15, 0.35) + lean, "downstream_slope": uniform(0.15, 0.35) - lean}
        dam["core"] = sides | {"top_width": uniform(3, 6)}
        materials["core"] = soil(chance, CLAY, ["core"], True)
    if kind == "concrete-face":
        dam["slab_thickness"], materials["slab"] = [0.3, 0.3 + 0.0035 * height], CONCRETE
        stages.insert(1, {"name": "slab", "slab_to": crest})
        if chance.random() < 0.6:
            bedding = {"K1": uniform(3000, 8000), "n": 0.56, "Rf": 0.74, "delta": uniform(32, 42)}
            tables["interfaces"] = {"bedding": bedding | {"between": ["rockfill", "slab"]}}
            tables["joints"] = {"perimeter": STOP} | ({"vertical": STOP | {"spacing": height / 3}} if solid else {})
    if seed % 4 == 0:
        tables["slopes"] = {}
    pga, motion = uniform(0.05, 1), {"seed": seed, "duration": round(uniform(10, 30))}
    shares = {"x": 1, "y": uniform(0.6, 1), "z": uniform(0.4, 0.8)}
    earthquake = {axis: {"synthetic": motion, "pga": pga * shares[axis]} for axis in ("xyz" if solid else "xz")}
    return tables | {"materials": materials, "earthquake": earthquake | {"magnitude": uniform(6, 8.3)}}


def trial(seed: int) -> tuple[str, str]:
    """The verdict, which is "converged", "diagnosed" or "wrong", and a line about it."""
    tables, start = random_case(seed), time.perf_counter()
    dam, verdict, detail = tables["dam"], "converged", ""
    with TemporaryDirectory() as folder:
        (Path(folder) / "case.toml").write_text(tomli_w.dumps(tables), "utf-8")
        try:
            results = damwright.run(damwright.load(folder))
            for stage in results.summary["static"]["stages"].values():
                assert np.abs(np.add(stage["load"], stage["reaction"])).max() < 1e-6 * stage["weight"], "no equilibrium"
            for name, grid in results.grids.items():
                assert all(np.isfinite(grid[field]).all() for field in grid.array_names), f"{name} is not finite"
            settlement = results.summary["permanent"]["max_settlement"]
            detail = f"{results.summary['dynamic']['passes']} passes, settlement {settlement:.2f} m"
        except damwright.ConvergenceError as error:
            verdict, detail = (
                "diagnosed" if re.search("(stage '|earthquake).*x = ", str(error)) else "wrong",
                str(error),
            )
        except Exception as error:
            verdict, detail = "wrong", repr(error)
    return verdict, (
        f"{seed}: {dam['type']}{' with joints' * ('joints' in tables)}, {3 if 'valley' in dam else 2}D, "
        f"{dam['crest_elevation'] - dam['base_elevation']:.0f} m, {tables['earthquake']['x']['pga']:.2f} g, "
        f"{time.perf_counter() - start:.0f} s: {verdict}; {detail}"
    )


def main(first: int = 0, last: int = 199) -> bool:
    verdicts = []
    for verdict, line in joblib.Parallel(-1, return_as="generator")(map(joblib.delayed(trial), range(first, last + 1))):
        verdicts.append(verdict)
        print(line, flush=True)
    print(", ".join(f"{verdicts.count(each)} {each}" for each in ("converged", "diagnosed", "wrong")))
    return "wrong" not in verdicts and verdicts.count("converged") >= 0.98 * len(verdicts)


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
