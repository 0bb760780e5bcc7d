"""Each flight stack's messages, quirks and all, as read in its own source.

Messages are plain objects with the fields of the real types. Nothing here uses the server's
field paths, frames or vendor scales, so that a mistake in either shows against the other.
"""

import math
from collections.abc import Callable
from types import SimpleNamespace as Fields
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.settings.geodesy import Datum, Point
from ifdd_ros.settings.site import Aircraft
from ifdd_ros.settings.sources import PRESET, HealthSource, Source
from ifdd_sim.autopilot import Mode
from ifdd_sim.craft import Craft

NAN = math.nan
OK, ERROR = b"\x00", b"\x02"
_FRAMES = {"ardupilot_dds": "base_link", "aerostack2": "earth", "crazyswarm2": "world"}
_COPTER_MODES = {Mode.GUIDED: 4, Mode.HOLD: 5, Mode.PILOT: 5, Mode.RETURN: 6, Mode.LAND: 9}
PX4_MODES = {
    Mode.GUIDED: "OFFBOARD",
    Mode.HOLD: "POSCTL",
    Mode.PILOT: "POSCTL",
    Mode.RETURN: "AUTO.RTL",
    Mode.LAND: "AUTO.LAND",
}
_POSE = "geometry_msgs/msg/PoseStamped"
_SETPOINTS = {
    "standard": {"setpoint": _POSE, "setpoint_velocity": "geometry_msgs/msg/TwistStamped"},
    "mavros": {
        "mavros/setpoint_position/local": _POSE,
        "mavros/setpoint_raw/local": "mavros_msgs/msg/PositionTarget",
    },
    "aerostack2": {"motion_reference/pose": _POSE},
    "px4": {"fmu/in/trajectory_setpoint": "px4_msgs/msg/TrajectorySetpoint"},
    "ardupilot_dds": {"ap/cmd_gps_pose": "ardupilot_msgs/msg/GlobalPosition"},
    "crazyswarm2": {"cmd_position": "crazyflie_interfaces/msg/Position"},
}
_MOTORS = "motor outputs / control"


class Stamped(NamedTuple):
    """A `Sample`, and when it was taken."""

    stamp: Fields
    local: Point
    site: Point
    velocity: Point
    charge: float
    volts: float


Writer = Callable[[Stamped], list[Any]]


