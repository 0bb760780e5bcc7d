"""CSV logs as people save them, and CSV output that a spreadsheet can safely open."""

import csv
import math
import random

import pytest

from ifdd_ros.cli.main import main
from ifdd_ros.errors import InputError
from ifdd_ros.logs.reading import find_logs, messages

CLEAN = "time,aircraft,x,y,battery,motor\n1.5,uav1,1200.5,-3,0.95,ok\n2.5,uav1,1201,-3,0.9,failed\n"


def values(tmp_path, content, **columns):
    (tmp_path / "log").write_bytes(
        content if isinstance(content, bytes) else content.encode(errors="surrogateescape")
    )
    (log,) = find_logs(tmp_path / "log", columns=columns)
    found = [
        (t, c.name, name, value)
        for t, c, p in messages(log)
        for name, value in vars(c.decode(p)).items()
    ]
    return sorted((t, c, name, round(v, 9)) for t, c, name, v in found if not math.isnan(v))


def test_the_clean_file(tmp_path):
    assert values(tmp_path, CLEAN)[:5] == [
        (1_500_000_000, "uav1/battery", "battery", 0.95),
        (1_500_000_000, "uav1/motor", "motor", 1),
        (1_500_000_000, "uav1/position", "x", 1200.5),
        (1_500_000_000, "uav1/position", "y", -3),
        (1_500_000_000, "uav1/position", "z", 0),
    ]


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode("utf-8-sig"),
        CLEAN.replace(",", "\t"),
        "Flight 12, Zürich\n\n".encode("cp1252")
        + CLEAN.replace("\n", "\r\n").encode()
        + b",,,\r\n",
        CLEAN.replace(",", ";").replace(".", ",").replace("1200", "1.200"),
        CLEAN.replace("1200.5", '"1,200.5"').replace("-", "−").upper().rstrip(),
        CLEAN.replace("0.95", "95%").replace("0.9,", " 90 %,"),
        CLEAN.replace("battery", "Battery [%]").replace("0.95", "95").replace("0.9,", "90,"),
        CLEAN.replace("1.5,", "1970-01-01T01:00:01.5+01:00,").replace("2.5,", "0:00:02.500,"),
        "".join(CLEAN.splitlines(True)[i] for i in (0, 2, 1)),
        CLEAN + "3.5,uav1,12" + "\0" * 300_000,
        CLEAN + "3.5,uav1,12" + "\0" * 512 + "7,-3,0.5,ok\n",
        CLEAN.replace("uav1", "uav1\0\0").encode() + b"\xff" * 300_000,
        CLEAN.encode() + random.Random(0).randbytes(50_000),
    ],
    ids=lambda content: f"{len(content)} long",
)
def test_other_spellings_give_the_same_values(tmp_path, content):
    assert values(tmp_path, content) == values(tmp_path, CLEAN)


@pytest.mark.parametrize(
    "moment",
    ["13/05/2026 14:30:00", "5/13/2026 2:30:00 PM", "13.05.2026 14:30:00", "13 May 2026 14:30:00"],
)
def test_a_date_that_can_mean_only_one_day(tmp_path, moment):
    assert values(tmp_path, f"time,battery\n{moment},1\n")[0][0] == 1_778_682_600 * 10**9


def test_empty_cells_are_no_reading(tmp_path):
    found = values(tmp_path, "time,x,y,z,battery,voltage\n1,2,3,4,,\n2,,,,,16\n3,,,\n")
    assert [value[2:] for value in found] == [("x", 2), ("y", 3), ("z", 4), ("voltage", 16)]


