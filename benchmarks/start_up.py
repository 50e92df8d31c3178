"""Help beside a bare import, and a rerun beside its first run: `python benchmarks/start_up.py`.

Each is a whole process with default options, so a run includes its report. Short ones are the best of five.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from instruments import write_case
from timing import CASES, command, python


def main() -> None:
    ours = min(command("--help") for _ in range(5))
    theirs = min(python("-c", "import numpy, scipy.sparse") for _ in range(5))
    print(f"--help: {ours:.2f} s, {ours / theirs:.2f} of importing NumPy and scipy.sparse ({theirs:.2f} s)")
    with TemporaryDirectory() as folder:
        cases = {name: CASES / name for name in ("zipingpu", "section", "construction-back-analysis")}
        for name, case in (cases | {"ten instruments": write_case(Path(folder), 10)}).items():
            words = "run", case, "--out", Path(folder) / name
            first, again = command(*words), min(command(*words) for _ in range(5))
            print(f"Rerun of {name}: {again:.2f} s, {again / first:.3f} of the first run ({first:.1f} s)", flush=True)


if __name__ == "__main__":
    main()
