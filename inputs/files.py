"""The files that a name stands for, and their hashes."""

import hashlib
from glob import glob
from pathlib import Path


def matching(name: str | Path) -> list[Path]:
    """The file of this name; or else all that it matches as a pattern."""
    return [Path(name)] if Path(name).is_file() else sorted(map(Path, glob(str(name))))  # noqa: PTH207


def digest(file: Path) -> str:
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()
