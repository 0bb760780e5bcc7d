"""One autopilot's messages, as readings and as what is known of it."""

import math
from collections import deque
from collections.abc import Iterator
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros.links.mavlink.firmware import Firmware
from ifdd_ros.settings.geodesy import Datum, Point
from ifdd_ros.vehicle.readings import Battery, Fix, Health, Position, Reading

SILENCE_SECONDS = 3.0
_NO_VOLTS = 0xFFFF
_REORDERED_MS = 2000  # a clock that goes back by more than this has rebooted
_TWIN_REBOOTS, _TWIN_SECONDS = 3, 10.0  # nothing boots so often: it is two autopilots
_STILL_SPEED = 0.2  # m/s
_FALLING = 100  # cm/s
_NEAR_GROUND = 2.0  # metres


class Pulse:
    """The heartbeat, and whether it stands on the ground."""

    def __init__(self) -> None:
        self.heard = -math.inf
        self.mode = -1
        self.armed = self.failsafe = False
        self._landed: bool | None = None
        self._landed_heard = self.spoke = -math.inf
        self._longest_pause = 0.0  # since the last heartbeat

    def hear(self, now: float) -> None:
        """Of any message."""
        self._longest_pause, self.spoke = self.pause(now), now

    def pause(self, now: float) -> float:
        """The longest silence since its mode was last heard."""
        return max(self._longest_pause, now - self.spoke)

    def beat(self, message: Any, now: float) -> None:
        self._longest_pause = 0.0
        self.heard, self.mode = now, message.custom_mode
        self.armed = bool(message.base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED)
        self.failsafe = message.system_status in (mav.MAV_STATE_CRITICAL, mav.MAV_STATE_EMERGENCY)

    def touch(self, message: Any, now: float) -> None:
        if message.landed_state != mav.MAV_LANDED_STATE_UNDEFINED:
            self._landed = message.landed_state == mav.MAV_LANDED_STATE_ON_GROUND
            self._landed_heard = now

    def landed(self, now: float) -> bool | None:
        """None while it is armed, and has not said."""
        if not self.armed:
            return True
        return self._landed if now - self._landed_heard <= SILENCE_SECONDS else None


class Navigation:
    """Its place in the site frame. That comes from latitude and longitude, so no reboot moves it.

    Heights count from where it was armed, which is `floor` high.
    """

    def __init__(self, datum: Datum, floor: float) -> None:
        self.datum, self._floor = datum, floor
        self.position: Point | None = None
        self.velocity: Point = 0.0, 0.0, 0.0
        self.heard = self._sound_until = -math.inf
        self.moved = math.inf  # when it was last seen moving, or well above its pad
        self.sea_level = 0.0  # how far that lies under the site's zero
        self.heading: float | None = None
        self._boot_ms = 0
        self._reboots: deque[float] = deque([-math.inf] * _TWIN_REBOOTS, _TWIN_REBOOTS)
        self._flying = False

    @property
    def rebooted(self) -> float:
        """When it last did."""
        return self._reboots[-1]

    def has_twin(self, now: float) -> bool:
        return now - self._reboots[0] < _TWIN_SECONDS

    def is_known(self, now: float) -> bool:
        return now - self.heard <= SILENCE_SECONDS and now <= self._sound_until

    def judge(self, message: Any, now: float) -> None:
        """Take the estimator's flags, which both firmwares number alike."""
        sound = message.flags & mav.ESTIMATOR_POS_HORIZ_ABS
        sound = sound and not message.flags & mav.ESTIMATOR_CONST_POS_MODE * self._flying
        self._sound_until = now + 2 * SILENCE_SECONDS if sound else -math.inf

    def read(self, message: Any, now: float, armed: bool) -> Iterator[Reading]:
        back = self._boot_ms - message.time_boot_ms
        if 0 < back <= _REORDERED_MS:
            return
        self._boot_ms = message.time_boot_ms
        if back > 0:
            self._reboots.append(now)
            self._sound_until = -math.inf
        if now > self._sound_until or not (message.lat or message.lon) or self.has_twin(now):
            return
        # Home moves at each arming, so until then the height over it means nothing.
        self._flying = armed or (self._flying and message.vz > _FALLING)
        height = message.relative_alt / 1e3 if self._flying else 0.0
        latitude, longitude = message.lat / 1e7, message.lon / 1e7
        self.position = (*self.datum.to_site(latitude, longitude), self._floor + height)
        self.velocity = message.vy / 100, message.vx / 100, -message.vz / 100
        self.heard, self.sea_level = now, message.alt / 1e3 - self.position[2]
        if math.hypot(*self.velocity) > _STILL_SPEED or height > _NEAR_GROUND:
            self.moved = now
        if message.hdg <= 36000:
            self.heading = math.remainder(math.radians(90 - message.hdg / 100), math.tau)
        yield Position(*self.position)
        yield Fix(latitude, longitude, height)


class Condition:
    """Its pack, its motors and its own checks."""

    def __init__(self, by_volts: bool) -> None:
        self.heard = -math.inf
        self.gauged = self.motors_reported = self.armable = False
        self.most_volts = 0.0
        self.packs: set[int] = set()
        self.motor_failed = False  # the flag comes and goes, so it is kept until a reboot
        self._by_volts = by_volts

    def read(self, message: Any, now: float, firmware: Firmware, armed: bool) -> Iterator[Reading]:
        self.heard = now
        enabled, healthy = (
            message.onboard_control_sensors_enabled,
            message.onboard_control_sensors_health,
        )
        self.armable = bool(healthy & mav.MAV_SYS_STATUS_PREARM_CHECK) or (
            not firmware.always_checks and not enabled & mav.MAV_SYS_STATUS_PREARM_CHECK
        )
        self.motors_reported = bool(enabled & firmware.motor_bit)
        failed = self.motors_reported and not healthy & firmware.motor_bit
        self.motor_failed |= failed and armed
        volts = message.voltage_battery / 1e3 if 0 < message.voltage_battery < _NO_VOLTS else None
        charge = message.battery_remaining / 100 if 0 <= message.battery_remaining <= 100 else None
        self.most_volts = max(self.most_volts, volts or 0.0)
        self.gauged = (volts if self._by_volts else charge) is not None
        if self.gauged:
            yield Battery(charge, volts)
        if self.motors_reported:
            yield Health("motor", not (failed or self.motor_failed))
