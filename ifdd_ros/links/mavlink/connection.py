"""One MAVLink connection, for all the aircraft on it. It reopens itself for ever."""

import math
import select
from collections import deque
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros.links.mavlink.ports import Address, Port

GROUND_STATION = 255  # the system whose silence starts ArduPilot's failsafe
BYSTANDER = 254  # for one that only listens, so that its leaving starts none
_HEARTBEAT_SECONDS = 1.0
_REOPEN_SECONDS = 1.0
_DEAD_SECONDS = 10.0  # a TCP peer that lost its power never says so
_MAX_READS = 256  # at a time, so that a flood cannot stop the loop
_MAX_WAITING = 512
_WANTED = frozenset(
    getattr(mav, f"MAVLINK_MSG_ID_{name}")
    for name in (
        "HEARTBEAT",
        "SYS_STATUS",
        "GLOBAL_POSITION_INT",
        "EXTENDED_SYS_STATE",
        "EKF_STATUS_REPORT",
        "ESTIMATOR_STATUS",
        "BATTERY_STATUS",
        "STATUSTEXT",
        "COMMAND_ACK",
        "PARAM_VALUE",
    )
)


class _Codec(mav.MAVLink):  # type: ignore[misc]
    """Decodes only what a link reads. Of the rest it gives the system and the message's id."""

    def decode(self, frame: bytearray) -> Any:
        if frame[0] == mav.PROTOCOL_MARKER_V2:
            system, component, kind = frame[5], frame[6], int.from_bytes(frame[7:10], "little")
        else:
            system, component, kind = frame[3:6]
        if component != mav.MAV_COMP_ID_AUTOPILOT1:
            return system, None
        return super().decode(frame) if kind in _WANTED else (system, kind)


class Connection:
    def __init__(self, address: Address, system: int) -> None:
        self.address, self.system = address, system
        self.trouble = ""  # why it is not open
        self.inboxes: dict[int, deque[Any]] = {}  # by system; an int is an unwanted message's id
        self.users = 0  # links
        self._beats: dict[int, float] = {}  # when each system was last heard
        self._codec = _Codec(self, system, mav.MAV_COMP_ID_MISSIONPLANNER)
        self._codec.robust_parsing = True
        self._port: Port | None = None
        self._polled = self._opened = self._heard = self._beat = -math.inf

    def poll(self, now: float) -> None:
        """Sort what has come into the inbox of each autopilot that has sent a heartbeat."""
        if now == self._polled:
            return
        self._polled = now
        try:
            if self._port is None and abs(now - self._opened) >= _REOPEN_SECONDS:
                self._opened = self._heard = now
                self._port = self.address.open()
            self._read(now)
        except OSError as error:
            self._break(error)
        if self.address.kind == "tcp" and now - self._heard > _DEAD_SECONDS:
            self.close()
        if abs(now - self._beat) >= _HEARTBEAT_SECONDS:
            self._beat = now
            station = mav.MAV_TYPE_GCS, mav.MAV_AUTOPILOT_INVALID, 0, 0, mav.MAV_STATE_ACTIVE, 3
            self.send(mav.MAVLink_heartbeat_message(*station))

    def systems(self, now: float) -> set[int]:
        """Those whose last heartbeat has come."""
        return {system for system, at in self._beats.items() if now - at < 1.5 * _HEARTBEAT_SECONDS}

    def wait(self, seconds: float) -> bool:
        """Whether something came in that time. This alone may be called from another thread."""
        try:
            port = self._port
            return bool(select.select([port] if port else [], [], [], seconds)[0])
        except (OSError, ValueError):  # it was closed meanwhile
            return False

    def _read(self, now: float) -> None:
        for _ in range(_MAX_READS):
            if not (data := self._port and self._port.read()):
                return
            self._heard, self.trouble = now, ""
            for message in self._codec.parse_buffer(data) or ():
                self._sort(message, now)

    def _sort(self, message: Any, now: float) -> None:
        if isinstance(message, tuple):
            system, message = message
        elif isinstance(message, mav.MAVLink_bad_data):
            return
        else:
            system = message.get_srcSystem()
            if getattr(message, "autopilot", None) not in (None, mav.MAV_AUTOPILOT_INVALID):
                self.inboxes.setdefault(system, deque(maxlen=_MAX_WAITING))
                self._beats[system] = now
        if message is not None and system in self.inboxes:
            self.inboxes[system].append(message)

    def send(self, message: Any) -> None:
        self._codec.send(message)

    def write(self, data: bytes) -> None:
        """For the codec."""
        try:
            if self._port:
                self._port.write(data)
        except OSError as error:
            self._break(error)

    def _break(self, error: OSError) -> None:
        self.trouble = error.strerror or str(error)
        self.close()

    def close(self) -> None:
        if self._port:
            self._port.close()
        self._port = None
