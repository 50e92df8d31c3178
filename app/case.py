"""Reading a case: TOML, `extends`, changed keys, and the file that each key came from."""

import copy
import os
import re
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from damwright.fem.schedule import schedule
from damwright.inputs.errors import InputError, suggest
from damwright.inputs.rows import split_lines
from damwright.inputs.tables import read_text
from damwright.messages import explain
from damwright.schema import Tables

CASE_FILE = "case.toml"
MAX_EXTENDS = 20
_PATH_KEYS = ("file", "observations", "future", "stored_model", "modulus_tests", "creep_tests")
Document = dict[str, Any]
# A comment or a string, which is kept as it is; or else a space from a word processor or a Chinese keyboard.
_ODD_SPACE = re.compile(
    r"""(#.*|"{3}(?s:\\.|[^\\])*?"{3,5}|'{3}(?s:.)*?'{3,5}|"(?:\\.|[^"\\\n])*+"?|'[^'\n]*+'?)|[^\S\n\t ]"""
)

# Setting a key drops the inherited keys that it is an alternative to.
_DISPLACES: dict[tuple[str, ...], tuple[str, ...]] = {
    ("dam",): ("mesh",),
    ("mesh",): ("dam",),
    ("dam", "valley"): ("survey",),
    ("dam", "survey"): ("valley",),
    ("earthquake", "magnitude"): ("cycles",),
    ("earthquake", "suite"): ("x", "y", "z", "downstream_azimuth"),
}
_DISPLACES |= {("earthquake", axis, "file"): ("synthetic",) for axis in "xyz"}
_OF_A_RECORD = ("file", "units", "dt", "channel", "azimuth", "high_pass", "baseline", "match")
_DISPLACES |= {("earthquake", axis, "synthetic"): _OF_A_RECORD for axis in "xyz"}


@dataclass(frozen=True, eq=False)
class Case:
    """A validated case. `tables` holds its values; `changed` gives a copy with other values."""

    path: Path
    document: Document  # as written, after `extends`, with absolute paths
    tables: Tables
    sources: list[tuple[Path, Document]]  # the case's own file first, then those that it extends
    origins: tuple[int, ...] = ()  # for each of `tables.stages`, the number of the stage as written

    @property
    def files(self) -> list[Path]:
        """All that a run reads."""
        named = [Path(table[key]) for table, key in _paths(self.document)]
        for name, variable in self.tables.sweep.vary.items() if self.tables.sweep else ():
            if any(split_key(key)[-1] in _PATH_KEYS for key in variable.keys or [name]):
                named += [self.path.parent / value for value in variable.values or () if isinstance(value, str)]
        return [*(path for path, _ in self.sources), *named]

    @property
    def extended(self) -> list[Path]:
        """What each `extends` names, before any link is followed."""
        return [path.parent / name for path, source in self.sources for name in _parents(source)]

    def unchanged(self) -> bool:
        """Whether its files still say what they said when it was loaded."""
        return _read_chain(self.path) == self.sources

    def relative(self, file: Path) -> str:
        """A file as the case would name it."""
        return _path_from(self.path.parent, file)

    def recorded(self) -> Document:
        """Every setting in force, with paths from the case: results say nothing of the machine that made them."""
        return self.with_relative_paths(self.tables.model_dump(mode="json", exclude_none=True))

    def with_relative_paths(self, document: Document) -> Document:
        document = copy.deepcopy(document)
        for holder, key in _paths(document):
            holder[key] = self.relative(self.path.parent / holder[key])
        return document

    def written(self, folder: Path | None) -> Document:
        """The whole case for a file in `folder`, with paths from there; for no folder, with absolute paths."""
        document = self.tables.model_dump(exclude_unset=True, exclude_none=True)
        if any("log" in stage for stage in self.document["stages"]):  # a log's stages cannot all be written as tables
            document["stages"] = copy.deepcopy(self.document["stages"])
        if folder is not None:
            for holder, key in _paths(document):
                file = Path(holder[key])  # `..` leads out of the folder that a link points to, so links are followed
                holder[key] = _path_from(folder.resolve(), file.parent.resolve() / file.name)
        return document

    def changed(self, changes: Mapping[str, object]) -> "Case":
        """A copy with dotted keys set. A list's items go by number from 0, and stages also by name."""
        return _build(self.path, self.document, self.sources, changes)

    @contextmanager
    def blamed(self) -> Iterator[None]:
        """Name the case file in errors raised by code that sees only its tables."""
        try:
            yield
        except InputError as error:
            if self.origins and (stage := re.match(r"stages\.(\d+)", error.place)):
                number = self.origins[int(stage[1])]
                logged = "log" in self.document["stages"][number]
                within = (
                    f".log, at '{self.tables.stages[int(stage[1])].name}'" if logged else error.place[stage.end() :]
                )
                error.place = f"stages.{number}{within}"
            error.file = error.file or _source_of(error.place, self.sources)
            raise


