"""All that is known about one aircraft, from its readings."""

import math
from collections.abc import Collection
from typing import Any, NamedTuple

from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.sources import PRESET, HealthSource, Source
from ifdd_ros.vehicle import sources
from ifdd_ros.vehicle.channel import Channel, Part
from ifdd_ros.vehicle.frame import ZERO
from ifdd_ros.vehicle.gauge import Gauge
from ifdd_ros.vehicle.locator import Locator
from ifdd_ros.vehicle.phase import FLYING, Phase
from ifdd_ros.vehicle.readings import BadReading, Battery, Mode
from ifdd_ros.vehicle.reasons import Code, Reason
from ifdd_ros.vehicle.wire import REPORT_TOPIC, Report

_SPANS_A_PACK = 10
_STANDING = Phase.READY, Phase.DISARM, Phase.DOWN


class Estimate(NamedTuple):
    """One aircraft at one moment. While there is a `problem`, the rest may be old."""

    position: Point | None = None  # the last that was believed, in the site frame
    known: bool = False  # it still is
    velocity: Point = ZERO
    airborne: bool = False
    charge: float = math.nan
    drain: float = math.nan  # the share of a pack that a second has taken of late
    motor: bool | None = None  # None where nothing reports on it
    camera: bool | None = None
    mode: Mode | None = None
    report: Report | None = None  # from its onboard node, if it has one
    problem: Reason | None = Code.UNHEARD.of()


class _Reports:
    """Reads each of an onboard node's reports once, however often it is repeated."""

    def __init__(self) -> None:
        self._text: str | None = None
        self._report: Report | None = None

    def __call__(self, message: Any) -> Report | None:
        if isinstance(message, Report):
            return message
        if message.data != self._text:
            try:
                self._text, self._report = message.data, Report.decode(message.data)
            except ValueError as error:
                raise BadReading(str(error)) from None
        return self._report


class Estimator:
    """Feed its `channels`, and `update`."""

    def __init__(
        self, settings: Settings, index: int, pads: dict[str, Point], ignored: Collection[str] = ()
    ) -> None:
        """`pads` are its own places on the ground. `ignored` mode topics cannot be listened to."""
        one, control = settings.aircraft[index], settings.control
        stack, stale = one.sources(), control.stale_seconds
        slow = one.preset().slow
        self.locator = Locator(settings, index, pads)
        self.gauge = _gauge(settings, index)
        read_battery = sources.battery_reader(stack.battery, f"aircraft[{index}].battery")
        self._battery: Channel[Battery] = Channel(
            "battery", stack.battery, stale, read_battery, slow.get("battery", 0)
        )
        self._motor = _part(settings, index, "motor", stack.motor)
        self._camera = _part(settings, index, "camera", stack.camera)
        self._mode: Channel[Mode] | None = None
        if stack.mode.topic and stack.mode.topic not in ignored and control.mode == "command":
            read_mode = sources.mode_reader(stack.mode, one.hardware_id)
            self._mode = Channel("mode", stack.mode, stale, read_mode, slow.get("mode", 0))
        flight = Source(f"{one.name}/{REPORT_TOPIC}", "std_msgs/msg/String")
        self.reports: Channel[Report] = Channel("flight", flight, stale, _Reports())
        heard = self._battery, *self.locator.channels, self._motor, self._camera, self._mode
        self.channels: list[Channel[Any]] = [channel for channel in heard if channel]
        self._needed = [
            c for c in self.channels if c.role != "fix" and not (isinstance(c, Part) and c.by_age)
        ]
        # A message on one of these may be about something else, so the latest is not enough.
        self.shared = {
            source.topic
            for source in (stack.motor, stack.camera, stack.mode)
            if source.kind == "diagnostic"
        } | ({stack.battery.topic} if stack.battery.pack else set())
        self._gauged = -math.inf
        self._perch_height = _perch_height(settings)

    def update(self, now: float, on_a_leg: bool = False, launching: bool = False) -> Estimate:
        """Whoever commands it says whether it should be moving, or may be leaving the ground."""
        locator, gauge, problem = self.locator, self.gauge, None
        mode, report = self._mode.fresh(now) if self._mode else None, self.reports.fresh(now)
        for channel in self._needed:
            if now > channel.expires and not (report and channel is self._mode):
                problem = channel.problem(now)
                break
        on_ground = _on_ground(mode, report, launching)
        if report and report.origin and locator.position is None:  # as under an earlier server
            if on_ground is False:
                locator.anchor(report.origin)
            elif locator.satellite:  # a fix gives the rest
                locator.origin.lift(report.origin[2])
        elif locator.satellite and report and report.origin and not (on_ground or report.unsure):
            locator.satellite.heed(report.origin)
        locator.update(now, on_ground, on_a_leg, gauge.charge)
        doubted = locator.weigh(report, now)
        airborne = self._is_airborne(on_ground, report)
        if self._battery.received != self._gauged and (pack := self._battery.fresh(now)):
            self._gauged = self._battery.received
            gauge.update(pack, self._gauged, not airborne)
        return Estimate(
            locator.reckoned(now) if airborne else locator.position,
            locator.problem is None and not doubted,  # its node may have seen more than we have
            locator.track.velocity,
            airborne,
            gauge.charge,
            gauge.drain.recent,
            self._motor.works(now) if self._motor else None,
            self._camera.works(now) if self._camera else None,
            mode,
            report,
            problem or locator.problem or gauge.problem,
        )

    def _is_airborne(self, on_ground: bool | None, report: Report | None) -> bool:
        if on_ground is not None or (report and report.phase is Phase.ARM):
            return on_ground is False
        position, frame = self.locator.position, self.locator.frame
        if position is None:
            return False
        if (floor := frame.floor(position)) is None:
            return position[2] >= self._perch_height
        return position[2] - floor > frame.tolerance

    def vouch(self, clocks: bool = True, pack: bool = True) -> None:
        """The operator's word that what was wrong is mended, and perhaps its clocks and pack."""
        for channel in self.channels:
            channel.distrusted = False
            if clocks:
                channel.timing.forgive()
        if pack:
            self.gauge.vouch()
        self.locator.forgive()

    def remarks(self) -> list[Reason]:
        """What she should know, though it grounds nobody."""
        remarks = [Code.FLAT_VOLTAGE.of()] if self.gauge.volts.flat else []
        if self._battery.passed_over:
            remarks.append(Code.SECOND_PACK.of(topic=self._battery.topic))
        return remarks


