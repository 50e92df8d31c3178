"""A linear dam built in 20 lifts, beside OpenSees: `python benchmarks/construction.py`.

Neither side's imports are timed. Ours includes reading the mesh and making the results.
"""

import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import opensees_peer
import valley_dam

import damwright

LINEAR = {"earthquake": False, "materials.rockfill.static": {"model": "linear", "E": 1e5, "poisson": 0.3}}
SOLVERS = [("BandSPD", "Plain"), ("Mumps", "Plain"), ("UmfPack", "Plain")]


def main() -> None:
    with TemporaryDirectory() as folder:
        case = damwright.load(valley_dam.write_case(Path(folder)), LINEAR)
        model, results = damwright.check(case).model, damwright.run(case)
    ours, settlement = results.summary["seconds"]["total"], results.stage("fill")["settlement"]
    inputs = model.mesh, model.structure.supports.held, [step.placing for step in model.steps]
    times = []
    for solver in SOLVERS:
        start = time.perf_counter()
        theirs = opensees_peer.construct(*inputs, case.tables.materials["rockfill"], solver)
        times.append(time.perf_counter() - start)
        difference = np.abs(theirs - settlement).max() / theirs.max()
        print(f"OpenSees, {solver[0]}: {times[-1]:.1f} s; every node's settlement is within {difference:.1%} of ours")
    print(f"Construction: {ours:.1f} s, {min(times) / ours:.1f} times faster than OpenSees.")


if __name__ == "__main__":
    main()