def _path_from(folder: Path, file: Path) -> str:
    return Path(os.path.relpath(file, folder) if file.drive == folder.drive else file).as_posix()


def load(path: str | Path, changes: Mapping[str, object] | None = None) -> Case:
    """Read and validate a case file, or the `case.toml` of a folder, with dotted keys optionally changed."""
    file = Path(path).absolute()
    sources = _read_chain(file / CASE_FILE if file.is_dir() else file)
    document: Document = {}
    for _, source in reversed(sources):
        _merge(document, source)
    document.pop("extends", None)
    return _build(sources[0][0], document, sources, changes or {})


def parse_setting(text: str) -> tuple[str, object]:
    """The key and value of `KEY=VALUE`. A value that is not TOML is text, since shells strip quotes."""
    key, equals, value = (part.strip() for part in text.partition("="))
    if not (key and equals):
        raise InputError(f"'{text}' is not KEY=VALUE", "For example: stages.fill.lifts=20", place="--set")
    try:
        return key, tomllib.loads(f"value = {value}")["value"]
    except tomllib.TOMLDecodeError as error:
        if value.startswith(("{", "[")):
            fix = "Put quotes round its text, and single quotes round the whole setting."
            raise InputError(f"the value of {key} is not TOML ({error})", fix, place="--set") from error
        return key, value


def _build(path: Path, document: Document, sources: list[tuple[Path, Document]], changes: Mapping[str, object]) -> Case:
    document = copy.deepcopy(document)
    try:
        for key, value in changes.items():
            _set(document, key, copy.deepcopy(value))
        _resolve_paths(document, path.parent)
        tables = Tables.model_validate(document)
        origins = schedule(tables.stages, tables.dam)
        if (stages := [stage for _, stage in origins]) != tables.stages:
            tables = Tables.model_validate(document | {"stages": stages})
        return Case(path, document, tables, sources, tuple(number for number, _ in origins))
    except (InputError, ValidationError) as fault:
        first, *others = [fault] if isinstance(fault, InputError) else explain(fault)
        for error in (first, *others):
            changed = any(f"{error.place}.".startswith(f"{key}.") for key in changes)
            error.file = error.file or (path if changed else _source_of(error.place, sources))
        first.fix = "\n".join([first.fix, *map(str, others[:9])])
        raise first from None


def _toml_text(path: Path) -> str:
    return _ODD_SPACE.sub(lambda found: found[1] or " ", "\n".join(split_lines(read_text(path), path)))


def _parents(document: Document) -> list[Any]:
    named = document.get("extends", [])
    return named if isinstance(named, list) else [named]


def _read_chain(top: Path) -> list[tuple[Path, Document]]:
    """Each file once, before those that it overrides."""
    chain: dict[Path, Document] = {}

    def read(path: Path, under: tuple[Path, ...]) -> None:
        if path in under or len(chain) + len(under) > MAX_EXTENDS:
            cause = f"cases extend one another in a circle, or more than {MAX_EXTENDS} files in all"
            raise InputError(cause, "Start from a case that extends none.", file=top, place="extends")
        try:
            document = tomllib.loads(_toml_text(path))
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            fix = "Text needs quotes, a path takes / and not \\, and a number looks like 0.5."
            raise InputError(f"not valid TOML: {error}", fix, file=path) from error
        _resolve_paths(document, path.parent)
        known = set(chain)
        for parent in _parents(document):
            if not isinstance(parent, str) or not (path.parent / parent).exists():
                fix = "Give the path of a case, relative to this file. If a run writes it, do that run first."
                raise InputError(f"no such file: {parent}", fix, file=path, place="extends")
            found = (path.parent / parent).resolve()
            if (found := found / CASE_FILE if found.is_dir() else found) not in chain:
                read(found, (*under, path))
            elif found not in known:
                cause = f"{parent} is already taken in by an earlier file of the list, so it cannot override that"
                raise InputError(cause, "Put it first, or leave it out.", file=path, place="extends")
        chain[path] = document

    read(top, ())
    return list(reversed(chain.items()))


