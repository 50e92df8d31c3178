"""`damwright verify`."""

from pathlib import Path
from typing import Annotated

import typer

from damwright.commands import exit_status
from damwright.inputs.errors import InputError


def verify(
    files: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Holds the folders of other programs' runs.")
    ] = None,
    only: Annotated[str, typer.Option(metavar="WORDS", help="Run the problems whose names hold these.")] = "",
    page: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the results as Markdown.")] = None,
) -> None:
    """Rerun the verification problems, and print computed beside expected."""
    from damwright import console
    from damwright.headlines.table import Table
    from damwright.verification import page as pages
    from damwright.verification.catalogue import PROBLEMS

    with exit_status():
        if files is not None and not files.is_dir():
            raise InputError("no such folder", "Give the one that holds shake91, quad4m and so on.", file=files)
        if not (chosen := [problem for problem in PROBLEMS if only.casefold() in problem.name.casefold()]):
            raise InputError(f"no problem's name holds '{only}'", "Run them all to see the names.", place="--only")
        verdicts = []
        for problem in chosen:
            with console.working(problem.name):
                verdicts.append(verdict := pages.judge(problem, files))
            if verdict.checks:
                console.show(
                    Table(problem.name, pages.HEADINGS, list(verdict.rows()), remark=f"Source: {problem.source}.")
                )
            else:
                typer.echo(
                    f"{problem.name}: {f'FAILED: {verdict.fault}' if verdict.fault else f'not run: {verdict.skipped}.'}"
                )
            typer.echo()
        if page is not None:
            page.write_text(pages.page(verdicts), "utf-8")
    failed, skipped = sum(not each.passed for each in verdicts), sum(bool(each.skipped) for each in verdicts)
    typer.echo(f"{len(verdicts) - failed - skipped} problems passed, {failed} failed, and {skipped} were not run.")
    raise typer.Exit(int(failed > 0))
