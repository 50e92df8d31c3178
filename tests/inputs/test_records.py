import csv
import re

import numpy as np
import pytest

from damwright.inputs.errors import InputError
from damwright.inputs.gauges import read_gauges
from damwright.inputs.records import read_channels, read_record

DATA = "  .1000000E-01 -.2000000E+00  .3000000E-01\n" * 3


def at2(channel="090", quantity="ACCELERATION", unit="G", counts="NPTS=  9, DT= .0050 SEC", data=DATA):
    return f"PEER RECORD\n1/1/2000, Down Dam, {channel}\n{quantity} IN UNITS OF {unit}\n{counts}\n{data}"


def columns(times, form="{:.3f}"):
    return "".join(f"{form.format(time)},{0.1 * (-1) ** index}\n" for index, time in enumerate(times))


def test_real_records_give_their_published_facts(shared):
    with (shared / "data" / "MANIFEST.tsv").open(encoding="utf-8") as stream:
        rows = list(csv.DictReader(stream, delimiter="\t"))
    rows = [row for row in rows if re.match("records/(?!not_acc)", row["local_path"])]
    unread = [row for row in rows if re.match("records/(afad|cosmos|cwb|geonet|sac)/", row["local_path"])]
    assert len(rows) - len(unread) >= 24
    for row in rows:
        if row in unread:  # a format that has no reader must be refused, and not misread
            with pytest.raises(InputError):
                read_channels(shared / "data" / row["local_path"])
            continue
        channels = re.findall(r"npts=(\d+); dt=([\d.]+)[^|]*?peak=(\S+) at index (\d+)", row["facts"])
        unit = re.search(r"units=([^;]+)", row["facts"])
        records = read_channels(
            shared / "data" / row["local_path"], dt=0.01 if "wenchuan" in row["local_path"] else None
        )
        sign = -1 if "positive DOWN" in row["notes"] else 1
        for record, facts in zip(records, channels, strict=True):
            count, dt, peak, index = map(float, facts)
            assert (len(record.values), record.dt, record.peak) == pytest.approx((count, dt, abs(peak)), rel=1e-6)
            assert record.values[int(index)] == pytest.approx(sign * peak, rel=1e-6)
            assert len(record.notices) == (sign < 0)
            assert not unit or record.unit == {"G": "g"}.get(unit[1], "cm/s2")


@pytest.mark.parametrize(
    ("folder", "message"),
    [
        ("not_acceleration", "velocity"),
        ("wenchuan", "repeats"),
        ("csmip_v2", "3 channels"),
        ("../reference/esm_spectra", "a spectrum, not a record"),
    ],
)
def test_real_files_of_other_kinds_are_refused(shared, folder, message):
    for path in (shared / "data" / "records" / folder).iterdir():
        with pytest.raises(InputError, match=message):
            read_record(path, units="gal")


@pytest.mark.parametrize(
    ("text", "sign"),
    [
        (at2(), 1),
        (at2(counts="9    0.0050    NPTS, DT"), 1),
        (at2(data=DATA.replace(" ", "")), 1),
        (at2(data=DATA.replace("E", "D"), unit="G,  PGA= .2 G, PGV= 39.6 CM/S"), 1),
        (at2("DWN"), -1),
        (at2("down (CDMG STATION 279)"), -1),
    ],
)
@pytest.mark.parametrize("name", ["record.AT2", "record.txt"])
def test_at2(write, text, sign, name):
    record = read_record(write(text, name))
    assert (record.dt, record.unit) == (0.005, "g")
    assert record.values.tolist() == [sign * 0.01, sign * -0.2, sign * 0.03] * 3


@pytest.mark.parametrize(
    ("text", "keys", "message"),
    [
        (at2(quantity="VELOCITY", unit="CM/S"), {}, "line 3: the file holds velocity"),
        (at2(quantity="DISPLACEMENT", unit="CM"), {"units": "g"}, "holds displacement"),
        (at2(data=DATA * 2), {}, "counts 9 points, but the file holds 18"),
        (at2()[:-2], {}, "cut short"),
        (at2(), {"dt": 0.01}, "0.005 s, but dt says 0.01"),
        (at2(), {"units": "gal"}, "in g, but units says gal"),
        (at2(), {"units": "m/s"}, "not a unit of acceleration"),
        ("t,v (cm/s)\n" + columns([0, 0.01]), {}, "velocity"),
        ("时间,位移\n" + columns([0, 0.01]), {}, "displacement"),
        ("0,310\n0.01,-20.5\n", {"units": "g"}, "above 5 g.*probably in cm/s2"),
        ("0.1\n0.2\n", {}, "Set dt"),
        ("dt = 0.02\n0.1\n0.2\n", {"dt": 0.01}, "but dt says"),
        ("3\n0.1\n-0.2\n0.1\n", {"dt": 0.01}, "number of points"),
        ("".join(f"{index / 100}\n" for index in range(20)), {"dt": 0.01}, "as times do"),
        (columns([1, 2, 3]), {}, "counts the rows"),
        (columns([0, 0.01, 0.02]), {"dt": 0.02}, "but dt says"),
        (columns([0, 0.01, 0.01, 0.02, 0.03]), {}, "line 3: the time 0.01 s repeats"),
        (columns([0, 0.01, 0.0225, 0.03, 0.04], "{}"), {}, "line 3: the time goes from"),
        (columns([0.02, 0.01, 0]), {}, "goes back"),
        ("0,0.1,0.2\n0.01,0.1,0.2\n", {}, "3 columns"),
        (columns([0, 0.01, 0.02]) + "0.03", {}, "line 4: a value is missing"),
    ],
)
def test_bad_records_are_refused(write, text, keys, message):
    with pytest.raises(InputError, match=message):
        read_record(write(text), **keys)


