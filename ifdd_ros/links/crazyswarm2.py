"""Crazyswarm2. A Crazyflie has no modes: any setpoint spins its motors.

Two seconds with no setpoint cut them and lock it until a reboot, unless it was told first that
the stream ends. So every stream ends with that word, and a landing of its own.
"""

import math
from dataclasses import replace
from types import SimpleNamespace as Fields

from ifdd_ros.links.ros import Paced, Port, RosLink
from ifdd_ros.settings import Settings
from ifdd_ros.settings.stacks import Preset, Stack
from ifdd_ros.vehicle.link import Action, Autopilot, Demand, Setpoint

_STATUS = "crazyflie_interfaces/msg/Status"
_ARMED, _TUMBLED, _LOCKED = 2, 32, 64  # of supervisor_info
_LANDING_SPEED = 0.3  # m/s
_REMAIN_MS = 100  # for which the last setpoint holds, until its own landing starts
# Fuel 0 lies at 3.7 V, which Crazyswarm2 calls critical.
CURVE = (3.3, 0.0), (3.7, 0.2), (3.8, 0.45), (4.15, 1.0)
SEPARATION = 0.25


def preset(platform: str | None, system_id: int | None) -> Preset:
    battery = replace(
        Stack.battery,
        topic="status",
        type=_STATUS,
        field=None,
        valid=(),
        voltage_field="battery_voltage",
        voltage_curve=CURVE,
    )
    return Preset(Stack(battery=battery), {"battery": 1.0}, separation=SEPARATION)


class Link(RosLink):
    def __init__(self, settings: Settings, index: int, port: Port) -> None:
        super().__init__(settings, index, port)
        self._status = self._hear("status", _STATUS, 1.0)
        self._position = port.publisher(
            self._name("cmd_position"), "crazyflie_interfaces/msg/Position"
        )
        notify, self._land = (
            port.client(self._name(service), f"crazyflie_interfaces/srv/{type}")
            for service, type in (
                ("notify_setpoints_stop", "NotifySetpointsStop"),
                ("land", "Land"),
            )
        )
        self._notify = Paced(lambda fields: notify(fields, self._land_alone), 0.3)
        self._streamed: Setpoint | None = None  # the last one, until it knows that it was
        if not self._by_crew:
            arm = port.client(self._name("arm"), "crazyflie_interfaces/srv/Arm")
            self._arm = Paced(lambda fields: arm(fields, lambda _: None), 1.0)

    def _supervisor(self, now: float) -> int:
        status = self._status.fresh(now)
        return int(status.supervisor_info) if status else 0

    def _tell(self, said: Autopilot, now: float) -> Autopilot:
        flags = self._supervisor(now)
        if flags & _LOCKED:
            return said._replace(
                armed=False, blocker="it is locked until it is switched off and on"
            )
        if flags & _TUMBLED:
            return said._replace(armed=False, blocker="it has tumbled")
        return said

    def _obey(self, demand: Demand, now: float) -> None:
        action, setpoint = demand.action, demand.setpoint
        if action is Action.TAKE_OFF and not (self._by_crew or self._supervisor(now) & _ARMED):
            self._arm(now, arm=True)
        flies = action in (Action.TAKE_OFF, Action.FLY) or (
            action is Action.LAND and self._streamed
        )
        if flies and setpoint:
            # The yaw goes to the firmware unconverted, and that counts in degrees.
            (x, y, z), yaw = setpoint.local, math.degrees(setpoint.heading)
            self._position(Fields(header=self._header("world"), x=x, y=y, z=z, yaw=yaw))
            self._streamed = setpoint
        elif self._streamed:
            self._notify(now, remain_valid_millisecs=_REMAIN_MS)

    def _land_alone(self, _: object) -> None:
        """Its own landing is what stops its motors."""
        if last := self._streamed:
            sec, share = divmod(0.5 + max(0.0, last.height) / _LANDING_SPEED, 1)
            duration = Fields(sec=int(sec), nanosec=int(share * 1e9))
            self._land(
                Fields(height=last.local[2] - last.height, duration=duration), lambda _: None
            )
        self._streamed = None

    def close(self, farewell: Demand, now: float) -> None:
        self.send(Demand(Action.STAY_DOWN), now)
