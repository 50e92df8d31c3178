"""Seconds by the clock, of a process or a call."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

os.environ.pop("OMP_NUM_THREADS", None)  # it would override the count of cores in each process that is timed
CASES = Path(__file__).parents[1] / "cases"


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def python(*arguments: object) -> float:
    return seconds(lambda: subprocess.run([sys.executable, *map(str, arguments)], check=True, capture_output=True))


def command(*arguments: object) -> float:
    return python("-m", "damwright", *arguments)


def on_cores(count: int, code: str) -> str:
    """What this code prints in a fresh process, held to so many cores. It needs Linux."""
    code = f"import os; os.sched_setaffinity(0, {sorted(os.sched_getaffinity(0))[:count]}); {code}"
    return subprocess.check_output([sys.executable, "-c", code], cwd=Path(__file__).parent, text=True)


def measured_run(name: str, case: Path, out: Path, cores: int | None = None) -> dict[str, float]:
    """Time `damwright run --no-report` on a shaken dam, and print where the time and memory went. It needs Linux."""
    start, allowed = time.perf_counter(), sorted(os.sched_getaffinity(0))[:cores]
    words = [sys.executable, "-m", "damwright", "run", case, "--out", out, "--no-report"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(words, preexec_fn=lambda: os.sched_setaffinity(0, allowed), **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    whole, memory = time.perf_counter() - start, usage.ru_maxrss * 1024 / 1e9
    if status:
        raise SystemExit(f"{case} failed; run it to see why")
    summary = json.loads((out / "summary.json").read_text("utf-8"))
    dynamic, parts = summary["dynamic"], summary["seconds"]
    shares = ", ".join(f"{part} {value / whole:.0%}" for part, value in parts.items() if part != "total")
    print(
        f"{name}: {summary['mesh']['cells']:,} cells, {dynamic['time_steps']:,} steps, {dynamic['passes']} passes: "
        f"{whole:.1f} s in {memory:.2f} GB ({shares})",
        flush=True,
    )
    return {"whole": whole, "pass": parts["dynamic"] / dynamic["passes"], "memory": memory} | parts
