"""`damwright schema`: the case file's JSON Schema, for editors."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer

from damwright.commands import exit_status
from damwright.inputs.errors import InputError

Node = dict[str, Any]
TITLE, _DRAFT = "Damwright case", "http://json-schema.org/draft-07/schema#"
_TEXT, _SWITCH = {"type": "string"}, {"type": "boolean"}
_DATES = {"date": r"^\d{4}-\d\d-\d\d$", "date-time": r"^\d{4}-\d\d-\d\d[Tt ]\d\d:"}  # as editors pass TOML's dates on


def schema(
    file: Annotated[Path | None, typer.Argument(metavar="FILE", help="Default: standard output.")] = None,
) -> None:
    """Write the case file's JSON Schema, for completion in an editor."""
    text = json.dumps(case_schema(), indent=1, sort_keys=True) + "\n"
    if file is None:
        typer.echo(text, nl=False)
        return
    with exit_status():
        if file.exists() and not (file.is_file() and f'"title": "{TITLE}"'.encode() in file.read_bytes()):
            raise InputError("this file already exists, and is not a schema of ours", "Choose another name.", file=file)
        file.write_text(text, "utf-8", newline="\n")
    typer.echo(f"Wrote {file}. Start a case beside it with the line: #:schema ./{file.name}")


def case_schema() -> Node:
    """What one file may hold. It may be any part of a case, so no key is required."""
    from damwright.schema import Tables

    whole = Tables.model_json_schema()
    tables = {name: _as_written(table) for name, table in whole.pop("$defs").items()}
    _add_short_forms(tables)
    root = _as_written(whole)
    root["properties"]["extends"] = {
        "anyOf": [_TEXT, {"type": "array", "items": _TEXT}],
        "description": "A case to start from, or several files, of which the later ones go before the earlier.",
    }
    return root | {"$schema": _DRAFT, "title": TITLE, "type": "object", "$defs": tables}


def _as_written(node: Node) -> Node:
    """TOML has no null, and a law that is only amended need not name its `model`."""
    node = {key: value for key, value in node.items() if key not in ("title", "required", "discriminator")}
    if isinstance(node.get("default"), dict | None):
        node.pop("default", None)
    if "format" in node:
        node["pattern"] = _DATES[node.pop("format")]
    if options := [*node.pop("anyOf", []), *node.pop("oneOf", [])]:
        kept = [each for option in options if option.get("type") != "null" for each in _options(_as_written(option))]
        node |= {"anyOf": kept} if len(kept) > 1 else kept[0]
    if "items" in node:
        node["items"] = _as_written(node["items"])
    if "properties" in node:
        node["properties"] = {key: _as_written(value) for key, value in node["properties"].items()}
    if isinstance(node.get("additionalProperties"), dict):
        node["additionalProperties"] = _as_written(node["additionalProperties"])
    if node.get("type") in ("object", "array"):  # `false` removes it; with `anyOf`, editors would not name a fault
        node |= {"type": [node["type"], "boolean"], "not": {"const": True}}
    return node


def _options(node: Node) -> list[Node]:
    return list(node["anyOf"]) if set(node) == {"anyOf"} else [node]


def _either(node: Node, other: Node) -> Node:
    notes = {key: node[key] for key in ("description", "default") if key in node}
    return notes | {"anyOf": [*_options({key: node[key] for key in node if key not in notes}), other]}


def _add_short_forms(tables: dict[str, Node]) -> None:
    """What validators turn into the full form, which is all that pydantic describes."""
    short = {"GaugeSpec": "at", "ParameterSpec": "bounds", "SeriesFile": "file", "VariableSpec": "values"}
    for name, key in short.items():
        tables[name] = _either(tables[name], tables[name]["properties"][key])
    motion = tables["MotionSpec"]["properties"]
    motion |= {key: _either(motion[key], _SWITCH) for key in ("synthetic", "match")}
    # A dotted name without quotes is tables within tables.
    spreads = tables["BackAnalysis"]["properties"]["spread"]
    tables["Spread"], spreads["additionalProperties"] = spreads["additionalProperties"], {"$ref": "#/$defs/Spread"}
    for name in ("ParameterSpec", "VariableSpec", "LimitSpec", "Spread"):
        dotted = {"type": "object", "minProperties": 1, "additionalProperties": {"$ref": f"#/$defs/{name}"}}
        tables[name] = _either(tables[name], dotted)
