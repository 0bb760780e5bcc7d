"""ArduCopter over DDS. It takes bare positions: its firmware drops a setpoint's velocity."""

import math
from dataclasses import replace
from types import SimpleNamespace as Fields

from ifdd_ros.errors import InputError
from ifdd_ros.links.ros import Port, RosLink
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import lay_out
from ifdd_ros.settings.sources import ModeSource
from ifdd_ros.settings.stacks import Preset, Stack
from ifdd_ros.vehicle.link import Action, Autopilot, Demand, Setpoint

_STATUS = "ardupilot_msgs/msg/Status"
_GUIDED, _LAND = 4, 9
_ABOVE_HOME = 6  # GlobalPosition.FRAME_GLOBAL_REL_ALT
_POSITION_ONLY = 0b1101_1111_1000  # ignore velocity, acceleration, yaw and yaw rate
_FAILSAFES = {21: "radio", 22: "battery", 23: "ground station", 24: "EKF"}


def _prefix(system_id: int | None) -> str:
    """DDS_USE_NS is how a fleet is told apart; the firmware takes no namespace in front."""
    return "ap" if system_id is None else f"ap/v{system_id}"


def preset(platform: str | None, system_id: int | None) -> Preset:
    ap = _prefix(system_id)
    sources = Stack(
        battery=replace(
            Stack.battery, topic=f"{ap}/battery", pack_field="header.frame_id", pack="0"
        ),
        position=replace(Stack.position, topic=f"{ap}/pose/filtered"),
        fix=replace(Stack.fix, topic=f"{ap}/navsat"),
        mode=ModeSource(
            *(f"{ap}/status", _STATUS),
            stale_seconds=math.inf,  # older builds publish it only when it changes
            kind="field",
            field="mode",
            ours=(str(_GUIDED),),
            armed_field="armed",
        ),
    )
    namespace = None if system_id is None else ""
    return Preset(
        sources, {"battery": 1.0}, namespace=namespace, mode_is_latched=True, counts_from_boot=True
    )


class Link(RosLink):
    def __init__(self, settings: Settings, index: int, port: Port) -> None:
        super().__init__(settings, index, port)
        datum = settings.places().datum if settings.posts else lay_out(settings.zones)[1]
        if datum is None:
            raise InputError(
                f"{'posts' if settings.posts else 'zones'}: {self._aircraft.name} takes its "
                "setpoints in latitude and longitude, so give those for at least one"
            )
        self._datum, ap = datum, _prefix(self._aircraft.system_id)
        mode = self._aircraft.sources().mode
        self._status = self._listen(mode) if self._mode and mode.type == _STATUS else None
        self._target = port.publisher(
            self._name(f"{ap}/cmd_gps_pose"), "ardupilot_msgs/msg/GlobalPosition"
        )
        self._set_mode = self._service(
            f"{ap}/mode_switch", "ardupilot_msgs/srv/ModeSwitch", "status"
        )
        if not self._by_crew:
            self._arm = self._service(f"{ap}/arm_motors", "ardupilot_msgs/srv/ArmMotors", "result")
            self._take_off = self._service(
                f"{ap}/experimental/takeoff", "ardupilot_msgs/srv/Takeoff", "status", 4.0
            )

    def _tell(self, said: Autopilot, now: float) -> Autopilot:
        if not (self._status and (status := self._status.value)):
            return said
        if now - self._poses.received > self._stale:  # a status never grows old, but a pose does
            return self.autopilot._replace(connected=False)
        causes = " and ".join(_FAILSAFES.get(code, str(code)) for code in status.failsafe)
        landing = self._action in (Action.LAND, Action.DISARM) and status.mode == _LAND
        return said._replace(
            landed=not status.flying,
            ours=said.ours or landing,
            mode=f"{said.mode}, {causes} failsafe" if causes else said.mode,
            blocker=causes and f"its {causes} failsafe is on",
        )

    def _obey(self, demand: Demand, now: float) -> None:
        action, setpoint, autopilot = demand.action, demand.setpoint, self.autopilot
        if setpoint and action in (Action.FLY, Action.LAND):  # any other would cancel a take-off
            self._aim(setpoint)
        if not (autopilot.connected and self._status):
            return
        if action is Action.DISARM and autopilot.landed and not self._by_crew:
            self._arm(now, arm=False)
        elif action in (Action.LAND, Action.DISARM) and self._status.value.mode != _LAND:  # type: ignore[union-attr]
            self._set_mode(now, mode=_LAND)
        elif self._by_crew:
            return
        elif action is Action.ARM and not autopilot.ours:
            self._set_mode(now, mode=_GUIDED)
        elif action is Action.ARM:
            self._arm(now, arm=True)
        elif action is Action.TAKE_OFF and setpoint and autopilot.landed:
            self._take_off(now, alt=setpoint.height)

    def _aim(self, setpoint: Setpoint) -> None:
        latitude, longitude = self._datum.to_geodetic(*setpoint.site[:2])
        self._target(
            Fields(
                header=self._header("map"),
                coordinate_frame=_ABOVE_HOME,
                type_mask=_POSITION_ONLY,
                latitude=latitude,
                longitude=longitude,
                altitude=setpoint.local[2],  # its pose counts from home too
            )
        )
