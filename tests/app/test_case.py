import pytest
from builders import box, case_of, linear, small_dam

import damwright
from damwright import InputError
from damwright.case import parse_setting
from damwright.examples import copy_example
from damwright.meshes.mesh import Mesh

TABLE = dict(model="table", K=3e3, n=0.5, poisson=0.3, strain_units="fraction", strain=[1e-3, 1])
TABLE |= dict(modulus_ratio=[1, 0.1], damping=[0.01, 0.2])
SHEN = dict(model="shen", k1=20, k2=2e3, n=0.5, poisson=0.3, max_damping=0.2)


@pytest.fixture
def section(tmp_path):
    copy_example("section", tmp_path / "base")
    return tmp_path / "base"


def test_extends_merges_tables_replaces_lists_and_keeps_each_files_paths(section, tmp_path):
    (section / "middle.toml").write_text('extends = "case.toml"\n[earthquake.x]\nfile = "a.txt"')
    (tmp_path / "top.toml").write_text(
        'extends = "base/middle.toml"\n'
        'stages = [{ name = "only", fill_to = 50 }]\n'
        'earthquake.z.file = "b.txt"\n'
        "materials.rockfill.static.K = 900\n"
        'materials.rockfill.residual.model = "shen"\n'
        'materials.secondary.static = { model = "linear", E = 1e5, poisson = 0.3 }\n'
    )
    tables = damwright.load(tmp_path / "top.toml").tables
    assert [stage.name for stage in tables.stages] == ["only"]
    rockfill = tables.materials["rockfill"]
    assert (rockfill.static.K, rockfill.static.Kb, rockfill.residual.c4) == (900, 600, 8)
    assert tables.materials["secondary"].static.E == 1e5
    x, z = tables.earthquake.x, tables.earthquake.z
    assert (x.file, x.pga, x.synthetic, z.file) == (str(section / "a.txt"), 0.3, None, str(tmp_path / "b.txt"))


def test_extends_takes_a_list_whose_later_files_go_before_the_earlier(section):
    (section / "a.toml").write_text('extends = "case.toml"\ndam.cell_size = 9\ndam.crest_width = 9')
    (section / "b.toml").write_text('extends = "case.toml"\ndam.crest_width = 8\nstatic.max_iterations = 8')
    (section / "top.toml").write_text('extends = ["a.toml", "b.toml"]\nstatic.max_iterations = 7')
    case = damwright.load(section / "top.toml")
    assert (case.tables.dam.cell_size, case.tables.dam.crest_width, case.tables.static.max_iterations) == (9, 8, 7)
    assert [file.name for file in case.files] == ["top.toml", "b.toml", "a.toml", "case.toml"]


def test_restating_the_dam_keeps_the_inherited_boundary(section):
    (section / "a.toml").write_text('extends = "case.toml"\nboundary.held.x = ["crest"]')
    (section / "b.toml").write_text('extends = "a.toml"\ndam.cell_size = 9')
    assert damwright.load(section / "b.toml", {"dam.crest_width": 9}).tables.boundary.held == {"x": ["crest"]}


def test_a_fault_is_blamed_on_the_file_that_holds_it(section, tmp_path):
    base = section / "case.toml"
    base.write_text(base.read_text().replace("density = 2.2", "density = 2200"))
    (tmp_path / "top.toml").write_text('extends = "base"\nmaterials.rockfill.static.K = 900')
    with pytest.raises(InputError) as caught:
        damwright.load(tmp_path / "top.toml")
    assert (caught.value.file, caught.value.place) == (base, "materials.rockfill.density")


def test_cases_that_extend_each_other_are_refused(tmp_path):
    (tmp_path / "a.toml").write_text('extends = "a.toml"')
    with pytest.raises(InputError, match="circle"):
        damwright.load(tmp_path / "a.toml")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "gbk"])
def test_case_saved_by_windows_reads_the_same(section, encoding):
    file = section / "case.toml"
    text = file.read_text().replace("crest = ", '"坝顶" = ').replace("\n", "\r\n")
    file.write_bytes(text.encode(encoding))
    assert damwright.load(file).tables.gauges.model_extra["坝顶"].at == [0, 100]


def test_settings_reach_lists_by_name_or_number_and_remove_tables(section):
    settings = [
        "stages.fill.lifts=4",
        "stages.2.reservoir = 80",
        "title=A=B",
        'gauges."P.1"=[0, 9]',
        "earthquake=false",
    ]
    tables = damwright.load(section, dict(map(parse_setting, settings))).tables
    assert (tables.stages[0].lifts, tables.stages[2].reservoir, tables.title) == (4, 80, "A=B")
    assert tables.gauges.model_extra["P.1"].at == [0, 9]
    assert tables.earthquake is None


