"""A setpoint as each flight stack takes it. Nothing here arms, takes off or changes a mode.

Messages are plain objects with the fields to set; the rest keep their defaults.
"""

import math
from collections.abc import Callable
from types import SimpleNamespace as Fields
from typing import NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.onboard import Onboard, Setpoint

_POSE = "geometry_msgs/msg/PoseStamped"
_UNCONTROLLED = [math.nan] * 3  # to PX4, zero would be a feed-forward of zero
_ABOVE_HOME = 6  # GlobalPosition.FRAME_GLOBAL_REL_ALT
_POSITION_ONLY = 0b1101_1111_1000  # ignore velocity, acceleration, yaw and yaw rate


# These fly on to the last setpoint for ever. PX4 and a Crazyflie notice that the stream ended.
KEEP_THE_LAST = ("standard", "mavros", "ardupilot_dds", "aerostack2")


class Output(NamedTuple):
    topic: str
    type: str
    write: Callable[[Setpoint, int], Fields | None]  # from a setpoint and nanoseconds


def outputs(onboard: Onboard) -> list[Output]:
    """What to publish on every tick."""
    aircraft = onboard.aircraft
    return [
        output._replace(topic=aircraft.topic(output.topic))
        for output in _BY_STACK[aircraft.stack](onboard)
    ]


def header(nanoseconds: int, frame: str) -> Fields:
    sec, nanosec = divmod(nanoseconds, 10**9)
    return Fields(stamp=Fields(sec=sec, nanosec=nanosec), frame_id=frame)


def _pose(topic: str, frame: str) -> Output:
    def write(setpoint: Setpoint, time: int) -> Fields:
        (x, y, z), half = setpoint.local, setpoint.heading / 2
        facing = Fields(z=math.sin(half), w=math.cos(half))
        pose = Fields(position=Fields(x=x, y=y, z=z), orientation=facing)
        return Fields(header=header(time, frame), pose=pose)

    return Output(topic, _POSE, write)


def _aerostack2(onboard: Onboard) -> list[Output]:
    """In position mode, its controller reads the twist as a speed limit."""
    limit = Fields(x=onboard.speed, y=onboard.speed, z=onboard.climb_speed)

    def write(_: Setpoint, time: int) -> Fields:
        return Fields(header=header(time, "earth"), twist=Fields(linear=limit))

    return [
        _pose("motion_reference/pose", "earth"),
        Output("motion_reference/twist", "geometry_msgs/msg/TwistStamped", write),
    ]


def _px4(_: Onboard) -> list[Output]:
    def heartbeat(_: Setpoint, time: int) -> Fields:
        return Fields(timestamp=time // 1000, position=True)

    def write(setpoint: Setpoint, time: int) -> Fields:
        east, north, up = setpoint.local
        return Fields(
            timestamp=time // 1000,
            position=[north, east, -up],
            velocity=_UNCONTROLLED,
            acceleration=_UNCONTROLLED,
            jerk=_UNCONTROLLED,
            yaw=math.nan,
            yawspeed=math.nan,
        )

    return [
        Output("fmu/in/offboard_control_mode", "px4_msgs/msg/OffboardControlMode", heartbeat),
        Output("fmu/in/trajectory_setpoint", "px4_msgs/msg/TrajectorySetpoint", write),
    ]


def _ardupilot(onboard: Onboard) -> list[Output]:
    datum = onboard.datum
    if datum is None:
        raise InputError(
            f"zones: {onboard.aircraft.name} takes its setpoints in latitude and longitude, so "
            "give those for at least one zone"
        )

    def write(setpoint: Setpoint, time: int) -> Fields:
        latitude, longitude = datum.to_geodetic(*setpoint.site[:2])
        return Fields(
            header=header(time, "map"),
            coordinate_frame=_ABOVE_HOME,
            type_mask=_POSITION_ONLY,
            latitude=latitude,
            longitude=longitude,
            altitude=setpoint.local[2],  # ap/pose/filtered counts from home too
        )

    return [Output("ap/cmd_gps_pose", "ardupilot_msgs/msg/GlobalPosition", write)]


def _crazyswarm2(_: Onboard) -> list[Output]:
    def write(setpoint: Setpoint, time: int) -> Fields | None:
        if setpoint.parked:  # it has no mode to gate them: any setpoint spins the motors
            return None
        # The yaw goes to the firmware unconverted, and that counts in degrees.
        (x, y, z), yaw = setpoint.local, math.degrees(setpoint.heading)
        return Fields(header=header(time, "world"), x=x, y=y, z=z, yaw=yaw)

    return [Output("cmd_position", "crazyflie_interfaces/msg/Position", write)]


_BY_STACK: dict[str, Callable[[Onboard], list[Output]]] = {
    "standard": lambda _: [_pose("setpoint", "map")],
    "mavros": lambda _: [_pose("mavros/setpoint_position/local", "map")],
    "aerostack2": _aerostack2,
    "px4": _px4,
    "ardupilot_dds": _ardupilot,
    "crazyswarm2": _crazyswarm2,
}
