"""PX4's ways."""

import math
import struct
from types import MappingProxyType
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_sim import autopilot
from ifdd_sim.autopilot import Mode, State
from ifdd_sim.craft import Sample
from ifdd_sim.mavlink.face import Face

_POSITION, _OFFBOARD = 0x30000, 0x60000
_HOLD, _RETURN, _LAND = 0x3040000, 0x5040000, 0x6040000
_INTEGERS = "COM_LOW_BAT_ACT", "COM_OBL_RC_ACT"


class Px4(Face):
    AUTOPILOT = mav.MAV_AUTOPILOT_PX4
    FLIGHT = autopilot.PX4
    MODES = MappingProxyType(
        {
            _HOLD: Mode.HOLD,
            _OFFBOARD: Mode.GUIDED,
            _POSITION: Mode.PILOT,
            _RETURN: Mode.RETURN,
            _LAND: Mode.LAND,
        }
    )
    STOCK = MappingProxyType(
        {
            "COM_LOW_BAT_ACT": 0,
            "BAT_CRIT_THR": 0.07,
            "COM_OBL_RC_ACT": 0,
            "COM_OF_LOSS_T": 1.0,
            "MPC_XY_VEL_MAX": 12.0,
            "MPC_Z_VEL_MAX_UP": 3.0,
            "MPC_Z_VEL_MAX_DN": 1.5,
            "RTL_RETURN_ALT": 30.0,
        }
    )
    STREAMS = MappingProxyType(
        {
            mav.MAVLINK_MSG_ID_ATTITUDE: 0.5,
            mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT: 1.0,
            mav.MAVLINK_MSG_ID_SYS_STATUS: 1.0,
        }
    )
    BOOT_SECONDS = 10.0
    REFUSAL = "Preflight Fail: "

    def prepare(self, reserve: float) -> None:
        limits = self.craft.body.limits
        self.parameters |= {
            "COM_LOW_BAT_ACT": 3,
            "BAT_CRIT_THR": min(0.07, reserve),
            "COM_OBL_RC_ACT": 3,
            "COM_OF_LOSS_T": 3.0,
            "MPC_XY_VEL_MAX": limits.speed,
            "MPC_Z_VEL_MAX_UP": limits.climb,
            "MPC_Z_VEL_MAX_DN": limits.climb,
        }

    def refusal(self) -> str | None:
        low = self.craft.pack.charge < self.parameters["BAT_CRIT_THR"]
        return "Battery low" if low else super().refusal()

    def _watch(self) -> None:
        pilot, memory, given = self.craft.autopilot, self.memory, self.parameters
        if pilot.firmware.stream_seconds != given["COM_OF_LOSS_T"]:
            pilot.firmware = pilot.firmware._replace(stream_seconds=given["COM_OF_LOSS_T"])
        if not pilot.armed:
            memory.failsafes.clear()
            if pilot.mode is Mode.LAND:  # back to the mode that it was in
                quiet = pilot.quiet
                pilot.set_mode(Mode.GUIDED)
                pilot.quiet = quiet
        elif self.craft.pack.charge < given["BAT_CRIT_THR"] and given["COM_LOW_BAT_ACT"]:
            self.fail_safe("Battery", Mode.LAND if given["COM_LOW_BAT_ACT"] == 2 else Mode.RETURN)
        elif memory.mode == _OFFBOARD and pilot.mode is Mode.RETURN and not self._is_fed():
            self.fail_safe("Offboard", None)

    def _is_fed(self) -> bool:
        heard = self.memory.setpoint_heard
        return heard is not None and self.now - heard < self.parameters["COM_OF_LOSS_T"]

    def _aim(self, target: Any) -> None:
        """A downward velocity alone keeps it idling. Any position spools it up.

        Any setpoint ends the failsafe that the lack of them began.
        """
        self.memory.setpoint_heard, pilot = self.now, self.craft.autopilot
        if self.memory.failsafes == {"Offboard"} and self.memory.mode == _RETURN:
            self.memory.failsafes.clear()
            self.switch(_OFFBOARD)
        sinking = target.type_mask & mav.POSITION_TARGET_TYPEMASK_X_IGNORE and target.vz > 0
        if sinking and pilot.state is State.ON_GROUND:
            pilot.target, pilot.quiet = None, 0.0
        else:
            super()._aim(target)

    def _asked_mode(self, command: Any) -> int | None:
        mode = round(command.param2) << 16 | round(command.param3) << 24
        starved = mode == _OFFBOARD and not self._is_fed()
        return mode if mode in self.MODES and not starved else None

    def _can_arm_in_its_mode(self) -> bool:
        mode = self.memory.mode
        return self._is_fed() if mode == _OFFBOARD else mode not in (_RETURN, _LAND)

    def _arm(self) -> bool:
        return self._can_arm_in_its_mode() and super()._arm()

    def _sensors(self) -> tuple[int, int]:
        """It enables neither motor bit."""
        passed = self._can_arm_in_its_mode() and not self.refusal()
        motors = mav.MAV_SYS_STATUS_SENSOR_MOTOR_OUTPUTS
        return 0, motors | mav.MAV_SYS_STATUS_PREARM_CHECK * passed

    def _estimator(self, flags: int) -> Any:
        return mav.MAVLink_estimator_status_message(0, flags, *(0.05,) * 8)

    def _position(self, sample: Sample) -> Any:
        return super()._position(sample) if self.located else None

    def _percent(self, charge: float) -> int:
        return math.ceil(100 * charge)

    def _to_wire(self, name: str) -> tuple[float, int]:
        if name not in _INTEGERS:
            return super()._to_wire(name)
        [value] = struct.unpack("<f", struct.pack("<i", round(self.parameters[name])))
        return value, mav.MAV_PARAM_TYPE_INT32

    def _from_wire(self, message: Any) -> float:
        if message.param_id not in _INTEGERS:
            return super()._from_wire(message)
        return float(struct.unpack("<i", struct.pack("<f", message.param_value))[0])
