"""From logs to steps and timelines, through the live fleet code."""

import math
import struct

import pytest

import flight_logs
from flight_logs import FLOWN, STATES, STEP, of, readings, site
from ifdd_ros.logs.mission import read_mission
from ifdd_ros.logs.reading import find_logs, messages

WITHOUT_CAMERAS = [[[*row[:3], 1] for row in state] for state in STATES]


def steps_of(settings, *paths, **options):
    logs = [log for path in paths for log in find_logs(path)]
    with read_mission(logs, settings, **options) as mission:
        return list(mission.steps()), mission


@pytest.mark.parametrize(
    "kind", [k for k in flight_logs.SINGLE_FILES if k not in ("ulog", "dataflash")]
)
def test_every_format_gives_the_flight(kind, samples, tmp_path):
    steps, mission = steps_of(site(tmp_path), samples[kind])
    assert [step.state for step in steps] == (WITHOUT_CAMERAS if kind == "tlog" else STATES)
    assert [step.flown for step in steps] == [None, *FLOWN]
    summary = mission.summary()
    assert (summary["transitions"], summary["inferred"], summary["dropped"]) == (8, 8, {})
    assert (summary["step_coverage"], summary["total_reward"]) == (3 / 8, 3 * 20 - 13)
    # Both are within their radii from 24.7 s to 50.3 s, and the first leaves base at 1 s.
    assert summary["coverage"] == pytest.approx(25.6 / 79, abs=0.005)


def test_files_of_single_aircraft_merge_on_gps_time(tmp_path):
    second = flight_logs.write_ulog(tmp_path / "a_uav2.ulg", of(1), boot=-37)
    first = flight_logs.write_dataflash(tmp_path / "b.bin", of(0), boot=-512)
    steps, mission = steps_of(site(tmp_path), first, second)
    assert [step.state for step in steps] == WITHOUT_CAMERAS
    assert "uav1: the first BAT is used; for the next, set battery.topic to BAT/1" in mission.notes
    steps, _ = steps_of(site(tmp_path, "aircraft.0.battery.topic=BAT/1"), first, second)
    assert {step.state[0][1] for step in steps[:3]} == {1}


def test_clocks_from_power_on_need_an_offset(cli, config, tmp_path):
    logs = [
        f"uav{uav + 1}={flight_logs.write_ulog(tmp_path / name, of(uav), boot, gps=False)}"
        for uav, name, boot in ((1, "a", -37), (0, "b", -100))
    ]
    assert "--offset uav2=SECONDS" in cli("inspect", *logs, "--config", config, code=2)
    found = cli("inspect", *logs, "--config", config, "--offset", "uav2=63")
    assert (found["transitions"], found["step_coverage"]) == (8, 3 / 8)


@pytest.mark.parametrize("prefix", ["/sim/uav{}/", "/"])
def test_bags_of_each_aircraft_under_any_namespace(prefix, tmp_path):
    bags = [flight_logs.write_bag(tmp_path / f"uav{i + 1}", of(i), prefix=prefix) for i in (1, 0)]
    assert [step.state for step in steps_of(site(tmp_path), *bags)[0]] == STATES


def test_the_same_log_twice_is_refused(cli, config, samples):
    error = cli("inspect", samples["mcap"], samples["sqlite3"], "--config", config, code=2)
    assert "both give uav1 at the same times" in error


def test_a_gap_is_a_cut(tmp_path):
    flight = [r for r in readings() if not 3.2 * STEP < r.time < 6 * STEP]
    steps, mission = steps_of(site(tmp_path), flight_logs.write_csv(tmp_path / "log", flight))
    assert [step.flown for step in steps] == [None, *FLOWN[:3], None, *FLOWN[6:]]
    assert mission.account.dropped == {"a gap in the log": 1}


