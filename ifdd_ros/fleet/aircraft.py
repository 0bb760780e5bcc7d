"""All that is known about one aircraft, from its readings."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

from ifdd_ros.errors import InputError
from ifdd_ros.fleet import sources
from ifdd_ros.fleet.channel import Channel, Part
from ifdd_ros.fleet.gauge import Gauge
from ifdd_ros.fleet.locator import Locator
from ifdd_ros.fleet.origins import REBOOT_SECONDS, ZERO, MeasuredOrigin, Origin, ReckonedOrigin
from ifdd_ros.fleet.site import Site
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.sources import PRESET, HealthSource, Source
from ifdd_ros.settings.stacks import Stack

T = TypeVar("T")
WAITING_FOR_CREW = "it waits for the crew to arm it and hand it over"
_STUCK_SECONDS, _STUCK_STEPS, _STUCK_CHARGE = 60.0, 1.5, 0.03  # in the air with no change in charge


class Tracker:
    """Feed its `channels`, call `update`, and read. While `problem` is set the rest may be old."""

    def __init__(
        self,
        settings: Settings,
        site: Site,
        index: int,
        ignored: Collection[str] = (),
        commanded: bool = True,
    ) -> None:
        """Only whoever `commanded` an aircraft knows enough to work out where it rebooted."""
        aircraft, control = settings.aircraft[index], settings.control
        self.name = aircraft.name
        self.problem = "nothing has been heard"
        self.position: Point | None = None  # in the site frame
        self.zone: int | None = None  # None between zones
        self.placed = False  # the position is fresh and believed
        self.motor = self.camera = self.armed = True
        self.taken = ""  # why it stays out until the operator lets it back
        self.goal: int | None = None  # set by whoever commands it
        self.channels: list[Channel[Any]] = []
        self.shared: set[str] = set()  # topics on which a message may be about something else

        self._aircraft, self._control, self._site = aircraft, control, site
        stack, step = aircraft.sources(), control.step_seconds
        self.gauge = Gauge(stack.battery, settings.mission.fuel, step)
        read_battery = sources.battery_reader(stack.battery, f"aircraft[{index}].battery")
        self._battery = self._listen("battery", stack.battery, read_battery, stack.battery.pack)
        commanded &= control.mode == "command" and not control.lockstep
        self.locator = self._listen_to_position(index, stack, commanded)
        self._motor = self._listen_to_part("motor", stack.motor)
        self._camera = self._listen_to_part("camera", stack.camera)
        self._mode = None
        if stack.mode.topic and stack.mode.topic not in ignored and control.mode == "command":
            read_mode = sources.mode_reader(stack.mode, aircraft.hardware_id)
            self._mode = self._listen("mode", stack.mode, read_mode, stack.mode.kind != "field")
        for channel in self.channels:
            if not getattr(stack, channel.role).stale_seconds:
                channel.slowest_period = aircraft.preset().slow.get(channel.role, 0)
        self.ours = self._mode is None  # it is armed, and in a mode that follows our goals
        self._taken_on_pad = False
        optional = [part for part in (self._motor, self._camera) if part and part.by_age]
        self._needed = [c for c in self.channels if c.role != "fix" and c not in optional]
        slowest_change = _STUCK_CHARGE / self.gauge.unit * step
        self._stuck_seconds = max(_STUCK_SECONDS, _STUCK_STEPS * step, slowest_change)

    @property
    def origin(self) -> Point | None:
        return self.locator.origin.point

    @origin.setter
    def origin(self, point: Point) -> None:
        self.locator.origin.point = point

    @property
    def reckoned(self) -> bool:
        """No satellite fix tells where its origin is."""
        return isinstance(self.locator.origin, ReckonedOrigin)

    @property
    def restarted(self) -> bool:
        """Its origin has moved, and only this server knows."""
        return self.reckoned and self.origin != (self._aircraft.origin or ZERO)

    @property
    def lost(self) -> bool:
        return self.locator.origin.lost

    @property
    def last_zone(self) -> int | None:
        return self.locator.last_zone

    @property
    def fuel(self) -> int:
        return self.gauge.fuel

    @property
    def charge(self) -> float:
        return self.gauge.charge

    @property
    def heard(self) -> bool:
        """Every source has spoken, whether or not it made sense."""
        return all(channel.heard for channel in self.channels)

    def release(self) -> None:
        """The operator vouches for it."""
        self.taken, self._battery.distrusted = "", False

    def update(self, now: float) -> None:
        locator, battery, problem = self.locator, self._battery, ""
        for channel in self._needed:
            if now > channel.expires:
                problem = channel.problem(now)
                break
        mode = self._mode.value if self._mode and now <= self._mode.expires else None
        if mode:
            self.armed = mode.armed is not False
        silent = now - battery.received > min(battery.stale_seconds, REBOOT_SECONDS / 2)
        if silent or not self.armed:
            locator.origin.interrupt()
        locator.update(now, self.goal, self.armed, bool(self.taken), self.gauge.units)
        self.position, self.zone, self.placed = locator.position, locator.zone, locator.placed
        if now <= battery.expires and battery.value:
            self.gauge.update(battery.value, now, self.placed and self._rests())
        if self._motor:
            self.motor = self._motor.works(now)
        if self._camera:
            self.camera = self._camera.works(now)
        if mode:
            self._watch_mode(mode)
        if self.lost:
            pads = " or ".join(f"found_at_{self._site.names[zone]}" for zone in self._site.pads)
            self.taken = f"it may have rebooted unseen: put it on its own pad, and call {pads}"
        self.problem = problem or self._implausible(now)

    def _rests(self) -> bool:
        return self.position is not None and self._site.has_ground(self.position, self.zone)

    def _watch_mode(self, mode: sources.Mode) -> None:
        """A change of mode is a takeover, unless it turns out to be a landing on a pad."""
        on_pad = self.zone in self._site.pads
        if self.placed and not on_pad:
            self._taken_on_pad = False
        if not self.armed and self._taken_on_pad:
            self.taken, self._taken_on_pad = "", False
        if not self.taken and self.position:
            if self.placed and not on_pad and not self.armed:
                self.taken = "it is disarmed outside the pads, or its origin has moved"
            elif not mode.ours and self.armed and (not on_pad or (self.ours and mode.armed)):
                self.taken = f"the pilot or a failsafe has it (mode: {mode.name})"
                self._taken_on_pad = on_pad
        self.ours = mode.ours and self.armed

    def _implausible(self, now: float) -> str:
        if not self.placed:
            return self.locator.problem(now)
        if now - self.gauge.changed > self._stuck_seconds:
            return "its battery reading is stuck: it has not changed in flight"
        return "" if self.ours else WAITING_FOR_CREW

    def _listen(
        self, role: str, source: Source, read: Callable[[Any], T | None], shared: object = False
    ) -> Channel[T]:
        channel = Channel(role, source, self._control.stale_seconds, read)
        self.channels.append(channel)
        if shared:
            self.shared.add(channel.topic)
        return channel

    def _listen_to_position(self, index: int, stack: Stack, commanded: bool) -> Locator:
        aircraft, site, geodetic = self._aircraft, self._site, stack.position.frame == "geodetic"
        if geodetic and site.datum is None:
            raise InputError(
                f"aircraft[{index}].position.frame: geodetic needs a zone's latitude and longitude"
            )
        read = sources.position_reader(stack.position, site.datum)
        readings, origin = self._listen("position", stack.position, read), aircraft.origin
        wanted = origin is None or aircraft.fix.topic != PRESET
        kept = Origin(origin or ZERO)
        if wanted and site.datum and stack.fix.topic and not geodetic:
            fix = self._listen("fix", stack.fix, sources.position_reader(stack.fix, site.datum))
            kept = MeasuredOrigin(origin, site, fix)
        elif commanded and not geodetic:
            east, north, _ = site.lanes[index]
            pads = [(x + east, y + north, z) for x, y, z in site.centres[: len(site.pads)]]
            kept = ReckonedOrigin(origin or ZERO, site, self._control, pads)
        return Locator(site, self._control, readings, kept, geodetic)

    def _listen_to_part(self, role: str, source: HealthSource) -> Part | None:
        if source.topic is None:
            return None
        aircraft, control, hardware_id = self._aircraft, self._control, source.hardware_id
        if hardware_id == PRESET:
            own = aircraft.namespace != "" and source.topic.startswith(aircraft.topic(""))
            hardware_id = None if own else aircraft.hardware_id
        hold = min(control.stale_seconds, control.step_seconds / 4)
        read = sources.health_reader(source, hardware_id)
        part = Part(role, source, control.stale_seconds, read, hold)
        self.channels.append(part)
        if source.kind == "diagnostic":
            self.shared.add(part.topic)
        return part
