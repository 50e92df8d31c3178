"""Damwright beside OpenSees on one mesh, as ratios from one run: `python benchmarks/seismic.py`.

Our runs go through the command line, start-up and writing included. OpenSees is timed on some steps of the
last pass's linear problem, with no recorder, and scaled to the whole record. Needs Linux or macOS.
"""

import tempfile
import time
from pathlib import Path

import numpy as np
import opensees_peer
import valley_dam
from timing import CASES, measured_run

import damwright

STEPS = 200  # of OpenSees
SOLVERS = [("Plain", "BandSPD"), ("Plain", "Mumps")]
SEED = 2  # of the synthetic motion


def opensees_pass(case: Path, out: Path, steps: int) -> float:
    """Seconds for one pass, with the fastest of its solvers."""
    model, results = damwright.check(damwright.load(case)).model, damwright.open_results(out)
    dynamic, cells, material = (
        results.summary["dynamic"],
        results.grids["seismic"],
        model.tables.materials["rockfill"],
    )
    ours, step = results.tables["accelerations"], dynamic["time_step"]
    ground = ours.filter(like="ground").to_numpy()
    middle = model.gauges[1].location
    nodes, times = [int(middle.nodes[middle.weights.argmax()])], []
    for numberer, system in SOLVERS:
        held = model.structure.supports.held
        opensees_peer.build(model.mesh, held, cells["shear_modulus"], material.dynamic.poisson, material.density)
        opensees_peer.prepare_shaking(
            model.mesh, ground, step, cells["damping"], dynamic["damping_frequencies"], numberer, system
        )
        start = time.perf_counter()
        opensees_peer.histories(nodes, ground[1:2], step)
        factored = time.perf_counter()
        theirs = opensees_peer.histories(nodes, ground[2 : 2 + steps], step)[:, 0]
        each = (time.perf_counter() - factored) / steps
        times.append(factored - start + each * (dynamic["time_steps"] - 1))
        difference = np.abs(theirs - ours.filter(like="middle").to_numpy()[2 : 2 + steps]).max() / np.abs(theirs).max()
        print(
            f"OpenSees, {system}: {each:.3f} s a step over {steps} steps, scaled to {times[-1]:.0f} s "
            f"a pass; its acceleration at mid-height is within {difference:.1%} of ours"
        )
    return min(times)


def main() -> float:
    """Gives the seconds of one OpenSees pass."""
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        case = valley_dam.write_case(folder, seed=SEED)
        ours = measured_run("Benchmark dam", case, folder / "valley")
        measured_run("Zipingpu", CASES / "zipingpu", folder / "zipingpu")
        theirs = opensees_pass(case, folder / "valley", STEPS)
    print(f"Our mean pass is {theirs / ours['pass']:.0f} times faster than OpenSees's.")
    print(f"Our whole run takes 1/{theirs / ours['whole']:.1f} of one OpenSees pass, in {ours['memory']:.2f} GB.")
    return theirs


if __name__ == "__main__":
    main()
