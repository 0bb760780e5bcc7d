"""The onboard node: one aircraft's goals in, its flight stack's setpoints out."""

import time
from collections.abc import Sequence
from functools import partial
from types import SimpleNamespace
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.parameter import Parameter
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ifdd_ros.errors import InputError
from ifdd_ros.fleet import setpoints
from ifdd_ros.fleet.onboard import Onboard, Setpoint
from ifdd_ros.nodes import filling, runtime
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point

# Best effort matches every publisher, and never delivers an old goal after an outage.
_LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_LATCHED = QoSProfile(depth=1, durability=DurabilityPolicy.TRANSIENT_LOCAL)
_OK, _WARN, _ERROR = b"\x00", b"\x01", b"\x02"


def point(message: Any) -> Point:
    return message.x, message.y, message.z


class OnboardNode(Node):
    def __init__(self, settings: Settings, name: str) -> None:
        if settings.control.mode == "shadow":
            raise InputError("control.mode: shadow sends no goals, so this node would fly it home")
        simulation, period = settings.simulation, 1 / settings.onboard.rate_hz
        slowest = max(period, simulation.period(settings.control)) if simulation.enabled else period
        self._onboard = onboard = Onboard(settings, name, slowest)
        settings.onboard.require_separation(onboard.lanes, settings.aircraft)
        outputs = setpoints.outputs(onboard)
        super().__init__(f"onboard_{name}")
        if simulation.owns_clock:
            self.set_parameters([Parameter("use_sim_time", value=True)])
        on_clock, steady = (
            self.get_parameter("use_sim_time").value,
            runtime.steady_clock(),
        )
        self._timing = self.get_clock() if on_clock else steady
        self._name, self._refused, self._said = name, 0, ""
        # A reliable publisher matches every subscriber.
        self._outputs = [
            (output.write, filling.publisher(self, output.topic, output.type, QoSProfile(depth=1)))
            for output in outputs
        ]
        for topic, channel in onboard.channels.items():
            kind = runtime.message_type(channel.type)
            hear = partial(self._hear_position, topic)
            self.create_subscription(kind, filling.versioned(topic, kind), hear, _LATEST)
        self.create_subscription(PoseStamped, f"{name}/goal", self._hear_goal, _LATEST)
        self.create_subscription(PointStamped, f"{name}/origin", self._hear_origin, _LATCHED)
        self._diagnose = filling.publisher(
            self, "/diagnostics", "diagnostic_msgs/msg/DiagnosticArray", QoSProfile(depth=1)
        )
        self.create_timer(period, self._tick, clock=self._timing)
        self.create_timer(1.0, self._report, clock=steady)
        topics = ", ".join(self.resolve_topic_name(output.topic) for output in outputs)
        self.get_logger().info(f"{name}: {onboard.describe()}; setpoints go to {topics}")

    def _now(self) -> float:
        return float(self._timing.now().nanoseconds * 1e-9)

    def _hear_position(self, topic: str, message: Any) -> None:
        self._onboard.receive(topic, message, self._now())

    def _hear_origin(self, message: PointStamped) -> None:
        self._onboard.anchor(point(message.point))

    def _hear_goal(self, message: PoseStamped) -> None:
        self._refused += not self._onboard.aim(point(message.pose.position), self._now())

    def _tick(self) -> None:
        self._stream(self._onboard.tick(self._now()))

    def _stream(self, setpoint: Setpoint | None) -> None:
        stamp = self.get_clock().now().nanoseconds
        for write, publish in self._outputs:
            if setpoint and (fields := write(setpoint, stamp)):
                publish(fields)

    def _report(self) -> None:
        onboard, now = self._onboard, self._now()
        faults = [problem for c in onboard.channels.values() if (problem := c.problem(now))]
        if self._refused:
            faults.append("its goals are refused: they lie far outside the site")
        text, self._refused = "; ".join([onboard.state, *faults]), 0
        level = _ERROR if faults else _OK if onboard.following else _WARN
        status = SimpleNamespace(
            level=level, name=f"{self.get_name()}: flight", message=text, hardware_id=self._name
        )
        header = setpoints.header(self.get_clock().now().nanoseconds, "")
        self._diagnose(SimpleNamespace(header=header, status=[status]))
        if text != self._said:
            self._said = text
            if level == _OK:
                self.get_logger().info(text)
            else:
                self.get_logger().warning(text)

    def destroy_node(self) -> Any:
        """ArduPilot keeps flying to the last setpoint, so make that one lead home."""
        if self._onboard.aircraft.stack in setpoints.KEEP_THE_LAST:
            self._stream(self._onboard.farewell())
            give_up = time.monotonic() + 0.5
            for publisher in self.publishers:
                publisher.wait_for_all_acked(Duration(seconds=max(0.0, give_up - time.monotonic())))
        return super().destroy_node()


def fly(settings: Settings, name: str, ros_args: Sequence[str]) -> None:
    runtime.run(lambda: OnboardNode(settings, name), settings, ros_args, settings.onboard.priority)