@pytest.mark.parametrize(
    ("key", "value", "message"),
    [
        ("dam.crest_widht", 8, "dam.crest_widht: unknown key. Did you mean 'crest_width'"),
        ("materials.rockfill.static.kur", 1, "materials.rockfill.static.kur: unknown key. Did you mean 'Kur'"),
        ("materials.rockfill.static.model", "duncan-chang", "Did you mean 'duncan-chang-eb'"),
        ("materials.slab.static.E", 2.8e10, "materials.slab.static.E: .* in kPa"),
        ("materials.slab.dynamic.damping", 5, "5 % is 0.05"),
        ("materials.slab.density", "2.4", "should be a number"),
        ("materials.slab.density", float("nan"), "finite"),
        ("materials.rockfill.dynamic.reference_strain", 0.08, "reference_strain: .* is a fraction"),
        ("materials.rockfill.dynamic", SHEN, "strain_units: .*missing.*percent"),
        ("materials.rockfill.dynamic", False, "needs a `dynamic` law"),
        ("materials.rockfill.static.Kur", 2, "Kur is below K"),
        ("dam.slab_thickness", [30, 65], "thickness is in m"),
        ("materials.rockfill.dynamic", TABLE, "Check strain_units"),
        ("materials.rockfill.zones", ["*"], "also covers"),
        ("materials.slab.zones", ["slap"], "Did you mean 'slab'"),
        ("stages.fill.fill_to", 1000, "above the top"),
        ("stages.fill.fill_to", 50, "slab would stand above the fill"),
        ("stages.slab.slab_to", 60, "reservoir acts on a face that is not yet built"),
        ("stages.impound.reservoir", -30, "not a depth"),
        ("stages.impound.name", "fill", "2 stages are named"),
        ("stages.fil.lifts", 3, "Did you mean 'fill'"),
        ("gauges.crest", [0, 0, 100], r"gauges.crest: .* \[x, z\]"),
        ("gauges.face_50.installed", "fill", "has not reached"),
        ("earthquake.y", {"synthetic": True, "pga": 0.1}, "2D model has no y"),
        ("earthquake.time_step", 1e-5, "over the limit"),
        ("earthquake.magnitude", None, "`magnitude` or `cycles`"),
    ],
)
def test_bad_input_names_the_file_the_key_and_the_fix(section, key, value, message):
    with pytest.raises(InputError, match=message) as caught:
        damwright.check(damwright.load(section, {"gauges.face_50.at": [-75.3, 50], key: value}))
    assert caught.value.file == section / "case.toml"
    assert caught.value.fix


def test_gauges_come_from_a_table_and_its_faults_name_the_line(tmp_path):
    (tmp_path / "gauges.csv").write_text("Gauge;X;Z;Installed\nA;1,5;30;\nB;2;20;slab\n")
    case = case_of(tmp_path, small_dam() | {"gauges": {"file": "gauges.csv", "C": [0, 5]}})
    found = {gauge.name: (gauge.spec.at, gauge.spec.installed) for gauge in damwright.check(case).model.gauges}
    assert found == {"A": ([1.5, 30], None), "B": ([2, 20], "slab"), "C": ([0, 5], None)}
    (tmp_path / "gauges.csv").write_text("gauge,x,z\nA,0,30\nB,0,61\n")
    with pytest.raises(InputError, match=r"gauges\.csv: line 3, gauge B: .* outside the dam"):
        damwright.check(case)


def test_a_piece_that_can_turn_about_a_node_is_free_to_move(tmp_path):
    squares = box("quad")
    hinged = Mesh(squares.points, {"quad": squares.blocks["quad"][[0, 3]]}, {})
    tables = dict(boundary={"fixed": ["bottom"]}, materials=linear(), stages=[{"name": "all", "place": ["*"]}])
    with pytest.raises(InputError, match=r"free to move, at x = 1\.5, z = 3"):
        damwright.check(case_of(tmp_path, tables, hinged))


@pytest.mark.parametrize(("old", "new"), [("\n", "\r"), (" = ", "\xa0=\xa0"), (" = ", "\u3000= ")])
def test_line_ends_and_odd_spaces_change_nothing_but_text_keeps_its_own(section, old, new):
    file, clean = section / "case.toml", damwright.load(section).tables
    file.write_bytes(file.read_text("utf-8").replace(old, new).encode())
    assert damwright.load(section).tables == clean
    (section / "more.toml").write_text('extends = "case.toml" # it\'s\ngauges."a\xa0b"\xa0= [0, 50]', "utf-8")
    assert "a\xa0b" in damwright.load(section / "more.toml").document["gauges"]


def test_a_suite_members_keys_displace_their_alternatives(section):
    member = {"x": {"file": "a.txt", "baseline": True}, "cycles": 3}
    case = damwright.load(section, {"earthquake.suite": {"a": member}})
    changes = {"earthquake.suite.a.magnitude": 8, "earthquake.suite.a.x.synthetic": True, "earthquake.suite.a.x.pga": 1}
    assert case.changed(changes).tables.earthquake.member("a").equivalent_cycles == 30


def test_a_list_of_parents_may_share_a_base_but_not_put_it_last(tmp_path):
    copy_example("section", tmp_path / (base := "base"))
    for number in range(12):
        (tmp_path / f"{number}.toml").write_text(f'extends = "{base}"\ntitle = "{number}"', "utf-8")
    (tmp_path / "case.toml").write_text(f"extends = {[f'{number}.toml' for number in range(12)]}")
    assert damwright.load(tmp_path).tables.title == "11"
    (tmp_path / "case.toml").write_text(f'extends = ["0.toml", "{base}"]', "utf-8")
    with pytest.raises(InputError, match="Put it first"):
        damwright.load(tmp_path)
