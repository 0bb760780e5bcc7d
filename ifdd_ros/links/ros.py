"""What the links over ROS share. Messages are plain objects with the fields to set."""

import math
from collections.abc import Callable
from types import SimpleNamespace as Fields
from typing import Any, NamedTuple, Protocol

from ifdd_ros.settings import Settings, stacks
from ifdd_ros.settings.sources import Source
from ifdd_ros.vehicle import sources
from ifdd_ros.vehicle.channel import Channel
from ifdd_ros.vehicle.link import Action, Autopilot, Demand, Setpoint
from ifdd_ros.vehicle.readings import Mode, Reading

POSE = "geometry_msgs/msg/PoseStamped"
TWIST = "geometry_msgs/msg/TwistStamped"
Reply = Callable[[Any], None]


class Port(Protocol):
    """The way out to ROS, or to a simulator. A type that is not installed is an InputError."""

    def publisher(self, topic: str, type: str) -> Callable[[Fields], None]: ...
    def client(self, service: str, type: str) -> Callable[[Fields, Reply], None]: ...
    def knows(self, type: str) -> bool: ...
    def nanoseconds(self) -> int: ...


class Topic(NamedTuple):
    type: str
    channels: list[Channel[Any]]
    latched: bool = False  # its last message, sent before we listened, is wanted too


def vector(point: tuple[float, float, float]) -> Fields:
    return Fields(x=point[0], y=point[1], z=point[2])


def pose_of(point: tuple[float, float, float], heading: float) -> Fields:
    facing = Fields(z=math.sin(heading / 2), w=math.cos(heading / 2))
    return Fields(position=vector(point), orientation=facing)


def header(nanoseconds: int, frame: str) -> Fields:
    sec, nanosec = divmod(nanoseconds, 10**9)
    return Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=frame)


class Paced:
    """Something to ask again and again, but no more often than a stack can answer."""

    def __init__(self, send: Callable[[Fields], None], seconds: float) -> None:
        self._send, self._seconds = send, seconds
        self._last: Fields | None = None
        self._sent = -math.inf

    def __call__(self, now: float, **fields: Any) -> None:
        if (asked := Fields(**fields)) != self._last or not 0 <= now - self._sent < self._seconds:
            self._last, self._sent = asked, now
            self._send(asked)


class RosLink:
    """Hand it the messages of its `topics`. A stack adds `_obey`, and what more it can tell."""

    def __init__(self, settings: Settings, index: int, port: Port) -> None:
        one = self._aircraft = settings.aircraft[index]
        self.topics: dict[str, Topic] = {}
        self.autopilot = Autopilot(connected=False)
        self._port, self._stale = port, settings.control.stale_seconds
        self._by_crew = one.launch(settings.control) == "crew"
        self._action, self._refusal = Action.STAY_DOWN, ""
        stack, preset = one.sources(), stacks.of(one.stack)
        read_battery = sources.battery_reader(stack.battery, f"aircraft[{index}].battery")
        self._poses = self._listen(stack.position)
        # Each with the arrival of the last reading that was handed on.
        self._readings = {
            self._listen(source, read): -math.inf
            for source, read in (
                (stack.position, sources.position_reader(stack.position)),
                (stack.fix, sources.position_reader(stack.fix)),
                (stack.battery, read_battery),
            )
            if source.topic
        }
        self._mode: Channel[Mode] | None = None
        optional = preset.mode_is_optional and stacks.is_preset(one.mode)
        if stack.mode.topic and (not optional or port.knows(stack.mode.type)):
            read_mode = sources.mode_reader(stack.mode, one.hardware_id)
            self._mode = self._listen(stack.mode, read_mode, preset.slow.get("mode", 0.0))
            topic = self.topics[stack.mode.topic]
            self.topics[stack.mode.topic] = topic._replace(latched=preset.mode_is_latched)

    def receive(self, topic: str, message: Any, now: float) -> None:
        for channel in self.topics[topic].channels:
            channel.receive(message, now)

    def read(self, now: float) -> list[Reading]:
        readings = []
        for channel, taken in self._readings.items():
            if channel.received != taken and (reading := channel.fresh(now)):
                self._readings[channel] = channel.received
                readings.append(reading)
        heading, mode = self._heading(), self._mode and self._mode.fresh(now)
        if mode:
            said = Autopilot(
                True, mode.armed, None, mode.ours, mode.name, self._refusal, "", heading
            )
        elif self._mode:
            said = self.autopilot._replace(connected=False)
        else:
            said = Autopilot(refusal=self._refusal, heading=heading)
        self.autopilot = self._tell(said, now) if said.connected else said
        return readings

    def send(self, demand: Demand, now: float) -> None:
        if demand.action is not self._action:
            self._refusal = ""
        self._obey(demand, now)
        self._action = demand.action

    def close(self, farewell: Demand, now: float) -> None:
        self.send(farewell, now)

    def _obey(self, demand: Demand, now: float) -> None:
        """`_action` is still the last tick's."""
        raise NotImplementedError

    def _tell(self, said: Autopilot, now: float) -> Autopilot:
        """What the mode has `said`, with whatever else this stack tells."""
        return said

    def _listen(
        self, source: Source, read: Callable[[Any], Any] = lambda raw: raw, slow: float = 0.0
    ) -> Channel[Any]:
        channel = Channel("", source, self._stale, read, slow)
        self.topics.setdefault(channel.topic, Topic(source.type, [])).channels.append(channel)
        return channel

    def _hear(self, topic: str, type: str, slow: float = 0.0) -> Channel[Any]:
        """Whole messages of one of the stack's topics."""
        return self._listen(Source(self._name(topic), type), slow=slow)

    def _name(self, topic: str) -> str:
        return self._aircraft.topic(topic)

    def _service(self, name: str, type: str, success: str, seconds: float = 2.0) -> Paced:
        """`success` is the field of its reply that says so."""
        call = self._port.client(self._name(name), type)

        def judge(reply: Any) -> None:
            if not getattr(reply, success):
                self._refusal = self._refusal or f"{name} was refused"

        return Paced(lambda fields: call(fields, judge), seconds)

    def _pose_publisher(self, topic: str, frame: str) -> Callable[[Setpoint], None]:
        publish = self._port.publisher(self._name(topic), POSE)
        return lambda at: publish(
            Fields(header=self._header(frame), pose=pose_of(at.local, at.heading))
        )

    def _header(self, frame: str) -> Fields:
        return header(self._port.nanoseconds(), frame)

    def _heading(self) -> float | None:
        try:
            turn = self._poses.value.pose.orientation  # type: ignore[union-attr]
        except AttributeError:
            return None
        yaw = 2 * math.atan2(turn.z, turn.w)  # it is about level
        return math.remainder(yaw, math.tau) if math.isfinite(yaw) else None