def _px4(now: Stamped, **fields: object) -> list[Any]:
    """PX4 has no header, and counts in microseconds."""
    return [Fields(timestamp=now.stamp.sec * 10**6 + now.stamp.nanosec // 1000, **fields)]


class Stack:
    """Turns one aircraft's samples into the messages of its sources."""

    def __init__(self, aircraft: Aircraft, craft: Craft, datum: Datum | None) -> None:
        self._aircraft, self._craft, self._datum = aircraft, craft, datum
        self._name, self._sources = aircraft.stack, aircraft.sources()
        self._parts = {"motor": self._sources.motor, "camera": self._sources.camera}
        self._fixed: tuple[Stamped | None, tuple[float, float]] = None, (0.0, 0.0)  # the last
        self._feed: Point | None = None
        self._statuses: dict[object, list[Fields]] = {}  # they seldom change

    def writer(self, role: str, source: Source) -> Writer:
        writers: dict[str, Writer] = {
            "sensor_msgs/BatteryState": self._battery_state,
            "px4_msgs/BatteryStatus": self._px4_battery,
            "crazyflie_interfaces/Status": self._crazyflie_status,
            "geometry_msgs/PoseStamped": self._pose,
            "px4_msgs/VehicleLocalPosition": self._px4_position,
            "sensor_msgs/NavSatFix": self._fix,
            "px4_msgs/VehicleGlobalPosition": self._px4_fix,
            "diagnostic_msgs/DiagnosticArray": lambda now: self._diagnostics(now, source.topic),
            "std_msgs/Bool": lambda _: self._flag(role),
            "sensor_msgs/CameraInfo": lambda now: self._alive(now, role),
            "px4_msgs/FailsafeFlags": self._px4_failsafe,
            "mavros_msgs/State": self._mavros_state,
            "ardupilot_msgs/Status": self._ardupilot_status,
            "px4_msgs/VehicleControlMode": self._px4_mode,
            "as2_msgs/PlatformInfo": self._aerostack_info,
        }
        kind = source.type.replace("/msg/", "/")
        if kind not in writers:
            raise InputError(
                f"{self._craft.name}: {role}.type: the simulator cannot publish {source.type}"
            )
        return writers[kind]

    def _header(self, now: Stamped, frame: str = "") -> Fields:
        return Fields(stamp=now.stamp, frame_id=frame)

    def _battery_state(self, now: Stamped) -> list[Any]:
        source, known, volts = self._sources.battery, now.charge >= 0, now.volts
        header = self._header(now)
        main = Fields(header=header, present=True, voltage=volts, percentage=NAN, location="")
        if self._name not in ("mavros", "ardupilot_dds"):
            main.percentage = now.charge * (
                100 if self._name == "aerostack2" else source.scale or 1
            )
            return [main]
        # MAVLink counts in whole percents, and a payload's pack shares the topic.
        spare = Fields(header=header, present=True, voltage=12.6, percentage=1.0, location="")
        if self._name == "mavros":
            main.percentage = round(100 * now.charge) / 100 if known else -0.01
            main.location = source.pack or "id0"
            spare.location = "id0" if main.location != "id0" else "id1"
        else:  # an unhealthy monitor leaves the old value standing
            main.percentage = round(100 * now.charge) / 100 if known else 1.0
            main.present, header.frame_id = known, source.pack or "0"
            spare.header = self._header(now, "0" if header.frame_id != "0" else "1")
        return [main, spare] if source.pack else [main]

    def _px4_battery(self, now: Stamped) -> list[Any]:
        remaining = now.charge if now.charge >= 0 else -1.0
        pack = self._sources.battery.pack or ""
        number = int(pack) if pack.isdecimal() else 1
        return _px4(now, connected=True, remaining=remaining, voltage_v=now.volts, id=number)

    def _crazyflie_status(self, now: Stamped) -> list[Any]:
        volts = now.volts if now.charge >= 0 else 0.0
        return [Fields(header=self._header(now), battery_voltage=volts, supervisor_info=0)]

    def _pose(self, now: Stamped) -> list[Any]:
        (x, y, z), half = now.local, self._craft.body.heading / 2
        pose = Fields(
            position=Fields(x=x, y=y, z=z), orientation=Fields(z=math.sin(half), w=math.cos(half))
        )
        return [Fields(header=self._header(now, _FRAMES.get(self._name, "map")), pose=pose)]

    def _px4_position(self, now: Stamped) -> list[Any]:
        valid = not math.isnan(now.local[0])
        east, north, up = now.local if valid else (0.0, 0.0, 0.0)
        return _px4(now, x=north, y=east, z=-up, xy_valid=valid, z_valid=valid)

    def geodetic(self, now: Stamped) -> tuple[float, float] | None:
        if self._datum is None or math.isnan(now.site[0]):
            return None
        if self._fixed[0] is not now:
            self._fixed = now, self._datum.to_geodetic(*now.site[:2])
        return self._fixed[1]

    def _fix(self, now: Stamped) -> list[Any]:
        fix = self.geodetic(now)
        latitude, longitude = fix or (0.0, 0.0)
        header, status = self._header(now), Fields(status=0 if fix else -1)
        return [Fields(header=header, status=status, latitude=latitude, longitude=longitude)]

    def _px4_fix(self, now: Stamped) -> list[Any]:
        fix = self.geodetic(now)
        return _px4(now, lat=fix[0], lon=fix[1]) if fix else []

    def _works(self, part: str) -> bool:
        return self._craft.motor_ok if part == "motor" else self._craft.camera_ok

    def _flag(self, part: str) -> list[Any]:
        return [Fields(data=self._works(part) != (self._parts[part].true_means == "failed"))]

    def _alive(self, now: Stamped, part: str) -> list[Any]:
        return [Fields(header=self._header(now))] if self._works(part) else []

    def _diagnostics(self, now: Stamped, topic: str | None) -> list[Any]:
        craft = self._craft
        state = topic, craft.motor_ok, craft.camera_ok, craft.autopilot.mode
        if (statuses := self._statuses.get(state)) is None:
            parts = self._parts.items()
            statuses = self._statuses[state] = [
                self._part_status(part, source) for part, source in parts if source.topic == topic
            ]
            if self._name == "mavros" and topic == "/diagnostics":
                statuses.append(self._status("mavros: Heartbeat", OK, {"Mode": self._mode_name()}))
        return [Fields(header=self._header(now), status=statuses)]

    def _part_status(self, part: str, source: HealthSource) -> Fields:
        works = self._works(part)
        if self._name == "mavros" and source.name == "System":
            # The level speaks for every sensor; here an unused radio receiver holds it at ERROR.
            said = {"rc receiver": "Fail", _MOTORS: "Ok" if works else "Fail"}
            status = self._status("mavros: System", ERROR, said)
        else:
            said = dict.fromkeys(source.keys or (), "Ok" if works else "Fail")
            status = self._status(source.name, OK if works else ERROR, said)
        if source.hardware_id not in (PRESET, None):
            status.hardware_id = source.hardware_id
        return status

    def _status(self, name: str, level: bytes, said: dict[str, str]) -> Fields:
        values = [Fields(key=key, value=value) for key, value in said.items()]
        hardware_id = self._aircraft.hardware_id or self._craft.name
        return Fields(name=name, level=level, hardware_id=hardware_id, values=values)

    @property
    def _ours(self) -> bool:
        return self._craft.autopilot.mode is Mode.GUIDED

    def _mode_name(self) -> str:
        return PX4_MODES[self._craft.autopilot.mode]

    def _mavros_state(self, now: Stamped) -> list[Any]:
        armed, mode = self._craft.autopilot.armed, self._mode_name()
        return [Fields(header=self._header(now), connected=True, armed=armed, mode=mode)]

    def _ardupilot_status(self, now: Stamped) -> list[Any]:
        autopilot = self._craft.autopilot
        status = Fields(header=self._header(now), armed=autopilot.armed)
        status.mode, status.failsafe = _COPTER_MODES[autopilot.mode], autopilot.mode is Mode.RETURN
        status.flying = self._craft.body.airborne
        return [status]

    def _px4_failsafe(self, now: Stamped) -> list[Any]:
        return _px4(now, fd_motor_failure=not self._craft.motor_ok)

    def _px4_mode(self, now: Stamped) -> list[Any]:
        return _px4(
            now, flag_armed=self._craft.autopilot.armed, flag_control_offboard_enabled=self._ours
        )

    def _aerostack_info(self, now: Stamped) -> list[Any]:
        header, armed = self._header(now), self._craft.autopilot.armed
        return [Fields(header=header, connected=True, armed=armed, offboard=self._ours)]

    def setpoint_topics(self) -> dict[str, str]:
        """Where it listens to an onboard node, and the types. The first is always needed."""
        return {self._aircraft.topic(topic): kind for topic, kind in _SETPOINTS[self._name].items()}

    def obey(self, message: Any) -> None:
        """Take a setpoint as the autopilot would, which includes ignoring a wrong frame."""
        origin = self._craft.autopilot.origin
        if hasattr(message, "twist"):  # it goes with the next position
            self._feed = _vector(message.twist.linear)
            return
        feed, self._feed = self._feed, None
        if self._name == "px4":
            x, y, z = message.position[1], message.position[0], -message.position[2]
            north, east, down = map(float, message.velocity)
            feed = (east, north, -down) if math.isfinite(north + east + down) else None
        elif hasattr(message, "position"):
            (x, y, z), feed = _vector(message.position), _vector(message.velocity)
        elif self._name == "crazyswarm2":
            x, y, z = _vector(message)
        elif self._name == "ardupilot_dds":
            above_home = message.coordinate_frame == 6 and not message.type_mask & 7
            if message.header.frame_id != "map" or not above_home or not self._datum:
                return
            east, north = self._datum.to_site(message.latitude, message.longitude)
            x, y, z = east - origin[0], north - origin[1], message.altitude
        elif self._name == "aerostack2" and message.header.frame_id != "earth":
            return
        else:
            x, y, z = _vector(message.pose.position)
        self._craft.autopilot.aim((float(x), float(y), float(z)), feed)


def _vector(fields: Any) -> Point:
    return fields.x, fields.y, fields.z
