"""What the server publishes."""

import contextlib
import json
import queue
import threading
import time
from collections.abc import Iterable
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PointStamped, PoseStamped
from rclpy.duration import Duration
from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile
from rclpy.serialization import serialize_message
from std_msgs.msg import String

from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.orders import COMMAND_NAMES, Decision
from ifdd_ros.fleet.status import Report
from ifdd_ros.logs.cdr import STAMP
from ifdd_ros.nodes.tape import Tape
from ifdd_ros.settings.geodesy import Point

_HISTORY = 1000
_FRAME = "map"


def latched(depth: int = 1) -> QoSProfile:
    return QoSProfile(depth=depth, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class _Output:
    def __init__(self, node: Node, tape: Tape, kind: Any, topic: str, qos: QoSProfile) -> None:
        self.publisher = node.create_publisher(kind, topic, qos)
        self._tape, self._track = tape, tape.track(self.publisher.topic_name, kind, True)

    def send(self, raw: bytes, now: float, record: bool = True) -> None:
        self.publisher.publish(raw)
        if record:
            self._tape.write(self._track, now, raw)


def _text(data: str) -> bytes:
    raw: bytes = serialize_message(String(data=data))
    return raw


class _Link:
    """To one aircraft. A goal is serialized once, and only its stamp changes as it repeats."""

    def __init__(self, node: Node, tape: Tape, name: str) -> None:
        self.command = _Output(node, tape, String, f"{name}/command", latched())
        self.goal = _Output(node, tape, PoseStamped, f"{name}/goal", QoSProfile(depth=1))
        self.origin = _Output(node, tape, PointStamped, f"{name}/origin", latched())
        self.sent_command: int | None = None
        self.sent_goal: Point | None = None
        self.sent_origin: Point | None = None


class Outputs:
    def __init__(self, node: Node, fleet: Fleet, tape: Tape, commanding: bool) -> None:
        self._node, self._fleet, self._tape = node, fleet, tape
        self._links = [_Link(node, tape, one.name) for one in fleet.aircraft if commanding]
        self._decisions = _Output(node, tape, String, "~/decisions", latched(_HISTORY))
        self._events = _Output(node, tape, String, "~/events", latched(_HISTORY))
        self._diagnostics = _Output(
            node, tape, DiagnosticArray, "/diagnostics", QoSProfile(depth=10)
        )
        self._commands = [_text(name) for name in COMMAND_NAMES]
        self._goals: dict[Point, bytes] = {}
        # A console can block for as long as it likes, so a thread writes to it.
        self._lines: queue.Queue[tuple[bool, str] | None] = queue.Queue(_HISTORY)
        self._scribe = threading.Thread(target=self._write_lines, name="log", daemon=True)
        self._scribe.start()

    def send_orders(self, now: float, decided: bool) -> None:
        fleet, stamp = self._fleet, STAMP.pack(*self._stamp(now))
        for index, link in enumerate(self._links):
            origin, goal = fleet.aircraft[index].origin, fleet.goal(index)
            if origin and origin != link.sent_origin:
                link.sent_origin = origin
                link.origin.send(self._serialize_origin(origin, now), now)
            command = fleet.orders[index].command
            if command is not None and (decided or command != link.sent_command):
                link.command.send(self._commands[command], now)
            if goal:
                raw = self._goals.get(goal) or self._serialize_goal(goal)
                link.goal.send(raw[:4] + stamp + raw[4 + STAMP.size :], now, goal != link.sent_goal)
            link.sent_command, link.sent_goal = command, goal

    def send_decision(self, decision: Decision, more: dict[str, Any]) -> None:
        record = decision.record() | more | {"time": decision.time + self._tape.epoch}
        self._decisions.send(_text(json.dumps(record)), decision.time)

    def say(self, now: float, warning: bool, text: str) -> None:
        """Tell the operator, on the console and on `~/events`."""
        event = {"time": now + self._tape.epoch, "warning": warning, "text": text}
        self._events.send(_text(json.dumps(event)), now)
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait((warning, text))

    def send_diagnostics(self, reports: Iterable[Report], now: float) -> None:
        array, node = DiagnosticArray(), self._node
        array.header.stamp.sec, array.header.stamp.nanosec = self._stamp(now)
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
        self._diagnostics.send(serialize_message(array), now)

    def _stamp(self, now: float) -> tuple[int, int]:
        """ROS time: the system's date, or the simulation's."""
        return divmod(time.time_ns() if self._tape.epoch else round(now * 1e9), 10**9)

    def _serialize_goal(self, goal: Point) -> bytes:
        if len(self._goals) > _HISTORY:
            self._goals.clear()
        message = PoseStamped()
        message.header.frame_id, at = _FRAME, message.pose.position
        at.x, at.y, at.z = map(float, goal)
        self._goals[goal] = serialize_message(message)
        return self._goals[goal]

    def _serialize_origin(self, origin: Point, now: float) -> bytes:
        message = PointStamped()
        message.header.frame_id, at = "site", message.point
        message.header.stamp.sec, message.header.stamp.nanosec = self._stamp(now)
        at.x, at.y, at.z = map(float, origin)
        raw: bytes = serialize_message(message)
        return raw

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
        outputs = [
            output for link in self._links for output in (link.goal, link.command, link.origin)
        ]
        outputs += [self._decisions, self._events, self._diagnostics]
        for output in outputs:
            left = max(0.0, give_up - time.monotonic())
            output.publisher.wait_for_all_acked(Duration(seconds=left))
        for output in outputs:
            self._node.destroy_publisher(output.publisher)
        with contextlib.suppress(queue.Full):
            self._lines.put_nowait(None)
        self._scribe.join(patience)
