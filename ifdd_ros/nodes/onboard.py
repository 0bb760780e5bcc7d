"""The onboard node: ROS round `vehicle.onboard`, for one aircraft or for all on one connection."""

import math
import time
from collections.abc import Callable, Sequence
from functools import partial
from types import SimpleNamespace as Fields
from typing import Any

import rclpy
from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from ifdd_ros import links
from ifdd_ros.airspace import Airspace
from ifdd_ros.errors import InputError
from ifdd_ros.links.ros import RosLink, header
from ifdd_ros.links.standard import Republished
from ifdd_ros.nodes import access, filling, prompt, runtime
from ifdd_ros.settings import Settings, stacks
from ifdd_ros.settings.schema import nearest
from ifdd_ros.vehicle.onboard import Onboard
from ifdd_ros.vehicle.phase import Fault, Phase
from ifdd_ros.vehicle.reasons import OK, WARN, Reason
from ifdd_ros.vehicle.wire import ORDER_TOPIC, REPORT_TOPIC, Report

# Best effort matches every publisher, and never delivers an old order after an outage.
_LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_RECENT = QoSProfile(depth=8, reliability=ReliabilityPolicy.BEST_EFFORT)  # packs share a topic
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_RELIABLE = QoSProfile(depth=1)  # which matches every subscriber
_OF_A_SWAP = Fault.LINK_LOST, Fault.NO_POSITION
_REPORT_SECONDS = 0.4
_DISCOVERY_SECONDS = 1.0  # by which a server's goals may be heard before its orders
_PARTING_SECONDS = 0.5


class NodePort:
    """The links' way out to ROS."""

    def __init__(self, node: Node) -> None:
        self._node = node
        self.calls: dict[Any, Any] = {}  # each client's last

    def publisher(self, topic: str, type: str) -> Callable[[Fields], None]:
        return filling.publisher(self._node, topic, type, _RELIABLE)

    def client(self, service: str, type: str) -> Callable[[Fields, Callable[[Any], None]], None]:
        kind = runtime.message_type(type, "srv")
        client: Any = self._node.create_client(kind, service)

        def call(fields: Fields, on_reply: Callable[[Any], None]) -> None:
            if unanswered := self.calls.get(client):
                client.remove_pending_request(unanswered)
            future = self.calls[client] = client.call_async(filling.fill(kind.Request(), fields))
            future.add_done_callback(lambda done: on_reply(done.result()))

        return call

    def knows(self, type: str) -> bool:
        try:
            return bool(runtime.message_type(type))
        except InputError:
            return False

    def nanoseconds(self) -> int:
        return int(self._node.get_clock().now().nanoseconds)


class _Station:
    """One aircraft's topics to and from the server."""

    def __init__(self, node: "OnboardNode", name: str, onboard: Onboard) -> None:
        self.name, self.onboard = name, onboard
        self.report: Report | None = None
        self._node, self._sent, self._first_goal = node, -math.inf, math.inf
        self._message = String()
        self._publish = node.create_publisher(String, f"{name}/{REPORT_TOPIC}", _RELIABLE).publish
        node.create_subscription(String, f"{name}/{ORDER_TOPIC}", self._hear_order, _LATEST)
        self._goals = node.create_subscription(
            PoseStamped, f"{name}/goal", self._hear_goal, _LATEST
        )

    def _hear_order(self, message: String) -> None:
        self.onboard.hear_text(message.data, self._node.now())

    def _hear_goal(self, message: PoseStamped) -> None:
        self._first_goal = min(self._first_goal, time.monotonic())
        if time.monotonic() - self._first_goal > _DISCOVERY_SECONDS:
            at = message.pose.position
            self.onboard.hear_goal((at.x, at.y, at.z), self._node.now())

    def tick(self, now: float) -> None:
        report = self.onboard.tick(now)
        if report != self.report:
            before, self.report, self._sent = self.report, report, -math.inf
            self._message.data = report.encode()
            if before is None or before[1:5] != report[1:5]:
                self._say()
        if not 0 <= now - self._sent < _REPORT_SECONDS:
            self._sent = now
            self._publish(self._message)

    def _say(self) -> None:
        level, text = self.state()
        if level == OK:  # rclpy ties a level to each line that logs
            self._node.get_logger().info(f"{self.name}: {text}")
        else:
            self._node.get_logger().warning(f"{self.name}: {text}")

    def state(self) -> tuple[int, str]:
        report = self.report or Report("")
        text = report.phase.value.replace("_", " ") + (f" ({report.goal})" if report.goal else "")
        text += ", holding" if report.holding else ""
        if report.fault is None:
            return OK, f"{text}: {report.detail}" if report.detail else text
        reason = Reason.of_fault(report.fault, report.detail)
        unplugged = report.phase is Phase.READY and report.fault in _OF_A_SWAP
        return WARN if unplugged else reason.level, f"{text}; {reason}"


