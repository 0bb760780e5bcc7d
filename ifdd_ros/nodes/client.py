"""Hears a running server's snapshots and gives it orders, for `status`, `order` and the console."""

import collections
import contextlib
import functools
import json
import os
import threading
import time
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.snapshot import Answer, Snapshot
from ifdd_ros.nodes import runtime
from ifdd_ros.settings import Settings

SILENT_SECONDS = 1.2  # a dozen snapshots
_RESEND_SECONDS = 0.2
_REAL_FIRST_SECONDS = (
    4.0  # for a real fleet, once a simulated one has answered: discovery can take 3
)
_DECISIONS = 30
# The server never waits for a best-effort reader, however slow or dead it is.
_NEWEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
_LATCHED = QoSProfile(depth=_DECISIONS, durability=DurabilityPolicy.TRANSIENT_LOCAL)


class Heard(NamedTuple):
    snapshot: Snapshot
    record: dict[str, Any]  # the same as JSON, with what the server says of itself
    outlook: dict[str, Any] | None  # the site and the forecast, which come less often
    source: str  # the server's node
    received: float

    @property
    def age(self) -> float:
        return time.monotonic() - self.received

    @property
    def stamp(self) -> dict[str, Any]:
        """What an order was given in view of. The server refuses it if that is old."""
        return {"server": self.record["server"], "seen": self.record["sequence"]}

    @property
    def rank(self) -> tuple[bool, bool]:
        return not self.record["simulated"], self.record["mode"] == "command"


class Client:
    """Follows one server. A real fleet outranks a rehearsal, even after it has fallen silent."""

    def __init__(self, node: Node, settings: Settings) -> None:
        self.heard: Heard | None = None
        self.on_snapshot: Callable[[Heard], object] = lambda _: None  # runs on the ROS thread
        self._node, self._changed = node, threading.Condition()
        self._orders: dict[str, Any] = {}
        self._decisions: dict[str, collections.deque[str]] = {}
        self._trouble = ""
        simulated = f"/{settings.simulation.namespace}/policy_server"
        for source in dict.fromkeys([node.resolve_topic_name("policy_server"), simulated]):
            hear = functools.partial(self._hear, source)
            node.create_subscription(String, f"{source}/snapshot", hear, _NEWEST)
            self._orders[source] = node.create_publisher(String, f"{source}/orders", 10)
            self._decisions[source] = collections.deque(maxlen=_DECISIONS)

    def keep_decisions(self) -> None:
        for source, kept in self._decisions.items():
            keep = functools.partial(lambda kept, message: kept.append(message.data), kept)
            self._node.create_subscription(String, f"{source}/decisions", keep, _LATCHED)

    def decisions(self) -> tuple[str, ...]:
        """The last few, as JSON."""
        return tuple(self._decisions[self.heard.source].copy()) if self.heard else ()

    @property
    def silence(self) -> str:
        """Why there is no snapshot."""
        return self._trouble or (
            f"no policy server answers on {' or '.join(self._orders)} in ROS domain "
            f"{self._node.context.get_domain_id()}: start it with fly or serve"
        )

    def find(self, seconds: float, outlook: bool = False) -> Heard:
        if not self._wait(lambda: self.heard, seconds):
            raise InputError(self.silence)
        if len(self._orders) > 1:
            self._wait(lambda: self.heard and self.heard.rank[0], _REAL_FIRST_SECONDS)
        if outlook:
            self._wait(lambda: self.heard and self.heard.outlook, seconds)
        assert self.heard
        return self.heard

    def order(self, fields: Mapping[str, Any], seconds: float) -> Answer | None:
        """Sends it until it is answered; the server acts once. None if it never says."""
        if (first := self.heard) is None:
            return None
        identity, end = uuid.uuid4().hex, time.monotonic() + seconds

        def answer() -> Answer | None:
            answers = (self.heard or first).snapshot.answers
            return next((one for one in answers if one.id == identity), None)

        while not answer() and time.monotonic() < end:
            stamp = (self.heard or first).stamp | {"server": first.record["server"]}
            text = json.dumps({**stamp, **fields, "id": identity})
            self._orders[first.source].publish(String(data=text))
            self._wait(answer, _RESEND_SECONDS)
        return answer()

    def _wait(self, condition: Callable[[], object], seconds: float) -> bool:
        end = time.monotonic() + seconds
        with self._changed:
            while not condition() and (left := end - time.monotonic()) > 0:
                if runtime.stop.is_set():
                    raise KeyboardInterrupt
                self._changed.wait(min(left, _RESEND_SECONDS))
            return bool(condition())

    def _hear(self, source: str, message: String) -> None:
        try:
            snapshot, record = Snapshot.decode(message.data), json.loads(message.data)
            snapshot = snapshot._replace(time=snapshot.time or 0.0)  # none until /clock is heard
            heard = Heard(snapshot, record, record.pop("outlook", None), source, time.monotonic())
            server, rank = heard.stamp["server"], heard.rank
        except (ValueError, KeyError) as error:
            self._trouble = f"{source} is of another version of ifdd_ros: {error}"
            return
        if last := self.heard:
            if server == last.record["server"]:
                heard = heard._replace(outlook=heard.outlook or last.outlook)
            elif rank[0] < last.rank[0] or (rank <= last.rank and last.age < SILENT_SECONDS):
                return
        with self._changed:
            self.heard = heard
            self._changed.notify_all()
        self.on_snapshot(heard)


@contextlib.contextmanager
def connect(settings: Settings, ros_args: Sequence[str] = ()) -> Iterator[Client]:
    """A client that listens on a thread of its own."""
    with runtime.ros(settings, ros_args):
        node = Node(f"operator_{os.getpid()}", enable_rosout=False, start_parameter_services=False)
        client, done = Client(node, settings), threading.Event()
        thread = threading.Thread(target=runtime.spin, args=(node, done.is_set))
        thread.start()
        try:
            yield client
        finally:
            done.set()
            thread.join()
            node.destroy_node()
