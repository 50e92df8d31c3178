"""Names and patterns of names."""

from fnmatch import fnmatchcase


def matches(name: str, pattern: str) -> bool:
    """A name stands for itself, even if it holds brackets."""
    return name == pattern or fnmatchcase(name, pattern)