def _paths(node: Any, name: object = None) -> Iterator[tuple[Any, object]]:
    """Each table or list that holds a path, with the path's key or index."""
    for key, value in node.items() if isinstance(node, dict) else enumerate(node):
        if isinstance(value, dict | list):
            yield from _paths(value, key)
        elif (key in _PATH_KEYS or name == "files") and isinstance(value, str | Path):
            yield node, key


def _resolve_paths(document: Document, folder: Path) -> None:
    for holder, key in _paths(document):
        holder[key] = str(folder / holder[key])


def _merge(base: Document, changes: Document, path: tuple[str, ...] = ()) -> None:
    """Tables merge and lists are replaced. A law with another `model` replaces the old one whole."""
    for key, value in changes.items():
        _displace(base, (*path, key), value)
    for key, value in changes.items():
        old = base.get(key)
        if isinstance(value, dict) and isinstance(old, dict) and not _other_law(old, value):
            _merge(old, value, (*path, key))
        else:
            _put(base, key, copy.deepcopy(value))


def _other_law(old: Document, new: Document) -> bool:
    """Shen's and Zou's residual laws share their coefficients; other laws have their own."""
    return bool(new.get("model", old.get("model")) != old.get("model") and "c1" not in old)


def _displace(table: Document, path: tuple[str, ...], value: object) -> None:
    if len(path) > 3 and path[:2] == ("earthquake", "suite"):  # a member has the keys of an earthquake
        path = ("earthquake", *path[3:])
    for other in () if value is False else _DISPLACES.get(path, ()):
        table.pop(other, None)


def _put(table: Document, key: str, value: object) -> None:
    """TOML has no null, so `false` in place of a table or a list removes it."""
    if value is False and isinstance(table.get(key), dict | list):
        del table[key]
    else:
        table[key] = value


def split_key(key: str) -> list[str]:
    """The parts of a dotted key, which may quote a part as TOML does."""
    try:
        nested = tomllib.loads(f"{key} = 0") if {'"', "'"} & set(key) else None
    except tomllib.TOMLDecodeError as error:
        raise InputError("this is not a dotted key", "Close its quotes.", place=key) from error
    parts = [] if nested else key.split(".")
    while isinstance(nested, dict):
        [(part, nested)] = nested.items()
        parts.append(part)
    return parts


def _set(document: Document, key: str, value: object) -> None:
    parts = split_key(key)
    node: Any = document
    for depth, part in enumerate(parts, start=1):
        if isinstance(node, dict):
            _displace(node, tuple(parts[:depth]), value)
        if depth < len(parts):
            node = node.setdefault(part, {}) if isinstance(node, dict) else node[_item(node, part, key)]
        elif isinstance(node, dict):
            _put(node, part, value)
        else:
            node[_item(node, part, key)] = value


def _item(items: object, part: str, key: str) -> int:
    if not isinstance(items, list):
        raise InputError(f"the value before '{part}' is not a table", "Set that value whole.", place=key)
    names = {str(index): index for index in range(len(items))}
    names |= {str(item["name"]): i for i, item in enumerate(items) if isinstance(item, dict) and "name" in item}
    if part not in names:
        raise InputError(f"the list has no item '{part}'", suggest(part, names), place=key)
    return names[part]


def _source_of(place: str, sources: list[tuple[Path, Document]]) -> Path:
    """The nearest file that sets the most of a dotted key."""

    def depth(source: tuple[Path, Document]) -> int:
        node: object = source[1]
        parts = place.split(".")
        for count, part in enumerate(parts):
            if not isinstance(node, dict):
                break  # a list or a value, which comes whole from one file
            if part not in node:
                return count
            node = node[part]
        return len(parts)

    return max(sources, key=depth)[0]
