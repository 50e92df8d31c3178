"""The report's tables, as text. Every number in them comes from the summary or a result table."""

from collections.abc import Iterator, Mapping
from typing import Any

from damwright.headlines.dam import slab_table
from damwright.headlines.opening import opening_tables
from damwright.headlines.table import Table, figure, place
from damwright.headlines.water import flow
from damwright.report.study_tables import back_analysis_tables, sweep_tables
from damwright.results import Results

_GAUGES = 60  # rows; gauges.csv has them all
_CONVENTIONS = {
    "mesh": (
        ("Units", "m, s, kPa, t/m³, degrees, g; strain and damping as fractions unless marked %"),
        ("Axes", "x downstream, y along the axis to the left bank, z up. A 2D model is in plane strain"),
        ("Signs", "Stress is compression positive. Displacement is along the axes; settlement is positive down"),
        ("Displacement", "Counted from when the fill reached a point, or a gauge was installed"),
        ("Stress", "The mean over a cell. Contours are smoothed within each material; stated extremes are not"),
    ),
    "seepage": (
        (
            "Water in the fill",
            "Seepage is steady at every load step, with no suction and no pore pressure from construction or shaking. "
            "Stress is effective in pervious materials, and total in the others and in the core's checks",
        ),
    ),
    "dynamic": (
        ("Shaking", "Equivalent-linear passes by Newmark's rule (¼, ½), with lumped mass; accelerations are absolute"),
        (
            "Damping",
            "Rayleigh, in each cell, at {dynamic[damping_frequencies][0]:.3g} "
            "and {dynamic[damping_frequencies][1]:.3g} Hz",
        ),
        (
            "Effective strain",
            "{case[earthquake][strain_ratio]:g} of the peak of the {case[earthquake][strain_measure]} shear strain",
        ),
        ("Time step", "{dynamic[time_step]:g} s"),
    ),
    "slab": (
        (
            "Slab and links",
            "Membrane stress. Links keep their static contact in the shaking and in the fill's permanent step; "
            "a slab on an interface then rides on the deformed fill",
        ),
    ),
    "permanent": (
        ("Cycles", "{permanent[cycles]:.3g}, through {case[permanent][logarithm]}(1 + N)"),
        (
            "Residual laws",
            "Take a strain amplitude ({case[permanent][dynamic_strain_units]}) "
            "of {case[permanent][strain_ratio]:g} of the peak, "
            "and give residual strain ({case[permanent][residual_strain_units]}). "
            "Shen's has the stress level squared, Zou's has not",
        ),
    ),
    "back_analysis": (
        (
            "Intervals",
            "95 %, for the readings' errors, any suite's spread, and any errors of the model that are listed",
        ),
    ),
    "calibration": (
        ("Laboratory tests", "Effective stress in kPa. Compression and contraction are positive. Pa is 101.325 kPa"),
    ),
    "monitoring": (
        ("Readings", "In the units of their files. Concrete stress from gauges is in MPa, tension positive"),
        (
            "Bands",
            "95 %. Alarms are against the recommended model from loads alone; their absence does not show safety",
        ),
    ),
}


def opening(results: Results) -> list[Table]:
    return list(opening_tables(results.summary))


def of_chapter(results: Results, chapter: str) -> list[Table]:
    made = {"Construction and loading": _static, "Earthquake": _seismic, "Permanent deformation": _permanent}
    made["Slab, joints and interfaces"] = _slab
    made["Seepage and the core"] = _seepage
    made["Back-analysis"] = back_analysis_tables
    made["Sweep"] = sweep_tables
    return [table for table in made.get(chapter, lambda _: ())(results) if table.rows]


def _static(results: Results) -> Iterator[Table]:
    summary = results.summary
    keys = "max_settlement", "max_downstream", "max_upstream", "max_compression", "max_stress_level"
    rows = [
        (
            name,
            *(f"{figure(stage[key])}\n{place(summary, stage[f'{key}_at'])}" for key in keys),
            f"{stage['yielded_cells']}",
        )
        for name, stage in summary["static"]["stages"].items()
    ]
    headings = (
        "Stage",
        "Settlement, m",
        "Downstream, m",
        "Upstream, m",
        "Effective compression, kPa" if "seepage" in summary else "Compression, kPa",
        "Stress level",
        "Failed cells",
    )
    yield Table("The largest values after each stage", headings, rows)
    for stage in list(summary["static"]["stages"])[-1:]:
        yield _gauges(results, stage, f"Gauges after '{stage}', m")


