"""The files that a name stands for, and their hashes."""

import hashlib
from glob import escape, glob
from pathlib import Path

from damwright.inputs.errors import InputError


def existing(file: str, place: str = "") -> Path:
    """A file that the key `place` of a case names."""
    if not Path(file).is_file():
        raise InputError(f"no such file: {file}", "Paths are relative to the case file.", place=place)
    return Path(file)


def matching(name: str | Path) -> list[Path]:
    """The file of this name; or else all that it matches as a pattern. A folder that exists is no pattern."""
    if (path := Path(name)).is_file():
        return [path]
    folder = next((parent for parent in path.parents if parent.is_dir()), Path(path.anchor))
    return sorted(map(Path, glob(str(escape(str(folder)) / path.relative_to(folder)))))  # noqa: PTH207


def digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