def test_a_clock_that_restarts_begins_a_later_flight(tmp_path):
    bag = flight_logs.write_ros1(tmp_path / "log", [*readings(), *readings()])
    steps, mission = steps_of(site(tmp_path), bag)
    assert [step.flown for step in steps][:10] == [None, *FLOWN, None]
    assert mission.account.transitions >= 15
    assert "its clock goes back" in mission.notes[0]


def test_a_bad_reading_drops_its_step_with_the_reason(tmp_path):
    flight = [r._replace(charge=math.nan) if r.uav and 42 < r.time < 45 else r for r in readings()]
    steps, mission = steps_of(site(tmp_path), flight_logs.write_bag(tmp_path / "bag", flight))
    assert [step.flown for step in steps] == [None, *FLOWN[:4], None, *FLOWN[5:]]
    ((reason, count),) = mission.account.dropped.items()
    assert count == 1
    assert "uav2/battery is invalid" in reason


def test_a_fault_shorter_than_a_tick_is_seen(cli, config, tmp_path):
    flight = [r._replace(motor=r.uav == 0 or r.time != 41.1) for r in readings(per_step=100)]
    found = cli(
        "inspect", flight_logs.write_bag(tmp_path / "bag", flight), "--config", config, "--rate", 1
    )
    assert [row["time"] for row in found["timeline"] if row["motor"] is False] == [42]


def test_one_row_a_step_is_enough_and_logged_commands_are_not_marked_inferred(tmp_path):
    lines = ["time,aircraft,x,y,battery,camera,command"]
    for r in readings(per_step=1):
        index = round(r.time / STEP)
        command = ("retreat", "loiter", "advance")[FLOWN[index][r.uav]] if index < 5 else ""
        late = 0.3 * (index % 3)
        lines.append(f"{r.time + late},uav{r.uav + 1},{r.east},0,{r.charge},{r.camera},{command}")
    (tmp_path / "log").write_text("\n".join(lines))
    steps, mission = steps_of(site(tmp_path), tmp_path / "log")
    assert [step.state for step in steps] == STATES
    assert [step.time for step in steps] == list(range(0, 81, STEP))
    assert [step.inferred for step in steps[1:]] == [False] * 5 + [True] * 3
    assert "uav1: no motor in the logs: its motor is taken to work" in mission.notes


def test_the_motion_capture_timeline_matches_its_track(cli, public_logs, tmp_path):
    zones = {"base": (0, 0, 3), "refuel": (-5, -6, 3), "relay": (8, -7, 4), "target": (18, 0, 5)}
    lines = [f"  {k}: {{position: [{x}, {y}, 0], radius: {r}}}" for k, (x, y, r) in zones.items()]
    (tmp_path / "hall.yaml").write_text(
        "mission: {uavs: 2}\ncontrol: {hysteresis: 0}\n"
        "aircraft: [{name: cub1}, {name: cub2}]\nzones:\n" + "\n".join(lines)
    )
    (log,) = find_logs(public_logs / "cubs2")
    truth = []
    for time, channel, payload in messages(log):
        if channel.name == "/cub1/pose":
            at = channel.decode(payload).pose.position
            inside = [k for k, (x, y, r) in zones.items() if math.hypot(at.x - x, at.y - y) <= r]
            if not truth or truth[-1][1] != [*inside, "between"][0]:
                truth.append((time / 1e9, [*inside, "between"][0]))
    found = cli("inspect", log.path, "--config", tmp_path / "hall.yaml", "--rate", 200)
    rows = [row for row in found["timeline"] if row["aircraft"] == "cub1"]
    assert len(truth) > 20
    assert [row["zone"] for row in rows] == [zone for _, zone in truth]
    times = [found["timeline_start"] + row["time"] for row in rows]
    assert times == pytest.approx([time for time, _ in truth], abs=0.011, rel=0)
    assert "cub1: no battery in the logs: its fuel is unknown" in found["notes"]


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("pyulog", "no valid position reading in the logs: `xy_valid` is false"),
        ("uavlogviewer", "no valid battery reading in the logs: `battery_remaining` is unknown"),
        ("dronekit", "CURR has volts but no percentage"),
    ],
)
def test_public_logs_with_no_valid_battery_or_position_say_so(cli, config, public_logs, name, note):
    found = cli("inspect", public_logs / name, "--config", config)
    assert any(note in line for line in found["notes"])
    assert found["transitions"] == 0