def test_a_column_mapping_with_units(tmp_path):
    theirs = "t,id,East,y,batt,motor\n1500,uav1,120050,-3,95,1\n2500,uav1,120100,-3,90,0\n"
    mapping = {"time (ms)": "t", "aircraft": "id", "x (cm)": "east", "battery (%)": "batt"}
    assert values(tmp_path, theirs, **mapping) == values(tmp_path, CLEAN)
    with pytest.raises(InputError, match="'y' is mapped twice"):
        values(tmp_path, CLEAN, x="y", y="y")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("0.95", "95", r"line 2: battery is '95'.*battery \(%\)"),
        ("1200.5", '"1,200"', "line 2: x is '1,200'"),
        ("1200.5", "1200,5", "line 2: it has 7 cells"),
        ("1.5,", "01/02/2026 10:00:00,", "line 2: time is .* day or month first"),
        (CLEAN, "time,battery\n46155.60416,1\n46155.60422,1\n", "spreadsheet's day numbers"),
        ("1.5,", "1780000000000,", r"time \(ms\)"),
        (CLEAN, "timestamp,battery\n0,1\n100,1\n200,1\n", "goes up by 100 a row, in no stated"),
        (CLEAN, "time,battery\n50000000,1\n51000000,1\n", r'--column "time \(ms\)=time"'),
        ("failed", "so-so", "line 3: motor is 'so-so': write ok or failed"),
        ("2.5,", "#REF!,", "line 3: time is '#ref!'"),
        (CLEAN, "time,tail,battery\n1,a,0.9\n1,b,0.5\n", "--column aircraft=HEADER"),
        ("1.5,uav1", '1.5,"uav1', "line 2: a quote is never closed"),
        ("1.5,", "10:99:00,", "line 2: time is"),
        (CLEAN, "\udcff\udcfet\0", "UTF-16"),
        (",y,", ",x,", "two columns give x"),
        ("time,", "time (fortnights),", "the units of time are"),
        ("failed\n", "failed\n1.5,uav1,0,0,0.5,ok\n", "lines 2 and 4 .* two values at one time"),
    ],
)
def test_what_is_ambiguous_is_refused(tmp_path, old, new, cause):
    with pytest.raises(InputError, match=cause):
        values(tmp_path, CLEAN.replace(old, new))


def test_a_formula_stays_text_in_csv_output(tmp_path, capsys):
    (tmp_path / "log").write_text(CLEAN.replace("uav1", "=1+1"))
    assert main(["inspect", str(tmp_path / "log"), "--csv"]) == 0
    topics = [row["topic"] for row in csv.DictReader(capsys.readouterr().out.splitlines())]
    assert topics == ["'=1+1/battery", "'=1+1/motor", "'=1+1/position"]


def test_the_timeline_as_csv_never_overwrites_its_log(cli, config, samples, tmp_path):
    (tmp_path / "link").symlink_to(samples["csv"])
    words = ("inspect", samples["csv"], "--config", config, "--csv")
    assert "never overwritten" in cli(*words, tmp_path / "link", code=2)
    found = cli(*words, tmp_path / "timeline.csv")
    lines = (tmp_path / "timeline.csv").read_text().splitlines()
    assert len(lines) == 1 + found["timeline_rows"]
    assert lines[:2] == ["time,aircraft,zone,fuel,motor,camera,problem", "0.0,uav1,base,10,ok,ok,"]


PX4 = {
    "a_battery_status_0.csv": "timestamp,voltage_v,remaining\n50000000,16,0.9\n52000000,16,0.88\n",
    "a_vehicle_local_position_0.csv": "timestamp,x,y,z,xy_valid\n"
    "49000000,7,7,0,0\n50000000,0,0,-30,1\n52000000,100,0,-30,1\n",
    "a_vehicle_gps_position_0.csv": "timestamp,time_utc_usec,lat,lon\n"
    "49000000,0,0,0\n50000000,1780000000000000,470000000,80000000\n",
    "a_sensor_accel_0.csv": "timestamp,x,y,z\n50000000,0,0,-9.8\n50004000,0,0,-9.8\n",
}


@pytest.mark.parametrize("as_folder", [False, True])
def test_the_files_of_ulog2csv_are_one_flight_in_their_own_units(cli, tmp_path, as_folder):
    for name, text in PX4.items():
        (tmp_path / name).write_text(text)
    found = cli("inspect", *([tmp_path] if as_folder else tmp_path.iterdir()))
    assert (found["start"], found["seconds"], len(found["logs"])) == (1_779_999_999, 3, 1)
    assert "east 0.0 to 0.0, north 0.0 to 100.0 m; valid in 2 of 3" in found["notes"][0]
    assert "90% to 88%" in found["notes"][1]
    renamed = values(tmp_path, PX4["a_vehicle_local_position_0.csv"])
    assert renamed[-3:] == [(52e9, "position", *axis) for axis in (("x", 0), ("y", 100), ("z", 30))]


