"""Setpoints against worked examples, and through CDR by each vendor type's definition.

The layouts below are those of px4_msgs, ardupilot_msgs and crazyflie_interfaces. Where those
packages are built, test/ros/test_onboard.py also flies the real types.
"""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from ifdd_ros import settings
from ifdd_ros.errors import InputError
from ifdd_ros.fleet.onboard import Onboard, Setpoint
from ifdd_ros.fleet.setpoints import outputs
from ifdd_ros.settings.simulation import ON

typesys = pytest.importorskip("rosbags.typesys")

LAYOUTS = {
    "px4_msgs/msg/OffboardControlMode": "uint64 timestamp, bool position, bool velocity, "
    "bool acceleration, bool attitude, bool body_rate, bool thrust_and_torque, "
    "bool direct_actuator",
    "px4_msgs/msg/TrajectorySetpoint": "uint64 timestamp, float32[3] position, "
    "float32[3] velocity, float32[3] acceleration, float32[3] jerk, float32 yaw, float32 yawspeed",
    "ardupilot_msgs/msg/GlobalPosition": "std_msgs/Header header, uint8 coordinate_frame, "
    "uint16 type_mask, float64 latitude, float64 longitude, float32 altitude, "
    "geometry_msgs/Twist velocity, geometry_msgs/Twist acceleration_or_force, float32 yaw",
    "crazyflie_interfaces/msg/Position": "std_msgs/Header header, float32 x, float32 y, "
    "float32 z, float32 yaw",
}
STORE = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
for name, layout in LAYOUTS.items():
    STORE.register(typesys.get_types_from_msg(layout.replace(", ", "\n"), name))
# 100 m east, 200 m north and 30 m up, facing north, from an origin at (5, 0, 2).
SETPOINT = Setpoint((95.0, 200.0, 28.0), (100.0, 200.0, 30.0), math.pi / 2, parked=False)
ON_THE_EQUATOR = ["zones.base.latitude=0", "zones.base.longitude=10"]


def build(name, fields):
    """A message of the defined type; a field that the type lacks is an error."""
    given, values = dict(vars(fields)), {}
    for field, (node, detail) in STORE.fielddefs[name][1]:
        if node.name == "NAME":
            values[field] = build(detail, given.pop(field, SimpleNamespace()))
        elif node.name == "ARRAY":
            values[field] = np.array(given.pop(field), np.float32)
        else:
            values[field] = given.pop(field, "" if detail[0] == "string" else 0)
    assert not given
    return STORE.types[name](**values)


def sent(stack, *overrides, setpoint=SETPOINT):
    loaded = settings.load(None, [ON]).overridden([f"aircraft.0.stack={stack}", *overrides])
    messages = {}
    for output in outputs(Onboard(loaded, "uav1", 0.05)):
        if fields := output.write(setpoint, 12_345_678_000):
            raw = STORE.serialize_cdr(build(output.type, fields), output.type)
            messages[output.topic] = STORE.deserialize_cdr(raw, output.type)
    return messages


def test_px4_gets_north_east_down_and_nothing_else_to_control():
    messages = sent("px4")
    mode = messages["uav1/fmu/in/offboard_control_mode"]
    point = messages["uav1/fmu/in/trajectory_setpoint"]
    assert mode.position and not (mode.velocity or mode.attitude or mode.direct_actuator)
    assert mode.timestamp == point.timestamp == 12_345_678
    assert list(point.position) == [200, 95, -28]
    assert np.isnan([*point.velocity, *point.acceleration, point.yaw, point.yawspeed]).all()


def test_ardupilot_gets_degrees_and_a_height_above_home():
    message = sent("ardupilot_dds", *ON_THE_EQUATOR)["uav1/ap/cmd_gps_pose"]
    assert (message.header.frame_id, message.coordinate_frame, message.altitude) == ("map", 6, 28)
    # On the equator, a degree is 110,574.3 m northward and 111,319.5 m eastward.
    assert message.latitude == pytest.approx(200 / 110_574.3, abs=1e-8)
    assert message.longitude == pytest.approx(10 + 100 / 111_319.5, abs=1e-8)
    assert message.type_mask == 8 + 16 + 32 + 64 + 128 + 256 + 1024 + 2048


def test_ardupilot_needs_the_site_to_be_on_the_earth():
    with pytest.raises(InputError, match="latitude and longitude"):
        sent("ardupilot_dds")


def test_a_crazyflie_gets_degrees_and_nothing_while_parked():
    message = sent("crazyswarm2")["uav1/cmd_position"]
    assert (message.x, message.y, message.z, message.yaw) == (95, 200, 28, 90)
    assert not sent("crazyswarm2", setpoint=SETPOINT._replace(parked=True))


@pytest.mark.parametrize(
    ("stack", "topic", "frame"),
    [
        ("standard", "uav1/setpoint", "map"),
        ("mavros", "uav1/mavros/setpoint_position/local", "map"),
        ("aerostack2", "uav1/motion_reference/pose", "earth"),
    ],
)
def test_poses_are_local_and_keep_the_heading(stack, topic, frame):
    message = sent(stack)[topic]
    at, facing = message.pose.position, message.pose.orientation
    assert (message.header.frame_id, message.header.stamp.sec) == (frame, 12)
    assert (at.x, at.y, at.z) == (95, 200, 28)
    assert (facing.z, facing.w) == pytest.approx((0.5**0.5, 0.5**0.5))


def test_aerostack2_gets_its_speed_limits():
    limit = sent("aerostack2")["uav1/motion_reference/twist"].twist.linear
    assert (limit.x, limit.y, limit.z) == (8, 8, 2)
