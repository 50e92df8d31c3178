"""The command line. Commands import what they need, so that help is quick."""

import gc
import io
import json
import sys
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from damwright.commands import exit_status
from damwright.commands.mesh import mesh
from damwright.commands.record import record
from damwright.commands.schema import schema
from damwright.commands.verify import verify

if TYPE_CHECKING:
    from damwright.case import Case

app = typer.Typer(
    help="Static, seismic and permanent-deformation analysis of rockfill dams.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

CasePath = Annotated[Path, typer.Argument(metavar="CASE", help="A case file, or a folder with case.toml.")]
ResultsPath = Annotated[Path, typer.Argument(metavar="RESULTS", help="A results folder.")]
Settings = Annotated[
    list[str] | None, typer.Option("--set", metavar="KEY=VALUE", help="Change a dotted key to a TOML value.")
]


@app.callback()
def _print_any_name() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):  # on Windows, a pipe or a file has the local code page
        sys.stdout.reconfigure(errors="backslashreplace")


def _load(path: Path, settings: list[str] | None) -> "Case":
    from damwright.case import load, parse_setting

    return load(path, dict(map(parse_setting, settings or [])))


def _case_behind(folder: Path) -> str | None:
    """The name of the case file whose results are in a folder."""
    from damwright.folder import SUMMARY

    with suppress(OSError, ValueError, LookupError, TypeError):
        return next(iter(json.loads((folder / SUMMARY).read_bytes())["inputs"]), None)
    return None


@contextmanager
def _importing() -> Iterator[None]:
    """Libraries live to the end, so searching them for garbage, now and at every later collection, only costs time."""
    gc.disable()
    try:
        yield
    finally:
        gc.freeze()
        gc.enable()


@app.command()
def run(
    case: CasePath,
    out: Annotated[Path | None, typer.Option(metavar="DIR", help="Default: results/ beside the case.")] = None,
    settings: Settings = None,
    no_report: Annotated[bool, typer.Option("--no-report", help="Write no report, figures or workbook.")] = False,
    refine: Annotated[bool, typer.Option("--refine", help="Run again with finer cells and more lifts.")] = False,
) -> None:
    """Run all that the case asks for."""
    from damwright import console
    from damwright.receipt import Receipt

    with exit_status():
        settings, given, failure = ["refinement={}"] * refine + (settings or []), case.absolute(), None
        folder = out or (given if given.is_dir() else given.parent) / "results"
        receipt = Receipt(folder, [str(given), f"report={not no_report}", *settings])
        if summary := receipt.standing():
            reused = " Nothing has changed since they were written."
        else:
            earlier = _case_behind(folder)
            with console.progress_bars() as progress:
                with _importing():
                    loaded = _load(case, settings)
                    from damwright import pipeline

                try:
                    summary = pipeline.run(loaded, folder, progress, not no_report, receipt).summary
                except pipeline.UnconvergedRun as error:
                    summary, failure = error.results.summary, error
            reused = f" Reused: {', '.join(summary['reused'])}." if summary["reused"] else ""
            if earlier and earlier not in summary["inputs"]:
                reused += f" They replace those of {earlier}; to keep both, give each case its own --out."
        console.closing(summary)
        for notice in summary["notices"]:
            typer.echo(f"Note: {notice}")
        report = "" if no_report else ": open report.html"
        typer.echo(f"{'What was finished is' if failure else 'Results are'} in {folder}{report}.{reused}")
        if failure:
            raise failure


@app.command()
def check(case: CasePath, settings: Settings = None) -> None:
    """Validate the case and every file that it names, without solving."""
    from damwright import console

    with exit_status(), console.working("Reading and checking"):
        from damwright import pipeline

        checked = pipeline.check(_load(case, settings))
    typer.echo("The case is valid.")
    if (model := checked.model) is not None:
        grid = model.mesh
        typer.echo(
            f"{grid.dimension}D, {grid.cell_count} cells, {len(grid.points)} nodes, {grid.volumes.sum():.6g} "
            f"m{grid.dimension}, {len(model.steps)} load steps, {len(model.gauges)} gauges."
        )
        for name, member in (model.suite or {"": model}).items():
            for axis, motion in member.motions.items():
                facts = f"{motion.duration:g} s at {motion.dt:g} s, peak {motion.peak:.4g} g"
                typer.echo(f"Motion {name and f'{name}, '}{axis}: {facts}.")
    if (survey := checked.survey) is not None:
        typer.echo(f"{len(survey.observations)} readings to back-analyse, for {len(survey.parameters)} parameters.")
    if checked.sweep_runs:
        typer.echo(f"A sweep of {checked.sweep_runs} runs.")
    if (records := checked.records) is not None:
        typer.echo(f"{len(records.instruments)} instruments to model, {len(records.stresses)} strain-gauge groups.")
    if checked.fit is not None:
        typer.echo(f"{len(checked.fit.tests)} laboratory tests.")
    for notice in checked.notices:
        typer.echo(f"Note: {notice}")


@app.command()
def report(results: ResultsPath) -> None:
    """Write the report, figures and workbook of stored results."""
    from damwright import console

    with exit_status(), console.working("Drawing"):
        with _importing():
            from damwright import pipeline

        pipeline.write_report(results)
    typer.echo(f"The report is {results / 'report.html'}.")


@app.command()
def view(
    results: ResultsPath,
    field: Annotated[str | None, typer.Option(metavar="NAME", help="Such as settlement, s1 or stress_level.")] = None,
    stage: Annotated[str | None, typer.Option(metavar="NAME", help="Default: the last that has the field.")] = None,
    scale: Annotated[float, typer.Option(min=0, max=1e9, help="Magnifies the deformation.")] = 0.0,
    section: Annotated[bool, typer.Option("--section", help="Cut at the largest cross-section.")] = False,
    gauges: Annotated[bool, typer.Option(help="Mark the gauges.")] = True,
    screenshot: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Save a .png or .jpg, with no window.")
    ] = None,
    animate: Annotated[Path | None, typer.Option(metavar="FILE", help="Save a film as .gif, with no window.")] = None,
    film: Annotated[Literal["construction", "shaking"], typer.Option(help="What --animate shows.")] = "construction",
) -> None:
    """Open the 3D viewer, or save a picture or a film."""
    from damwright import console
    from damwright.pictures.child import Job, view

    with exit_status(), console.working("Rendering") if screenshot or animate else nullcontext():
        view(results, Job(None, stage or "", field or "", scale, section, gauges), screenshot, animate, film)


@app.command()
def new(
    example: Annotated[str | None, typer.Argument(metavar="EXAMPLE")] = None,
    folder: Annotated[Path | None, typer.Argument(metavar="DIR", help="Default: the example's name.")] = None,
) -> None:
    """Copy a shipped case; with no arguments, list them."""
    from damwright import examples

    if example is None:
        for name, title in examples.titles().items():
            typer.echo(f"{name:<28}{title}")
        return
    folder = folder or Path(example)
    with exit_status():
        examples.copy_example(example, folder)
    typer.echo(f'Copied to {folder}. Run it with: damwright run "{folder}"')


app.command()(mesh)
app.command()(record)
app.command()(schema)
app.command()(verify)
