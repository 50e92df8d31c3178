"""Column headings: a name, and perhaps a unit."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from damwright.inputs.units import plain, unit_named

TOTALS = {"total", "sum", "合计", "总计"}  # what heads a row of totals
UNIT_COLUMN = ("unit", "units", "单位")
_BRACKETED = re.compile(r"[(\[]([^()\[\]]*)[)\]]")
_NO_UNIT = ("", "-", "(-)", "[-]", *UNIT_COLUMN)


@dataclass(frozen=True)
class Heading:
    """`name` is in lower-case words. `unit` is a member of `UNITS`, or else whatever stood in brackets."""

    text: str = ""
    name: str = ""
    unit: str | None = None


def parse_heading(text: str) -> Heading:
    """Read "X (m)", "x [m]", "x/m", "x_m", "x, m" or "x in m" as the name x and the unit m."""
    folded = plain(text[:200]).casefold()
    if brackets := [part.strip() for part in _BRACKETED.findall(folded)]:
        known = [unit for part in brackets if (unit := unit_named(part.removeprefix("in ")))]
        if known:
            return Heading(text, _words(_BRACKETED.sub(" ", folded)), known[-1])
        folded = _BRACKETED.sub(" ", folded).strip()
    for gap in re.finditer(r" in |[\s_/,:]+", folded):
        if unit := unit_named(folded[gap.end() :].replace("_", "/")):
            return Heading(text, _words(folded[: gap.start()]), unit)
    return Heading(text, _words(folded), brackets[-1] or None if brackets else None)


def is_units_row(cells: Sequence[str]) -> bool:
    """Whether the cells hold only units, as a second row of a header does."""
    stated = [text for cell in cells if (text := plain(cell).casefold()) not in _NO_UNIT]
    return bool(stated) and all(unit_named(text) or re.fullmatch(r"[(\[][^\d.+-].*[)\]]", text) for text in stated)


def _words(text: str) -> str:
    return " ".join(re.findall(r"[^\W_]+", text))
