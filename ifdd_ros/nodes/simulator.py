"""The simulator node: a fleet behind the same topics as a real one."""

import json
import time
from collections.abc import Callable, Iterable
from functools import partial
from types import SimpleNamespace
from typing import Any

from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from std_msgs.msg import String

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.onboard_simulated import SimulatedFleet
from ifdd_ros.nodes import filling, runtime
from ifdd_ros.nodes.inputs import unheard_modes
from ifdd_ros.nodes.onboard import point
from ifdd_ros.nodes.outputs import latched
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_sim.telemetry import Message, stamp
from ifdd_sim.world import Lockstep, World

_STATUS_SECONDS = 0.1
_PATIENCE = 0.5  # seconds of the wall clock to wait for the server
_DISCOVERY_SECONDS = 10.0
_SLOWEST, _DOUBLINGS = 4.0, 8  # a ramp's first steps a second, and how often that doubles


class Simulator(Node):
    """Publishes a world's telemetry, and the truth about it on `~/status`."""

    def __init__(self, settings: Settings, world: World) -> None:
        if not settings.simulation.enabled:
            raise InputError("simulation.enabled: the simulator runs only in its own namespace")
        super().__init__("simulator")
        self.world, self._last_step = world, settings.simulation.steps or float("inf")
        self._steady = runtime.steady_clock()
        self._senders: dict[str, Callable[[Any], None]] = {}
        absent = unheard_modes(settings)
        for one, radio in zip(settings.aircraft, world.radios, strict=True):
            # Flight stacks publish best effort; lockstep, on the standard stack, must lose nothing.
            qos = QoSProfile(depth=64)
            if one.stack != "standard":
                qos.reliability = qos_profile_sensor_data.reliability
            for topic in radio.types.keys() - absent.keys() - self._senders.keys():
                self._senders[topic] = filling.publisher(self, topic, radio.types[topic], qos)
        for topic, kind in world.topics.items():
            self._senders[topic] = filling.publisher(self, topic, kind, latched())
        self._status = self.create_publisher(String, "~/status", latched())
        self.create_timer(_STATUS_SECONDS, self._tell, clock=self._steady)
        self.get_logger().info(
            f"flying {', '.join(craft.name for craft in world.fleet)} in {self.get_namespace()} "
            f"on seed {world.seed}; start the server with --simulated"
        )

    def _send(self, messages: Iterable[Message]) -> None:
        for topic, fields in messages:
            if send := self._senders.get(topic):
                send(fields)

    def _tell(self) -> None:
        self._status.publish(String(data=json.dumps(self.world.status())))

    def destroy_node(self) -> Any:
        self._tell()
        self._status.wait_for_all_acked(Duration(seconds=_PATIENCE))
        return super().destroy_node()


