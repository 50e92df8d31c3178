"""Installs the last commit as a stranger would: `python trials/install.py [--all-tests] [PART ...]`.

Every part works in a new clone with no `../shared`, under a path with spaces and Chinese characters. It needs Linux or
macOS, git, uv (in the `dev` extra), and the oldest and newest Python that pyproject.toml claims, where uv finds them.
"""

import argparse
import os
import re
import subprocess
import sys
import time
import tomllib
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parents[1]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]
PYTHONS = re.findall(r"Python :: (3\.\d+)", " ".join(PROJECT["classifiers"]))
PLATFORMS = ["x86_64-manylinux_2_28", "x86_64-pc-windows-msvc", "aarch64-apple-darwin", "x86_64-apple-darwin"]
UV = [sys.executable, "-m", "uv", "--quiet"]
SMALL = ["dam.cell_size=60", "stages.0.lifts=3", "stages.1.lifts=1", "stages.impound.steps=2"]
SMALL += [f"earthquake.{axis}.synthetic.duration=6" for axis in "xyz"]
# Between them, these call every dependency.
SAMPLE = ["tests/inputs", "tests/meshes", "tests/inverse", "tests/app/test_cases.py", "tests/app/test_docs.py"]
SAMPLE += [f"tests/app/test_{name}.py" for name in ("case", "receipt", "report", "results")]
SAMPLE += ["tests/monitoring/test_models.py", "tests/fem/test_laboratory.py"]
# These need the real data or an extra, and must be skipped without them.
SKIPPED = "(real or opensees or dask or browser or pystrata) and not test_verify"
SPAWN = """
import joblib, multiprocessing, pandas
from joblib.externals.loky.backend.context import set_start_method
import damwright
from damwright.fem.threads import cores

set_start_method("spawn")
assert cores() > 1, "a suite takes a worker for each core"
motions = {f"m{n}": {"x": {"synthetic": {"seed": n, "duration": 4}, "pga": 0.2}} for n in (1, 2)}
suite = damwright.load("cases/section", {"dam.cell_size": 25, "earthquake.suite": motions})
study = damwright.load("cases/construction-back-analysis", {"dam.cell_size": 30})
review = damwright.load("cases/arch-dam-stress", {"monitoring.models": ["hst"]})

def tables(workers):
    with joblib.parallel_config("sequential" if workers == 1 else "loky"):
        for case, changes, name in [
            (suite, {}, "suite"),
            (study, {"back_analysis.workers": workers}, "back-analysis-fit"),
            (review, {"monitoring.workers": workers}, "predictions"),
        ]:
            yield damwright.run(case.changed(changes)).tables[name]

for alone, shared in zip(list(tables(1)), tables(2)):
    pandas.testing.assert_frame_equal(alone, shared)
    assert {type(child).__name__ for child in multiprocessing.active_children()} == {"SpawnProcess"}
"""


def call(*words: object, cwd: Path, **variables: str) -> None:
    inherited = {name: value for name, value in os.environ.items() if name not in ("CI", "PYTHONPATH", "VIRTUAL_ENV")}
    subprocess.run(list(map(str, words)), cwd=cwd, env=inherited | variables, check=True)


def environment(clone: Path, python: str, *requirements: object) -> Path:
    """The folder of programs of a new virtual environment, outside the clone."""
    folder = clone.with_name("虚拟 环境")
    call(*UV, "venv", "--python", python, folder, cwd=clone)
    call(*UV, "pip", "install", "--python", folder, *requirements, cwd=clone)
    return folder / "bin"


def first_run(programs: Path) -> None:
    """The output has the encoding of a pipe on Western Windows, which holds no Chinese."""
    home = programs.parents[1]
    for words in (["new", "zipingpu"], ["run", home / "zipingpu", *(f"--set={setting}" for setting in SMALL)]):
        call(programs / "damwright", *words, cwd=home, PYTHONIOENCODING="cp1252")
    page = (home / "zipingpu" / "results" / "report.html").read_text("utf-8")
    assert "could not be drawn" not in page


def wheels(clone: Path, _: bool) -> None:
    """All that we require resolves to wheels alone, on each system and each Python."""
    for platform, python in product(PLATFORMS, PYTHONS):
        print(platform, python, flush=True)
        target = ["--python-platform", platform, "--python-version", python, "--only-binary", ":all:"]
        call(*UV, "pip", "compile", "pyproject.toml", *target, "-o", f"{platform}-{python}.txt", cwd=clone)


def readme(clone: Path, all_tests: bool) -> None:
    """The README's line that installs and runs, and its line that tests."""
    run, test = re.findall(r"^python3 -m venv .*", (clone / "README.md").read_text("utf-8"), re.M)
    call("sh", "-c", run, cwd=clone)
    assert (clone / "cases" / "zipingpu" / "results" / "report.html").is_file()
    call("sh", "-c", test, cwd=clone, PYTEST_ADDOPTS="" if all_tests else f"-q -k '{SKIPPED}'")


def git(clone: Path, _: bool) -> None:
    """From a git URL, on the oldest Python; and worker processes that are spawned give the numbers of one process."""
    programs = environment(clone, PYTHONS[0], f"git+{ROOT.as_uri()}")
    first_run(programs)
    call(programs / "python", "-P", "-c", SPAWN, cwd=clone)


def newest(clone: Path, all_tests: bool) -> None:
    """From a wheel built from the source archive, on the newest Python with the newest libraries."""
    call(*UV, "build", cwd=clone)
    [wheel] = clone.glob("dist/*.whl")
    trial(clone, environment(clone, PYTHONS[-1], f"{wheel}[test]"), all_tests)


def lowest(clone: Path, all_tests: bool) -> None:
    """On the oldest Python, with each library at its lower bound."""
    options = ["--resolution", "lowest-direct", "--requirements", "pyproject.toml", "--extra", "test"]
    programs = environment(clone, PYTHONS[0], *options, ".")
    call(*UV[:-1], "pip", "list", "--python", programs.parent, cwd=clone)
    trial(clone, programs, all_tests)


def trial(clone: Path, programs: Path, all_tests: bool) -> None:
    first_run(programs)
    call(programs / "pytest", "-q", "--tb=short", "--disable-warnings", *([] if all_tests else SAMPLE), cwd=clone)
    call(programs / "damwright", "verify", cwd=clone.parent)


def main() -> None:
    parts = {part.__name__: part for part in (wheels, readme, git, newest, lowest)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="PART", help=f"any of {', '.join(parts)}; default: all")
    parser.add_argument("--all-tests", action="store_true", help="run the whole test suite, not a sample")
    given, verdicts = parser.parse_args(), {}
    if unknown := set(given.parts) - set(parts):
        parser.error(f"no part is named {unknown.pop()}")
    for name in given.parts or parts:
        start = time.perf_counter()
        with TemporaryDirectory(prefix="大坝 trial ") as folder:
            try:
                call("git", "clone", "--quiet", ROOT, clone := Path(folder) / "clone", cwd=ROOT)
                parts[name](clone, given.all_tests)
                verdicts[name] = f"passed in {time.perf_counter() - start:.0f} s"
            except (subprocess.CalledProcessError, AssertionError) as error:
                verdicts[name] = f"FAILED: {error!r}"
    print(*(f"{name}: {verdict}" for name, verdict in verdicts.items()), sep="\n")
    sys.exit(any(verdict.startswith("FAILED") for verdict in verdicts.values()))


if __name__ == "__main__":
    main()
