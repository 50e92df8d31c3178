import contextlib
import itertools
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from builders import case_of, record, small_dam

import damwright
from damwright import InputError
from damwright.folder import ResultsFolder
from damwright.results import Results

STEPS = ["static", "dynamic", "permanent"]


@pytest.fixture
def case(tmp_path):
    tables = small_dam()
    tables["earthquake"] = {"cycles": 10, "x": record(tmp_path / "a.txt", 0.2 * np.sin(np.arange(200) / 5), 0.01)}
    tables["gauges"] |= {"=1+1": [0, 20], "007": [0, 21], "NA": [0, 22], "坝顶": [1, 60]}
    return case_of(tmp_path, tables)


@pytest.mark.parametrize(
    ("changes", "reused"),
    [
        ({"title": "other"}, 3),
        ({"materials.rockfill.residual.c1": 0.9}, 2),
        ({"earthquake.cycles": 20}, 2),
        ({"earthquake.x.pga": 0.3}, 1),
        ({"materials.rockfill.dynamic.K": 3000}, 1),
        ({"gauges.z15": [3, 15]}, 1),
        ({"materials.rockfill.static.K": 900}, 0),
        ({"materials.rockfill.density": 2.0}, 0),
        ({"stages.impound.reservoir": 40}, 0),
        ({"boundary.held.x": ["crest"]}, 0),
    ],
)
def test_a_change_reruns_just_the_steps_that_depend_on_it(case, tmp_path, changes, reused):
    assert damwright.run(case, tmp_path / "out", report=False).summary["reused"] == []
    again, fresh = (
        damwright.run(case.changed(changes), tmp_path / "out", report=False),
        damwright.run(case.changed(changes)),
    )
    assert again.summary["reused"] == STEPS[:reused]
    pd.testing.assert_frame_equal(again.gauges, fresh.gauges, rtol=1e-5)
    assert len(list((tmp_path / "out" / "steps").iterdir())) == 5


def test_a_records_content_counts_and_a_damaged_step_is_computed_again(case, tmp_path):
    first = damwright.run(case, tmp_path / "out", report=False)
    [stored] = (tmp_path / "out" / "steps").glob("dynamic*")
    content = bytearray(stored.read_bytes())
    content[len(content) // 2] ^= 0xFF
    stored.write_bytes(content)
    mended = damwright.run(case, tmp_path / "out", report=False)
    assert mended.summary["reused"] == ["static", "permanent"]
    assert mended.summary["dynamic"] == first.summary["dynamic"]
    record(tmp_path / "a.txt", 0.1 * np.sin(np.arange(200) / 5), 0.01)
    assert damwright.run(case, tmp_path / "out", report=False).summary["reused"] == ["static"]


def test_results_open_whole_without_their_case(case, tmp_path, tmp_path_factory):
    results = damwright.run(case, tmp_path / "out", report=False)
    moved = shutil.move(tmp_path / "out", tmp_path_factory.mktemp("moved"))
    shutil.rmtree(tmp_path)
    opened = damwright.open_results(moved)
    assert opened.summary == results.summary
    for name, table in results.tables.items():
        pd.testing.assert_frame_equal(opened.tables[name], table, rtol=1e-7)
    assert np.array_equal(opened.stage("impound")["stress"], results.stage("impound")["stress"])
    assert "'=1+1" in set(pd.read_csv(f"{moved}/gauges.csv").gauge)  # a spreadsheet leaves it as text


def test_a_failed_write_leaves_the_last_results_whole(case, tmp_path, monkeypatch):
    first = damwright.run(case, tmp_path / "out", report=False)

    def fill_the_disk(self, folder):
        (folder / "gauges.csv").write_text("gauge,sta")
        raise OSError("No space left on device")

    monkeypatch.setattr(Results, "write", fill_the_disk)
    with pytest.raises(OSError, match="No space"):
        damwright.run(case.changed({"earthquake.cycles": 20}), tmp_path / "out", report=False)
    opened = damwright.open_results(tmp_path / "out")
    assert opened.summary == first.summary
    pd.testing.assert_frame_equal(opened.gauges, first.gauges)


def test_a_run_stopped_at_any_point_of_moving_its_results_in_leaves_them_old_or_new(tmp_path, monkeypatch):
    def publish(folder, names, text):
        with folder.claimed(names):
            folder.publish(lambda staging: [(staging / name).write_text(text) for name in names])

    def stopping(operation):
        def call(*args, **options):
            if next(countdown) == 0:
                raise KeyboardInterrupt
            return operation(*args, **options)

        return call

    versions = {"old": ["a.csv", "b.csv", "summary.json"], "new": ["b.csv", "c.csv", "summary.json"]}
    seen = []
    for moment in range(20):
        folder, countdown = ResultsFolder(tmp_path / str(moment)), itertools.count(moment, -1)
        publish(folder, versions["old"], "old")
        with monkeypatch.context() as patch, contextlib.suppress(KeyboardInterrupt):
            for name in ("replace", "rename", "unlink"):
                patch.setattr(Path, name, stopping(getattr(Path, name)))
            publish(folder, versions["new"], "new")
        folder.recover()
        seen.append((folder.path / "summary.json").read_text())
        found = {file.name: file.read_text() for file in folder.path.iterdir() if file.is_file()}
        assert found == dict.fromkeys(versions[seen[-1]], seen[-1])
    assert (seen[0], seen[-1]) == ("old", "new")


def test_other_peoples_files_are_left_alone(case, tmp_path):
    (tmp_path / "gauges.csv").write_text("mine")
    with pytest.raises(InputError, match="would overwrite"):
        damwright.run(case, tmp_path, report=False)
    (tmp_path / "gauges.csv").rename(tmp_path / "survey.csv")
    damwright.run(case, tmp_path, report=False)
    damwright.run(case.changed({"earthquake": False}), tmp_path, report=False)
    assert (tmp_path / "survey.csv").read_text() == "mine"
    assert not (tmp_path / "permanent.vtu").exists()


def test_a_second_run_into_a_busy_folder_is_refused(case, tmp_path):
    with ResultsFolder(tmp_path / "out").claimed([]), pytest.raises(InputError, match="another run"):
        damwright.run(case, tmp_path / "out", report=False)
