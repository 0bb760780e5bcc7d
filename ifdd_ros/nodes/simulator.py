"""The simulator node: a fleet behind the same topics as a real one."""

import contextlib
import json
import math
import time
from collections.abc import Callable, Iterable
from functools import lru_cache, partial
from types import SimpleNamespace
from typing import TYPE_CHECKING, Any

from geometry_msgs.msg import PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from std_msgs.msg import String

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.simulated import People, SimulatedFleet
from ifdd_ros.fleet.snapshot import Snapshot
from ifdd_ros.nodes import filling, runtime
from ifdd_ros.nodes.inputs import unheard_modes
from ifdd_ros.nodes.outputs import latched
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.wire import ORDER_TOPIC, REPORT_TOPIC, Order, Report
from ifdd_sim.stacks import Stack
from ifdd_sim.telemetry import Message, stamp
from ifdd_sim.world import Flight, Lockstep, World

if TYPE_CHECKING:
    from ifdd_sim.mavlink import Faces

_STATUS_SECONDS = 0.1
_PATIENCE = 0.5  # seconds of the wall clock to wait for the server
_STALL_SECONDS = 2.0  # and before a clock that it has answered goes on without it
_CREEP = 0.1  # between the clock's ticks, while no server answers
_CLOCK = "rosgraph_msgs/msg/Clock"
_POLL = 0.02  # a faster clock is driven by the server's answers
_LATEST = QoSProfile(depth=1)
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
            if one.stack == "mavlink" and settings.simulation.onboard == "external":
                continue  # its onboard node publishes these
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


class _Clock:
    """The pace of /clock. It waits until the server has answered each time on its `~/clock`.

    With no answer it creeps on in real time, so that a server that was only held up sees no leap.
    """

    def __init__(self, node: Node, period: float, speed: float) -> None:
        self._send = filling.publisher(node, "/clock", _CLOCK, _LATEST)
        self.interval = period / speed  # on the wall clock
        self._period, self._creep = period, min(period, _CREEP * min(speed, 1.0))
        self._now, self._answered = stamp(-1), False
        self._due = self._gives_up = -math.inf

    def answer(self, time: Any) -> None:
        self._answered |= (time.sec, time.nanosec) == (self._now.sec, self._now.nanosec)

    def step(self, waiting: bool) -> float:
        """The simulated seconds that are due now."""
        wall = time.monotonic()
        if self._answered and not waiting:
            if wall < self._due:
                return 0.0
            self._due = max(self._due, wall - _CREEP) + self.interval
            self._gives_up = wall + _STALL_SECONDS
            return self._period
        if wall < self._gives_up:
            return 0.0
        self._gives_up = wall + _CREEP
        return self._creep

    def send(self, now: float) -> None:
        self._now, self._answered = stamp(now), False
        self._send(SimpleNamespace(clock=self._now))


