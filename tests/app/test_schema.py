import json
import re
import tomllib
from pathlib import Path

import pytest
from jsonschema import Draft7Validator
from typer.testing import CliRunner

from damwright.case import load
from damwright.cli import app
from damwright.inputs.schema import Spec

ROOT = Path(__file__).parents[2]
PUBLISHED = ROOT / "docs" / "case.schema.json"
VALIDATOR = Draft7Validator(json.loads(PUBLISHED.read_text("utf-8")))


def faults(text):
    """An editor gives the validator dates as text."""
    document = json.loads(json.dumps(tomllib.loads(text), default=lambda date: date.isoformat()))
    return [error.json_path for error in VALIDATOR.iter_errors(document)]


def test_the_published_schema_is_current():
    printed = json.loads(CliRunner().invoke(app, ["schema"], catch_exceptions=False).stdout)
    Draft7Validator.check_schema(printed)
    assert printed == VALIDATOR.schema, "Run: damwright schema docs/case.schema.json"


def test_the_command_replaces_only_its_own_file(tmp_path):
    file = tmp_path / "case.schema.json"
    assert [CliRunner().invoke(app, ["schema", str(file)]).exit_code for _ in range(2)] == [0, 0]
    file.write_text("mine")
    assert CliRunner().invoke(app, ["schema", str(file)]).exit_code == 2
    assert file.read_text() == "mine"


def test_every_shipped_case_and_every_example_in_the_docs_is_valid():
    texts = {str(file): file.read_text("utf-8") for file in ROOT.glob("cases/*/*.toml")}
    for page in ROOT.glob("docs/*.md"):
        for text in re.findall(r"```toml\n(.*?)```", page.read_text("utf-8"), re.S):
            texts[f"{page}: {text}"] = "[earthquake]\n" * text.startswith("x = ") + text
    assert len(texts) > 30
    assert {name: found for name, text in texts.items() if (found := faults(text))} == {}


@pytest.mark.parametrize(
    "text",
    [
        "earthquake = false",
        "dam.downstream_berms = false\ndam.zones.secondary = false\nmaterials.secondary = false",
        "materials.rockfill.static.K = 900\nmaterials.rockfill.residual = false",
        "materials.rockfill.permeability = { horizontal = 1e-3, vertical = 1e-4 }\n"
        "materials.rockfill.saturated_density = 2.3",
        "gauges.crest = false\ngauges.a = [0, 9]\ngauges.b = { at = [0, 9], installed = 2020-01-31 }",
        "earthquake.x.synthetic = true\nearthquake.z = { file = 'a.AT2', match = true }",
        "stages = [{ name = 'fill', fill_to = 9, date = 2020-01-31 }]",
        "monitoring = { files = ['a.csv', { file = 'b.csv' }], targets = ['a'], train_until = 2020-01-31T12:00:00 }",
        "[back_analysis]\nobservations = 'a.csv'\n[back_analysis.parameters]\nmaterials.rockfill.static.K = [1, 2]\n"
        "b = { keys = ['dam.crest_width'], bounds = [1, 2] }\n[back_analysis.spread]\ndam.crest_width = '5%'",
        "[sweep.vary]\nearthquake.x.pga = [0.1, 0.2]\n[sweep.limits]\npermanent.max_settlement = { max = 1 }",
    ],
)
def test_what_a_run_accepts_the_schema_accepts(tmp_path, text):
    (file := tmp_path / "case.toml").write_text(f"extends = ['{ROOT / 'cases' / 'section'}']\n{text}", "utf-8")
    load(file)
    assert faults(file.read_text("utf-8")) == []


@pytest.mark.parametrize(
    "text",
    [
        "dam.cellsize = 3",
        "dam.cell_size = false",
        "earthquake = true",
        "earthquake.added_mass = 'some'",
        "materials.a.density = 2200",
        "materials.a.static = { model = 'linear', K = 900 }",
        "stages = [{ name = 'a', date = 'May' }]",
        "back_analysis.parameters.a.b = [1]",
    ],
)
def test_mistakes_are_marked(text):
    assert faults(text)


def test_no_short_form_is_unknown_to_the_schema():
    """A new validator that reshapes its input needs its form in `commands/schema.py`, and an example above."""

    def reshaping(table):
        found = table.__pydantic_decorators__
        validators = found.model_validators | found.field_validators
        own = {f"{table.__name__}.{name}" for name, each in validators.items() if each.info.mode != "after"}
        return own.union(*map(reshaping, table.__subclasses__()))

    assert reshaping(Spec) == {
        "BackAnalysis._join_parameters",
        "BackAnalysis._join_spreads",
        "Earthquake._check_azimuth",
        "GaugeSpec._from_date",
        "GaugeSpec._from_point",
        "MotionSpec._accept_switch",
        "ParameterSpec._from_bounds",
        "SeriesFile._from_path",
        "Sweep._join_limits",
        "Sweep._join_variables",
        "VariableSpec._from_values",
    }
