"""PX4 over DDS. It takes off and lands in Offboard, so no mode of ours looks like a takeover."""

import math
from dataclasses import replace
from types import SimpleNamespace as Fields
from typing import Any

from ifdd_ros.links.ros import Paced, Port, RosLink
from ifdd_ros.settings import Settings
from ifdd_ros.settings.sources import ModeSource, Source
from ifdd_ros.settings.stacks import HEALTH_BY_KIND, Preset, Stack
from ifdd_ros.vehicle.link import Action, Autopilot, Demand, Setpoint

_UNCONTROLLED = [math.nan] * 3  # zero would be a feed-forward of zero
_SET_MODE, _ARM = 176, 400
_CUSTOM, _OFFBOARD = 1.0, 6.0
_REFUSALS = {1: "temporarily rejected", 2: "denied", 3: "unsupported", 4: "failed"}


def preset(platform: str | None, system_id: int | None) -> Preset:
    sources = Stack(
        battery=replace(
            Stack.battery,
            topic="fmu/out/battery_status",
            type="px4_msgs/msg/BatteryStatus",
            field="remaining",
            valid=("connected",),
            pack_field="id",
            voltage_field="voltage_v",
        ),
        position=replace(
            Stack.position,
            topic="fmu/out/vehicle_local_position",
            type="px4_msgs/msg/VehicleLocalPosition",
            frame="ned",
            fields=("x", "y", "z"),
            valid=("xy_valid",),
        ),
        fix=replace(
            Stack.fix,
            topic="fmu/out/vehicle_global_position",
            type="px4_msgs/msg/VehicleGlobalPosition",
            fields=("lat", "lon"),
            status_field=None,
        ),
        motor=replace(
            HEALTH_BY_KIND["flag"],
            topic="fmu/out/failsafe_flags",
            type="px4_msgs/msg/FailsafeFlags",
            field="fd_motor_failure",
            true_means="failed",
        ),
        mode=ModeSource(
            *("fmu/out/vehicle_control_mode", "px4_msgs/msg/VehicleControlMode"),
            kind="field",
            field="flag_control_offboard_enabled",
            ours=("true",),
            armed_field="flag_armed",
        ),
    )
    return Preset(sources, {"battery": 1.0}, counts_from_boot=True)


class Link(RosLink):
    def __init__(self, settings: Settings, index: int, port: Port) -> None:
        super().__init__(settings, index, port)
        self._heartbeat, self._trajectory = (
            port.publisher(self._name(f"fmu/in/{topic}"), f"px4_msgs/msg/{type}")
            for topic, type in (
                ("offboard_control_mode", "OffboardControlMode"),
                ("trajectory_setpoint", "TrajectorySetpoint"),
            )
        )
        self._detector = self._hear(
            "fmu/out/vehicle_land_detected", "px4_msgs/msg/VehicleLandDetected", 1.0
        )
        if not self._by_crew:
            self._publish_command = port.publisher(
                self._name("fmu/in/vehicle_command"), "px4_msgs/msg/VehicleCommand"
            )
            self._command = Paced(self._send_command, 1.0)
            acks = Source(
                self._name("fmu/out/vehicle_command_ack"), "px4_msgs/msg/VehicleCommandAck"
            )
            self._listen(acks, self._note)

    def _note(self, ack: Any) -> None:
        if ack.command in (_SET_MODE, _ARM) and ack.result in _REFUSALS:
            asked = "arming" if ack.command == _ARM else "Offboard"
            self._refusal = f"{asked}: {_REFUSALS[ack.result]}"

    def _tell(self, said: Autopilot, now: float) -> Autopilot:
        detector = self._detector.fresh(now)
        return said._replace(
            landed=bool(detector.landed) if detector else None,
            mode="Offboard" if said.ours else "not Offboard",
        )

    def _obey(self, demand: Demand, now: float) -> None:
        action, autopilot = demand.action, self.autopilot
        stamp = self._port.nanoseconds() // 1000
        self._heartbeat(Fields(timestamp=stamp, position=True))
        if not autopilot.connected:
            return
        # It follows the newest trajectory in every mode, so ours would fight a pilot or a failsafe.
        if demand.setpoint and autopilot.ours and action not in (Action.STAY_DOWN, Action.RELEASE):
            self._aim(demand.setpoint, stamp)
        if self._by_crew:
            return
        if action is Action.ARM and not autopilot.ours:
            self._command(now, command=_SET_MODE, param1=_CUSTOM, param2=_OFFBOARD)
        elif action is Action.ARM or (action is Action.DISARM and autopilot.landed):
            self._command(now, command=_ARM, param1=float(action is Action.ARM), param2=0.0)

    def _aim(self, setpoint: Setpoint, stamp: int) -> None:
        """Its land detector needs the downward velocity."""
        (east, north, up), (eastward, northward, upward) = setpoint.local, setpoint.velocity
        self._trajectory(
            Fields(
                timestamp=stamp,
                position=[north, east, -up],
                velocity=[northward, eastward, -upward],
                acceleration=_UNCONTROLLED,
                jerk=_UNCONTROLLED,
                yaw=math.nan,
                yawspeed=math.nan,
            )
        )

    def _send_command(self, asked: Fields) -> None:
        """To system 0, which is whoever owns the topic. From outside, so its checks run."""
        stamp = self._port.nanoseconds() // 1000
        self._publish_command(Fields(timestamp=stamp, from_external=True, **vars(asked)))

    def close(self, farewell: Demand, now: float) -> None:
        """It notices that the stream has ended."""
