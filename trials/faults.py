"""Real runs that are killed, interrupted, starved of disk, raced and damaged: `python trials/faults.py [SMALL_DISK]`.

Each starts from a folder of finished results, and must leave those or the new ones, whole; a rerun must then give the
new ones exactly. A full disk is a cap on the size of files, and also a real one if you name a folder on a disk of 10 to
100 MB that may be filled. It needs Linux or macOS.
"""

import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import damwright

CASE = Path(__file__).parents[1] / "cases" / "section"
OLD, NEW = 1000, 1200  # values of K
MINE = ["notes.txt", "steps/notes.txt", "figures/mine.png"]


def start(out: Path, modulus: int, report: bool = False, **options) -> subprocess.Popen:
    words = [
        "run",
        CASE,
        "--out",
        out,
        "--set",
        f"materials.rockfill.static.K={modulus}",
        *["--no-report"] * (not report),
    ]
    pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
    return subprocess.Popen([sys.executable, "-m", "damwright", *words], start_new_session=True, **pipes, **options)


def ended(process: subprocess.Popen) -> tuple[int, str]:
    said = process.communicate(timeout=300)[1]
    return process.returncode, said


def numbers(out: Path) -> object:
    results = damwright.open_results(out)
    grids = {(name, field): grid[field].tobytes() for name, grid in results.grids.items() for field in grid.array_names}
    summary = {key: value for key, value in results.summary.items() if key not in ("seconds", "reused")}
    return summary, grids, {name: table.to_csv() for name, table in results.tables.items()}


class Trials:
    def __init__(self, scratch: Path) -> None:
        self.scratch, self.chance, self.expected = scratch, np.random.default_rng(0), {}
        for name, modulus in (("old", OLD), ("new", NEW)):
            began = time.perf_counter()
            assert ended(start(scratch / name, modulus))[0] == 0
            self.seconds, self.expected[name] = time.perf_counter() - began, numbers(scratch / name)
        for name in MINE:
            (scratch / "old" / name).parent.mkdir(exist_ok=True)
            (scratch / "old" / name).write_text("mine")

    def fresh(self, parent: Path | None = None) -> Path:
        shutil.rmtree(out := (parent or self.scratch) / "out", ignore_errors=True)
        return shutil.copytree(self.scratch / "old", out)

    def judge(self, what: str, out: Path, status: object) -> None:
        found = numbers(out)
        [left] = [name for name, expected in self.expected.items() if found == expected]
        assert left == "new" or status != 0
        assert ended(start(out, NEW))[0] == 0
        assert numbers(out) == self.expected["new"]
        assert all((out / name).read_text() == "mine" for name in MINE)
        print(f"{what}: exit status {status}, and the {left} results are whole", flush=True)

    def stop(self, number: signal.Signals) -> int:
        process, delay = start(out := self.fresh(), NEW), self.chance.uniform(0.3, 1) * self.seconds
        time.sleep(delay)
        os.killpg(process.pid, number)
        status, said = ended(process)
        assert "Traceback" not in said, said
        self.judge(f"{number.name} at {delay:.1f} s", out, status)
        return status

    def starve(self, what: str, out: Path, **options) -> None:
        status, said = ended(start(out, NEW, **options))
        (out.parent / "ballast").unlink(missing_ok=True)
        assert status == 0 or said.splitlines()[-1].startswith("Error: "), said
        self.judge(what, out, status)

    def cap_files(self, size: int) -> None:
        self.starve(
            f"Files capped at {size:,} bytes",
            self.fresh(),
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size)),
        )

    def fill_disk(self, disk: Path, share: float) -> None:
        out = self.fresh(disk)
        room = int(share * sum(file.stat().st_size for file in out.rglob("*")))
        (disk / "ballast").write_bytes(bytes(shutil.disk_usage(disk).free - room))
        self.starve(f"{room:,} bytes free", out, report=share > 1)

    def race(self) -> None:
        out = self.fresh()
        endings = [ended(process) for process in [start(out, OLD), start(out, NEW), start(out, NEW)]]
        assert all(status == 0 or "another run is writing" in said for status, said in endings), endings
        assert {status for status, _ in endings} == {0, 2}
        self.judge("Three at once", out, [status for status, _ in endings])

    def damage(self, how: str) -> None:
        out = self.fresh()
        assert ended(start(out, NEW))[0] == 0
        for file in [*(out / "steps").glob("*.npz"), out / "steps" / "receipt.json", out / "gauges.csv"]:
            data = bytearray(file.read_bytes())
            place = int(self.chance.integers(len(data) - 8))
            data[place : place + 8] = bytes(byte ^ 16 for byte in data[place : place + 8])
            file.write_bytes({"cut short": data[:place], "emptied": b"", "scrambled": data}[how])
        self.judge(f"Stored steps {how}", out, ended(start(out, NEW))[0])


def main(disk: str | None = None) -> None:
    with TemporaryDirectory() as scratch, TemporaryDirectory(dir=disk) as small:
        trials = Trials(Path(scratch))
        assert {-signal.SIGKILL, 130} <= {trials.stop(number) for number in [signal.SIGKILL, signal.SIGINT] * 6}
        for size in (100, 20_000, 150_000, 600_000):
            trials.cap_files(size)
        for share in (0.1, 0.7, 0.8, 0.9, 0.97, 1.5) if disk else ():
            trials.fill_disk(Path(small), share)
        trials.race()
        for how in ("cut short", "emptied", "scrambled"):
            trials.damage(how)


if __name__ == "__main__":
    main(*sys.argv[1:])
