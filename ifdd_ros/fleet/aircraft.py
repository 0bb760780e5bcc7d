"""All that is known about one aircraft, from its readings."""

import math
from collections.abc import Callable, Collection
from typing import Any, TypeVar

from ifdd_ros.errors import InputError
from ifdd_ros.fleet import sources
from ifdd_ros.fleet.channel import Channel, Part
from ifdd_ros.fleet.gauge import Gauge
from ifdd_ros.fleet.origin import Origin
from ifdd_ros.fleet.site import HOME, PADS, Site
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.sources import PRESET, HealthSource, Source

T = TypeVar("T")
WAITING_FOR_CREW = "it waits for the crew to arm it and hand it over"
_FROZEN_UNITS = 0.25  # of fuel, burnt on a leg with no change at all in position
_STUCK_SECONDS, _STUCK_STEPS, _STUCK_CHARGE = 60.0, 1.5, 0.03  # in the air with none in charge


class Tracker:
    """Feed its `channels`, call `update`, and read. While `problem` is set the rest is old."""

    def __init__(
        self, settings: Settings, site: Site, index: int, ignored: Collection[str] = ()
    ) -> None:
        aircraft, control = settings.aircraft[index], settings.control
        self.name = aircraft.name
        self.problem = "nothing has been heard"
        self.position: Point | None = None  # in the site frame
        self.zone: int | None = None  # None between zones
        self.last_zone: int | None = None
        self.entered = -math.inf  # when it was last seen in a zone
        self.placed = False  # the position is fresh and believed
        self.motor = self.camera = True
        self.armed = True
        self.taken = ""  # why it stays out until the operator lets it back
        self.goal: int | None = None  # set by whoever commands it
        self.channels: list[Channel[Any]] = []
        self.shared: set[str] = set()  # topics on which a message may be about something else

        self._site, self._control = site, control
        self._brief = min(control.stale_seconds, control.step_seconds / 4)
        self._aircraft, key = aircraft, f"aircraft[{index}]"
        stack = aircraft.sources()
        self.gauge = Gauge(stack.battery, settings.mission.fuel, control.step_seconds)
        self._geodetic = stack.position.frame == "geodetic"
        if self._geodetic and site.datum is None:
            raise InputError(
                f"{key}.position.frame: geodetic needs a zone's latitude and longitude"
            )
        measured = site.datum is not None and not self._geodetic and stack.fix.topic is not None
        measured &= aircraft.origin is None or aircraft.fix.topic != PRESET
        declared = aircraft.origin or (None if measured else (0.0, 0.0, 0.0))
        self._origin = Origin(declared, min(3.0, site.radii[HOME] / 2))

        read_battery = sources.battery_reader(stack.battery, f"{key}.battery")
        self._battery = self._listen("battery", stack.battery, read_battery, stack.battery.pack)
        read_position = sources.position_reader(stack.position, site.datum)
        self._position = self._listen("position", stack.position, read_position)
        self._fix = None
        if measured:
            self._fix = self._listen(
                "fix", stack.fix, sources.position_reader(stack.fix, site.datum)
            )
        self._motor = self._listen_to_part("motor", stack.motor)
        self._camera = self._listen_to_part("camera", stack.camera)
        self._mode = None
        if stack.mode.topic and stack.mode.topic not in ignored and control.mode == "command":
            read_mode = sources.mode_reader(stack.mode, aircraft.hardware_id)
            self._mode = self._listen(
                "mode", stack.mode, read_mode, stack.mode.kind == "diagnostic"
            )
        self.ours = self._mode is None  # it is armed, and in a mode that follows our goals
        parts = [part for part in (self._motor, self._camera) if part and not part.by_age]
        self._needed = [c for c in (self._battery, self._position, *parts, self._mode) if c]

        step = control.step_seconds
        self._stuck_seconds = max(
            _STUCK_SECONDS, _STUCK_STEPS * step, _STUCK_CHARGE / self.gauge.unit * step
        )
        self._local: Point | None = None
        self._still_units = -math.inf  # the fuel when it last moved, or had no need to
        self._still_since = math.inf
        self._frozen = False
        self._doubt_until = -math.inf  # till when it may be coming back from a reboot
        self._taken_on_pad = False

    @property
    def origin(self) -> Point | None:
        return self._origin.point

    @origin.setter
    def origin(self, point: Point) -> None:
        self._origin.point = point

    @property
    def restarted(self) -> bool:
        """Its origin has moved, and no satellite fix could tell a new server so."""
        return self._fix is None and self.origin != (self._aircraft.origin or (0.0, 0.0, 0.0))

    @property
    def fuel(self) -> int:
        return self.gauge.fuel

    @property
    def charge(self) -> float:
        return self.gauge.charge

    @property
    def heard(self) -> bool:
        """Every source has spoken, whether or not it made sense."""
        return all(channel.received > -math.inf for channel in self.channels)

    def release(self) -> None:
        """The operator vouches for it."""
        self.taken, self._frozen, self._battery.distrusted = "", False, False

    def update(self, now: float) -> None:
        problem = ""
        for channel in self._needed:
            if now > channel.expires:
                problem = channel.problem(now)
                break
        mode = self._mode.value if self._mode and now <= self._mode.expires else None
        if mode:
            self.armed = mode.armed is not False
        self._place(now)
        if now <= self._battery.expires and self._battery.value:
            self.gauge.update(self._battery.value, now, self.placed and self.zone in PADS)
        if self._motor:
            self.motor = self._motor.works(now)
        if self._camera:
            self.camera = self._camera.works(now)
        if mode:
            self._watch_mode(mode)
        self.problem = problem or self._implausible(now)

    def _place(self, now: float) -> None:
        local, before = self._position.value, self._local
        silent = now > self._position.expires
        if self.zone in PADS and (silent or not self.armed):
            self._doubt_until = now + self._control.stale_seconds
        if silent or local is None:
            self.placed = False
            return
        if now <= self._doubt_until or self._origin.point is None:
            self._check_origin(before, local, now)
        origin = (0.0, 0.0, 0.0) if self._geodetic else self._origin.point
        unchecked = self._fix and now <= self._doubt_until and now > self._fix.expires
        if origin is None or unchecked:
            self._doubt_until = now + self._control.stale_seconds
            self.placed = False
            return
        if local != before or now <= self._doubt_until:
            self._local, self._frozen = local, self._frozen and local == before
            self.position = local[0] + origin[0], local[1] + origin[1], local[2] + origin[2]
            self.zone = self._site.locate(self.position, self.zone)
        if self.zone is not None:
            self.last_zone, self.entered = self.zone, now
        self._watch_for_freeze(local != before, now)
        self.placed = not self._frozen

    def _check_origin(self, before: Point | None, local: Point, now: float) -> None:
        if self._fix:
            fix = self._fix.value if now <= self._fix.expires else None
            # In flight the two readings are moments, and so metres, apart.
            if fix and (self._origin.point is None or self._site.locate(fix, None) in PADS):
                self._origin.measure(fix, local)
        elif before and not self._geodetic and (not self.armed or self.goal == self.zone == HOME):
            self._origin.follow_restart(before, local)

    def _watch_for_freeze(self, moved: bool, now: float) -> None:
        if moved or self.goal is None or self.goal == self.zone:
            self._still_units, self._still_since = self.gauge.units, math.inf
        elif self._still_units - self.gauge.units > _FROZEN_UNITS:
            self._still_since = min(self._still_since, now)
            self._frozen |= now - self._still_since >= self._brief

    def _watch_mode(self, mode: sources.Mode) -> None:
        """A change of mode is a takeover, unless it turns out to be a landing on a pad."""
        on_pad = self.zone in PADS
        if self.placed and not on_pad:
            self._taken_on_pad = False
        if not self.armed and self._taken_on_pad:
            self.taken, self._taken_on_pad = "", False
        if not self.taken and self.placed:
            if not on_pad and not self.armed:
                self.taken = "it is disarmed outside the pads, or its origin has moved"
            elif not mode.ours and (not on_pad or (self.ours and mode.armed)):
                self.taken = f"the pilot or a failsafe has it (mode: {mode.name})"
                self._taken_on_pad = on_pad
        self.ours = mode.ours and self.armed

    def _implausible(self, now: float) -> str:
        if self._frozen:
            return "its position is frozen: it burns fuel on a leg and does not move"
        if not self.placed:
            return f"its origin is unknown: {self._fix.problem(now) if self._fix else ''}"
        if now - self.gauge.changed > self._stuck_seconds:
            return "its battery reading is stuck: it has not changed in flight"
        if not self.ours:
            return WAITING_FOR_CREW
        return ""

    def _listen(
        self, role: str, source: Source, read: Callable[[Any], T | None], shared: object = False
    ) -> Channel[T]:
        channel = Channel(role, source, self._control.stale_seconds, read)
        self.channels.append(channel)
        if shared:
            self.shared.add(channel.topic)
        return channel

    def _listen_to_part(self, role: str, source: HealthSource) -> Part | None:
        if source.topic is None:
            return None
        hardware_id = source.hardware_id
        if hardware_id == PRESET:
            own = source.topic.startswith(self._aircraft.topic(""))
            hardware_id = (
                None if own and self._aircraft.namespace != "" else self._aircraft.hardware_id
            )
        control = self._control
        read = sources.health_reader(source, hardware_id)
        part = Part(role, source, control.stale_seconds, read, self._brief)
        self.channels.append(part)
        if source.kind == "diagnostic":
            self.shared.add(part.topic)
        return part
