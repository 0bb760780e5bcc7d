"""ArduCopter's ways."""

import math
from types import MappingProxyType
from typing import Any

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_sim.autopilot import ARDUCOPTER, Mode, State
from ifdd_sim.mavlink.face import ACCEPTED, FAILED, Face

_LEANING_WIND = 7.0  # m/s, from which it leans too far to detect a landing
_GUIDED, _LOITER, _RTL, _LAND, _STABILIZE = 4, 5, 6, 9, 0


class ArduCopter(Face):
    AUTOPILOT = mav.MAV_AUTOPILOT_ARDUPILOTMEGA
    FLIGHT = ARDUCOPTER
    MODES = MappingProxyType(
        {
            _STABILIZE: Mode.HOLD,
            _GUIDED: Mode.GUIDED,
            _LOITER: Mode.PILOT,
            _RTL: Mode.RETURN,
            _LAND: Mode.LAND,
            mav.COPTER_MODE_BRAKE: Mode.HOLD,
        }
    )
    STOCK = MappingProxyType(
        {
            "BATT_CAPACITY": 3300,
            "BATT_FS_LOW_ACT": 0,
            "BATT_LOW_MAH": 0,
            "BATT_LOW_VOLT": 10.5,
            "BATT_FS_CRT_ACT": 0,
            "BATT_CRT_MAH": 0,
            "BATT_CRT_VOLT": 0,
            "FS_GCS_ENABLE": 0,
            "FS_GCS_TIMEOUT": 5,
            "MAV_GCS_SYSID": 255,
            "WPNAV_SPEED": 1000,
            "WPNAV_SPEED_UP": 250,
            "WPNAV_SPEED_DN": 150,
            "WPNAV_ACCEL": 250,
            "WPNAV_ACCEL_Z": 100,
            "RTL_ALT": 1500,
            "GUID_OPTIONS": 0,
        }
    )
    STREAMS = MappingProxyType({})
    BOOT_SECONDS = 41.0
    REFUSAL = "PreArm: "

    def prepare(self, reserve: float) -> None:
        limits = self.craft.body.limits
        self.parameters |= {
            "BATT_FS_LOW_ACT": 2,
            "BATT_LOW_MAH": max(1, math.floor(reserve / 2 * self.parameters["BATT_CAPACITY"])),
            "BATT_LOW_VOLT": 0,
            "FS_GCS_ENABLE": 1,
            "WPNAV_SPEED": 100 * limits.speed,
            "WPNAV_SPEED_UP": 100 * limits.climb,
            "WPNAV_SPEED_DN": 100 * limits.climb,
            "WPNAV_ACCEL_Z": 200,
        }

    def reboot(self) -> None:
        """Its percentage counts from here, whatever the pack holds."""
        super().reboot()
        self.craft.sensors.gauge_error = 1 - self.craft.pack.charge

    def switch(self, mode: int) -> None:
        """GUIDED begins where it is, whatever it was told before."""
        super().switch(mode)
        pilot = self.craft.autopilot
        if mode == _GUIDED and pilot.state is not State.ON_GROUND:
            (x, y, z), pilot.feed = pilot.local, None
            pilot.target = x, y, z if self.craft.body.airborne else z - 1

    def refusal(self) -> str | None:
        """A battery failsafe stands until a reboot or a BATTERY_RESET."""
        failsafes = sorted(self.memory.failsafes)
        return f"{failsafes[0]} failsafe" if failsafes else super().refusal()

    def _watch(self) -> None:
        craft, memory, given = self.craft, self.memory, self.parameters
        left = min(1.0, craft.pack.charge + craft.sensors.gauge_error) * given["BATT_CAPACITY"]
        if craft.held:  # the crew has unplugged the pack
            memory.failsafes.discard("Battery")
        elif left < given["BATT_LOW_MAH"] or craft.pack.volts < given["BATT_LOW_VOLT"]:
            action = given["BATT_FS_LOW_ACT"]
            self.fail_safe("Battery", {0: None, 1: Mode.LAND}.get(round(action), Mode.RETURN))
        if craft.autopilot.state is State.LANDING and math.hypot(*craft.body.wind) > _LEANING_WIND:
            craft.autopilot.waited = -1.0
        heard = memory.station_heard
        lost = heard is not None and self.now - heard > given["FS_GCS_TIMEOUT"]
        if lost and given["FS_GCS_ENABLE"]:
            piloted = craft.autopilot.mode is Mode.PILOT or "EKF" in memory.failsafes
            self.fail_safe("GCS", None if piloted else Mode.RETURN)
        else:
            memory.failsafes.discard("GCS")

    def _hear(self, message: Any) -> None:
        levelled = message.get_type() == "SET_ATTITUDE_TARGET" and message.thrust < 0.5
        if levelled and self.memory.mode == _GUIDED and not self.craft.body.airborne:
            self.craft.autopilot.state = State.ON_GROUND
        super()._hear(message)

    def _hear_station(self, system: int) -> None:
        if system == self.parameters["MAV_GCS_SYSID"]:
            super()._hear_station(system)

    def _obey(self, command: Any) -> Any:
        if command.command == mav.MAV_CMD_NAV_TAKEOFF:
            return ACCEPTED if self.craft.autopilot.take_off(command.param7) else FAILED
        if command.command == mav.MAV_CMD_BATTERY_RESET:
            self.craft.sensors.gauge_error = command.param2 / 100 - self.craft.pack.charge
            self.memory.failsafes.discard("Battery")
            return ACCEPTED
        return super()._obey(command)

    def _asked_mode(self, command: Any) -> int | None:
        mode = round(command.param2)
        blind = self.craft.autopilot.armed and not self.located and mode != _LAND
        return mode if mode in self.MODES and not blind else None

    def _arm(self) -> bool:
        if self.memory.mode in (_RTL, _LAND):
            self.say("Arm: mode not armable")
            return False
        return super()._arm()

    def _sensors(self) -> tuple[int, int]:
        """A failed motor leaves MOTOR_OUTPUTS healthy."""
        outputs, thrust = mav.MAV_SYS_STATUS_SENSOR_MOTOR_OUTPUTS, self.craft.motor_ok
        checks, propulsion = mav.MAV_SYS_STATUS_PREARM_CHECK, mav.MAV_SYS_STATUS_SENSOR_PROPULSION
        passed = self.craft.autopilot.armed or not self.refusal()
        return outputs | propulsion | checks, outputs | propulsion * thrust | checks * passed

    def _estimator(self, flags: int) -> Any:
        return mav.MAVLink_ekf_status_report_message(flags, *(0.05,) * 5)
