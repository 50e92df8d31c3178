"""The figures of cases/malutang/README.md: `python trials/malutang.py`.

It runs the case as it stands, and with the laboratory's parameters alone.
"""

from pathlib import Path

import numpy as np

import damwright

CASE = Path(__file__).parents[1] / "cases" / "malutang"


def main() -> None:
    case = damwright.load(CASE)
    results = damwright.run(case)
    found = results.summary["back_analysis"]
    soils = [name for name, material in case.tables.materials.items() if material.creep]
    laboratory = damwright.run(
        case.changed({"back_analysis": False} | {f"materials.{name}.creep": False for name in soils})
    )
    table = results.tables["back-analysis-readings"].set_index("gauge")
    table["laboratory"] = laboratory.gauges.query("stage == 'IV' and component == 'z'").set_index("gauge").value
    columns = ["observed", "laboratory", "before", "calibrated", "left_out"]
    print((-table[columns]).round(2).to_string())
    for column in columns[1:]:
        print(f"RMS error, {column}: {np.sqrt(np.mean((table[column] - table.observed) ** 2)):.3f} m")
    print(f"The mean of the other gauges: {table.observed.std(ddof=0) * len(table) / (len(table) - 1):.3f} m")
    answer = found["methods"][found["chosen"]]
    for name, value in answer["parameters"].items():
        print(f"{name:10} {value:.4g}", *(f"{end:.4g}" for end in answer["intervals"][name]))
    print(found["runs"], "runs; unresolved:", found["unresolved"], *results.summary["notices"], sep="\n")
    print(results.summary["static"]["stages"]["IV"]["max_downstream"], "m downstream")
    assert answer["rms_misfit"] <= 0.19


if __name__ == "__main__":
    main()
