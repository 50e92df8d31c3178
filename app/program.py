"""What tells one version of the program from another."""

import hashlib
import re
import sys
from functools import cache
from importlib import import_module
from pathlib import Path

_PACKAGES = ("", ".fem", ".inputs", ".inverse", ".meshes", ".monitoring")  # a checkout keeps them apart
_SOURCES = (".py", ".html", ".js")


@cache
def source() -> str:
    """A hash of all our code and templates, and of Python's version."""
    folders = [Path(str(import_module(f"damwright{name}").__file__)).parent for name in _PACKAGES]
    files = dict.fromkeys(file for folder in folders for file in sorted(folder.rglob("*")) if file.suffix in _SOURCES)
    return hashlib.sha256(b"\0".join([sys.version.encode(), *(file.read_bytes() for file in files)])).hexdigest()


def installed() -> list[str]:
    """Every library, as name-version. The names of their folders say that far sooner than their metadata."""
    return sorted({entry.stem for folder in sys.path for entry in Path(folder).glob("*-*.*-info")})


@cache
def required() -> list[str]:
    """Those of `installed` that we require, so that installing some other tool costs no stored step."""
    from importlib.metadata import requires

    def name(text: str) -> str:
        return re.sub(r"[-.]", "_", re.split(r"-\d|[^\w.-]", text)[0]).lower()

    names = {name(line) for line in requires("damwright") or [] if "extra ==" not in line}
    return [library for library in installed() if name(library) in names]
