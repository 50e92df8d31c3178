"""Finished steps, each kept under a hash of the program and of just the inputs that it depends on."""

import hashlib
import json
import re
import zipfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any, TypeVar

import numpy as np
from pydantic import BaseModel

from damwright import program
from damwright.folder import replaced

Result = TypeVar("Result")
_DAMAGE = OSError, EOFError, ValueError, TypeError, RuntimeError, zipfile.BadZipFile
_OURS = re.compile(r"[a-z]+-[0-9a-f]{32}\.npz(\.partial)?")


def key(step: str, *inputs: object) -> str:
    """Inputs are numbers, text, arrays, tables of the case, and lists and dictionaries of them."""

    def plain(value: object) -> object:
        if isinstance(value, BaseModel):
            return value.model_dump(mode="json")
        array = np.ascontiguousarray(value)
        return array.dtype.str, array.shape, hashlib.sha256(array.tobytes()).hexdigest()

    text = json.dumps([program.source(), program.required(), inputs], default=plain)
    return f"{step}-{hashlib.sha256(text.encode()).hexdigest()[:32]}"


class Store:
    """Keeps frozen dataclasses of arrays and numbers: in memory, and in a folder if it has one."""

    def __init__(self, folder: Path | None = None) -> None:
        self._folder = folder
        self._held: dict[str, Any] = {}
        self._offered: dict[str, Any] = {}  # by other stores; held once they are asked for
        self._last_fork: dict[str, Any] = {}
        self.computed: set[str] = set()  # the kinds of step that were not all there

    @property
    def names(self) -> list[str]:
        return list(self._held)

    def fork(self) -> "Store":
        """A store in memory alone, that can draw on these steps and on those that the last fork has used.

        So a run of a study reuses what it shares with the run before it, and memory does not grow with their number.
        """
        other = Store()
        other._offered = self._offered | self._held | self._last_fork
        self._last_fork = other._held
        return other

    def get(self, name: str, kind: type[Result], compute: Callable[[], Result]) -> Result:
        return self.find(name, kind) or self.put(name, compute())

    def find(self, name: str, kind: type[Result]) -> Result | None:
        result: Result | None = self._held.get(name) or self._offered.get(name) or self._read(name, kind)
        if result is not None:
            self._held[name] = result
        return result

    def put(self, name: str, result: Result) -> Result:
        self.computed.add(name.partition("-")[0])
        self._write(name, result)
        self._held[name] = result
        return result

    def journal(self, name: str) -> Path | None:
        """A file for a study's runs. Those are costly and small, so they are never pruned."""
        return self._folder / f"{name}.jsonl" if self._folder else None

    def _read(self, name: str, kind: type[Result]) -> Result | None:
        if self._folder is not None:
            # A missing or damaged file is computed again; the archive's checksums find the damage.
            with suppress(*_DAMAGE), (self._folder / f"{name}.npz").open("rb") as stream:
                stored = np.load(stream, allow_pickle=False)
                return kind(**{field: value if value.ndim else value.item() for field, value in stored.items()})
        return None

    def _write(self, name: str, result: Any) -> None:
        if self._folder is not None:
            self._folder.mkdir(exist_ok=True)
            with replaced(self._folder / f"{name}.npz") as partial, partial.open("wb") as stream:
                np.savez(stream, allow_pickle=False, **asdict(result))

    def prune(self) -> None:
        """Remove the steps that this run did not use."""
        if self._folder is not None:
            for file in self._folder.glob("*"):
                if _OURS.fullmatch(file.name) and file.stem not in self._held:
                    file.unlink()
