"""What `fly` hears of its aircraft: who is still up, and whose node still answers."""

import contextlib
import time
from collections.abc import Iterable
from functools import partial

from rclpy.node import Node
from rclpy.qos import QoSProfile, ReliabilityPolicy
from std_msgs.msg import String

from ifdd_ros.vehicle.phase import Phase
from ifdd_ros.vehicle.wire import REPORT_TOPIC, Report

_LATEST = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)


class Flights(Node):
    def __init__(self, names: Iterable[str]) -> None:
        super().__init__("fly", start_parameter_services=False)
        self.heard: dict[str, float] = {}  # when, on the steady clock
        self.up: dict[str, Report] = {}  # those last known to be armed or in the air
        for name in names:
            self.create_subscription(
                String, f"{name}/{REPORT_TOPIC}", partial(self._hear, name), _LATEST
            )

    def _hear(self, name: str, message: String) -> None:
        with contextlib.suppress(ValueError):
            report = Report.decode(message.data)
            self.heard[name] = time.monotonic()
            if report.phase in (Phase.READY, Phase.DOWN):
                self.up.pop(name, None)
            elif report.phase is not Phase.UNKNOWN or name in self.up:
                self.up[name] = report
