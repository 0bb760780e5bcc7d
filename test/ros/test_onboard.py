"""Onboard nodes fly the simulator node over real topics; the test plays the server."""

import importlib.util
import itertools
import json
import math
import signal

import pytest

MISSION = """
mission: {{uavs: 2, motor_failure: 0, camera_failure: 0}}
control: {{step_seconds: 30}}
zones:
  base:   {{position: [0, 0, 0], radius: 10, latitude: 47.4, longitude: 8.5}}
  refuel: {{position: [50, 0, 0], radius: 10}}
  relay:  {{position: [200, 100, 20], radius: 25}}
  target: {{position: [400, 100, 20], radius: 25}}
aircraft:
  - {{name: one, stack: {0}, origin: [0, 0, 0]}}
  - {{name: two, stack: {1}, origin: [5, -3, 0]}}
onboard: {{silence_seconds: 3, lanes: {{one: [0, -5, 0], two: [0, 5, 4]}}}}
simulation: {{enabled: true, onboard: external, speed: 8, telemetry_hz: 10}}
"""
NEEDS = {
    "px4": "px4_msgs",
    "ardupilot_dds": "ardupilot_msgs",
    "crazyswarm2": "crazyflie_interfaces",
}


@pytest.mark.parametrize(
    "stacks", [("mavros", "aerostack2"), ("px4", "ardupilot_dds"), ("crazyswarm2", "standard")]
)
def test_goals_are_flown_on_their_own_lanes_and_silence_brings_them_home(
    ros, start, tmp_path, stacks
):
    from geometry_msgs.msg import PoseStamped
    from rclpy.qos import qos_profile_sensor_data
    from rosgraph_msgs.msg import Clock
    from std_msgs.msg import String

    for package in filter(None, map(NEEDS.get, stacks)):
        if not importlib.util.find_spec(package):
            pytest.skip(f"{package} is not built")
    path = tmp_path / "mission.yaml"
    path.write_text(MISSION.format(*stacks))
    statuses = ros.listen(String, "/sim/simulator/status")
    goals = {
        name: ros.node.create_publisher(PoseStamped, f"/sim/{name}/goal", 1)
        for name in ("one", "two")
    }
    nodes = [start("simulate", path), *(start("onboard", path, name) for name in goals)]

    def send_goals(clock):
        for name, (x, y) in {"one": (200.0, 100.0), "two": (195.0, 103.0)}.items():
            goal = PoseStamped()
            goal.header.stamp = clock.clock
            goal.pose.position.x, goal.pose.position.y, goal.pose.position.z = x, y, 20.0
            goals[name].publish(goal)

    def at(*places):
        assert all(node.running for node in nodes)
        fleet = json.loads(statuses[-1].data)["aircraft"] if statuses else []
        return fleet and all(
            math.dist(craft["position"], place) < 0.2
            for craft, place in zip(fleet, places, strict=True)
        )

    server = ros.node.create_subscription(Clock, "/clock", send_goals, qos_profile_sensor_data)
    ros.until(lambda: at((200, 95, 20), (200, 105, 24)))
    ros.node.destroy_subscription(server)
    ros.until(lambda: at((50, -5, 0), (50, 5, 0)))
    assert [node.stop() for node in nodes] == [0, 0, 0]
    assert not any("Traceback" in node.stderr for node in nodes)


def test_mavros_gets_twenty_setpoints_a_second_and_a_last_one_that_leads_home(ros, start, tmp_path):
    from geometry_msgs.msg import PoseStamped
    from rclpy.qos import qos_profile_sensor_data

    path = tmp_path / "mission.yaml"
    path.write_text(MISSION.format("mavros", "mavros").partition("simulation:")[0])
    setpoints = ros.listen(PoseStamped, "/two/mavros/setpoint_position/local")
    poses = ros.node.create_publisher(
        PoseStamped, "/two/mavros/local_position/pose", qos_profile_sensor_data
    )
    goals = ros.node.create_publisher(PoseStamped, "/two/goal", 1)
    pose, goal = PoseStamped(), PoseStamped()
    pose.pose.position.x, pose.pose.position.y, pose.pose.position.z = 195.0, 108.0, 24.0
    pose.pose.orientation.z, pose.pose.orientation.w = 0.6, 0.8
    goal.pose.position.x, goal.pose.position.y, goal.pose.position.z = 195.0, 103.0, 20.0
    ros.node.create_timer(0.05, lambda: (goals.publish(goal), poses.publish(pose)))
    node = start("onboard", path, "two")

    def places():
        return [(m.pose.position.x, m.pose.position.y, m.pose.position.z) for m in setpoints]

    ros.until(lambda: places()[-30:] == [pytest.approx((195, 108, 24))] * 30)
    assert setpoints[-1].pose.orientation.z == pytest.approx(0.6)
    stamps = [m.header.stamp.sec + m.header.stamp.nanosec * 1e-9 for m in setpoints[-30:]]
    gaps = sorted(b - a for a, b in itertools.pairwise(stamps))
    assert gaps[len(gaps) // 2] == pytest.approx(0.05, abs=0.01)
    published = dict(ros.node.get_publisher_names_and_types_by_node("onboard_two", "/"))
    assert set(published) - {"/rosout", "/parameter_events", "/diagnostics"} == {
        "/two/mavros/setpoint_position/local"
    }
    assert not ros.node.get_client_names_and_types_by_node("onboard_two", "/")  # so it cannot arm
    assert node.stop(signal.SIGINT) == 0
    ros.until(lambda: places()[-1] == pytest.approx((45, 8, 24)))


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["three"], "three: no such aircraft"),
        (["one", "--set", "onboard.lanes.two=[0, -4, 4]"], "are 1 m apart, under 2 m"),
        ([], "name: say which aircraft"),
        (["one", "--set", "control.mode=shadow"], "control.mode: shadow"),
    ],
)
def test_bad_input_is_one_line(start, tmp_path, words, cause):
    path = tmp_path / "mission.yaml"
    path.write_text(MISSION.format("mavros", "mavros"))
    node = start("onboard", path, *words)
    assert node.popen.wait(60) == 2
    assert cause in node.stderr and len(node.stderr.splitlines()) == 1
