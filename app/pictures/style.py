"""What all figures share: their size, their lettering, and how they are saved."""

import io
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib import font_manager, ticker
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

WIDTH, DPI = 9.0, 140  # inches: a page's width when printed a little smaller
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555")  # safe for the colour-blind
_CHINESE = ("Noto Sans CJK SC", "Noto Sans CJK JP", "Microsoft YaHei", "PingFang SC", "WenQuanYi Zen Hei", "SimHei")
_LONGEST_NAME = 32
_UNNAMED = ("_child", "_nolegend_")  # by Matplotlib, which would also hide a user's name that starts with "_"


@cache
def fonts() -> list[str]:
    installed = {font.name for font in font_manager.fontManager.ttflist}
    return ["DejaVu Sans", *[name for name in _CHINESE if name in installed][:1], "sans-serif"]


@contextmanager
def styled() -> Iterator[None]:
    """Users' text is never read as mathematics, whatever their own Matplotlib settings."""
    settings: dict[Any, Any] = {
        "font.family": fonts(),
        "font.size": 8,
        "text.parse_math": False,
        "text.usetex": False,
        "svg.fonttype": "none",
        "axes.formatter.use_mathtext": False,
        "axes.formatter.limits": (-5, 9),
        "axes.formatter.useoffset": False,
        "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.titlesize": 8,
        "axes.titlelocation": "left",
        "date.converter": "concise",
        "legend.frameon": False,
        "lines.linewidth": 1.0,
        "lines.markersize": 4,
    }
    with mpl.rc_context(settings):
        yield


class Drawing(Figure):
    """A Matplotlib figure that a notebook shows, with or without pyplot."""

    def __init__(self, height: float, width: float = WIDTH) -> None:
        super().__init__((width, height), DPI, layout="constrained")
        FigureCanvasAgg(self)

    def panels(self, rows: int, columns: int = 1, **options: Any) -> Any:
        """Always an array (rows, columns) of axes."""
        return self.subplots(rows, columns, squeeze=False, **options)

    def savefig(self, *args: Any, **options: Any) -> None:
        with styled():  # ticks are lettered only now
            super().savefig(*args, **options)

    def save(self, stem: Path) -> Path:
        """As PNG; or, if no font here has some character, as SVG, whose text the reader's own fonts draw."""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            content, suffix = self._content("png"), "png"
            if any("missing from font" in str(warning.message) for warning in caught):
                content, suffix = self._content("svg"), "svg"
        (file := stem.with_name(f"{stem.name}.{suffix}")).write_bytes(content)
        return file

    def _content(self, kind: str) -> bytes:
        if (engine := self.get_layout_engine()) is not None:  # once; savefig would draw everything twice for it
            with styled():
                engine.execute(self)
            self._layout_engine = None
        self.savefig(stream := io.BytesIO(), format=kind, dpi=DPI)
        return stream.getvalue()

    def _repr_png_(self) -> bytes:
        return self._content("png")


@dataclass(frozen=True)
class Picture:
    """A figure that is drawn only when asked for."""

    name: str
    caption: str
    make: Callable[[], Drawing]
    reported: bool = True
    heading: str = ""  # written on the figure itself, so that it stays with a copy

    def draw(self) -> Drawing:
        with styled():
            drawing = self.make()
            if self.heading:
                drawing.suptitle(self.heading, x=0.005, ha="left", fontsize=8, fontweight="bold")
            return drawing


def short(name: str) -> str:
    name = " ".join("".join(letter if letter.isprintable() else " " for letter in name).split())
    return name if len(name) <= _LONGEST_NAME else f"{name[:12]}…{name[13 - _LONGEST_NAME :]}"


def short_names(names: list[str]) -> dict[str, str]:
    """The fewest last parts that tell dotted names apart."""
    for count in range(1, 6):
        tails = [".".join(name.split(".")[-count:]) for name in names]
        if len(set(tails)) == len(names) and all(any(map(str.isalpha, tail)) for tail in tails):
            return dict(zip(names, map(short, tails), strict=True))
    return {name: short(name) for name in names}


def number(value: float) -> str:
    return f"{value + 0:,.0f}" if abs(value) >= 100 else f"{value + 0:.3g}"


def legend(axes: Axes, columns: int = 1) -> None:
    """Beside the axes, where it hides nothing."""
    named = [each for each in (*axes.lines, *axes.patches) if not str(each.get_label()).startswith(_UNNAMED)]
    named = [each for each in named if each.get_label()]
    labels = [short(str(each.get_label())) for each in named]
    axes.legend(named, labels, loc="upper left", bbox_to_anchor=(1, 1), ncols=columns, fontsize=7)


def logarithmic(axes: Axes, which: str) -> None:
    axes.set(**{f"{which}scale": "log"})
    axis = axes.xaxis if which == "x" else axes.yaxis
    axis.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    axis.set_minor_locator(ticker.NullLocator())
    if np.ptp(np.log10(axis.get_view_interval())) < 2:
        axis.set_major_locator(ticker.LogLocator(subs=(1, 2, 5)))


def history(axes: Axes, times: ArrayLike, values: ArrayLike, name: str, unit: str) -> None:
    """A line, with its peak marked and stated."""
    times, values = np.asarray(times), np.asarray(values)
    peak = np.abs(values).argmax()
    axes.plot(times, values, linewidth=0.5)
    axes.plot(times[peak], values[peak], "o", color=COLOURS[1])
    axes.set(title=f"{name}: peak {number(abs(values[peak]))} {unit} at {times[peak]:.2f} s", xlim=times[[0, -1]])
