"""A batch of static samples on two cores and on one: `python benchmarks/batch.py`. It needs Linux.

The samples are those that train the networks of cases/construction-back-analysis. Each side is a fresh process held to
its cores, and its time includes starting its workers.
"""

import os
import subprocess
import sys
from pathlib import Path

from timing import CASES, seconds


def batch() -> tuple[int, float]:
    import damwright
    from damwright.inverse.forward import Forward

    case = damwright.load(CASES / "construction-back-analysis")
    forward = Forward(damwright.inverse_problem(case), case.tables.back_analysis, None, lambda count: None)
    with forward.runs.spread(None, None):
        taken = seconds(lambda: forward.sets)
    return len(forward.runs.finished), taken


def on_cores(count: int) -> tuple[int, float]:
    cores = sorted(os.sched_getaffinity(0))[:count]
    code = f"import os; os.sched_setaffinity(0, {cores}); import batch; print(*batch.batch())"
    words = subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent, text=True).split()
    return int(words[0]), float(words[1])


def main() -> None:
    (count, one), (_, two) = on_cores(1), on_cores(2)
    print(f"{count} static samples: {one:.1f} s on one core, {two:.1f} s on two, {one / two:.2f} times faster")


if __name__ == "__main__":
    main()
