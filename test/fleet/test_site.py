"""The site's part of the mission file."""

import pytest

from fleet_rig import ZONES, Rig, battery, site, watch, write
from ifdd_ros import settings
from ifdd_ros.errors import InputError
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.server.preflight import check_plan, check_readings
from ifdd_ros.server.suitability import require_flyable

DEGREES = {"latitude": 45, "longitude": 7, "radius": 5}


def with_zone(name, **zone):
    return site(zones=ZONES | {name: zone})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (with_zone("refuel", position=[15, 0, 99], radius=10), "zones.refuel: overlaps zones.base"),
        (with_zone("relay", position=[400, 0], radius=10), "zones.relay.position: expected 3"),
        (with_zone("relay", position=[400, 0, 9], radius=0), "zones.relay.radius: 0 is outside"),
        (with_zone("relay", radius=3), "zones.relay.position: missing"),
        (with_zone("relay", **DEGREES), "zones.relay.height"),
        (with_zone("relay", **DEGREES, height=40), "metres and degrees are mixed"),
        (with_zone("realy", position=[0, 99, 0], radius=1), "zones.realy: .* did you mean relay"),
        (site(zones={}), "zones: missing base"),
        (site(mission={"uavs": 3}), "aircraft: lists 2, but mission.uavs is 3"),
        (site(first={"name": "uav2"}), r"aircraft\[1\].name: uav2 is a duplicate"),
        (site(first={"name": "uav-1"}), r"aircraft\[0\].name: 'uav-1' cannot be part of a ROS"),
        (site(first={"namespace": "uav2"}), r"aircraft\[1\].position.topic: uav2/pose is also"),
        (site(first={"stack": "mavlink"}), r"aircraft\[0\].connection: missing"),
        (site(first={"stack": "mavlnk"}), r"aircraft\[0\].stack"),
        (site(first={"battery": {"reserve": 0.9, "full": 0.8}}), "battery.reserve"),
        (site(first={"battery": {"topic": None}}), "battery.topic: missing"),
        (site(first={"battery": {"field": None}}), "battery.voltage_curve: needed"),
        (site(first={"battery": {"voltage_curve": [[3, 1], [4, 0]]}}), "battery.voltage_curve"),
        (site(first={"camera": {"kind": "flag"}}), "camera.topic: missing"),
        (site(first={"mode": {"topic": "mode"}}), "mode: standard has no preset"),
        (site(first={"position": {"frame": "geodetic"}}), "position.frame: geodetic needs"),
        (site(levels={"decide_ms": [9, 1]}), "control.levels.decide_ms"),
    ],
)
def test_a_bad_site_is_refused_by_its_key(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        Fleet(settings.load(write(tmp_path, content)), None)


@pytest.mark.parametrize("text", ["2", "1e-6"])
def test_whole_numbers_and_exponents_are_numbers(tmp_path, text):
    (tmp_path / "m.yaml").write_text(f"control: {{step_seconds: {text}, learning: off}}")
    control = settings.load(tmp_path / "m.yaml").control
    assert (control.step_seconds, control.learning) == (float(text), "off")


def test_a_written_value_outranks_the_preset_and_survives_a_round_trip():
    loaded = settings.from_dict(site(first={"stack": "aerostack2", "battery": {"scale": 1}}))
    assert loaded.aircraft[0].sources().battery.scale == 1
    assert settings.from_dict(loaded.to_dict()) == loaded


def test_preflight_names_a_zone_too_far_for_one_step(tmp_path):
    loaded = settings.from_dict(site(step_seconds=45, checkpoint=str(tmp_path / "saved.npz")))
    findings = check_plan(Fleet(loaded), None, "/")
    assert [finding.subject for finding in findings if finding.blocking] == ["zones.target"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (site(step_seconds=45), "zones.target: too far for one step"),
        (site(zones={k: v for k, v in ZONES.items() if k != "refuel"}), "zones: missing refuel"),
        (site(learning="direct"), "control.learning: direct"),
        (watch(posts={"far": {"position": [9000, 0, 40]}}), "posts.far: "),
    ],
)
def test_what_check_refuses_on_the_contents_alone_can_be_refused_with_no_ros(content, message):
    with pytest.raises(InputError, match=message):
        require_flyable(settings.from_dict(content))
    for sound in (site(), watch(), {}):
        require_flyable(settings.from_dict(sound))


def test_check_fails_when_the_recording_budget_is_spent_and_says_what_to_move(tmp_path):
    def refusals():
        loaded = settings.from_dict(site(recording=str(tmp_path), recording_budget_mb=1))
        return [f for f in check_plan(Fleet(loaded), None, "/") if f.blocking]

    assert not refusals()
    (tmp_path / "old").mkdir()
    (tmp_path / "old/old_0.mcap").write_bytes(bytes(1_100_000))
    ((_, subject, text),) = refusals()
    assert subject == "control.recording" and "move" in text and str(tmp_path) in text


def test_preflight_names_a_silent_topic_a_scale_too_large_and_a_shared_origin():
    rig = Rig(first={"battery": {"scale": 100}})
    rig.messages |= {"uav1/battery": battery(0.9), "uav2/health": None}
    findings = check_readings(rig.run(1).fleet, {"uav2/health": "a hint"})
    said = " ".join(finding.text for finding in findings)
    for words in ("scale should be 1", "uav2/health is silent: a hint", "same place as uav1"):
        assert words in said