@pytest.mark.parametrize(
    ("text", "unit"),
    [
        ("time,acc\n0,0.1\n0.02,-0.2\n", None),
        ("Peak 0.2 g, station G\n0 0.1\n0.02 -0.2\n", None),
        ("Time (ms);Acceleration (cm/sec/sec)\n1000;0,1\n1020;-0,2\n", "cm/s2"),
        ("Ground acceleration in m/s²\n\n0 0.1\n0.02 -0.2\n", "m/s2"),
        ("acc_gal,time\n0.1,0\n-0.2,0.02\n", "cm/s2"),
        (",time,acc (g),vel (cm/s)\n0,0,0.1,5\n1,0.02,-0.2,6\n", "g"),
        ("time,acc (g),remark\n0,0.1,start\n0.02,-0.2\n", "g"),
        ("加速度 单位\uff1agal\nDT = 0.02 s\n0,1\n-0,2\n", "cm/s2"),
    ],
)
def test_columns_and_their_units(write, text, unit):
    record = read_record(write(text))
    assert (record.dt, record.values.tolist(), record.unit) == (0.02, [0.1, -0.2], unit)


@pytest.mark.parametrize(("rate", "form"), [(256, "{:.3f}"), (128, "{:.3f}"), (100, "{:.2f}"), (256, "{:.5g}")])
def test_rounded_times_are_ordinary_but_a_missing_row_is_not(write, rate, form):
    times = np.arange(600) / rate
    assert read_record(write(columns(times, form))).dt == 1 / rate
    for gap in [1, 598, *np.random.default_rng(rate).integers(2, 598, 4)]:
        for dt in (None, 1 / rate):
            with pytest.raises(InputError, match=f"line {gap + 1}: the time goes from"):
                read_record(write(columns(np.delete(times, gap), form)), dt=dt)


def test_damaged_files_give_input_errors_only(write, workbook):
    random = np.random.default_rng(2)
    samples = [
        (read_record, write(at2(), "a.at2")),
        (read_record, write("time (s),acc (g)\n" + columns(np.arange(9) / 50), "b.csv")),
        (read_record, write("dt = 0.01\n0.1\n-0.2\n0.3\n", "c.txt", "utf-16")),
        (read_record, workbook([["time", "acc"], [0, 0.1], [0.01, 0.2]])),
        (read_gauges, write('gauge;x (m);z\n"坝顶";1,5;2\nb;3;4\n', "d.csv")),
    ]
    for read, path in samples:
        original = path.read_bytes()
        for trial in range(100):
            data = bytearray(original[: random.integers(1, len(original))] if trial % 3 == 0 else original)
            for place in random.integers(len(data), size=trial % 4):
                data[place] = random.choice([*b'\n\t ,;."#-e09(', random.integers(256)])
            path.write_bytes(data)
            try:
                read(path)
            except InputError as error:
                assert (error.file, error.fix[-1]) == (path, ".")  # noqa: PT017


def test_no_column_is_passed_over_without_a_word(tmp_path):
    def read(header):
        (tmp_path / "a.csv").write_text(header + "\n" + columns(np.arange(30) / 100).replace("\n", ",0.2,0.3\n"))
        return read_channels(tmp_path / "a.csv")

    for header in ("Time,NS,EW,UD (gal)", "time,acc x,y,z"):
        with pytest.raises(InputError, match="Head the columns"):
            read(header)
    assert "and not 'base', 'crest'" in read("time,toe (g),base,crest")[0].notices[0]
    assert read("time,acc (g),vel,disp")[0].notices == ()
    assert [each.azimuth for each in read("time,east (g),north (g),up (g)")] == [90, 0, None]
