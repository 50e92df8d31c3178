"""The largest parts of a run, against this machine's own rates: `python benchmarks/rates.py`."""

import time
from collections import Counter
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import numpy as np
import valley_dam
from timing import on_cores, seconds

import damwright
from damwright.fem import factorization, krylov, reduced

# What is timed, and the work of one call: bytes that it must read, or operations that it must do.
PARTS = {
    "solves": (
        factorization.Factor,
        "solve",
        lambda factor, right: 2 * factor.handle.factor_nnz * np.dtype(factor.handle.dtype).itemsize,
        "memory",
    ),
    "factorisations": (
        factorization.Analysis,
        "_positive_factor",
        lambda analysis, *_: analysis._symbolic.estimate_memory()["factor_flops"],
        "multiply",
    ),
    "orderings": (factorization.Analysis, "__init__", None, None),
    "orthogonalisation": (krylov, "_orthonormalise", lambda row, known, _: 2 * known.nbytes, "memory"),
    "projection": (reduced.ReducedSolution, "_project", None, None),
    "peaks": (reduced, "peaks", None, None),
}


def machine() -> dict[str, float]:
    """Bytes read and single-precision operations in a second, by BLAS."""
    tall, square = np.ones((50_000, 2000), dtype=np.float32), np.ones((3000, 3000), dtype=np.float32)
    return {
        "memory": tall.nbytes / min(seconds(lambda: tall @ tall[0]) for _ in range(9)),
        "multiply": 2 * 3000**3 / min(seconds(lambda: square @ square) for _ in range(5)),
    }


def main() -> None:
    print(on_cores(1, "import rates; rates.shares()"), end="")  # on several, the parts overlap


def shares() -> None:
    spent, done = Counter(), Counter()

    def timed(name, function, work):
        def call(*args, **keywords):
            start, result = time.perf_counter(), function(*args, **keywords)
            spent[name] += time.perf_counter() - start
            done[name] += work(*args, **keywords) if work else 0
            return result

        return call

    with TemporaryDirectory() as folder, ExitStack() as patches:
        for name, (owner, attribute, work, _) in PARTS.items():
            patches.enter_context(patch.object(owner, attribute, timed(name, getattr(owner, attribute), work)))
        whole = damwright.run(damwright.load(valley_dam.write_case(Path(folder)))).summary["seconds"]["total"]
    rates = machine()
    print(f"One core reads {rates['memory'] / 1e9:.0f} GB/s, and multiplies at {rates['multiply'] / 1e9:.0f} GFLOP/s.")
    for name, taken in spent.most_common():
        rate = PARTS[name][3]
        against = f", at {done[name] / taken / rates[rate]:.0%} of the {rate} rate" if rate else ""
        print(f"{name}: {taken:.1f} s, {taken / whole:.0%} of the run{against}")


if __name__ == "__main__":
    main()