def _seepage(results: Results) -> Iterator[Table]:
    summary, rows = results.summary, []
    for name, stage in summary.get("seepage", {}).get("stages", {}).items():
        lead = name, "-" if stage["reservoir"] is None else f"{stage['reservoir']:g}", " ".join(flow(summary, name))
        for material, found in stage["materials"].items():
            rows.append((*lead, figure(found["max_gradient"]), material, place(summary, found["max_gradient_at"])))
            lead = "", "", ""
    headings = "Stage", "Pool, m", "Flow", "Largest gradient", "Material", "Place"
    remark = "A gradient is the mean over a cell that is at least half saturated. At a corner it grows as cells shrink."
    yield Table("Seepage after each stage", headings, rows, trailing=2, remark=remark)


def _slab(results: Results) -> Iterator[Table]:
    if "slab" in results.summary:
        yield slab_table(results.summary, places=True)


def _seismic(results: Results) -> Iterator[Table]:
    if (dynamic := results.summary["dynamic"])["converged"]:
        initial, final = dynamic["initial_frequencies"], dynamic["final_frequencies"]
        rows = [("At small strain", *map(figure, initial)), ("In the last pass", *map(figure, final))]
        yield Table("Natural frequencies, Hz", ("Mode", *(str(n + 1) for n in range(len(initial)))), rows)
        peaks = [("Ground", dynamic["ground_acceleration"]), *dynamic["peak_acceleration"].items()]
        rows = [(name, *map(figure, peak.values())) for name, peak in peaks[:_GAUGES]]
        more = "summary.json has every gauge." * (len(peaks) > _GAUGES)
        yield Table("Peak acceleration, g", ("Gauge", *results.summary["mesh"]["axes"]), rows, remark=more)


def _permanent(results: Results) -> Iterator[Table]:
    yield _gauges(results, "earthquake", "Permanent displacement of the gauges, m")


def _gauges(results: Results, stage: str, title: str) -> Table:
    groups = list(results.gauges[results.gauges["stage"] == stage].groupby("gauge", sort=False))
    rows = [
        (
            str(name),
            place(results.summary, results.summary["gauges"][name]),
            *(f"{round(value, 4) + 0:.4f}" for value in each["value"]),
        )
        for name, each in groups[:_GAUGES]
    ]
    more = f"gauges.csv has all {len(groups)}." * (len(groups) > _GAUGES)
    return Table(title, ("Gauge", "Place", *results.summary["mesh"]["axes"]), rows, left=2, remark=more)


def flattened(tree: Any, key: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys, and the values or lists of values at their ends."""
    if isinstance(tree, Mapping) or (isinstance(tree, list) and any(isinstance(item, Mapping) for item in tree)):
        for name, value in tree.items() if isinstance(tree, Mapping) else enumerate(tree):
            yield from flattened(value, f"{key}.{name}" if key else str(name))
    elif tree != []:
        yield key, tree


def inputs(results: Results) -> list[Table]:
    summary = results.summary
    settings: dict[str, list[str]] = {}
    finished = {**summary, "dynamic": summary.get("dynamic", {}).get("converged")}
    conventions = [
        (name, text.format_map(summary))
        for part, rows in _CONVENTIONS.items()
        if finished.get(part)
        for name, text in rows
    ]
    conventions += [
        (name.replace("_", " ").capitalize(), f"{value:g} {unit}")
        for (name, value), unit in zip(summary.get("constants", {}).items(), ("m/s²", "kPa", "t/m³"), strict=False)
    ]
    unused = {"title", *(["static"] * ("mesh" not in summary)), *(["permanent"] * ("permanent" not in summary))}
    for key, value in flattened({name: table for name, table in summary["case"].items() if name not in unused}):
        table, _, name = key.rpartition(".")
        settings.setdefault(table, []).append(
            f"{name}\xa0=\xa0{str(value).lower() if isinstance(value, bool) else value}"
        )
    return [
        Table("Conventions in force", (), conventions, left=2),
        Table(
            "Settings, with every default", (), [(name, ";  ".join(pairs)) for name, pairs in settings.items()], left=2
        ),
        Table("Files read", ("File", "SHA-256"), list(summary["inputs"].items()), left=2),
    ]
