"""The results folder: one run in it at a time, nothing half-written, and no one else's file touched."""

import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from damwright.inputs.errors import InputError

SUMMARY, FIGURES, STEPS = "summary.json", "figures", "steps"
_PRIVATE = ".damwright"  # holds the lock, the list of our files, and results on their way in
_OBSOLETE = ".obsolete"  # beside those: the list of older results that they replace


@contextmanager
def replaced(file: Path) -> Iterator[Path]:
    """A path to write to, which takes the place of `file` only once it is whole and on disk."""
    partial = file.with_name(f"{file.name}.partial")
    try:
        yield partial
        _flush(partial)
        partial.replace(file)
    finally:
        partial.unlink(missing_ok=True)


def _flush(file: Path) -> None:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


def _files(folder: Path) -> set[str]:
    found = [*folder.glob("*"), *folder.glob(f"{FIGURES}/*")]
    return {file.relative_to(folder).as_posix() for file in found if file.is_file()}


class ResultsFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._listing, self._ready = path / _PRIVATE / "files.txt", path / _PRIVATE / "ready"

    @contextmanager
    def claimed(self, names: Iterable[str], inputs: Iterable[Path] = ()) -> Iterator[None]:
        """Hold the folder for one run, which may write files of these names and must leave its inputs be."""
        for file in inputs:
            if file.resolve().parent == self.path.resolve() and file.name in self.ours():
                fix = "Copy it elsewhere, or choose another folder with --out."
                raise InputError("the run reads this file, and its results would replace it", fix, file=file)
        self._refuse_foreign(names)
        lock = FileLock(self.path / _PRIVATE / "lock", blocking=False)
        try:
            self._listing.parent.mkdir(parents=True, exist_ok=True)
            lock.acquire()
        except Timeout as error:
            fix = "Wait for it, or choose another folder with --out."
            raise InputError("another run is writing to this folder", fix, file=self.path) from error
        except OSError as error:
            cause = f"results cannot be written here ({error.strerror})"
            raise InputError(cause, "Choose another folder with --out.", file=self.path) from error
        try:
            self._move_in()
            yield
        finally:
            lock.release()

    def publish(self, write: Callable[[Path], None], adding: bool = False) -> None:
        """Replace the last results with those that `write` makes, or add to them. The summary goes in last."""
        staging = self.path / _PRIVATE / "staging"
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir()
        try:
            write(staging)
            old, new = self.ours(), _files(staging)
            self._refuse_foreign(new)
            for name in new:
                _flush(staging / name)
            self._list(old | new)
            with replaced(staging / _OBSOLETE) as partial:
                partial.write_text("\n".join(old & new if adding else old), "utf-8")
            staging.rename(self._ready)  # from here on, whoever next holds the folder finishes the move
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        self._move_in()

    def recover(self) -> None:
        """Finish moving in the results of a run that was stopped while it did so."""
        if self._ready.is_dir():
            with self.claimed([]):
                pass

    def _move_in(self) -> None:
        if not self._ready.is_dir():
            return
        if (obsolete := self._ready / _OBSOLETE).exists():
            for name in sorted(self.ours() & set(obsolete.read_text("utf-8").splitlines()), key=SUMMARY.__ne__):
                (self.path / name).unlink()
            obsolete.unlink()
        for name in sorted(_files(self._ready), key=SUMMARY.__eq__):
            self._refuse_existing(name)
            (self.path / name).parent.mkdir(exist_ok=True)
            (self._ready / name).replace(self.path / name)
        shutil.rmtree(self._ready)
        self._list(self.ours())
        with suppress(OSError):
            (self.path / FIGURES).rmdir()  # if that left it empty

    def ours(self) -> set[str]:
        """The names of the results that are here."""
        listed = self._listing.read_text("utf-8", "replace").splitlines() if self._listing.is_file() else []
        return set(listed) & _files(self.path)

    def _list(self, names: set[str]) -> None:
        with replaced(self._listing) as partial:
            partial.write_text("\n".join(sorted(names)), "utf-8")

    def _refuse_foreign(self, names: Iterable[str]) -> None:
        for name in sorted(set(names) - self.ours()):
            self._refuse_existing(name)

    def _refuse_existing(self, name: str) -> None:
        if (self.path / name).exists():
            fix = "Move it, or choose another folder with --out."
            raise InputError("results would overwrite this file, which is not a result", fix, file=self.path / name)
