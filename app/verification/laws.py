"""The material laws on one element, against closed forms and other programs."""

import datetime
from collections.abc import Iterator, Mapping, Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from damwright.fem import specimens
from damwright.fem.dynamic_laws import Darendeli, Menq, Rollins
from damwright.fem.residual_laws import PermanentSettings, ResidualLaw
from damwright.fem.static_laws import DuncanChang, DuncanChangEB, DuncanChangENu
from damwright.inputs.quantities import ATMOSPHERE, Array
from damwright.verification.models import AT_ONCE, lattice, solve
from damwright.verification.problem import Check, Problem, worst

_HYPERBOLA: dict[str, Any] = {"K": 1075, "n": 0.33, "Rf": 0.77, "phi0": 46.9, "dphi": 6.5, "Kur": 2150}
_GRAVEL = DuncanChangEB(model="duncan-chang-eb", Kb=550, m=0.25, **_HYPERBOLA)
_STIFFNESS: dict[str, Any] = {"K": 2000, "n": 0.5, "poisson": 0.3}


def cube(folder: Path, law: DuncanChang, pressure: float, deviators: Sequence[float], steps: int = 60) -> Array:
    """Axial and volumetric strain (2, deviators) of one cell in the static analysis, counted from its consolidation."""
    stages: list[Any] = [AT_ONCE | {"pressures": {"top": pressure, "sides": pressure}}]
    stages += [{"name": str(i), "pressures": {"top": pressure + q}, "steps": steps} for i, q in enumerate(deviators)]
    tables = {
        "materials": {"1": {"density": 0.0, "static": law.model_dump()}},
        "boundary": {"rollers": ["bottom", "xmin", "ymin"]},
        "stages": stages,
        "gauges": {"corner": {"at": [1.0, 1.0, 1.0], "installed": AT_ONCE["name"]}},
    }
    strain = -solve(folder, *lattice(*[[0.0, 1.0]] * 3), tables).gauges["value"].to_numpy().reshape(-1, 3)[1:]
    return np.stack([strain[:, 2], strain.sum(axis=1)])


def _strength(pressure: float) -> float:
    sine = np.sin(np.radians(46.9 - 6.5 * np.log10(pressure / ATMOSPHERE)))
    return float(2 * pressure * sine / (1 - sine))


def _modulus(number: float, exponent: float, pressure: float) -> float:
    return float(number * ATMOSPHERE * (pressure / ATMOSPHERE) ** exponent)


def _axial(pressure: float, level: float) -> float:
    return level * _strength(pressure) / (_modulus(1075, 0.33, pressure) * (1 - 0.77 * level))


def _loading(folder: Path, _: Path) -> Iterator[Check]:
    for pressure in (500.0, 3000.0):
        axial, volume = 100 * cube(folder, _GRAVEL, pressure, [level * _strength(pressure) for level in (0.7, 0.95)])
        for level, found in zip((0.7, 0.95), axial, strict=True):
            yield Check(f"axial strain at S = {level}, {pressure:g} kPa, %", 100 * _axial(pressure, level), found, 5e-4)
        expected = 70 * _strength(pressure) / (3 * _modulus(550, 0.25, pressure))
        yield Check(f"volumetric strain at S = 0.7, {pressure:g} kPa, %", expected, volume[0], 5e-4)


def _unloading(folder: Path, _: Path) -> Iterator[Check]:
    axial = 100 * cube(folder, _GRAVEL, 500.0, [1400, 1000, 200, 1000, 1400, 0.95 * _strength(500)])[0]
    elastic = 100 * 800 / _modulus(2150, 0.33, 500)
    yield Check("rebound from 1000 to 200 kPa, %", elastic, axial[1] - axial[2], 1e-6)
    yield Check("reloading from 200 to 1000 kPa, %", elastic, axial[3] - axial[2], 1e-6)
    yield Check("axial strain at S = 0.95 after the loop, %", 100 * _axial(500, 0.95), axial[5], 1e-3)


def _poisson(folder: Path, _: Path) -> Iterator[Check]:
    law, levels = DuncanChangENu(model="duncan-chang-enu", G=0.35, F=0.1, D=5, **_HYPERBOLA), (0.5, 0.9)
    found = 100 * cube(folder, law, 500.0, [level * _strength(500) for level in levels])
    for level, axial, volume in zip(levels, *found, strict=True):
        expected = _axial(500, level)
        radial = (0.35 - 0.1 * np.log10(500 / ATMOSPHERE)) * expected / (1 - 5 * expected)
        yield Check(f"axial strain at S = {level}, %", 100 * expected, axial, 5e-4)
        yield Check(f"volumetric strain at S = {level}, %", 100 * (expected - 2 * radial), volume, 5e-4)


