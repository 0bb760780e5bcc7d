"""Aerostack2. We fly it as its own position behaviours do, and only while none of those does."""

from dataclasses import replace
from types import SimpleNamespace as Fields

from ifdd_ros.errors import InputError
from ifdd_ros.links import crazyswarm2, mavros
from ifdd_ros.links.ros import TWIST, Paced, Port, RosLink, vector
from ifdd_ros.settings import Settings
from ifdd_ros.settings.sources import ModeSource
from ifdd_ros.settings.stacks import Preset, Stack
from ifdd_ros.vehicle.link import Action, Autopilot, Demand
from ifdd_ros.vehicle.pace import speeds

_INFO = "as2_msgs/msg/PlatformInfo"
_EMERGENCY, _DISARMED, _LANDED, _TAKING_OFF, _FLYING, _LANDING = range(-1, 5)
_STATES = "emergency", "disarmed", "landed", "taking off", "flying", "landing"
_TAKE_OFF, _TOOK_OFF, _LAND, _HAS_LANDED = range(2, 6)  # the events that move those on
_EVENTS = {
    (Action.TAKE_OFF, _LANDED): _TAKE_OFF,
    (Action.FLY, _TAKING_OFF): _TOOK_OFF,
    (Action.LAND, _TAKING_OFF): _TOOK_OFF,
    (Action.LAND, _FLYING): _LAND,
    (Action.DISARM, _LANDING): _HAS_LANDED,
}
_POSITION, _YAW_ANGLE = 2, 1
_HEADROOM = 1.25  # of the speed limit over the setpoint's speed, so that it can catch up


def preset(platform: str | None, system_id: int | None) -> Preset:
    """Each platform has a battery message of its own kind."""
    battery = replace(Stack.battery, topic="sensor_measurements/battery", scale=100)
    base = Preset(Stack(), mode_is_optional=True)
    if platform == "crazyflie":  # it never sets `present`, and its percentage is volts over 4.2
        battery = replace(battery, field=None, valid=(), voltage_curve=crazyswarm2.CURVE)
        base = base._replace(separation=crazyswarm2.SEPARATION)
    elif platform == "mavlink":  # it sends none, but the MAVROS under it does
        under = mavros.preset(None, None)
        battery, base = (
            under.sources.battery,
            base._replace(slow={"battery": under.slow["battery"]}),
        )
    elif platform not in (None, "pixhawk"):
        raise InputError(
            f"platform: {platform[:70]!r} is not one of pixhawk, crazyflie and mavlink"
        )
    sources = Stack(
        battery=battery,
        position=replace(Stack.position, topic="self_localization/pose"),
        fix=replace(Stack.fix, topic="sensor_measurements/gps"),
        mode=ModeSource(
            "platform/info",
            _INFO,
            kind="field",
            field="offboard",
            ours=("true",),
            armed_field="armed",
        ),
    )
    return base._replace(sources=sources)


class Link(RosLink):
    def __init__(self, settings: Settings, index: int, port: Port) -> None:
        super().__init__(settings, index, port)
        self._pose = self._pose_publisher("motion_reference/pose", "earth")
        self._typed = self._mode is not None and self._mode.type == _INFO
        if not self._typed:
            return
        self._info = self._listen(self._aircraft.sources().mode)
        self._controller = self._hear("controller/info", "as2_msgs/msg/ControllerInfo")
        cruise, climb = (_HEADROOM * speed for speed in speeds(settings, index))
        twist = port.publisher(self._name("motion_reference/twist"), TWIST)
        limit = Fields(linear=vector((cruise, cruise, climb)))
        self._limit = Paced(lambda _: twist(Fields(header=self._header("earth"), twist=limit)), 1.0)
        self._event = self._service(
            "platform/state_machine_event", "as2_msgs/srv/SetPlatformStateMachineEvent", "success"
        )
        self._moved: int | None = None  # the state that we last asked it to leave
        if not self._by_crew:
            self._arm = self._service("set_arming_state", "std_srvs/srv/SetBool", "success")
            self._offboard = self._service("set_offboard_mode", "std_srvs/srv/SetBool", "success")
            self._control = self._service(
                "controller/set_control_mode", "as2_msgs/srv/SetControlMode", "success"
            )

    def _positions(self, now: float) -> bool:
        """In any other mode its controller takes the twist for a velocity, and not for a limit."""
        controller = self._controller.fresh(now)
        return bool(controller and controller.input_control_mode.control_mode == _POSITION)

    def _tell(self, said: Autopilot, now: float) -> Autopilot:
        if not (self._typed and (info := self._info.value)):
            return said
        state, positions = info.status.state, self._positions(now)
        mine = {
            _DISARMED: not self._by_crew,
            _LANDED: not self._by_crew or self._moved == _LANDING,
            _TAKING_OFF: self._moved in (_LANDED, _TAKING_OFF),
            _FLYING: True,
            _LANDING: self._moved in (_FLYING, _LANDING),
        }.get(state, False)
        mode = _STATES[state - _EMERGENCY] + ("" if positions else ", not in POSITION mode")
        return said._replace(
            landed=None if state in (_LANDING, _EMERGENCY) else state in (_DISARMED, _LANDED),
            ours=said.ours and positions and mine,
            mode=mode if said.ours else "not offboard",
        )

    def _obey(self, demand: Demand, now: float) -> None:
        action, autopilot = demand.action, self.autopilot
        if not self._typed:
            if demand.setpoint and action is not Action.RELEASE:
                self._pose(demand.setpoint)
            return
        if action in (Action.STAY_DOWN, Action.RELEASE):
            self._moved = None
        elif not (autopilot.connected and (info := self._info.value)):
            return
        elif action is Action.ARM and not self._by_crew:
            self._prepare(info.offboard, now)
        elif action is Action.DISARM and self._moved is None and autopilot.landed:
            if not self._by_crew:  # only one that never left the ground: nothing confirms a landing
                self._arm(now, data=False)
        elif autopilot.ours and demand.setpoint:
            self._pose(demand.setpoint)
            self._limit(now)
            if event := _EVENTS.get((action, info.status.state)):
                self._moved = info.status.state
                self._event(now, event=Fields(event=event))

    def _prepare(self, offboard: bool, now: float) -> None:
        if not offboard:
            self._offboard(now, data=True)
        elif not self._positions(now):
            self._control(now, control_mode=Fields(control_mode=_POSITION, yaw_mode=_YAW_ANGLE))
        elif not self.autopilot.armed:
            self._arm(now, data=True)
