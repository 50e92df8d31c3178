"""A table of text, and how figures and places are written in it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

Row = tuple[str, ...]  # an empty one parts two groups of rows


@dataclass(frozen=True)
class Table:
    title: str
    headings: Sequence[str]
    rows: Sequence[Row]
    left: int = 1  # columns of words, before those of numbers
    trailing: int = 0  # and after them
    remark: str = ""

    @property
    def numeric(self) -> range:
        """Counted from 1."""
        return range(self.left + 1, len(self.headings) + 1 - self.trailing)


def which_dam(summary: Mapping[str, Any]) -> str:
    """Which values the results of a case with a back-analysis are of."""
    if "back_analysis" not in summary:
        return ""
    calibrated = summary["back_analysis"].get("results_of") == "calibrated"
    return "The calibrated dam" if calibrated else "The dam before its back-analysis"


def figure(value: float) -> str:
    return f"{value:#.3g}" if abs(value) < 99.95 else f"{value:,.0f}"


def place(summary: Mapping[str, Any], point: Sequence[float]) -> str:
    return " ".join(
        f"{axis}={round(value, 1) + 0:.9g}" for axis, value in zip(summary["mesh"]["axes"], point, strict=True)
    )


def extreme(summary: Mapping[str, Any], values: Mapping[str, Any], key: str, name: str, unit: str) -> Row:
    return name, figure(values[key] * (100 if unit == "%" else 1)), unit, place(summary, values[f"{key}_at"])
