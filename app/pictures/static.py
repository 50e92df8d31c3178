"""Figures of construction and loading."""

from collections.abc import Iterator
from functools import partial

from damwright.pictures.contours import contours
from damwright.pictures.histories import settlements
from damwright.pictures.style import Picture
from damwright.results import Results

_FIELDS = ("settlement", "displacement_x", "displacement_y", "s1", "s3", "stress_level")


def pictures(results: Results) -> Iterator[Picture]:
    static = results.summary.get("static", {"stages": {}})
    names = list(static["stages"])
    for name, stage in static["stages"].items():
        pool = "" if stage["reservoir"] is None else f", with the pool at {stage['reservoir']:g} m"
        caption = f"After '{name}'{pool}. Stress is compression positive, and is not shown in a slab."
        caption += " It is effective stress in pervious materials." * ("seepage" in results.summary)
        chief = name in (static.get("end_of_filling"), names[-1])
        yield Picture(stage["grid"], caption, partial(contours, results, results.stage(name), _FIELDS), chief)
    if len(results.tables.get("gauge-history", ())):
        caption = (
            "Settlement of the gauges since their installation, by load and creep; at most the 9 that settle most."
        )
        yield Picture("gauge-history", caption, partial(settlements, results.tables["gauge-history"]))
