"""Each link against its stack's message definitions, and against what its source does.

The layouts are those of px4_msgs, mavros_msgs, ardupilot_msgs, crazyflie_interfaces and as2_msgs.
"""

import math
from types import SimpleNamespace as Fields

import numpy as np
import pytest

from ifdd_ros import links
from ifdd_ros.errors import InputError
from ifdd_ros.links.standard import Republished
from ifdd_ros.vehicle import sources
from ifdd_ros.vehicle.link import Action, Autopilot, Demand, Setpoint
from ifdd_ros.vehicle.phase import Fault, Phase
from ifdd_ros.vehicle.readings import Battery, Fix, Health, Position
from ifdd_sim.autopilot import Mode
from onboard_faces import FACES, Standard
from onboard_rig import AUTO, PST, WATCH, Rig, load

HEADER = "std_msgs/Header header"
LAYOUTS = {
    "px4_msgs/msg/OffboardControlMode": "uint64 timestamp, bool position, bool velocity, "
    "bool acceleration, bool attitude, bool body_rate, bool thrust_and_torque, "
    "bool direct_actuator",
    "px4_msgs/msg/TrajectorySetpoint": "uint64 timestamp, float32[3] position, "
    "float32[3] velocity, float32[3] acceleration, float32[3] jerk, float32 yaw, float32 yawspeed",
    "px4_msgs/msg/VehicleCommand": "uint64 timestamp, float32 param1, float32 param2, "
    "uint32 command, uint8 target_system, uint8 target_component, bool from_external",
    "mavros_msgs/msg/PositionTarget": f"{HEADER}, uint8 coordinate_frame, uint16 type_mask, "
    "geometry_msgs/Point position, geometry_msgs/Vector3 velocity, "
    "geometry_msgs/Vector3 acceleration_or_force, float32 yaw, float32 yaw_rate",
    "mavros_msgs/srv/SetMode": "uint8 base_mode, string custom_mode",
    "mavros_msgs/srv/CommandBool": "bool value",
    "mavros_msgs/srv/CommandTOL": "float32 min_pitch, float32 yaw, float32 latitude, "
    "float32 longitude, float32 altitude",
    "ardupilot_msgs/msg/GlobalPosition": f"{HEADER}, uint8 coordinate_frame, "
    "uint16 type_mask, float64 latitude, float64 longitude, float32 altitude, "
    "geometry_msgs/Twist velocity, geometry_msgs/Twist acceleration_or_force, float32 yaw",
    "ardupilot_msgs/srv/ModeSwitch": "uint8 mode",
    "ardupilot_msgs/srv/ArmMotors": "bool arm",
    "ardupilot_msgs/srv/Takeoff": "float32 alt",
    "crazyflie_interfaces/msg/Position": f"{HEADER}, float32 x, float32 y, float32 z, float32 yaw",
    "crazyflie_interfaces/srv/NotifySetpointsStop": "uint8 group_mask, "
    "uint32 remain_valid_millisecs",
    "crazyflie_interfaces/srv/Land": "uint8 group_mask, float32 height, "
    "builtin_interfaces/Duration duration",
    "as2_msgs/msg/ControlMode": f"{HEADER}, int8 yaw_mode, int8 control_mode",
    "as2_msgs/msg/PlatformStateMachineEvent": "int8 event",
    "as2_msgs/srv/SetControlMode": "as2_msgs/ControlMode control_mode",
    "as2_msgs/srv/SetPlatformStateMachineEvent": "as2_msgs/PlatformStateMachineEvent event",
    "std_srvs/srv/SetBool": "bool data",
}
# 100 m east, 200 m north and 30 m up, facing north, from an origin at (5, 0, 2).
SETPOINT = Setpoint((95.0, 200.0, 28.0), (100.0, 200.0, 30.0), (1.0, 2.0, -3.0), math.pi / 2, 30.0)
ON_THE_EQUATOR = "aircraft.0.pad={position: [0, 0, 0], latitude: 0, longitude: 10}"


@pytest.fixture(scope="module")
def through_cdr():
    typesys = pytest.importorskip("rosbags.typesys")
    store = typesys.get_typestore(typesys.Stores.ROS2_JAZZY)
    for name, layout in LAYOUTS.items():
        name = name.replace("/srv/", "/msg/")
        store.register(typesys.get_types_from_msg(layout.replace(", ", "\n"), name))

    def build(name, fields):
        """A field that the type lacks is an error, and so is a value of another kind."""
        given, values = dict(vars(fields)), {}
        for field, (node, detail) in store.fielddefs[name][1]:
            if node.name == "NAME":
                values[field] = build(detail, given.pop(field, Fields()))
            elif node.name == "ARRAY":
                values[field] = np.array(given.pop(field), np.float32)
            else:
                kind = {"bo": bool, "st": str, "fl": float}.get(detail[0][:2], int)
                values[field] = given.pop(field, kind())
                assert type(values[field]) is kind, field
        assert not given
        return store.types[name](**values)

    def through(name, fields):
        name = name.replace("/srv/", "/msg/")
        return store.deserialize_cdr(store.serialize_cdr(build(name, fields), name), name)

    return through


