"""Growth with cells and with steps, an absorbing foundation, and seepage: `python benchmarks/scale.py`."""

from pathlib import Path
from tempfile import TemporaryDirectory

import tomli_w
import valley_dam
from timing import CASES, measured_run

FOUNDATION = {"foundation": {"depth": 60.0, "extent": 100.0}}
ROCK = {
    "density": 2.6,
    "static": {"model": "linear", "E": 8e6, "poisson": 0.25},
    "dynamic": {"model": "linear", "shear_modulus": 4e6, "poisson": 0.25, "damping": 0.02},
}


def main(opensees_pass: float | None = None) -> None:
    with TemporaryDirectory() as scratch:
        folder, found = Path(scratch), {}
        for name, cells, duration in (
            ("Usual", (20, 18, 20), 40.0),
            ("200 s", (20, 18, 20), 200.0),
            ("Ten times the cells", (44, 40, 40), 40.0),
        ):
            case = valley_dam.write_case(folder / name, cells, 3, duration)
            found[name] = measured_run(name, case, case.parent / "results")
        for size in (7.5, 2.1):
            for base, more in (("rigid", {}), ("absorbing", {"boundary": {"absorbing": ["bottom", "sides"]}})):
                tables = {"extends": str(CASES / "core-dam" / "case.toml"), "materials": {"foundation": ROCK}} | more
                (folder / "core.toml").write_text(tomli_w.dumps(tables | {"dam": FOUNDATION | {"cell_size": size}}))
                measured_run(f"Core dam in 2D, {base} base", folder / "core.toml", folder / f"{base}{size}")
    if opensees_pass:
        print(f"Ten times the cells take {found['Ten times the cells']['whole'] / opensees_pass:.2f} OpenSees passes.")


if __name__ == "__main__":
    main()
