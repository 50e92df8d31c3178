"""The receipt of a finished command, by which its repeat is answered without loading the numerical libraries."""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from damwright import program
from damwright.folder import STEPS, SUMMARY, ResultsFolder, replaced
from damwright.inputs.files import digest, matching


class Receipt:
    """Holds that one program, given `request` and certain input files, wrote certain results."""

    def __init__(self, folder: Path, request: Sequence[str]) -> None:
        """`request` is all that decides the results, other than the content of files."""
        self._folder, self._file = ResultsFolder(folder), folder / STEPS / "receipt.json"
        self._asked = [program.source(), program.installed(), list(request)]
        self._inputs: dict[str, object] = {}

    def standing(self) -> dict[str, Any] | None:
        """The summary of the stored results, if the same request made them and nothing has changed since."""
        with suppress(OSError, ValueError, LookupError, TypeError):  # a run meets the fault again, and words it
            held = json.loads(self._file.read_bytes())
            if held["asked"] == self._asked and held["inputs"] == _contents(held["inputs"]):
                with self._folder.claimed([]):
                    if held["results"] == self._results():
                        return dict(json.loads((self._folder.path / SUMMARY).read_bytes()))
        return None

    def watch(self, names: Iterable[Path]) -> None:
        """Note the input files, or their patterns, before the run reads them."""
        self._inputs |= _contents(map(str, names))

    def sign(self) -> None:
        """Once all results are written, and while the folder is still held. Not if an input changed meanwhile."""
        with suppress(OSError):  # the results stand without it
            if self._inputs and self._inputs == _contents(self._inputs):
                self._file.parent.mkdir(exist_ok=True)
                held = {"asked": self._asked, "inputs": self._inputs, "results": self._results()}
                with replaced(self._file) as partial:
                    partial.write_text(json.dumps(held), "utf-8")

    def _results(self) -> dict[str, str]:
        return {name: digest(self._folder.path / name) for name in self._folder.ours()}


def _contents(names: Iterable[str]) -> dict[str, object]:
    """Where each name leads matters too, since paths in a file start from its folder."""
    return {
        name: [[str(file), str(file.resolve()), file.is_file() and digest(file)] for file in matching(name)]
        for name in names
    }