class FlightSimulator(Simulator):
    """Continuous flight: in real time, or at another speed on /clock."""

    def __init__(self, settings: Settings) -> None:
        simulation = settings.simulation
        self._period = simulation.period(settings.control)
        self._fleet = SimulatedFleet(settings, self._period)
        super().__init__(settings, self._fleet.world)
        self._window = 2 * max(self._period, 1 / settings.control.rate_hz)
        self._answered, self._answered_at = 0.0, -_PATIENCE
        self._ticked, self._epoch = time.monotonic(), time.time() - time.monotonic()
        best_effort = qos_profile_sensor_data
        for index, (one, radio) in enumerate(
            zip(settings.aircraft, self.world.radios, strict=True)
        ):
            hear_goal, hear_origin = (
                partial(self._hear_goal, index),
                partial(self._hear_origin, index),
            )
            self.create_subscription(PoseStamped, f"{one.name}/goal", hear_goal, best_effort)
            if simulation.onboard == "builtin":
                self.create_subscription(PointStamped, f"{one.name}/origin", hear_origin, latched())
            else:
                topic, type_name = radio.stack.setpoint_topic()
                kind = runtime.message_type(type_name)
                self.create_subscription(
                    kind, filling.versioned(topic, kind), radio.stack.obey, best_effort
                )
        self._origins: list[Point | None] = [None] * len(settings.aircraft)
        self._builtin = simulation.onboard == "builtin"
        tick = self._tick_in_real_time
        if simulation.owns_clock:
            tick = self._tick_on_own_clock
            self._send_clock = filling.publisher(
                self, "/clock", "rosgraph_msgs/msg/Clock", QoSProfile(depth=1)
            )
        self.create_timer(max(1e-4, self._period / simulation.speed), tick, clock=self._steady)

    def _hear_origin(self, index: int, message: PointStamped) -> None:
        self._origins[index] = point(message.point)

    def _hear_goal(self, index: int, message: PoseStamped) -> None:
        sent = message.header.stamp
        self._answered, self._answered_at = sent.sec + sent.nanosec * 1e-9, time.monotonic()
        self._fleet.command(index, point(message.pose.position), self._origins[index])

    def _tick_in_real_time(self) -> None:
        now = time.monotonic()
        seconds, self._ticked = min(now - self._ticked, 4 * self._period), now
        self._advance(seconds, self._epoch + now - seconds - self.world.time)

    def _tick_on_own_clock(self) -> None:
        """The clock waits for a busy server, which would otherwise see a flight full of gaps."""
        now = time.monotonic()
        ahead = self.world.time - self._answered >= self._window
        if ahead and now - self._answered_at < _PATIENCE:
            return
        if not self._answered and now - self._ticked < _DISCOVERY_SECONDS:
            self._answered_at = now - _PATIENCE * 0.8  # it creeps until a server has found it
        self._advance(self._period, 0.0)
        self._send_clock(SimpleNamespace(clock=stamp(self.world.time)))

    def _advance(self, seconds: float, epoch: float) -> None:
        if self._builtin:
            self._send(self._fleet.advance(seconds, epoch))
        else:
            self._fleet.world.advance(seconds)
            self._send(self.world.telemetry(epoch + self.world.time))
        if self._fleet.world.over:
            runtime.stop.set()


class LockstepSimulator(Simulator):
    """The mission's own steps, each as soon as the server has answered the last."""

    def __init__(self, settings: Settings) -> None:
        self._world = Lockstep(settings)
        super().__init__(settings, self._world)
        self._goals: dict[int, Point] = {}
        self._ramp, self._began = settings.simulation.ramp_seconds, 0.0
        self._stamp, self._asked_at = stamp(self._world.time), -_PATIENCE
        for index, one in enumerate(settings.aircraft):
            hear = partial(self._hear_goal, index)
            self.create_subscription(PoseStamped, f"{one.name}/goal", hear, QoSProfile(depth=4))
        self.create_timer(0.02, self._nudge, clock=self._steady)

    def _hear_goal(self, index: int, message: PoseStamped) -> None:
        sent = message.header.stamp
        if (sent.sec, sent.nanosec) == (self._stamp.sec, self._stamp.nanosec):
            self._goals[index] = point(message.pose.position)
            self._step_if_answered()

    def _step_if_answered(self) -> None:
        world, goals = self._world, self._goals
        if len(goals) < len(world.fleet) or self._too_soon():
            return
        if world.steps.count >= self._last_step:
            runtime.stop.set()
            return
        world.answer([goals.pop(index) for index in range(len(world.fleet))])
        self._stamp = stamp(world.time)
        self._ask()

    def _too_soon(self) -> bool:
        """On a ramp, the pace doubles again and again, so that the first steps can be watched."""
        self._began = self._began or time.monotonic()
        share = (time.monotonic() - self._began) / self._ramp if self._ramp else 1.0
        if share >= 1:
            return False
        doubling = self._ramp / _DOUBLINGS
        return bool(self._world.steps.count > _SLOWEST * doubling * (2 ** (share * _DOUBLINGS) - 1))

    def _ask(self) -> None:
        self._asked_at = time.monotonic()
        self._send(self.world.telemetry(self.world.time))

    def _nudge(self) -> None:
        if len(self._goals) == len(self.world.fleet):
            self._step_if_answered()
        elif time.monotonic() - self._asked_at >= _PATIENCE / 2:
            self._ask()


def simulate(settings: Settings, ros_args: Iterable[str]) -> dict[str, Any]:
    """Run until a signal or the last step, and give the final status."""
    kind = LockstepSimulator if settings.control.lockstep else FlightSimulator
    return runtime.run(lambda: kind(settings), settings, list(ros_args)).world.status()