def _on_ground(mode: Mode | None, report: Report | None, launching: bool) -> bool | None:
    """What is known apart from its height. A word that it stands may be late once it launches."""
    flown = report and report.phase in FLYING and report.phase not in (Phase.PILOT, Phase.LAND)
    if flown:  # a mode that is sent only as it changes may have been lost
        return False
    if mode and mode.armed is False and not launching:
        return True
    return True if report and report.phase in _STANDING and not launching else None


def _gauge(settings: Settings, index: int) -> Gauge:
    source = settings.aircraft[index].sources().battery
    if settings.posts:
        able = settings.performances()[index]
        return Gauge(
            source, able.drain, able.endurance / _SPANS_A_PACK, settings.ground.docks, True
        )
    step = settings.control.step_seconds
    return Gauge(source, (source.full - source.reserve) / settings.mission.fuel / step, step)


def _perch_height(settings: Settings) -> float:
    """Under this height away from the pads, it has landed. Only Rescue's relay ever should."""
    if settings.mission.name != "rescue":
        return -math.inf
    base, *nodes = (settings.zones[name] for name in settings.mission.zone_names)
    heights = [zone.position[2] if zone.position else zone.height or 0.0 for zone in (base, *nodes)]
    return (heights[0] + min(heights[1:])) / 2


def _part(settings: Settings, index: int, role: str, source: HealthSource) -> Part | None:
    if source.topic is None:
        return None
    one, control, hardware_id = settings.aircraft[index], settings.control, source.hardware_id
    if hardware_id == PRESET:
        own = one.namespace != "" and source.topic.startswith(one.topic(""))
        hardware_id = None if own else one.hardware_id
    hold = min(control.stale_seconds, control.step_seconds / 4)
    read = sources.health_reader(role, source, hardware_id)
    slowest = one.preset().slow.get(role, 0)
    return Part(role, source, control.stale_seconds, read, slowest, hold)
