"""A calibration case: its tests, and their fit as results."""

import pandas as pd
import tomli_w

from damwright.fem.laboratory import curves, cyclic, triaxial
from damwright.fem.laboratory.fitting import Fit
from damwright.fem.laboratory.settings import Calibration, DynamicSeries, TriaxialSeries
from damwright.fem.laboratory.sheets import read_sheet
from damwright.fem.residual_laws import PermanentSettings
from damwright.fem.static_laws import MIN_CONFINING_STRESS
from damwright.inputs.errors import InputError
from damwright.results import MATERIAL, Results

FILES = ("calibration.csv", MATERIAL)


def calibrate(series: Calibration, permanent: PermanentSettings) -> Fit:
    sources = [(test.file, test.sheet) for test in series.tests]
    for index, source in enumerate(sources):
        if source in sources[:index]:
            place = f"calibration.tests.{index}.file"
            raise InputError("this file is listed twice", "Give each test its own file or sheet.", place=place)
    sheets = [read_sheet(series, test) for test in series.tests]
    if isinstance(series, TriaxialSeries):
        return triaxial.fit(series, sheets)
    return curves.fit(series, sheets) if isinstance(series, DynamicSeries) else cyclic.fit(series, sheets, permanent)


def results(series: Calibration, fit: Fit) -> Results:
    law = fit.law.model_dump()
    shown = {
        name: value for name, value in law.items() if (name, value) != ("min_confining_stress", MIN_CONFINING_STRESS)
    }
    summary = {
        "model": series.model,
        "law": fit.kind,
        "parameters": {name: value for name, value in shown.items() if not isinstance(value, str)},
        "assumed": list(fit.assumed),
        "two_point": fit.two_point,
        "conventions": fit.conventions,
        "tests": fit.tests,
    }
    text = f"# Fitted to {len(fit.tests)} laboratory tests.\n"
    text += "".join(f"# {name} is assumed, not measured.\n" for name in fit.assumed)
    tables = {"materials": {series.material: {fit.kind: law}}}
    text += tomli_w.dumps(tables | ({"permanent": fit.conventions} if fit.conventions else {}))
    table = pd.concat(dict(enumerate(fit.curves, 1)), names=["test"]).reset_index(level=0).reset_index(drop=True)
    table.insert(1, "file", [fit.tests[number - 1]["file"] for number in table["test"]])
    return Results({"calibration": summary, "notices": fit.notices}, {"calibration": table}, {}, {MATERIAL: text})
