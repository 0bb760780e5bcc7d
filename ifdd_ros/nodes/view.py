"""Markers and plain numbers for the operator's tools. Nothing is made that nobody listens to."""

import math
import time

from geometry_msgs.msg import Point
from rclpy.node import Node
from std_msgs.msg import Float64
from visualization_msgs.msg import Marker, MarkerArray

from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.goals import Decision
from ifdd_ros.server.scene import Scene, Shape

FRAME = "site"
NUMBERS = "reward", "covered", "coverage", "step_coverage", "decide_ms", "tick_ms"
_FRAME_SECONDS = 0.1
_MOST_SHARE = 0.05  # of the time that drawing may take: a large fleet gets fewer frames
_LIFETIME_SECONDS = 3  # a server that has died leaves no picture to be trusted


class View:
    """Call `after_tick` as a tick ends, which is when the next one is furthest off."""

    def __init__(self, node: Node, fleet: Fleet) -> None:
        self._node, self._fleet, self._scene = node, fleet, Scene(fleet.site)
        self._publishers = {
            name: node.create_publisher(Float64, f"~/{name}", 100) for name in NUMBERS
        }
        self._publishers["markers"] = node.create_publisher(MarkerArray, "~/markers", 1)
        self._watched: set[str] = set()
        self._steps = self._covered = 0
        self._was_covered = False
        self._frame_due, self._ticked = -math.inf, False
        self._number, self._array = Float64(), MarkerArray()
        self._drawn: dict[tuple[str, int], tuple[Shape, Marker]] = {}

    def look_around(self) -> None:
        """Once a second: see who listens, and draw if no tick has."""
        publishers = self._publishers.items()
        self._watched = {name for name, one in publishers if one.get_subscription_count()}
        if not self._ticked:
            self._draw_if_due()
        self._ticked = False

    def after_tick(self, seconds: float, decision: Decision | None) -> None:
        if decision:  # as the papers count coverage: over whole steps, by how each began
            self._steps += decision.flown is not None
            self._covered += decision.flown is not None and self._was_covered
            self._was_covered = decision.covered
        if not self._watched:
            return
        self._ticked = True
        self._send("tick_ms", seconds * 1e3)
        if "coverage" in self._watched and not self._fleet.site.settings.control.lockstep:
            self._send("coverage", self._fleet.coverage.share)
        if decision:
            self._send("reward", decision.reward)
            self._send("covered", decision.covered)
            self._send("step_coverage", self._covered / self._steps if self._steps else None)
            self._send("decide_ms", self._fleet.tally.decide_seconds * 1e3)
        self._draw_if_due()

    def _send(self, name: str, value: float | None) -> None:
        if name in self._watched and value is not None:
            self._number.data = float(value)
            self._publishers[name].publish(self._number)

    def _draw_if_due(self) -> None:
        began = time.monotonic()
        if "markers" not in self._watched or began < self._frame_due:
            return
        try:
            self._publishers["markers"].publish(self._frame())
        except Exception as error:  # a fleet is never lost for want of a picture
            self._fleet.say(True, f"the markers are off: {error!r}")
            self._frame_due = math.inf
        else:
            self._frame_due = began + max(_FRAME_SECONDS, (time.monotonic() - began) / _MOST_SHARE)

    def _frame(self) -> MarkerArray:
        before, self._drawn = self._drawn, {}
        if self._scene.site is not self._fleet.site:
            self._scene = Scene(self._fleet.site)
        for shape in self._scene.shapes(self._fleet.snapshot()):
            old, marker = before.pop(shape[:2], None) or (None, Marker())
            if shape != old:
                _fill(marker, shape)
            self._drawn[shape[:2]] = shape, marker
        for _, marker in before.values():
            marker.action = Marker.DELETE
        self._array.markers = [marker for _, marker in (*self._drawn.values(), *before.values())]
        return self._array

    def close(self) -> None:
        for publisher in self._publishers.values():
            self._node.destroy_publisher(publisher)


def _fill(marker: Marker, shape: Shape) -> None:
    """The stamp stays 0, which means now on whatever clock the viewer keeps."""
    marker.header.frame_id, marker.ns, marker.id = FRAME, shape.group, shape.number
    marker.type, marker.text = getattr(Marker, shape.kind), shape.text
    marker.lifetime.sec = _LIFETIME_SECONDS
    at, size, colour = marker.pose.position, marker.scale, marker.color
    at.x, at.y, at.z = map(float, shape.at)
    size.x, size.y, size.z = map(float, shape.size)
    colour.r, colour.g, colour.b, colour.a = shape.colour
    marker.points = [Point(x=float(x), y=float(y), z=float(z)) for x, y, z in shape.points]
