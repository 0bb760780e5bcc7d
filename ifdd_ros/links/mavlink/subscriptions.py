"""Asking an autopilot for its streams and its parameters, slowly enough for a shared radio."""

import math
import struct
from collections import Counter
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros.links.mavlink import audit
from ifdd_ros.links.mavlink.commands import Commands
from ifdd_ros.links.mavlink.firmware import PX4, Firmware

POSITION_SECONDS = 0.2
_SPACING = 0.05  # seconds between two requests
_REPEAT_SECONDS = 3.0
_LATE = 3  # intervals without a message
_CHATTER = 5  # messages of a kind that show it to be a stream
_REFRESH_SECONDS, _HASTY_SECONDS = 2.0, 0.25  # for each parameter, in turn


class Streams:
    """Asks for whatever has stopped coming, as it all does when ArduCopter reboots."""

    def __init__(self, firmware: Firmware, exclusive: bool) -> None:
        """On an `exclusive` line nobody else listens, so the rest is switched off to make room."""
        self._intervals = {
            mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: POSITION_SECONDS,
            mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE: 0.5,
            mav.MAVLINK_MSG_ID_SYS_STATUS: 0.5,
            firmware.estimator: 1.0,
            mav.MAVLINK_MSG_ID_BATTERY_STATUS: 2.0,
        }
        self._heard: dict[int, float] = {}
        self._asked: dict[int, float] = {}
        self._chatter: Counter[int] | None = Counter() if exclusive else None
        self._last = -math.inf

    def hear(self, kind: int, now: float) -> None:
        self._heard[kind] = now

    def overhear(self, kind: int) -> None:
        if self._chatter is not None:
            self._chatter[kind] += 1

    def ask(self, commands: Commands, now: float) -> None:
        if abs(now - self._last) < _SPACING:
            return
        self._last = now
        for kind, interval in self._intervals.items():
            asked = self._asked.get(kind)
            late = now - self._heard.get(kind, -math.inf) > _LATE * interval
            if asked is None or (late and now - asked > _REPEAT_SECONDS):
                self._asked[kind] = now
                commands.post(mav.MAV_CMD_SET_MESSAGE_INTERVAL, kind, interval * 1e6)
                return
        if self._chatter:
            [(kind, count)] = self._chatter.most_common(1)
            if count >= _CHATTER:
                del self._chatter[kind]
                commands.post(mav.MAV_CMD_SET_MESSAGE_INTERVAL, kind, -1)


class Parameters:
    """Reads those that the audit needs, and then each again in turn, since people change them."""

    def __init__(self, firmware: Firmware) -> None:
        self.values: dict[str, float] = {}
        self._wanted = audit.parameters(firmware)
        self.missing = list(self._wanted)
        self._bytewise = firmware is PX4  # it puts an integer's own bytes where the float goes
        self._turn, self._last = 0, -math.inf

    def hear(self, message: Any) -> bool:
        """Whether anything has changed."""
        name, value = message.param_id, message.param_value
        if self._bytewise and message.param_type != mav.MAV_PARAM_TYPE_REAL32:
            [value] = struct.unpack("<i", struct.pack("<f", value))
        known = any(name in names for names in self._wanted)
        if not known or not math.isfinite(value) or self.values.get(name) == value:
            return False
        self.values[name] = value
        self.missing = [names for names in self.missing if name not in names]
        return True

    def ask(self, commands: Commands, now: float, hasty: bool) -> None:
        pause = _HASTY_SECONDS if hasty else _REFRESH_SECONDS
        if self.missing:
            pause = max(_SPACING, _HASTY_SECONDS / len(self.missing))
        if abs(now - self._last) >= pause:
            self._last, self._turn = now, self._turn + 1
            asking = self.missing or [(name,) for name in self.values]
            for name in asking[self._turn % len(asking)]:
                commands.read_parameter(name)
