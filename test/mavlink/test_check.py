"""What `check` makes of an autopilot's parameters."""

import re

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis
from hypothesis import strategies as st

from ifdd_ros import settings
from ifdd_ros.links.mavlink.audit import Needs, audit
from ifdd_ros.links.mavlink.check import check
from ifdd_ros.links.mavlink.firmware import ARDUCOPTER, PX4
from ifdd_ros.links.mavlink.ports import Address
from ifdd_sim.mavlink import Line
from ifdd_sim.mavlink.arducopter import ArduCopter
from ifdd_sim.mavlink.px4 import Px4
from mavlink.field import free_port, mission
from mavlink.vehicles import Simulated

NEEDS = Needs(reserve=0.2, cruise=8.0, climb=1.5, height=30.0)
GOOD = {
    "arducopter": ArduCopter.STOCK
    | {"BATT_FS_LOW_ACT": 2, "FS_GCS_ENABLE": 1, "WPNAV_ACCEL_Z": 200},
    "px4": Px4.STOCK | {"COM_LOW_BAT_ACT": 3, "COM_OBL_RC_ACT": 3, "COM_OF_LOSS_T": 3},
}
FIRMWARE = {"arducopter": ARDUCOPTER, "px4": PX4}


def run_check(firmware, change=lambda faces: None, seconds=60):
    port = free_port()
    site = settings.from_dict(mission(f"udpin:127.0.0.1:{port}"))
    air = Simulated(site, [firmware] * 3)
    line = Line(Address("udpout", "127.0.0.1", port).open(), [one.face for one in air.vehicles])
    change(line.faces)
    before = [dict(face.parameters) for face in line.faces]

    def tick():
        air.advance()
        line.step(air.now)
        return air.now

    findings = check(site, seconds, tick)
    line.port.close()
    assert [face.parameters for face in line.faces] == before
    return [(blocking, text) for blocking, name, text in findings if name == "uav1"]


def advice(findings):
    said = (re.search(r"set (\w+) to (\S+)$", text) for blocking, text in findings if blocking)
    return {match[1]: float(match[2]) for match in said}


def test_a_stock_arducopter():
    assert advice(run_check("arducopter")) == {
        "BATT_FS_LOW_ACT": 2,
        "BATT_LOW_MAH": 495,  # its 10.5 V would never be reached by a pack of four cells
        "FS_GCS_ENABLE": 1,
        "WPNAV_ACCEL_Z": 200,
        "WPNAV_SPEED_UP": 300,
        "WPNAV_SPEED_DN": 300,
    }


def test_a_stock_px4():
    findings = run_check("px4")
    assert advice(findings) == {"COM_LOW_BAT_ACT": 3, "COM_OBL_RC_ACT": 3, "MPC_Z_VEL_MAX_DN": 3}
    assert (False, "PX4 does not report its motors, so a failed one goes unseen") in findings


def test_it_passes_on_why_an_autopilot_would_not_arm_and_where_it_stands():
    def change(faces):
        faces[0].prepare(0.2)
        faces[0].craft.autopilot.refusal = "Compass not healthy"
        faces[0].craft.body.position = 0.0, -30.0, 0.0
        faces[0].craft.pack.charge = 0.605

    assert run_check("arducopter", change) == [
        (True, "its autopilot is not ready to arm: PreArm: Compass not healthy"),
        (True, "it stands 30 m from its pad"),
        (False, "its pack is not full: 60%"),
    ]


def test_a_parameter_that_is_never_sent_blocks():
    def change(faces):
        del faces[0].parameters["FS_GCS_ENABLE"]

    [(blocking, text)] = run_check("arducopter", change)
    assert blocking and "FS_GCS_ENABLE" in text


def test_a_silent_system_is_told_from_those_that_are_heard():
    def change(faces):
        faces[0].craft.powered = False

    [(blocking, text)] = run_check("px4", change, 5)
    assert blocking and re.fullmatch("system 1 is silent on .*, which carries 2, 3", text)


@pytest.mark.parametrize(
    ("firmware", "changes", "volts", "expected"),
    [
        ("arducopter", {}, 12.6, {}),
        ("arducopter", {}, 25.2, {"BATT_LOW_MAH": 495}),
        ("arducopter", {"BATT_LOW_MAH": 990}, 12.6, {"BATT_LOW_MAH": 495}),
        ("arducopter", {"BATT_LOW_MAH": 660}, 12.6, {}),
        ("arducopter", {"BATT_LOW_VOLT": 11.7}, 12.6, {"BATT_LOW_VOLT": 10.5}),
        ("arducopter", {"BATT_LOW_VOLT": 21}, 21.9, {}),  # six cells, nearly empty
        ("arducopter", {"BATT_FS_LOW_ACT": 0, "BATT_FS_CRT_ACT": 1, "BATT_CRT_MAH": 300}, 12.6, {}),
        ("arducopter", {"BATT_FS_CRT_ACT": 1, "BATT_CRT_MAH": 700}, 12.6, {"BATT_CRT_MAH": 247}),
        ("arducopter", {"MAV_GCS_SYSID": 250}, 12.6, {"MAV_GCS_SYSID": 255}),
        ("arducopter", {"FS_GCS_TIMEOUT": 120}, 12.6, {"FS_GCS_TIMEOUT": 5}),
        ("arducopter", {"WPNAV_SPEED": 500}, 12.6, {"WPNAV_SPEED": 800}),
        ("px4", {}, 16.8, {}),
        ("px4", {"BAT_CRIT_THR": 0.25}, 16.8, {"BAT_CRIT_THR": 0.15}),
        ("px4", {"COM_OBL_RC_ACT": 5}, 16.8, {"COM_OBL_RC_ACT": 3}),
        ("px4", {"MPC_XY_VEL_MAX": 7.9}, 16.8, {"MPC_XY_VEL_MAX": 8}),
    ],
)
def test_each_parameter(firmware, changes, volts, expected):
    findings = audit(FIRMWARE[firmware], GOOD[firmware] | changes, NEEDS, volts)
    assert advice(findings) == expected


def test_the_newer_names_count_in_metres():
    values = {k: v for k, v in GOOD["arducopter"].items() if not k.startswith(("WPNAV", "RTL"))}
    values |= {
        "WP_SPD": 5,
        "WP_ACC": 2.5,
        "WP_ACC_Z": 1,
        "WP_SPD_UP": 2.5,
        "WP_SPD_DN": 1.5,
        "RTL_ALT_M": 15,
    }
    assert advice(audit(ARDUCOPTER, values, NEEDS, 12.6)) == {"WP_SPD": 8, "WP_ACC_Z": 2}


@hypothesis(max_examples=150, derandomize=True, deadline=None)
@given(st.sampled_from(list(GOOD)), st.data(), st.floats(0.05, 0.6), st.integers(2, 14))
def test_doing_as_it_says_satisfies_it(firmware, data, reserve, cells):
    needs, volts = NEEDS._replace(reserve=reserve, cruise=11.3), 4.2 * cells
    some = st.sampled_from([0, 0.1, 1, 2, 3, 14, 60, 900, 5000])
    values = {name: data.draw(some) for name in GOOD[firmware]} | {"BATT_CAPACITY": 5000}
    for _ in range(2):
        findings = audit(FIRMWARE[firmware], values, needs, volts)
        values |= advice((True, finding.text) for finding in findings)
    assert audit(FIRMWARE[firmware], values, needs, volts) == []
