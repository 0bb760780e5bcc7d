"""What the server publishes."""

import contextlib
import queue
import threading
import time
from collections.abc import Callable, Iterable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from ifdd_ros.fleet.goals import COMMAND_NAMES
from ifdd_ros.logs.cdr import STAMP
from ifdd_ros.server.diagnostics import Report
from ifdd_ros.server.recording import Recording
from ifdd_ros.server.server import Server
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.wire import ORDER_TOPIC

_HISTORY = 1000
_LATEST = QoSProfile(depth=1)
UNHEEDING = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)  # no reader can block it


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class _Output:
    def __init__(
        self, node: Node, recording: Recording, kind: Any, topic: str, qos: QoSProfile
    ) -> None:
        self.publisher = node.create_publisher(kind, topic, qos)
        self.recording, self.track = (
            recording,
            recording.track(self.publisher.topic_name, kind, True),
        )
        self.value: Any = None
        self._raw = b""

    def repeat(
        self, value: Any, serialize: Callable[[Any], bytes], now: float, stamp: bytes = b""
    ) -> None:
        """A value is serialized and recorded once, and only its stamp changes as it repeats."""
        changed, self.value = value != self.value, value
        if changed:
            self._raw = serialize(value)
        raw = self._raw[:4] + stamp + self._raw[4 + len(stamp) :] if stamp else self._raw
        self.publisher.publish(raw)
        if changed:
            self.recording.write(self.track, now, raw)


class _Link:
    """To one aircraft."""

    def __init__(self, node: Node, recording: Recording, name: str) -> None:
        self.command = _Output(node, recording, String, f"{name}/command", latched())
        self.goal = _Output(node, recording, PoseStamped, f"{name}/goal", _LATEST)
        self.origin = _Output(node, recording, PointStamped, f"{name}/origin", latched())
        self.order = _Output(node, recording, String, f"{name}/{ORDER_TOPIC}", _LATEST)


def _text(data: str) -> bytes:
    raw: bytes = serialize_message(String(data=data))
    return raw


_COMMANDS = [_text(name) for name in COMMAND_NAMES]


def _goal(point: Point) -> bytes:
    message = PoseStamped()
    message.header.frame_id, at = "map", message.pose.position
    at.x, at.y, at.z = map(float, point)
    raw: bytes = serialize_message(message)
    return raw


def _origin(point: Point) -> bytes:
    message = PointStamped()
    message.header.frame_id, at = "site", message.point
    at.x, at.y, at.z = map(float, point)
    raw: bytes = serialize_message(message)
    return raw


def _order(order: Any) -> bytes:
    return _text(order.encode())


class Outputs:
    def __init__(self, node: Node, server: Server) -> None:
        self._node, self._fleet, self._clock = node, server.fleet, server.clock
        settings, recording = server.fleet.site.settings, server.recording
        commanded = settings.aircraft if settings.control.mode == "command" else ()
        self._links = [_Link(node, recording, one.name) for one in commanded]
        qualities = {
            "decisions": latched(_HISTORY),
            "events": latched(_HISTORY),
            "snapshot": UNHEEDING,
        }
        self._texts = {
            name: _Output(node, recording, String, f"~/{name}", qos)
            for name, qos in qualities.items()
        }
        if settings.posts:
            self._texts["journal"] = _Output(node, recording, String, "~/journal", UNHEEDING)
        self._diagnostics = _Output(
            node, recording, DiagnosticArray, "/diagnostics", QoSProfile(depth=10)
        )
        # A console can block for as long as it likes, so a thread writes to it.
        self._lines: queue.Queue[tuple[bool, str] | None] = queue.Queue(_HISTORY)
        self._scribe = threading.Thread(target=self._write_lines, name="log", daemon=True)
        self._scribe.start()

    def send_orders(self, decided: bool) -> None:
        """A simulator may step as soon as it hears the last order, so those go last."""
        fleet, now, stamp = self._fleet, self._clock.now, STAMP.pack(*self._clock.stamp())
        site, guarded = fleet.site, fleet.members[0].guarded
        for link, member in zip(self._links, fleet.members, strict=False):
            if (origin := member.origin) and origin != link.origin.value:
                link.origin.repeat(origin, _origin, now, stamp)
            command = member.command(site)
            if decided or command is None:
                link.command.value = None
            if command != link.command.value:
                link.command.repeat(command, _COMMANDS.__getitem__, now)
            if goal := member.local_goal(site, fleet.now):
                link.goal.repeat(goal, _goal, now, stamp)
            else:
                link.goal.value = None
        for link, order in zip(self._links, fleet.wire if guarded else (), strict=False):
            link.order.repeat(order, _order, now)

    def repeat_origins(self) -> None:
        """After each tick's commands, so that no stray one stands for longer than a tick."""
        stamp = STAMP.pack(*self._clock.stamp())
        for link, member in zip(self._links, self._fleet.members, strict=False):
            if member.guarded and (origin := member.origin):
                link.origin.repeat(origin, _origin, self._clock.now, stamp)

    def send(self, topic: str, text: str, publish: bool, record: bool) -> None:
        output = self._texts[topic]
        if publish:
            output.publisher.publish(_text(text))
        if record:
            output.recording.write(output.track, self._clock.now, text)

    def is_watched(self, topic: str) -> bool:
        return bool(self._texts[topic].publisher.get_subscription_count())

    def log(self, warning: bool, text: str) -> None:
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait((warning, text))

    def send_diagnostics(self, reports: Iterable[Report]) -> None:
        array, node, output = DiagnosticArray(), self._node, self._diagnostics
        array.header.stamp.sec, array.header.stamp.nanosec = self._clock.stamp()
        array.status = [
            DiagnosticStatus(
                level=bytes([report.level]),
                name=f"{node.get_name()}: {report.name}",
                message=report.message,
                hardware_id=node.get_fully_qualified_name(),
                values=[KeyValue(key=key, value=str(v)) for key, v in report.values.items()],
            )
            for report in reports
        ]
        output.publisher.publish(raw := serialize_message(array))
        output.recording.write(output.track, self._clock.now, raw)

    def _write_lines(self) -> None:
        logger = self._node.get_logger()
        while line := self._lines.get():
            if line[0]:
                logger.warning(line[1])
            else:
                logger.info(line[1])

    def close(self, patience: float = 0.5) -> None:
        """Let the last orders arrive, then leave the graph."""
        give_up = time.monotonic() + patience
        outputs = [output for link in self._links for output in vars(link).values()]
        outputs += [*self._texts.values(), self._diagnostics]
        for output in outputs:
            left = max(0.0, give_up - time.monotonic())
            output.publisher.wait_for_all_acked(Duration(seconds=left))
        for output in outputs:
            self._node.destroy_publisher(output.publisher)
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(None)
        self._scribe.join(patience)
