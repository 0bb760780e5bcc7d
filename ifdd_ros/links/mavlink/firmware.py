"""Where ArduCopter and PX4 differ."""

from collections.abc import Mapping
from typing import NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mav

_ROTORCRAFT = frozenset(
    getattr(mav, f"MAV_TYPE_{name}")
    for name in (
        "QUADROTOR",
        "COAXIAL",
        "HELICOPTER",
        "HEXAROTOR",
        "OCTOROTOR",
        "TRICOPTER",
        "DODECAROTOR",
        "DECAROTOR",
    )
)


class Firmware(NamedTuple):
    """Modes are numbered as in a heartbeat's `custom_mode`."""

    name: str
    modes: Mapping[int, str]
    guided: int  # the mode that follows setpoints
    land: int
    home: int
    estimator: int  # the message that says whether its position is good
    motor_bit: int  # in SYS_STATUS
    always_checks: bool  # its pre-arm bit counts even where it is not marked as enabled

    def mode_name(self, mode: int) -> str:
        return self.modes.get(mode, f"mode {mode}")

    def mode_command(self, mode: int) -> tuple[int, ...]:
        """The parameters of DO_SET_MODE."""
        parts = (mode >> 16 & 0xFF, mode >> 24) if self is PX4 else (mode,)
        return mav.MAV_MODE_FLAG_CUSTOM_MODE_ENABLED, *parts


def px4_mode(main: int, sub: int = 0) -> int:
    return main << 16 | sub << 24


ARDUCOPTER = Firmware(
    "ArduCopter",
    {
        number: entry.name.removeprefix("COPTER_MODE_")
        for number, entry in mav.enums["COPTER_MODE"].items()
    },
    guided=mav.COPTER_MODE_GUIDED,
    land=mav.COPTER_MODE_LAND,
    home=mav.COPTER_MODE_RTL,
    estimator=mav.MAVLINK_MSG_ID_EKF_STATUS_REPORT,
    motor_bit=mav.MAV_SYS_STATUS_SENSOR_PROPULSION,
    always_checks=False,
)
PX4_HOLD = px4_mode(4, 3)
PX4 = Firmware(
    "PX4",
    {
        px4_mode(1): "Manual",
        px4_mode(2): "Altitude",
        px4_mode(3): "Position",
        px4_mode(3, 1): "Orbit",
        px4_mode(3, 2): "Position Slow",
        px4_mode(4, 2): "Takeoff",
        PX4_HOLD: "Hold",
        px4_mode(4, 4): "Mission",
        px4_mode(4, 5): "Return",
        px4_mode(4, 6): "Land",
        px4_mode(4, 9): "Precision Land",
        px4_mode(5): "Acro",
        px4_mode(6): "Offboard",
        px4_mode(7): "Stabilized",
        px4_mode(10): "Termination",
    },
    guided=px4_mode(6),
    land=px4_mode(4, 6),
    home=px4_mode(4, 5),
    estimator=mav.MAVLINK_MSG_ID_ESTIMATOR_STATUS,
    motor_bit=mav.MAV_SYS_STATUS_SENSOR_MOTOR_OUTPUTS,
    always_checks=True,
)


def identify(autopilot: int, airframe: int) -> Firmware | None:
    """None for all else: a plane's mode numbers mean other things than a copter's."""
    known = {mav.MAV_AUTOPILOT_ARDUPILOTMEGA: ARDUCOPTER, mav.MAV_AUTOPILOT_PX4: PX4}
    return known.get(autopilot) if airframe in _ROTORCRAFT else None