def _abaqus(folder: Path, files: Path) -> Iterator[Check]:
    law, pressure = _GRAVEL.model_copy(update={"c": 5.0}), 3000.0
    axial, deviator = np.loadtxt(files / "duncanAbaquse1q.dat", delimiter=",")[1:].T
    volume = np.loadtxt(files / "duncanAbaquse1ev.dat", delimiter=",")[1:, 1]
    axial, deviator, volume = np.stack([axial, deviator, volume])[:, axial <= 0.1]
    replay, past = np.zeros((len(axial), 2)), np.zeros(1)
    for row, change in enumerate(np.diff(axial)):
        stress = specimens.triaxial_stress(pressure, replay[row, :1])
        past = np.maximum(past, law.loading(stress))
        [bulk], [shear] = law.moduli(stress, past)
        replay[row + 1] = replay[row] + change * 9 * bulk * shear / (3 * bulk + shear) * np.array([1, 1 / (3 * bulk)])
    yield worst("replayed deviator stress, worst increment, kPa", deviator[1:], replay[1:, 0], 0.005)
    yield worst("replayed volumetric strain, worst increment, %", 100 * volume[1:], 100 * replay[1:, 1], 0.005)

    # The static analysis takes loads, so the specimen finds those that lead to the same turns of strain.
    turns = [0, *(np.flatnonzero(np.diff(np.sign(np.diff(axial)))) + 1), len(axial) - 1]
    path = specimens.triaxial(law, pressure, axial_strain=axial[turns[1:]].tolist())
    path = path[path.groupby("leg").cumcount() % 40 == 0].iloc[1:].drop_duplicates("deviator_stress")
    loads = path["deviator_stress"].to_numpy()
    strains, strength = cube(folder, law, pressure, loads.tolist(), steps=8)[0], law.strength(np.array([pressure]))
    for leg, name in enumerate(("loading", "unloading", "reloading")):
        rows, here = np.arange(turns[leg], turns[leg + 1] + 1), path["leg"].to_numpy() == leg
        rows = rows[axial[rows].argsort()]
        expected = np.interp(strains[here], axial[rows], deviator[rows])
        yield worst(f"deviator stress, worst in {name}, kPa", expected, loads[here], 0.04, strength.item())


def _named(*_: Path) -> Iterator[Check]:
    """At the reference strain, where G/Gmax is a half. `masing` is the published polynomial there [%]."""
    for name, law, reference, masing, least, share in (
        ("Darendeli", Darendeli(model="darendeli", plasticity_index=0, **_STIFFNESS), 0.0352, 13.568, 0.8005, 0.6199),
        ("Menq", Menq(model="menq", Cu=10, d50_mm=5, **_STIFFNESS), 0.030143, 12.902, 0.42724, 0.6199),
        ("Rollins", Rollins(model="rollins", **_STIFFNESS), 0.027131, 12.675, 1.0, 0.5169),
        ("Rollins with Cu", Rollins(model="rollins", Cu=10, **_STIFFNESS), 0.032265, 12.675, 1.0, 0.5169),
    ):
        found = specimens.cyclic(law, ATMOSPHERE, [1e-10, reference / 100])
        yield Check(f"{name}: G/Gmax at the reference strain", 0.5, found["modulus_ratio"][1], 1e-4)
        yield Check(f"{name}: least damping, %", least, 100 * found["damping"][0], 1e-4)
        yield Check(f"{name}: damping there, %", least + share * 0.5**0.1 * masing, 100 * found["damping"][1], 1e-4)


def _pystrata(*_: Path) -> Iterator[Check]:
    site, strains, pressures = import_module("pystrata.site"), np.geomspace(1e-6, 0.05, 400), (20.0, 300.0, 3000.0)
    clay = Darendeli(model="darendeli", plasticity_index=20, ocr=2, frequency=3, cycles=20, **_STIFFNESS)
    gravel = Menq(model="menq", Cu=30, d50_mm=20, **_STIFFNESS)
    for name, law, soils in (
        ("Darendeli", clay, [site.DarendeliSoilType(0, 20, 2, p, 3, 20, strains=strains) for p in pressures]),
        ("Menq", gravel, [site.MenqSoilType(0, 30, 20, p, strains=strains) for p in pressures]),
    ):
        found = pd.concat(specimens.cyclic(law, pressure, strains.tolist()) for pressure in pressures)
        for words, ours, theirs in (("G/Gmax", "modulus_ratio", "mod_reduc"), ("damping", "damping", "damping")):
            expected = np.concatenate([getattr(soil, theirs).values for soil in soils])
            yield worst(f"{name}: {words}, worst of 1,200 points", expected, found[ours].to_numpy(), 1e-4)


