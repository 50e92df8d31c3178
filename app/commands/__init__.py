"""Commands that describe or check things other than a case. Each imports what it needs, so that help is quick."""

import errno
from collections.abc import Iterator
from concurrent.futures import BrokenExecutor
from contextlib import contextmanager

import typer

from damwright.inputs.errors import ConvergenceError, InputError


@contextmanager
def exit_status() -> Iterator[None]:
    try:
        yield
    except (MemoryError, BrokenExecutor) as error:
        cause = f"out of memory ({error})" if isinstance(error, MemoryError) else "a worker died, perhaps for memory"
        typer.echo(f"Error: {cause}. Finished steps are kept. Run again, or use larger cells.", err=True)
        raise typer.Exit(1) from None
    except OSError as error:
        fix = " Make room and run again: earlier results and finished steps are kept." * (error.errno == errno.ENOSPC)
        typer.echo(f"Error: {error}.{fix}", err=True)
        raise typer.Exit(1) from None
    except (InputError, ConvergenceError) as error:
        unconverged = isinstance(error, ConvergenceError)
        typer.echo(f"{'Not converged' if unconverged else 'Error'}: {error}", err=True)
        raise typer.Exit(3 if unconverged else 2) from None
