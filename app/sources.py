"""The files that a run reads."""

from pathlib import Path

from damwright.case import Case, load
from damwright.inputs.files import digest, matching
from damwright.meshes.files import included_files


def hashes(case: Case) -> dict[str, str]:
    """Of each file that the case names or its mesh includes, by its path from the case."""
    return {case.relative(file): digest(file) for name in [*case.files, *_included(case)] for file in matching(name)}


def watched(case: Case) -> list[Path]:
    """Every name or pattern at which a new or changed file could change the results. Raises `InputError`."""
    names = [*case.files, *case.extended, *(included := _included(case))]
    if mesh := case.tables.mesh:  # an included file is looked for beside the mesh file first
        folders = {file.parent for file in included}
        names += [
            Path(mesh.file).parent / file.relative_to(folder)
            for file in included
            for folder in folders.intersection(file.parents)
        ]
    if case.tables.monitoring and (dam := case.tables.monitoring.dam):
        named = load(dam.file)
        names += watched(named.changed({"monitoring": False}) if named.tables.monitoring else named)
    return names


def _included(case: Case) -> list[Path]:
    return included_files(case.tables.mesh) if case.tables.mesh else []
