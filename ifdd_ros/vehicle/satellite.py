"""The satellite fix, which measures an aircraft's origin and checks its position."""

import math
from typing import Any

from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.channel import Channel
from ifdd_ros.vehicle.frame import Frame
from ifdd_ros.vehicle.origin import Origin
from ifdd_ros.vehicle.track import REBOOT_SECONDS, STILL, Track

APART = 20.0  # metres between a position and a fix that cannot be noise
Spot = tuple[float, float]


class Satellite:
    def __init__(self, channel: Channel[Any], frame: Frame, origin: Origin, track: Track) -> None:
        self.channel = channel
        self.wanted = False  # the origin is in doubt until the next fix
        self.disagrees = False  # the last one lay far from the position
        self._frame, self._origin, self._track = frame, origin, track
        self._taken = -math.inf

    def news(self, now: float) -> Spot | None:
        """A fix that has not been used yet, in the site frame."""
        fix, datum = self.channel.fresh(now), self._frame.datum
        if fix is None or datum is None or self.channel.received == self._taken:
            return None
        self._taken = self.channel.received
        return datum.to_site(fix[0], fix[1])

    def measure(
        self, fix: Spot, now: float, on_ground: bool | None, last: Point | None, stale: float
    ) -> None:
        """`last` is the position that was last believed, and `stale` how old a reading may be."""
        origin, track, reading = self._origin, self._track, self._track.reading
        assert reading
        placed, speed = origin.place(reading), math.hypot(*track.velocity)
        skew, away = abs(self.channel.sent - track.sent) * speed, math.dist(fix, placed[:2])
        apart = away > APART + skew
        standing = on_ground or (on_ground is None and self._frame.is_down((*fix, placed[2])))
        doubted, self.wanted = self.wanted, False
        if track.shift and not on_ground and origin.known:
            # If the fix stayed where the aircraft was, only the position's frame has moved.
            east, north, up = track.shift
            unmoved = math.dist(fix, (placed[0] - east, placed[1] - north))
            if unmoved > min(APART + 2 * skew + speed * stale / 2, away + self._frame.tolerance):
                return
            origin.set((fix[0] - reading[0], fix[1] - reading[1], origin.point[2] - up))
        elif track.shift and now - track.leapt < REBOOT_SECONDS:
            return
        elif standing or not origin.known or (apart and doubted):
            if track.shift and on_ground:  # the ground has not moved
                origin.lift(origin.point[2] - track.shift[2])
            if apart:
                self._restart(reading, fix, None if on_ground else last)
            origin.measure(reading, fix)
        elif apart:
            self.disagrees = True
            return
        elif math.hypot(*track.velocity[:2]) < STILL:
            origin.measure(reading, fix)
        track.shift, self.disagrees = None, False

    def heed(self, told: Point) -> None:
        """A fix gives no height, and its onboard node has seen restarts that we may have missed."""
        ours = self._origin.point
        differs = abs(told[2] - ours[2]) > self._frame.tolerance
        if differs and not self._track.shift and math.dist(told[:2], ours[:2]) < APART / 2:
            self._origin.lift(told[2])

    def _restart(self, reading: Point, fix: Spot, last: Point | None) -> None:
        """Its frame began again unseen, so the height that it was given on a pad is void."""
        origin, frame = self._origin, self._frame
        zero = fix[0] - reading[0], fix[1] - reading[1], 0.0
        origin.restart()
        if last and not frame.is_down(last) and frame.floor(zero) is None:
            rebooted = math.hypot(*reading) <= frame.tolerance  # in flight it would have moved on
            origin.set((zero[0], zero[1], frame.nearest_floor(fix) if rebooted else last[2]))