def flying(face, *overrides):
    rig = Rig(face, AUTO, *overrides).order("gate")
    rig.until(Phase.TRANSIT)
    return rig


@pytest.fixture
def sent(through_cdr):
    def sent(face, *overrides):
        rig = flying(face, *overrides).fly(2)
        rig.face.sent, rig.face.now = [], 112.345678
        rig.link.send(Demand(Action.FLY, SETPOINT), rig.face.now)
        return {topic: through_cdr(type, fields) for _, topic, type, fields in rig.face.sent}

    return sent


@pytest.mark.parametrize("face", FACES)
def test_all_that_a_sortie_sends_fits_its_type(face, through_cdr):
    rig = Rig(face, AUTO).order("gate")
    rig.until(Phase.CLIMB)
    rig.order().until(Phase.READY)
    seen = rig.face.sent
    for type, fields in {(t, str(list(vars(f)))): (t, f) for _, _, t, f in seen}.values():
        through_cdr(type, fields)
    unused = {name.rpartition("/")[2] for name in {*rig.face.opened} - {one[1] for one in seen}}
    assert unused == {"mavros px4": {"takeoff"}, "crazyflie": {"arm"}}.get(face, set())


def test_px4_gets_north_east_down(sent):
    messages = sent("px4")
    mode = messages["uav1/fmu/in/offboard_control_mode"]
    point = messages["uav1/fmu/in/trajectory_setpoint"]
    assert mode.position and not (mode.velocity or mode.attitude or mode.direct_actuator)
    assert mode.timestamp == point.timestamp == 112_345_678
    assert (list(point.position), list(point.velocity)) == ([200, 95, -28], [2, 1, 3])
    assert np.isnan([*point.acceleration, point.yaw, point.yawspeed]).all()


def test_px4_hears_that_we_are_there_in_every_mode():
    rig = flying("px4")
    rig.autopilot.set_mode(Mode.HOLD)
    rig.face.sent = []
    assert {topic for _, topic, _, _ in rig.fly(5).face.sent} == {
        "uav1/fmu/in/offboard_control_mode"
    }


def test_mavros_gets_a_position_its_velocity_and_a_heading(sent):
    message = sent("mavros copter")["uav1/mavros/setpoint_raw/local"]
    at, velocity = message.position, message.velocity
    assert (at.x, at.y, at.z, velocity.x, velocity.y, velocity.z) == (95, 200, 28, 1, 2, -3)
    assert message.type_mask == 64 + 128 + 256 + 2048 and message.yaw == pytest.approx(math.pi / 2)


def test_mavros_that_has_lost_its_autopilot_is_asked_nothing():
    rig = flying("mavros copter").order()
    state, rig.face.sent = Fields(connected=False, armed=True, mode="GUIDED"), []
    rig.face.messages = lambda _: {"state": state}
    assert rig.fly(90).fault is Fault.LINK_LOST and not rig.face.heard("set_mode")


def test_ardupilot_gets_degrees_and_a_height_above_home(sent):
    message = sent("copter dds", ON_THE_EQUATOR, "aircraft.1.pad=[0, 10, 0]")[
        "uav1/ap/cmd_gps_pose"
    ]
    assert (message.header.frame_id, message.coordinate_frame, message.altitude) == ("map", 6, 28)
    # On the equator, a degree is 110,574.3 m northward and 111,319.5 m eastward.
    assert message.latitude == pytest.approx(200 / 110_574.3, abs=1e-8)
    assert message.longitude == pytest.approx(10 + 100 / 111_319.5, abs=1e-8)
    assert message.type_mask == 8 + 16 + 32 + 64 + 128 + 256 + 1024 + 2048


def test_ardupilot_needs_the_site_to_be_on_the_earth():
    settings = load(PST, "aircraft.0.stack=ardupilot_dds")[0]
    with pytest.raises(InputError, match=r"zones: .* latitude and longitude"):
        links.open_link(settings, 0, Standard.__new__(Standard))


def test_an_ardupilot_fleet_is_addressed_by_system_id():
    rig = flying("copter dds", "aircraft.0.system_id=7")
    assert all(name.startswith("ap/v7/") for name in [*rig.link.topics, *rig.face.opened])
    assert [name for name, topic in rig.link.topics.items() if topic.latched] == ["ap/v7/status"]


def test_an_ardupilot_failsafe_blocks_a_launch_and_is_named():
    rig = Rig("copter dds", AUTO).order("gate")
    rig.face.failsafes = [22]
    assert rig.fly(10).phases == ["ready"] and rig.report.detail == "its battery failsafe is on"


def test_a_crazyflie_gets_degrees(sent):
    message = sent("crazyflie")["uav1/cmd_position"]
    assert (message.x, message.y, message.z, message.yaw) == (95, 200, 28, 90)


def test_a_crazyflie_gets_nothing_while_parked_and_is_not_locked_by_a_landing():
    rig = Rig("crazyflie")
    rig.autopilot.origin = 0.0, 0.0, -25.0
    assert not rig.order(origin=None).fly(20).face.sent
    rig.order("gate", origin=None).until(Phase.CLIMB)
    rig.order(origin=None).until(Phase.READY)
    assert not (rig.fly(20).face.locked or rig.face.spinning)


