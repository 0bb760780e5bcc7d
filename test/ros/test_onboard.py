"""The onboard node over real topics. The test plays the server, and the aircraft or its clock."""

import itertools
import json
import math
import signal
from types import SimpleNamespace

import pytest

from ifdd_ros import settings
from ifdd_ros.vehicle.phase import Fault, Phase
from ifdd_ros.vehicle.wire import Order, Report, digest

MISSION = """
mission: {{uavs: 2, motor_failure: 0, camera_failure: 0}}
zones:
  base:   {{position: [0, 0, 0], radius: 10}}
  refuel: {{position: [50, 0, 0], radius: 10}}
  relay:  {{position: [100, 0, 20], radius: 25}}
  target: {{position: [400, 0, 20], radius: 25}}
aircraft:
  - {{name: one, stack: {0}, origin: [0, -5, 0]}}
  - {{name: two, stack: {0}, origin: [5, -3, 0]}}
onboard: {{lanes: {{one: [0, -5, 0], two: [0, 5, 4]}}}}
"""


@pytest.fixture(scope="module")
def compiled_learner():
    """No onboard node needs it."""


@pytest.fixture
def path(tmp_path):
    path = tmp_path / "mission.yaml"
    path.write_text(MISSION.format("standard"))
    return path


class Follower:
    """The least that the standard stack asks for, and a clock that moves once it has answered."""

    def __init__(self, ros):
        from geometry_msgs.msg import PoseStamped
        from rosgraph_msgs.msg import Clock

        self.at, self.time, self.each_tick = [0.0, 0.0, 0.0], 0.0, lambda: None
        self._pose, self._clock = PoseStamped(), Clock()
        self._poses = ros.node.create_publisher(PoseStamped, "/one/pose", 1)
        self._clocks = ros.node.create_publisher(Clock, "/clock", 1)
        ros.node.create_subscription(PoseStamped, "/one/setpoint", self._follow, 1)
        self._timer = ros.node.create_timer(0.2, self._tick)  # until it does

    def _follow(self, setpoint):
        to = setpoint.pose.position
        if self.at[2] > 0 or to.z > 0:
            for axis, (wanted, most) in enumerate(
                ((to.x, 4.5), (to.y, 4.5), (max(0.0, to.z), 1.5))
            ):
                self.at[axis] += max(-most, min(most, wanted - self.at[axis]))
        self._tick()

    def _tick(self):
        self._timer.reset()
        self.time += 0.5
        position = self._pose.pose.position
        position.x, position.y, position.z = self.at
        self._poses.publish(self._pose)
        self.each_tick()
        self._clock.clock.sec, self._clock.clock.nanosec = int(self.time), int(self.time % 1 * 1e9)
        self._clocks.publish(self._clock)


def test_an_order_is_flown_a_stray_origin_is_not_and_silence_brings_it_down(ros, start, path):
    from geometry_msgs.msg import PointStamped
    from rclpy.qos import DurabilityPolicy, QoSProfile
    from std_msgs.msg import String

    reports, craft = ros.listen(String, "/one/flight"), Follower(ros)
    latched = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
    stray = PointStamped()
    stray.point.x = 300.0
    ros.node.create_publisher(PointStamped, "/one/origin", latched).publish(stray)
    orders = ros.node.create_publisher(String, "/one/order", 1)
    node = start("onboard", path, "one", "--ros-args", "-p", "use_sim_time:=true")

    def says(**fields):
        assert node.running
        last = Report.decode(reports[-1].data)._asdict() if reports else {}
        return fields.items() <= last.items()

    def repeat(site):
        order = Order(site, "relay", launch=True, origin=(0.0, -5.0, 0.0))
        craft.each_tick = lambda: orders.publish(String(data=order.encode()))

    repeat("another")
    ros.until(lambda: says(phase=Phase.READY, fault=Fault.OTHER_SITE))
    assert craft.at == [0, 0, 0]
    repeat(digest(settings.load(path)))
    ros.until(lambda: says(phase=Phase.ON_POST) and math.dist(craft.at, (100, 0, 20)) < 0.1)
    craft.each_tick = lambda: None
    ros.until(lambda: says(phase=Phase.READY, fault=Fault.SERVER_SILENT))
    assert craft.at == pytest.approx([50, 0, 0], abs=0.1)
    assert node.stop() == 0 and "Traceback" not in node.stderr