def _index_of(settings: Settings, name: str) -> int:
    """Of an aircraft that this node can fly."""
    known = [one.name for one in settings.aircraft]
    if name not in known:
        raise InputError(f"{name}: no such aircraft; {nearest(name, known)}")
    index = known.index(name)
    one = settings.aircraft[index]
    if settings.control.mode == "shadow" and one.stack in stacks.NAMES:  # a direct link listens
        raise InputError("control.mode: shadow sends no goals, so this node would fly it home")
    if one.sources().position.frame == "geodetic":
        raise InputError(
            f"aircraft[{index}].position.frame: setpoints need its local position; a site in "
            "latitude and longitude is tied to that by `fix`"
        )
    return index


class OnboardNode(Node):
    def __init__(self, settings: Settings, names: Sequence[str]) -> None:
        indices = {name: _index_of(settings, name) for name in names}
        air, simulation = Airspace.of(settings), settings.simulation
        super().__init__(f"onboard_{names[0]}")
        self._port = NodePort(self)
        self._stations: list[_Station] = []
        if access.must_confine(settings):
            access.require_loopback()
            self.get_logger().info(access.CONFINED)
        if simulation.owns_clock:
            self.set_parameters([Parameter("use_sim_time", value=True)])
        steady, period = runtime.steady_clock(), 1 / settings.onboard.rate_hz
        self._timing = self.get_clock() if self.get_parameter("use_sim_time").value else steady
        direct: dict[Any, Callable[[float], None]] = {}
        for name, link in links.open_links(settings, names, self._port).items():
            if isinstance(link, RosLink):
                self._subscribe(link)
            onboard = Onboard(settings, indices[name], link, period, air)
            self._stations.append(_Station(self, name, onboard))
            if isinstance(link, Republished) and self._timing is steady:
                direct[link.direct] = self._stations[-1].tick
            self.get_logger().info(f"{name}: {onboard.describe()}")
        self._diagnose = self._port.publisher("/diagnostics", "diagnostic_msgs/msg/DiagnosticArray")
        self.create_timer(period, self._tick, clock=self._timing)
        self.create_timer(1.0, self._report, clock=steady)
        prompt.answer_at_once(self, direct, self.now, settings.onboard.priority)

    def now(self) -> float:
        return float(self._timing.now().nanoseconds * 1e-9)

    def _subscribe(self, link: RosLink) -> None:
        for name, topic in link.topics.items():
            kind, qos = runtime.message_type(topic.type), _LATCHED if topic.latched else _RECENT
            hear = partial(self._hear, link, name)
            self.create_subscription(kind, filling.versioned(name, kind), hear, qos)

    def _hear(self, link: RosLink, topic: str, message: Any) -> None:
        link.receive(topic, message, self.now())

    def _tick(self) -> None:
        now = self.now()
        for station in self._stations:
            station.tick(now)

    def _report(self) -> None:
        statuses = [
            Fields(
                level=bytes([level]),
                name=f"onboard_{station.name}: flight",
                message=text,
                hardware_id=station.name,
            )
            for station in self._stations
            for level, text in [station.state()]
        ]
        self._diagnose(Fields(header=header(self._port.nanoseconds(), ""), status=statuses))

    def destroy_node(self) -> Any:
        """Let each link say its last word, and see it delivered."""
        for timer in self.timers:
            timer.cancel()
        for station in self._stations:
            station.onboard.close(self.now())
        give_up = time.monotonic() + _PARTING_SECONDS
        while time.monotonic() < give_up and not all(c.done() for c in self._port.calls.values()):
            rclpy.spin_once(self, timeout_sec=0.05)
        for publisher in self.publishers:
            publisher.wait_for_all_acked(Duration(seconds=max(0.0, give_up - time.monotonic())))
        return super().destroy_node()


def fly(settings: Settings, names: Sequence[str], ros_args: Sequence[str]) -> None:
    runtime.run(lambda: OnboardNode(settings, names), settings, ros_args, settings.onboard.priority)
