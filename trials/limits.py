"""Cases past each limit, under a cap on memory and time: `python trials/limits.py`. It needs Linux.

Each must be refused as bad input, with its reason; and a case within the limits must run under the same cap.
"""

import resource
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w

CASES = Path(__file__).parents[1] / "cases"
MEMORY, SECONDS = 3 * 2**30, 15
SECTION, VALLEY, MONITORED = (str(CASES / name) for name in ("section", "zipingpu", "construction-back-analysis"))
RECORD = {"file": "record.txt", "dt": 0.005, "units": "g"}
FILL = {"name": "fill", "fill_to": 100.0}

# The tables of each case, and words that its refusal must have.
TRIALS = {
    "cells": ({"extends": SECTION, "dam": {"cell_size": 0.001}}, "over the limit"),
    "memory, before meshing": ({"extends": VALLEY, "dam": {"cell_size": 3.0}}, "GB of memory"),
    "memory, after meshing": ({"extends": VALLEY, "dam": {"cell_size": 6.5}}, "GB of memory"),
    "lifts": ({"extends": SECTION, "stages": [FILL | {"lifts": 10**9}]}, "1000"),
    "load steps": (
        {
            "extends": SECTION,
            "stages": [FILL, *({"name": f"{n}", "reservoir": 1.0, "steps": 1000} for n in range(400))],
        },
        "over the limit",
    ),
    "time steps": ({"extends": SECTION, "earthquake": {"time_step": 2e-5}}, "over the limit"),
    "histories": (
        {"extends": SECTION, "earthquake": {"time_step": 1e-4}, "gauges": {f"g{n}": [0, n / 10] for n in range(900)}},
        "GB of memory",
    ),
    "synthetic motion": ({"extends": SECTION, "earthquake": {"x": {"synthetic": {"duration": 1e7}}}}, "duration"),
    "samples of a record": ({"extends": SECTION, "earthquake": {"x": RECORD}}, "1,000,000 lines"),
    "rows of a table": ({"extends": SECTION, "gauges": {"file": "rows.csv"}}, "1,000,000 lines"),
    "samples of a study": ({"extends": MONITORED, "back_analysis": {"training": 10**9}}, "5000"),
    "extends, in a circle": ({"extends": "case.toml"}, "20 files"),
    "extends, nested": ({"extends": "0.toml"}, "20 files"),
    "includes, in a circle": ({"extends": SECTION, "mesh": {"file": "circle.inp"}}, "includ"),
    "includes, doubling": ({"extends": SECTION, "mesh": {"file": "0.inp"}}, "includ"),
}


def write_files(folder: Path) -> None:
    (folder / "record.txt").write_text("0.1\n-0.1\n" * 3_000_000)
    (folder / "rows.csv").write_text("name,x,z\n" + "a,0,1\n" * 3_000_000)
    (folder / "circle.inp").write_text("*INCLUDE, INPUT=circle.inp\n")
    for number in range(50):
        (folder / f"{number}.toml").write_text(f'extends = "{number + 1}.toml"\n')
        (folder / f"{number}.inp").write_text(f"*INCLUDE, INPUT={number + 1}.inp\n" * 2)
    (folder / "50.inp").write_text("*HEADING\n")


def capped(folder: Path, tables: dict) -> subprocess.CompletedProcess:
    def cap() -> None:
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY))
        resource.setrlimit(resource.RLIMIT_CPU, (SECONDS, SECONDS))

    (folder / "case.toml").write_text(tomli_w.dumps(tables))
    words = [sys.executable, "-m", "damwright", "run", folder, "--no-report"]
    return subprocess.run(words, preexec_fn=cap, capture_output=True, text=True)


def main() -> bool:
    with TemporaryDirectory() as scratch:
        write_files(folder := Path(scratch))
        passed = capped(folder, {"extends": SECTION}).returncode == 0
        print(f"Within the limits: {'runs' if passed else 'FAILED'}")
        for name, (tables, words) in TRIALS.items():
            start, ended = time.perf_counter(), capped(folder, tables)
            said = ended.stderr.replace(scratch, "").strip()[-250:]
            passed &= (good := ended.returncode == 2 and words in said)
            print(
                f"{name}: {'refused' if good else 'FAILED'} in {time.perf_counter() - start:.1f} s: {said}", flush=True
            )
    return passed


if __name__ == "__main__":
    sys.exit(not main())
