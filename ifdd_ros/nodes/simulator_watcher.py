"""Listens to a simulation, for the demo's view."""

import json
from typing import Any

from diagnostic_msgs.msg import DiagnosticArray
from rclpy.node import Node
from std_msgs.msg import String

from ifdd_ros.nodes.outputs import latched


class Watcher(Node):
    def __init__(self) -> None:
        super().__init__("watcher")
        self.status: dict[str, Any] = {}  # the simulator's latest
        self.server: dict[str, str] = {}  # every value in the server's diagnostics
        self._server_name = self.resolve_topic_name("policy_server")
        self.create_subscription(String, "simulator/status", self._hear_status, latched())
        self.create_subscription(DiagnosticArray, "/diagnostics", self._hear_diagnostics, 10)

    def _hear_status(self, message: String) -> None:
        self.status = json.loads(message.data)

    def _hear_diagnostics(self, message: DiagnosticArray) -> None:
        for status in message.status:
            if status.hardware_id == self._server_name:
                self.server |= {entry.key: entry.value for entry in status.values}