def test_bare_goals_get_twenty_setpoints_a_second_and_a_last_one_that_leads_home(ros, start, path):
    from diagnostic_msgs.msg import DiagnosticArray
    from geometry_msgs.msg import PoseStamped

    setpoints = ros.listen(PoseStamped, "/two/setpoint")
    diagnostics = ros.listen(DiagnosticArray, "/diagnostics")
    poses = ros.node.create_publisher(PoseStamped, "/two/pose", 1)
    goals = ros.node.create_publisher(PoseStamped, "/two/goal", 1)
    pose, goal = PoseStamped(), PoseStamped()
    pose.pose.position.x, pose.pose.position.y, pose.pose.position.z = 95.0, 8.0, 24.0
    pose.pose.orientation.z, pose.pose.orientation.w = 0.6, 0.8
    goal.pose.position.x, goal.pose.position.y, goal.pose.position.z = 95.0, 3.0, 20.0
    ros.node.create_timer(0.05, lambda: (goals.publish(goal), poses.publish(pose)))
    node = start("onboard", path, "two")

    def places():
        return [(m.pose.position.x, m.pose.position.y, m.pose.position.z) for m in setpoints]

    ros.until(lambda: places()[-30:] == [pytest.approx((95, 8, 24))] * 30)
    assert setpoints[-1].pose.orientation.z == pytest.approx(0.6)
    stamps = [m.header.stamp.sec + m.header.stamp.nanosec * 1e-9 for m in setpoints[-30:]]
    gaps = sorted(b - a for a, b in itertools.pairwise(stamps))
    assert gaps[len(gaps) // 2] == pytest.approx(0.05, abs=0.02)
    said = ("onboard_two: flight", "on post (relay)")
    ros.until(lambda: any((m.status[0].name, m.status[0].message) == said for m in diagnostics))
    assert not ros.node.get_client_names_and_types_by_node("onboard_two", "/")  # so it cannot arm
    assert node.stop(signal.SIGINT) == 0
    ros.until(lambda: places()[-1] == pytest.approx((45, 8, 24)))


def test_a_service_is_called_and_its_reply_heard_though_the_first_calls_find_nobody(ros):
    from std_srvs.srv import SetBool

    from ifdd_ros.nodes.onboard import NodePort

    def answer(request, response):
        response.success, response.message = request.data, json.dumps(request.data)
        return response

    port, replies = NodePort(ros.node), []
    call = port.client("/arm", "std_srvs/srv/SetBool")
    call(SimpleNamespace(data=False), replies.append)
    ros.spin(0.1)
    ros.node.create_service(SetBool, "/arm", answer)
    ros.node.create_timer(0.5, lambda: call(SimpleNamespace(data=True), replies.append))
    assert ros.until(lambda: [reply.message for reply in replies if reply.success])[0] == "true"
    assert port.knows("std_msgs/msg/String") and not port.knows("no_msgs/msg/Such")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["three"], "three: no such aircraft"),
        (["one", "--set", "onboard.lanes.two=[0, -4, 4]"], "are 1 m apart, under 2 m"),
        (["one", "--set", "aircraft.0.position.frame=geodetic"], "need its local position"),
        ([], "name: say which aircraft"),
        (["one", "--set", "control.mode=shadow"], "control.mode: shadow"),
        (["one", "--set", "aircraft.0.battery.type=no_msgs/Such"], "no_msgs/Such is not installed"),
    ],
)
def test_bad_input_is_one_line(start, path, words, cause):
    node = start("onboard", path, *words)
    assert node.popen.wait(60) == 2
    assert cause in node.stderr and len(node.stderr.splitlines()) == 1
