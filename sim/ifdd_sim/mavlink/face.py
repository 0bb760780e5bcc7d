"""What ArduCopter and PX4 have in common, as seen over MAVLink."""

import math
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros.settings.geodesy import Datum
from ifdd_sim.autopilot import Firmware, Mode, State
from ifdd_sim.craft import Craft, Sample

ACCEPTED, FAILED = mav.MAV_RESULT_ACCEPTED, mav.MAV_RESULT_FAILED
SEA_LEVEL = 412.0  # metres under the site, so that the two heights cannot be mixed up unnoticed
SOUND = mav.ESTIMATOR_ATTITUDE | mav.ESTIMATOR_POS_HORIZ_REL | mav.ESTIMATOR_POS_HORIZ_ABS
_BLIND_SECONDS = 8.0  # of dead reckoning, before it lands where it is
_FORCE = 21196
_LANDED = {
    State.ON_GROUND: mav.MAV_LANDED_STATE_ON_GROUND,
    State.TAKING_OFF: mav.MAV_LANDED_STATE_TAKEOFF,
    State.IN_AIR: mav.MAV_LANDED_STATE_IN_AIR,
    State.LANDING: mav.MAV_LANDED_STATE_LANDING,
}


@dataclass(slots=True)
class Memory:
    """All that a reboot wipes."""

    booted: float
    intervals: dict[int, float]  # of each stream
    due: dict[int, float] = field(default_factory=dict)
    mode: int = 0
    failsafes: set[str] = field(default_factory=set)
    station_heard: float | None = None
    setpoint_heard: float | None = None
    satellites_seen: float = 0.0
    home_height: float = 0.0  # in the estimator's frame