def test_an_airdata_export_needs_no_mapping(cli, tmp_path):
    (tmp_path / "log").write_text(
        "time(millisecond),datetime(utc),latitude,longitude,height_above_takeoff(feet),"
        "height_sonar(feet),voltage(v),battery_percent,battery_temperature(f),message\n"
        "0,2026-05-13 14:30:00,0,0,0,0,0,90,70,\n"
        '0,2026-05-13 14:30:00,10,20,0,0,12.4,90,70,"Home set, ready"\n'
        "500,2026-05-13 14:30:01,10.001,20,100,0,12.3,89,70,\n"
    )
    found = cli("inspect", tmp_path / "log")
    assert (found["start"], found["seconds"]) == (1_778_682_600.5, 0.5)
    assert "latitude 10.000000 to 10.001000" in found["notes"][0]
    assert "90% to 89%" in found["notes"][1]
    assert values(tmp_path, (tmp_path / "log").read_text())[-1][2:] == ("z", 30.48)


def test_a_mapped_column_need_be_in_only_one_file(cli, tmp_path):
    (tmp_path / "a.csv").write_text("time,soc\n1,0.5\n")
    (tmp_path / "b.csv").write_text("time,x,y\n1,2,3\n")
    words = "inspect", f"one={tmp_path}", "--column", "battery=soc"
    assert cli(*words)["topics"] == {"battery": 1, "position": 1}
    assert "no column 'volts'" in cli(*words, "--column", "voltage=volts", code=2)


def test_named_axes_settle_what_bare_ones_leave_open(tmp_path):
    rows = "\n1,100,0,-30\n"
    with pytest.raises(InputError, match="may be north, east and down"):
        values(tmp_path, f"time,x,y,z{rows}")
    mapped = values(tmp_path, f"time,x,y,z{rows}", north="x", east="y", down="z")
    assert values(tmp_path, f"time,north,east,down{rows}") == mapped
    assert [value[3] for value in mapped] == [0, 100, 30]


@pytest.mark.parametrize("seed", range(6))
def test_reading_by_column_gives_what_reading_by_row_gives(tmp_path, seed, monkeypatch):
    monkeypatch.setattr("ifdd_ros.logs.formats.table._BLOCK", 500)
    chance, unit = random.Random(seed), ("", " (ms)", "")[seed % 3]
    times = (
        lambda i: f"{i / 8}",
        lambda i: f"{i * 125}",
        lambda i: f"2026-05-01T10:{i // 60:02}:{i % 60:02}.5Z",
    )
    rows = [
        [times[seed % 3](i), chance.choice("abc"), f"{chance.gauss(0, 99):.3f}", f"{i}e-1"]
        for i in range(600)
    ]
    for row in rows:
        charge = chance.choice([f"{chance.random():.3f}"] * 30 + ["", "nan", "5%"])
        row += charge, chance.choice("01")
    if seed > 2:
        chance.shuffle(rows)
    header = f"time{unit},aircraft,x,y,battery,motor\n"
    plain = header + "".join(",".join(row) + "\n" for row in rows)
    quoted = header + "".join('"' + '","'.join(row) + '"\n' for row in rows)
    assert values(tmp_path, plain) == values(tmp_path, quoted)
    with pytest.raises(InputError, match="line 602: x is '1_0'"):
        values(tmp_path, f"{plain}{rows[0][0]},a,1_0,0,1,1\n")


def test_a_unit_may_follow_its_heading_as_a_word(cli, tmp_path):
    (tmp_path / "log").write_text("Time,Battery Percent,Battery Temperature\n0,90,30\n1,89,31\n")
    assert "90% to 89%" in cli("inspect", tmp_path / "log")["notes"][1]