def _residual(*_: Path) -> Iterator[Check]:
    cases: Mapping[str, tuple[dict[str, Any], dict[str, Any], float, float]] = {
        "Zou": ({}, {}, 0.4796, 1.7293),
        "Shen": ({"model": "shen"}, {}, 0.4796, 0.8646),
        "Zou with lg": ({}, {"logarithm": "lg"}, 0.2083, 0.7510),
        "Zou with c3 = 2": ({"c3": 2.0}, {}, 0.2909, 1.7293),
    }
    for name, (changes, settings, volume, shear) in cases.items():
        law = ResidualLaw(model="zou", c1=0.7, c2=0.7, c4=8, c5=0.9).model_copy(update=changes)
        found = 100 * specimens.residual(law, 0.001, 0.5, 30, permanent=PermanentSettings(**settings)).iloc[-1]
        yield Check(f"{name}: volumetric strain, %", volume, found["volumetric_strain"], 5e-5 / volume)
        yield Check(f"{name}: shear strain, %", shear, found["shear_strain"], 5e-5 / shear)


def _creep(folder: Path, _: Path) -> Iterator[Check]:
    law = {"alpha": 0.006, "b": 0.06, "c": 0.02, "d": 0.4, "m1": 0.8, "m2": 0.6, "m3": 0.5}
    creep, deviator = {"model": "merchant", "strain_units": "percent", **law}, 0.6 * _strength(500)
    day, grown = datetime.date(2020, 1, 1), 1 - np.exp(-0.006 * 300)
    volume = grown * (0.06 * (500 / ATMOSPHERE) ** 0.8 + 0.02 * (deviator / ATMOSPHERE) ** 0.6)
    for steps in (1, 7, 50):
        tables = {
            "materials": {"1": {"density": 0.0, "static": _GRAVEL.model_dump(), "creep": creep}},
            "boundary": {"rollers": ["bottom", "xmin", "ymin"]},
            "stages": [
                AT_ONCE | {"date": day, "pressures": {"top": 500.0, "sides": 500.0}},
                {"name": "shear", "date": day, "pressures": {"top": 500 + deviator}},
                {"name": "wait", "date": day + datetime.timedelta(300), "steps": steps},
            ],
            "gauges": {"corner": {"at": [1.0, 1.0, 1.0], "installed": "shear"}},
        }
        strain = -100 * solve(folder, *lattice(*[[0.0, 1.0]] * 3), tables).gauges["value"].to_numpy()[-3:]
        name = f"after 300 days in {steps} step{'s' * (steps > 1)}, %"
        yield Check(f"volumetric strain {name}", volume, strain.sum(), 1e-6)
        yield Check(f"e1 - e3 {name}", grown * 0.4 * (0.6 / 0.4) ** 0.5, strain[2] - strain[0], 1e-6)


PROBLEMS = [
    Problem("Duncan-Chang E-B in triaxial compression", "The hyperbola, and a constant bulk modulus", _loading),
    Problem("Duncan-Chang in unloading and reloading", "The modulus Eur, and the hyperbola", _unloading),
    Problem("Duncan-Chang E-nu in triaxial compression", "The hyperbolas of stress and of radial strain", _poisson),
    Problem(
        "A Duncan-Chang element against Abaqus",
        "Abaqus 6.14 with the UMAT of longbiscuit/DuncanEB-Abaqus6.14-5-UMAT-constative-model",
        _abaqus,
        files="duncan_chang_umat",
        remark="Loading to 5 % of strain, unloading to 4 % and reloading to 10 %, at 3000 kPa. The UMAT adds 5 kPa of "
        "cohesion and integrates by forward Euler, as the replay does. The static analysis takes midpoint increments, "
        "and its errors are shares of the strength.",
    ),
    Problem("Darendeli's, Menq's and Rollins's curves", "Their formulas at one atmosphere", _named),
    Problem("Named curves against pyStrata", "pyStrata's soil types, at 20 to 3000 kPa", _pystrata, package="pystrata"),
    Problem("Residual strain after 30 cycles", "The formulas at an amplitude of 0.1 % and S = 0.5", _residual),
    Problem("Creep under constant triaxial stress", "The exponential closed form, at 500 kPa and S = 0.6", _creep),
]