class Face(ABC):
    """One aircraft's autopilot. Times are shortened by the airframe's response, as all are."""

    AUTOPILOT: ClassVar[int]
    FLIGHT: ClassVar[Firmware]
    MODES: ClassVar[Mapping[int, Mode]]  # the first of each kind is the one that it picks itself
    STOCK: ClassVar[Mapping[str, float]]
    STREAMS: ClassVar[Mapping[int, float]]  # that it sends unasked
    BOOT_SECONDS: ClassVar[float]
    REFUSAL: ClassVar[str]  # how its reasons begin

    def __init__(self, craft: Craft, datum: Datum, system: int) -> None:
        self.craft, self.datum, self.system = craft, datum, system
        self.parameters = dict(self.STOCK)
        self.has_satellites = True
        self.now = 0.0
        self.memory: Memory
        self._on = False
        self._out = bytearray()
        self._codec = mav.MAVLink(self, system, mav.MAV_COMP_ID_AUTOPILOT1)
        craft.autopilot.firmware = self.FLIGHT

    @abstractmethod
    def prepare(self, reserve: float) -> None:
        """Set the parameters that `check` asks for."""

    @abstractmethod
    def _watch(self) -> None:
        """Its failsafes, and whatever else it does by itself."""

    @abstractmethod
    def _asked_mode(self, command: Any) -> int | None:
        """The mode that a DO_SET_MODE names, unless it is refused."""

    @abstractmethod
    def _sensors(self) -> tuple[int, int]:
        """Which are enabled, and which are healthy."""

    @abstractmethod
    def _estimator(self, flags: int) -> Any: ...

    def write(self, data: bytes) -> None:
        """For the codec."""
        self._out += data

    def say(self, text: str) -> None:
        self._codec.statustext_send(mav.MAV_SEVERITY_CRITICAL, text.encode()[:50])

    def reboot(self) -> None:
        self.craft.autopilot.reboot()
        self._on = False

    def step(self, heard: Iterable[Any], now: float) -> bytes:
        """Take all that was sent on its line, and give what it sends."""
        craft, self.now = self.craft, now
        if craft.powered and not self._on:
            self.memory = Memory(now, {mav.MAVLINK_MSG_ID_HEARTBEAT: 1.0, **self.STREAMS})
            self._name_the_mode()
        self._on = craft.powered
        if not self._on:
            return b""
        cut = "link_loss" in craft.faults or "dropout" in craft.faults
        for message in () if cut else heard:
            if getattr(message, "target_system", 0) in (0, self.system):
                self._hear(message)
        self._navigate()
        self._watch()
        self._name_the_mode()
        self._stream()
        said, self._out = bytes(self._out), bytearray()
        return b"" if cut else said

    def lasted(self, since: float, seconds: float) -> bool:
        return self.now - since > seconds * self.craft.body.limits.response

    @property
    def located(self) -> bool:
        memory = self.memory
        blind = self.lasted(memory.satellites_seen, _BLIND_SECONDS)
        return self.lasted(memory.booted, self.BOOT_SECONDS) and not blind

    def refusal(self) -> str | None:
        """Why it would not arm."""
        if not self.located:
            return "Need Position Estimate"
        if self.craft.held or self.craft.fallen:
            return "Hardware safety switch"
        return self.craft.autopilot.refusal and self.craft.autopilot.refusal.split(": ")[-1]

    def switch(self, mode: int) -> None:
        self.memory.mode = mode
        self.craft.autopilot.set_mode(self.MODES[mode])

    def fail_safe(self, cause: str, mode: Mode | None) -> None:
        if cause not in self.memory.failsafes:
            self.memory.failsafes.add(cause)
            self.say(f"{cause} Failsafe")
            if mode and self.craft.autopilot.armed:
                self.craft.autopilot.set_mode(mode)

    def _name_the_mode(self) -> None:
        mode = self.craft.autopilot.mode
        if self.MODES.get(self.memory.mode) is not mode:
            self.memory.mode = next(number for number, kind in self.MODES.items() if kind is mode)

    def _navigate(self) -> None:
        craft, memory = self.craft, self.memory
        if self.has_satellites:
            memory.satellites_seen = self.now
            memory.failsafes.discard("EKF")
        elif not self.located and craft.autopilot.armed:
            self.fail_safe("EKF", Mode.LAND)
        if "failsafe" in craft.faults and craft.autopilot.armed:
            self.fail_safe("Radio", None)
        else:
            memory.failsafes.discard("Radio")

    def _hear(self, message: Any) -> None:
        kind = message.get_type()
        if kind == "HEARTBEAT":
            self._hear_station(message.get_srcSystem())
        elif kind == "COMMAND_LONG":
            result = self._obey(message)
            sender = message.get_srcSystem(), message.get_srcComponent()
            self._codec.command_ack_send(message.command, result, 0, 0, *sender)
        elif kind == "SET_POSITION_TARGET_GLOBAL_INT":
            self._aim(message)
        elif kind in ("PARAM_REQUEST_READ", "PARAM_SET") and message.param_id in self.parameters:
            if kind == "PARAM_SET":
                self.parameters[message.param_id] = self._from_wire(message)
            self._codec.param_value_send(
                message.param_id.encode(), *self._to_wire(message.param_id), len(self.STOCK), 0xFFFF
            )

    def _hear_station(self, system: int) -> None:
        self.memory.station_heard = self.now

    def _to_wire(self, name: str) -> tuple[float, int]:
        return self.parameters[name], mav.MAV_PARAM_TYPE_REAL32

    def _from_wire(self, message: Any) -> float:
        return float(message.param_value)

    def _obey(self, command: Any) -> Any:
        kind, first, autopilot = command.command, round(command.param1), self.craft.autopilot
        if kind == mav.MAV_CMD_SET_MESSAGE_INTERVAL:
            self.memory.intervals[first] = command.param2 / 1e6 if command.param2 > 0 else math.inf
            self.memory.due[first] = self.now
        elif kind == mav.MAV_CMD_REQUEST_MESSAGE and first in self.memory.intervals:
            self.memory.due[first] = self.now
        elif kind == mav.MAV_CMD_DO_SET_MODE:
            if (mode := self._asked_mode(command)) is None:
                return FAILED
            self.switch(mode)
        elif kind == mav.MAV_CMD_RUN_PREARM_CHECKS:
            self._may_arm()
        elif kind == mav.MAV_CMD_COMPONENT_ARM_DISARM and first:
            if not autopilot.armed and not (self._may_arm() and self._arm()):
                return FAILED
        elif kind == mav.MAV_CMD_COMPONENT_ARM_DISARM:
            if command.param2 == _FORCE:
                self.craft.fallen |= self.craft.body.airborne
            elif self._landed_state() != mav.MAV_LANDED_STATE_ON_GROUND:
                return FAILED
            autopilot.disarm()
        else:
            return mav.MAV_RESULT_UNSUPPORTED
        return ACCEPTED

    def _may_arm(self) -> bool:
        if reason := self.refusal():
            self.say(self.REFUSAL + reason)
        return not reason

    def _arm(self) -> bool:
        autopilot = self.craft.autopilot
        autopilot.home, self.memory.home_height = self.craft.body.position, autopilot.local[2]
        return autopilot.arm() is None

    def _aim(self, target: Any) -> None:
        if target.coordinate_frame != mav.MAV_FRAME_GLOBAL_INT:
            return
        autopilot, velocity = self.craft.autopilot, (target.vy, target.vx, -target.vz)
        if target.type_mask & mav.POSITION_TARGET_TYPEMASK_X_IGNORE:
            autopilot.aim(autopilot.local, velocity)
            return
        east, north = self.datum.to_site(target.lat_int / 1e7, target.lon_int / 1e7)
        x, y, z = autopilot.origin
        bare = target.type_mask & mav.POSITION_TARGET_TYPEMASK_VX_IGNORE
        autopilot.aim((east - x, north - y, target.alt - SEA_LEVEL - z), None if bare else velocity)

    def _stream(self) -> None:
        memory, sample = self.memory, None
        for kind, interval in memory.intervals.items():
            due = memory.due.get(kind, self.now)
            if interval < math.inf and self.now >= due - 1e-6:
                memory.due[kind] = max(due + interval, self.now)
                sample = sample or self.craft.sense()
                if message := self._compose(kind, sample):
                    self._codec.send(message)

    def _compose(self, kind: int, sample: Sample) -> Any:
        if kind == mav.MAVLINK_MSG_ID_HEARTBEAT:
            return self._heartbeat()
        if kind == mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT:
            return self._position(sample)
        if kind == mav.MAVLINK_MSG_ID_SYS_STATUS:
            enabled, healthy = self._sensors()
            known = math.isfinite(sample.charge) and self.lasted(self.memory.booted, 2.0)
            percent = self._percent(sample.charge) if known else -1
            pack = round(sample.volts * 1e3), -1, percent
            return mav.MAVLink_sys_status_message(enabled, enabled, healthy, 0, *pack, *(0,) * 6)
        if kind == mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE:
            return mav.MAVLink_extended_sys_state_message(0, self._landed_state())
        if kind == mav.MAVLINK_MSG_ID_ATTITUDE:
            return mav.MAVLink_attitude_message(self._milliseconds(), *(0.01,) * 6)
        estimator = self._estimator(SOUND if self.located else mav.ESTIMATOR_ATTITUDE)
        return estimator if kind == estimator.id else None

    def _percent(self, charge: float) -> int:
        return math.floor(100 * charge)

    def _milliseconds(self) -> int:
        return round(1e3 * (self.now - self.memory.booted))

    def _landed_state(self) -> Any:
        state = self.craft.autopilot.state
        spooling = state is State.TAKING_OFF and not self.craft.body.airborne
        return _LANDED[State.ON_GROUND if spooling else state]

    def _heartbeat(self) -> Any:
        armed, memory = self.craft.autopilot.armed, self.memory
        status = mav.MAV_STATE_ACTIVE if armed else mav.MAV_STATE_STANDBY
        return mav.MAVLink_heartbeat_message(
            mav.MAV_TYPE_QUADROTOR,
            self.AUTOPILOT,
            mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED | mav.MAV_MODE_FLAG_SAFETY_ARMED * armed,
            memory.mode,
            mav.MAV_STATE_CRITICAL if memory.failsafes else status,
            3,
        )

    def _position(self, sample: Sample) -> Any:
        if not math.isfinite(sample.site[0]):
            return None
        found = self.lasted(self.memory.booted, self.BOOT_SECONDS)
        latitude, longitude = self.datum.to_geodetic(*sample.site[:2]) if found else (0, 0)
        height, (east, north, up) = sample.local[2], sample.velocity
        return mav.MAVLink_global_position_int_message(
            self._milliseconds(),
            round(latitude * 1e7),
            round(longitude * 1e7),
            round(1e3 * (SEA_LEVEL + self.craft.autopilot.origin[2] + height)),
            round(1e3 * (height - self.memory.home_height)),
            *(max(-32767, min(32767, round(100 * speed))) for speed in (north, east, -up)),
            round(100 * (90 - math.degrees(self.craft.body.heading))) % 36000,
        )
