"""The commands and snippets of the pages, taken from the pages and run on small copies of the shipped cases."""

import dataclasses
import os
import re
import shlex
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import typer
from small_cases import ROOT, copy_small_cases
from typer.testing import CliRunner

import damwright
from damwright import examples
from damwright.cli import app
from damwright.pictures import child
from damwright.verification import catalogue
from damwright.verification.problem import Check

PAGES = [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md"), *ROOT.glob("cases/*/README.md")]
PAGES = sorted(page.relative_to(ROOT).as_posix() for page in PAGES if page.name != "tutorial.md")  # it has its own test
EXTRAS = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["optional-dependencies"]
TOOLS = ("python", "python3", "pip", "pytest", "bash", "ruff", "mypy", "lint-imports", "git")
CODE = re.compile(rf"^ *```(\w*)\n(.*?)^ *```|`((?:damwright|{'|'.join(TOOLS)}) [^`]+)`", re.M | re.S)
LOG = "date,Fill level (m),Slab top (m),Reservoir (m)\n2020-01-01,0,0,0\n2021-01-01,100,0,0\n2022-01-01,100,100,0\n"
FLAC = 'G 1 0 0\nG 2 1 0\nG 3 0 1\nZ T3 1 1 2 3\nZGROUP "Phase=1" SLOT "Construction"\n1\n'


def snippets(page, *languages):
    """In the page's order. A command within a sentence has the language `inline`."""
    found = CODE.findall((ROOT / page).read_text("utf-8"))
    found = [("inline", inline.replace("\n", " ")) if inline else (language, code) for language, code, inline in found]
    return [(language, code) for language, code in found if language in languages]


def commands(code):
    for line in code.replace("\\\n", " ").splitlines():
        for command in line.split("&&"):
            if words := shlex.split(command, comments=True):
                yield [Path(words[0]).name, *words[1:]]


def run(*words):
    """Other tests draw the reports, which take most of a small run's time."""
    result = CliRunner().invoke(app, [*words, *["--no-report"] * (words[0] == "run")], catch_exceptions=False)
    assert result.exit_code == 0, f"{words}: {result.output}"


def check_usage(name, *words):
    """A command with placeholders, such as `run CASE [--out DIR]`, names only options that exist."""
    known = {option for parameter in typer.main.get_command(app).commands[name].params for option in parameter.opts}
    assert set(re.findall(r"--[\w-]+", " ".join(words))) <= known


def check_names(tool, *words):
    """Installing, testing and timing take too long to do here, so only the files and extras that they name are."""
    assert tool in TOOLS
    for word in words:
        if extras := re.fullmatch(r"\.\[(.*)]", word):
            assert set(extras[1].split(",")) <= set(EXTRAS)
        elif re.match(r"(benchmarks|trials|tests|\.ci)\b", word):
            assert (ROOT / word.partition("::")[0]).exists()


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """What the pages suppose their reader to have."""
    folder = tmp_path_factory.mktemp("读者 home")
    cases = copy_small_cases(folder / "cases")
    film = damwright.run(damwright.load(cases / "section"), folder / "results", report=False).grids["shaking"]
    for frame in film.point_data.keys()[3:]:
        del film.point_data[frame]
    film.save(folder / "results" / "shaking.vtu")
    for name in ("docs", "references"):
        (folder / name).mkdir()
    motion = 0.2 * np.sin(np.arange(1000) / 10) * np.hanning(1000)
    np.savetxt(folder / "east.txt", 981 * motion)
    header = "PEER NGA\nSynthetic\nACCELERATION TIME SERIES IN UNITS OF G\nNPTS= 1000, DT= .0100 SEC"
    np.savetxt(folder / "north.AT2", motion.reshape(-1, 5), header=header, comments="")
    east, north = np.mgrid[511500:513000:25, 3431500:3433000:25].reshape(2, -1)
    across = 0.644 * (512300 - east) + 0.765 * (north - 3432100)
    np.savetxt(folder / "ground.xyz", np.column_stack([east, north, (abs(across - 120) - 10).clip(0)]))
    (folder / "log.csv").write_text(LOG, "utf-8")
    (folder / "dam.f2grid").write_text(FLAC, "utf-8")
    shutil.copy(cases / "own-mesh" / "dam.inp", folder)
    shutil.copytree(cases / "section", folder / "my-case")
    return folder


@pytest.fixture
def reader(page, home, tmp_path, monkeypatch, lacking):
    """Puts the test where the page's reader is."""
    folder = shutil.copytree(home, tmp_path / "home")
    monkeypatch.chdir(folder / page.removesuffix("README.md") if page.startswith("cases/") else folder)
    monkeypatch.setattr(examples, "_folders", lambda: {case.name: case for case in (folder / "cases").iterdir()})
    if page == "docs/monitoring.md":
        run("new", "arch-dam-stress", "my-dam")
        case = Path("my-dam/case.toml")
        case.write_text(re.sub(r"(?ms)^models = \[.*?]", "", case.read_text("utf-8")), "utf-8")
        run("run", "my-dam", "--out", "may")
    elif "new section my-dam" not in (ROOT / page).read_text("utf-8"):
        run("new", "section", "my-dam")

    # test_verification.py solves each problem, and there is no screen for a window.
    solved = {"run": lambda *_: [Check("one", 1, 1, 0)], "files": None, "package": None}
    monkeypatch.setattr(catalogue, "PROBLEMS", [dataclasses.replace(each, **solved) for each in catalogue.PROBLEMS])

    def render(results, jobs, draw=child.render):
        try:
            return jobs[0].file and draw(results, jobs)
        except child.RenderError as error:
            if str(error) == child.NO_OPENGL:
                lacking("needs OpenGL")
            raise

    monkeypatch.setattr(child, "render", render)
    monkeypatch.setenv("DISPLAY", os.environ.get("DISPLAY") or ":none")


@pytest.mark.usefixtures("reader")
@pytest.mark.parametrize("page", [page for page in PAGES if snippets(page, "sh", "inline", "python")])
def test_a_pages_commands_and_python_run_in_their_order(page):
    names = {"damwright": damwright}
    for language, code in snippets(page, "sh", "inline", "python"):
        if language == "python":
            exec(compile(code, page, "exec"), names)
            continue
        for tool, *words in commands(code):
            if tool != "damwright":
                check_names(tool, *words)
            elif language == "inline" and (len(words) == 1 or re.search(r"\b[A-Z]{3,}\b", code)):
                check_usage(*words)
            else:
                run(*words)


@pytest.mark.parametrize(
    "code",
    [pytest.param(code, id=f"{page} {n}") for page in PAGES for n, (_, code) in enumerate(snippets(page, "toml"), 1)],
)
def test_a_fragment_of_a_case_is_valid_on_top_of_a_shipped_one(code, home):
    code = re.sub(r"(?m)^extends = .*", "", code)
    code = "[earthquake]\n" * bool(re.match(r"[xyz] = ", code)) + code
    faults = []
    for name in examples.titles():
        (home / "fragment.toml").write_text(f'extends = "cases/{name}"\n{code}', "utf-8")
        try:
            damwright.load(home / "fragment.toml")
            return
        except damwright.InputError as error:
            faults.append(f"on {name}: {error}")
    pytest.fail("\n".join(faults))


@pytest.mark.parametrize("page", PAGES)
def test_no_block_escapes_for_want_of_a_language(page):
    assert {language for language, code, _ in CODE.findall((ROOT / page).read_text("utf-8")) if code} <= {
        *("sh", "python", "toml"),
        *("csv", "json", "text"),
    }