class FlightSimulator(Simulator):
    """Continuous flight: in real time, or at another speed on /clock."""

    world: Flight

    def __init__(self, settings: Settings) -> None:
        simulation, world = settings.simulation, Flight(settings, waiting=True)
        self._period = simulation.period(settings.control, watch=bool(settings.posts))
        builtin = simulation.onboard == "builtin"
        self._fleet = SimulatedFleet(world, self._period) if builtin else None
        self._faces = None if builtin else _faces(world)
        super().__init__(settings, world)
        self._people = People(world, self._operator() if simulation.operator else None)
        self._orders: list[tuple[str, Order | None]] = [("", None)] * len(world.fleet)
        self._goals = []
        for index, one in enumerate(settings.aircraft):
            hear_goal = partial(self._hear_goal, index)
            self._goals.append(self._listen(PoseStamped, f"{one.name}/goal", hear_goal))
            self._listen(String, f"{one.name}/{ORDER_TOPIC}", partial(self._hear_order, index))
            if builtin:
                self._add_reports(f"{one.name}/{REPORT_TOPIC}")
            elif one.stack != "mavlink":
                self._take_setpoints(world.radios[index].stack)
        self._listen(String, "policy_server/snapshot", self._hear_snapshot)
        self._ticked, self._epoch = time.monotonic(), time.time() - time.monotonic()
        self._pace = _Clock(self, self._period, simulation.speed) if simulation.owns_clock else None
        if self._pace:
            self._listen(runtime.message_type(_CLOCK), "policy_server/clock", self._hear_answer)
        interval = max(self._pace.interval, _POLL) if self._pace else self._period
        self.create_timer(interval, self._tick, clock=self._steady)

    def _listen(self, kind: Any, topic: str, hear: Callable[[Any], None]) -> Any:
        return self.create_subscription(kind, topic, hear, qos_profile_sensor_data)

    def _add_reports(self, topic: str) -> None:
        publish, message = self.create_publisher(String, topic, _LATEST).publish, String()
        encode = lru_cache(maxsize=1)(Report.encode)

        def send(report: Report) -> None:
            message.data = encode(report)
            publish(message)

        self._senders[topic] = send

    def _take_setpoints(self, stack: Stack) -> None:
        for count, (topic, name) in enumerate(stack.setpoint_topics().items()):
            with contextlib.suppress(*[InputError] * bool(count)):  # its package is optional
                kind = runtime.message_type(name)
                self._listen(kind, filling.versioned(topic, kind), stack.obey)

    def _operator(self) -> Callable[[str, str], None]:
        publish = self.create_publisher(String, "policy_server/orders", 10).publish
        return lambda order, name: publish(
            String(data=json.dumps({"order": order, "name": name, "by": "the simulator"}))
        )

    def _hear_snapshot(self, message: String) -> None:
        with contextlib.suppress(ValueError):
            self._people.read(Snapshot.decode(message.data))

    def _hear_order(self, index: int, message: String) -> None:
        while self._goals:  # they say nothing more, and cost both ends
            self.destroy_subscription(self._goals.pop())
        text, order = self._orders[index]
        if message.data != text:
            with contextlib.suppress(ValueError):
                _, order = self._orders[index] = message.data, Order.decode(message.data)
        if self._fleet and order:
            self._fleet.hear(index, order)
        self.world.waiting = False

    def _hear_goal(self, index: int, message: PoseStamped) -> None:
        if self._fleet:
            self._fleet.hear_goal(index, _point(message))
        self.world.waiting = False

    def _hear_answer(self, message: Any) -> None:
        assert self._pace
        self._pace.answer(message.clock)
        self._tick()

    def _tick(self) -> None:
        if self._pace is None:
            now = time.monotonic()
            seconds, self._ticked = min(now - self._ticked, 4 * self._period), now
            self._advance(seconds, self._epoch + now - seconds - self.world.time)
        elif seconds := self._pace.step(self.world.waiting):
            self._advance(seconds, 0.0)
            self._pace.send(self.world.time)

    def _advance(self, seconds: float, epoch: float) -> None:
        world = self.world
        if world.over:
            runtime.stop.set()
        elif self._fleet:
            self._send(self._fleet.advance(seconds, epoch))
        else:
            world.advance(seconds)
            self._send(world.telemetry(epoch + world.time))
            if self._faces:
                self._faces.step(world.time)

    def destroy_node(self) -> Any:
        if self._faces:
            self._faces.close()
        return super().destroy_node()


def _faces(world: Flight) -> "Faces | None":
    """Only a fleet that speaks MAVLink needs pymavlink."""
    if all(one.stack != "mavlink" for one in world.settings.aircraft):
        return None
    from ifdd_sim.mavlink import Faces

    return Faces(world.settings, world)


def _point(message: PoseStamped) -> Point:
    at = message.pose.position
    return at.x, at.y, at.z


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
            self._goals[index] = _point(message)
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
