"""The core dam, from first lift to Newmark, against `cases/zipingpu`: `python benchmarks/core_dam.py`."""

from pathlib import Path

import damwright

if __name__ == "__main__":
    totals = []
    for name in ("core-dam", "zipingpu"):
        seconds = damwright.run(damwright.load(Path(__file__).parents[1] / "cases" / name)).summary["seconds"]
        print(f"{name}: " + ", ".join(f"{part} {value:.1f} s" for part, value in seconds.items()))
        totals.append(seconds["total"])
    print(f"The core dam takes {totals[0] / totals[1]:.2f} of Zipingpu's time (target: at most 1).")
