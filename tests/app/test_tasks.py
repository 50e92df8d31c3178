from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from builders import box, case_of, linear

import damwright
from damwright.meshes.files import write_mesh


def test_stored_steps_follow_the_names_of_a_mesh_files_zones(tmp_path):
    tables = {
        "mesh": {"file": "dam.vtu"},
        "materials": linear(),
        "boundary": {"fixed": ["bottom"], "wetted": ["xmin"]},
        "stages": [{"name": "built", "place": ["*"], "reservoir": 20.0, "steps": 1}],
        "earthquake": {"x": {"synthetic": {"duration": 2}, "pga": 0.1}},
    }
    mesh, masses = box("quad", (20, 1, 20), (2, 1, 2)), []
    low = mesh.centroids[:, -1] < 10
    for name in ("rock", "foundation"):  # the second takes no added mass
        write_mesh(replace(mesh, zones={"dam": np.flatnonzero(~low), name: np.flatnonzero(low)}), tmp_path / "dam.vtu")
        found = damwright.run(case_of(tmp_path, tables), tmp_path / "out", report=False)
        masses.append(found.summary["dynamic"]["added_mass"]["x"])
    assert masses == pytest.approx([7 / 12 * 20**2, 7 / 12 * 10**2], rel=1e-3)


def test_a_forecast_follows_the_date_in_a_file_of_gauges(tmp_path):
    case = damwright.load(Path(__file__).parents[2] / "cases" / "creep-back-analysis")
    alpha = "materials.rockfill.creep.alpha"
    study = {"back_analysis.workers": 1, "back_analysis.parameters": {alpha: [0.001, 0.004]}}
    case = case.changed(study | {"gauges.file": str(tmp_path / "gauges.csv"), "dam.cell_size": 25, "stages.1.steps": 4})
    finals = []
    for day in ("2019-08-01", "2019-08-02"):
        (tmp_path / "gauges.csv").write_text(f"gauge,x,z,installed\nunread,0,90,{day}\n")
        found = damwright.run(case, tmp_path / "out", report=False).summary["back_analysis"]
        finals.append(found["final_settlement"]["unread"]["median"])
    assert found["resumed_runs"] == 0
    assert finals[1] < 0.999 * finals[0]
