"""One fleet has one server. Each says how long it has been running, and the newcomer leaves."""

import contextlib
import json
import time
import uuid
from collections.abc import Collection

from rclpy.node import Node
from std_msgs.msg import String

from ifdd_ros.nodes.outputs import latched

_TOPIC = "ifdd_ros/servers"
_TIE_SECONDS = 2.0  # longer than a claim can be old


class Rivals:
    def __init__(self, node: Node, names: Collection[str]) -> None:
        self.senior = ""  # why this server must leave
        self._node, self._since, self._id = node, time.monotonic(), uuid.uuid4().hex
        self._started = time.time()
        self._goals = {node.resolve_topic_name(f"{name}/goal") for name in names}
        self._publisher = node.create_publisher(String, _TOPIC, latched())
        self._subscription = node.create_subscription(String, _TOPIC, self._hear, latched(16))
        self.claim()

    def claim(self) -> None:
        age = time.monotonic() - self._since
        claim = {"id": self._id, "started": self._started, "age": age, "goals": list(self._goals)}
        self._publisher.publish(String(data=json.dumps(claim)))

    def _hear(self, message: String) -> None:
        with contextlib.suppress(ValueError, LookupError, TypeError):
            claim = json.loads(message.data)
            shared = self._goals.intersection(claim["goals"])
            # Two computers' dates can differ by years, so they only settle a near tie.
            lead = claim["age"] - (time.monotonic() - self._since)
            earlier = (claim["started"], claim["id"]) < (self._started, self._id)
            if (
                shared
                and claim["id"] != self._id
                and (lead > 0 if abs(lead) > _TIE_SECONDS else earlier)
            ):
                self.senior = f"another policy server already publishes {min(shared)}"

    def close(self) -> None:
        self._node.destroy_publisher(self._publisher)
        self._node.destroy_subscription(self._subscription)
