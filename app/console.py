"""What the terminal shows: progress on standard error, and the closing tables."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, contextmanager, nullcontext
from typing import Any, Literal

from rich import box
from rich.console import Console
from rich.progress import BarColumn, Progress, TaskID, TextColumn, TimeElapsedColumn
from rich.table import Table
from rich.text import Text as Plain

from damwright.headlines.opening import opening_tables
from damwright.headlines.table import Table as Text

_SHORT_NAME = 20  # letters: on a narrow screen, headings give way before such a name is broken


def console(stderr: bool = False) -> Console:
    """Users' text is never read as markup, and messages are not broken across lines."""
    return Console(stderr=stderr, markup=False, emoji=False, highlight=False, soft_wrap=True)


@contextmanager
def progress_bars() -> Iterator[Callable[[str, int, int | None, str], None]]:
    """Bars on a terminal, under a clock that also runs between analyses; elsewhere, a line for each step."""
    screen = console(stderr=True)
    if not screen.is_terminal:
        yield lambda analysis, done, total, label: screen.print(f"{analysis}: {label or 'started'}")
        return
    name, label = TextColumn("{task.description:<15}"), TextColumn("{task.fields[label]}", markup=False)
    bars = Progress(name, BarColumn(24), TimeElapsedColumn(), label, console=screen)
    clock = bars.add_task("in all", total=None, label="reading and checking")
    tasks: dict[str, TaskID] = {}

    def show(analysis: str, done: int, total: int | None, label: str) -> None:
        if analysis not in tasks:
            bars.update(clock, label="")
            tasks[analysis] = bars.add_task(analysis, total=total, label=label)
        bars.update(tasks[analysis], completed=done, total=total, label=label)

    with bars:
        try:
            yield show
        finally:
            bars.remove_task(clock)


def working(doing: str) -> AbstractContextManager[object]:
    """A spinner on a terminal, for work that has no steps to count."""
    screen = console(stderr=True)
    return screen.status(Plain(doing), spinner="line") if screen.is_terminal else nullcontext()


def closing(summary: Mapping[str, Any]) -> None:
    console().print(summary["title"])
    for table in opening_tables(summary):
        show(table)


def show(each: Text) -> None:
    table = Table(
        title=each.title,
        caption=each.remark or None,
        title_justify="left",
        caption_justify="left",
        box=box.SIMPLE_HEAD,
        pad_edge=False,
        padding=(0, 1, 0, 0),
        min_width=60,
        show_header=bool(each.headings),
    )
    whole = all(len(row[0]) <= _SHORT_NAME for row in each.rows if row)
    for number, heading in enumerate(each.headings, start=1):
        justify: Literal["right", "left"] = "right" if number in each.numeric else "left"
        table.add_column(heading, justify=justify, overflow="fold", no_wrap=number == 1 and whole)
    for row in each.rows:
        table.add_row(*row) if row else table.add_section()
    console().print(table)