def test_a_pack_with_no_gauge_gets_a_curve_that_is_called_a_guess(cli, tmp_path):
    flight = [r._replace(charge=2.55) for r in of(0)]
    log = flight_logs.write_dataflash(tmp_path / "log", flight, volts=23, BATT_CRT_VOLT=22)
    found = cli("inspect", log)
    assert "is a guess from 6 lithium cells and its failsafe at 22 V" in found["notes"][1]
    assert found["suggested"][0]["battery"]["voltage_curve"] == [[19.8, 0], [22.3, 0.2], [25.2, 1]]


def test_a_percentage_that_starts_as_unknown_is_used(cli, config, tmp_path):
    flight = [r._replace(charge=2.55) if r.time < 3 else r for r in of(0)]
    log = flight_logs.write_dataflash(tmp_path / "log", flight)
    assert "battery" not in cli("inspect", log)["suggested"][0]
    fuel = [row["fuel"] for row in cli("inspect", log, "--config", config)["timeline"]]
    assert set(fuel) >= {10, 5, 3}


def test_each_pack_of_a_log_is_told(cli, tmp_path):
    charges = [*range(100, 19, -1), 22, 23, *range(100, 80, -1), 0, *range(80, 67, -1)]
    flight = [flight_logs.Reading(t, 0, 0, c / 100, True, True) for t, c in enumerate(charges)]
    log = flight_logs.write_dataflash(tmp_path / "log", flight)
    assert "2 packs, 100% to 20%, then 100% to 68%;" in cli("inspect", log)["notes"][1]


def test_a_dataflash_log_may_end_in_mid_record(cli, samples, tmp_path):
    data = samples["dataflash"].read_bytes()
    for cut in (1, 20, 29, 30):
        (tmp_path / "log").write_bytes(data[:-cut])
        assert not cli("inspect", tmp_path / "log")["damaged"]
    (tmp_path / "log").write_bytes(data + b"noise")
    assert cli("inspect", tmp_path / "log")["damaged"]


def test_a_global_position_that_px4_calls_invalid_is_not_used(cli, tmp_path):
    def record(kind, body):
        return struct.pack("<Hc", len(body), kind) + body

    name, log = b"vehicle_global_position", flight_logs.write_ulog(tmp_path / "log", [])
    form = name + b":uint64_t timestamp;double lat;double lon;bool lat_lon_valid;"
    records = [record(b"F", form), record(b"A", b"\0\7\0" + name)]
    records += [record(b"D", struct.pack("<HQdd?", 7, i, 47, 8, i > 1)) for i in (1, 2, 3)]
    log.write_bytes(log.read_bytes() + b"".join(records))
    assert "valid in 2 of 3 readings" in cli("inspect", log)["notes"][0]


def test_the_survey_tells_two_packs_apart(cli, samples):
    notes = cli("inspect", samples["dataflash"])["notes"]
    assert [note.partition(";")[0] for note in notes if "battery" in note] == [
        "uav1: battery on BAT: 2 packs, 98% to 46%, then 98% to 98%",
        "uav1: battery on BAT/1: 33% to 33%",
    ]


@pytest.mark.parametrize("kind", ["mcap", "ros1", "tlog", "csv"])
def test_the_suggested_mapping_reads_the_log(cli, config, samples, kind):
    suggested = cli("inspect", samples[kind])["suggested"]
    config.write_text(config.read_text().partition("aircraft:")[0] + f"aircraft: {suggested}")
    assert cli("inspect", samples[kind], "--config", config)["transitions"] == 8
