"""The instruments that need attention, concrete stress, and the models' scores."""

import math
from collections import defaultdict
from collections.abc import Iterator, Mapping
from typing import Any

from damwright.headlines.table import Row, Table

_INSTRUMENTS = 12  # that are shown; the files have them all


def _period_table(period: Mapping[str, Any]) -> Table:
    rows: list[Row] = []
    for each in period["targets"]:
        if not each["readings"]:
            rows.append((each["target"], "not read", *"----"))
            continue
        width = 0 if each["predicted"] is None else each["upper"] - each["lower"]
        form = f".{max(0, 1 - math.floor(math.log10(width / 4)))}f" if width > 0 else ".6g"
        missed = width > 0 and not each["lower"] <= each["observed"] <= each["upper"]
        rows.append(
            (
                each["target"],
                each["time"][:10],
                "* " * missed + format(each["observed"], f"z{form}"),
                "-" if each["change"] is None else format(each["change"], f"+z{form}"),
                f"{each['lower']:z{form}} to {each['upper']:z{form}}" if width else "-",
                "-" if each["outside_band"] is None else f"{each['outside_band']:.0f} of {each['readings']}",
            )
        )
    headings = "Instrument", "Last read", "Value", "Change", "Expected, 95 %", "Out of band"
    remark = "* Outside its band. Change is since the last reading before the period."
    return Table(f"From {period['first']} to {period['last']}", headings, rows, left=2, remark=remark)


def monitoring_tables(found: Mapping[str, Any]) -> Iterator[Table]:
    reasons = defaultdict(list)
    for entry in found["attention"]:
        reasons[entry["target"]].append(("NOW " if entry["active"] else "") + entry["reason"])
    rows: list[Row] = [(target, "\n".join(why)) for target, why in reasons.items()]
    title = f"Instruments that need attention: {len(rows)}"
    yield Table(title, ("Instrument", "Why") * bool(rows), rows or [("No instrument raised an alarm.",)], left=2)
    if (period := found.get("period")) and period["targets"]:
        yield _period_table(period)
    rows = []
    for name, group in found["groups"].items():
        figures = ("-" if group[key] is None else f"{group[key]:.3g}" for key in ("max_s1", "max_balance_residual"))
        rows.append((name, (group["max_s1_at"] or "-")[:10], *figures))
    if rows:
        headings = ("Group", "When", "Largest s1, MPa", "Balance, microstrain")
        yield Table("Concrete stress, tension positive", headings, rows, left=2)
    rows = []
    for target, models in list(found["scores"].items())[:_INSTRUMENTS]:
        for model, periods in models.items():
            errors = (" / ".join(f"{scores[key]:.3g}" for scores in periods.values()) for key in ("mae", "rmse"))
            held = " / ".join(f"{100 * scores['coverage']:.0f}" for scores in periods.values())
            rows.append((target if model == next(iter(models)) else "", model, *errors, held))
    if rows:
        more = f"scores.csv has all {len(found['scores'])} targets." * (len(found["scores"]) > _INSTRUMENTS)
        title = f"Training / test, for {found['task']}"
        yield Table(title, ("Target", "Model", "MAE", "RMSE", "In band, %"), rows, left=2, remark=more)