def test_a_crazyflie_lands_by_itself_when_the_node_stops():
    rig = flying("crazyflie")
    rig.onboard.close(rig.now)
    (land,) = rig.face.heard("land")
    assert land.height == pytest.approx(0, abs=0.5) and land.duration.sec > 30 / 0.5
    assert rig.face.streamed is None


def test_a_locked_crazyflie_is_not_launched():
    rig = Rig("crazyflie").order("gate")
    rig.face.locked = True
    assert rig.fly(10).fault is Fault.BLOCKED and "locked" in rig.report.detail
    assert not rig.face.sent


@pytest.mark.parametrize(
    ("face", "topic", "frame"),
    [
        ("standard", "uav1/setpoint", "map"),
        ("bare mavros", "uav1/mavros/setpoint_position/local", "map"),
        ("aerostack", "uav1/motion_reference/pose", "earth"),
        ("bare aerostack", "uav1/motion_reference/pose", "earth"),
    ],
)
def test_poses_are_local_and_keep_the_heading_of_the_pad(face, topic, frame, sent):
    message = sent(face)[topic]
    at, facing = message.pose.position, message.pose.orientation
    assert (message.header.frame_id, message.header.stamp.sec) == (frame, 112)
    assert (at.x, at.y, at.z) == (95, 200, 28)
    assert (facing.z, facing.w) == pytest.approx((0.5**0.5, 0.5**0.5))
    assert flying(face).onboard.demand.setpoint.heading == pytest.approx(2 * math.atan2(0.6, 0.8))


@pytest.mark.parametrize(("state", "control"), [(4, 3), (3, 3), (4, 2), (-1, 2)])
def test_aerostack2_gets_nothing_while_a_behaviour_of_its_own_flies_it(state, control):
    rig = flying("aerostack")
    limit = rig.face.heard("twist")[-1].twist.linear
    assert (limit.x, limit.y, limit.z) == (10, 10, 3.75)
    rig.face.state, rig.face.control, rig.face.sent = state, control, []
    assert rig.fly(10).phase is Phase.PILOT and not (rig.face.sent or rig.face.dashed)


def test_aerostack2_under_crew_waits_for_its_own_take_off_and_position_mode():
    rig = Rig("aerostack").order("gate").fly(5)
    face = rig.face
    face.state, face.offboard, face.control = 1, True, 2
    assert rig.fly(5).phase is Phase.ARM
    face.state, face.control = 2, 3
    rig.autopilot.aim((0.0, -10.0, 5.0))
    assert rig.fly(15).phase is Phase.TAKE_OFF and not face.sent
    face.state, face.control = 3, 2
    rig.until(Phase.ON_POST)
    rig.order().until(Phase.READY)
    assert "pilot" not in rig.phases and rig.off() < 1


@pytest.mark.parametrize(
    ("platform", "topic", "message", "reading"),
    [
        (None, "sensor_measurements/battery", (86.0, True, 16.0), (0.86, 16.0)),
        ("crazyflie", "sensor_measurements/battery", (88.1, False, 3.7), (None, 3.7)),
        ("mavlink", "mavros/battery", (0.86, True, 16.0), (0.86, 16.0)),
    ],
)
def test_each_aerostack2_platform_has_its_own_battery(platform, topic, message, reading):
    written = f"aircraft.0={{stack: aerostack2, platform: {platform or 'null'}}}"
    source = load(PST, written)[0].aircraft[0].sources().battery
    fields = Fields(**dict(zip(("percentage", "present", "voltage"), message, strict=True)))
    fields.location = "id0"
    assert source.topic == f"uav1/{topic}" and sources.battery_reader(source, "")(fields) == reading


def test_an_unknown_platform_is_refused():
    with pytest.raises(InputError, match=r"aircraft\[0\].platform: .*pixhawk"):
        load(PST, "aircraft.0={stack: aerostack2, platform: tello}")


def test_a_direct_link_is_republished_so_that_the_standard_sources_read_it_back():
    readings = [Position(1.0, 2.0, 3.0), Fix(47.0, 8.0), Battery(0.5, 15.0), Health("motor", False)]
    direct = Fields(read=lambda _: readings, send=lambda *_: None, autopilot=Autopilot())
    one, heard = load(WATCH)[0].aircraft[0], {}
    port = Fields(publisher=lambda topic, _: lambda m: heard.update({topic: m}), nanoseconds=int)
    link = Republished(direct, one, port)
    assert link.read(0.0) == readings and not heard  # the aircraft is answered first
    link.send(None, 0.0)
    stack = one.sources()
    assert [
        sources.position_reader(stack.position)(heard["uav1/pose"]),
        sources.position_reader(stack.fix)(heard["uav1/fix"]),
        sources.battery_reader(stack.battery, "")(heard["uav1/battery"]),
        sources.health_reader("motor", stack.motor, None)(heard["uav1/health"]),
    ] == readings
    assert sources.health_reader("camera", stack.camera, None)(heard["uav1/health"]).ok is None
