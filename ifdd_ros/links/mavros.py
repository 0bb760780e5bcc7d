"""MAVROS, in front of ArduCopter or PX4. The names of the modes tell which."""

from dataclasses import replace
from types import SimpleNamespace as Fields
from typing import Any

from ifdd_ros.links.ros import Port, RosLink, vector
from ifdd_ros.settings import Settings
from ifdd_ros.settings.sources import ModeSource, Source
from ifdd_ros.settings.stacks import DIAGNOSTICS, Preset, Stack
from ifdd_ros.vehicle.link import Action, Autopilot, Demand, Setpoint

_STATE = "mavros_msgs/msg/State"
_OURS = "OFFBOARD", "GUIDED"
_PX4_MODES = "AUTO.", "MANUAL", "ALTCTL", "POSCTL", "OFFBOARD", "STABILIZED"
_LOCAL = 1  # PositionTarget.FRAME_LOCAL_NED; MAVROS turns east, north and up into that
_NO_ACCELERATION_OR_YAW_RATE = 64 + 128 + 256 + 2048
_UNDEFINED, _ON_GROUND = 0, 1
_WARNING = 4  # StatusText; lower is worse


def preset(platform: str | None, system_id: int | None) -> Preset:
    motor_keys = "motor outputs / control", "propulsion (actuator, esc, motor or propellor)"
    sources = Stack(
        battery=replace(Stack.battery, topic="mavros/battery", pack_field="location", pack="id0"),
        position=replace(Stack.position, topic="mavros/local_position/pose"),
        fix=replace(Stack.fix, topic="mavros/global_position/global"),
        motor=replace(Stack.motor, topic="/diagnostics", name="System", keys=motor_keys),
        mode=ModeSource(
            "mavros/state", _STATE, kind="field", field="mode", ours=_OURS, armed_field="armed"
        ),
    )
    # It repeats the mode on /diagnostics, for a computer that lacks mavros_msgs.
    heartbeat = ModeSource(
        *("/diagnostics", DIAGNOSTICS),
        kind="diagnostic",
        name="Heartbeat",
        field="Mode",
        ours=_OURS,
        armed_field=None,
    )
    # Over MAVLink, PX4 reports its battery at 0.5 Hz.
    slow = {"battery": 2.0, "motor": 1.0, "mode": 1.0}
    # Braked harder than ArduCopter's WPNAV_ACCEL_Z, a descent overshoots the flare.
    return Preset(sources, slow, heartbeat, mode_is_optional=True, counts_from_boot=True, lift=1.0)


class Link(RosLink):
    def __init__(self, settings: Settings, index: int, port: Port) -> None:
        super().__init__(settings, index, port)
        self._typed = self._mode is not None and self._mode.type == _STATE
        self._px4 = False
        if not self._typed:  # positions are all that standard messages can give it
            self._aim = self._pose_publisher("mavros/setpoint_position/local", "map")
            return
        self._target = port.publisher(
            self._name("mavros/setpoint_raw/local"), "mavros_msgs/msg/PositionTarget"
        )
        self._aim = self._aim_with_velocity
        self._state = self._listen(self._aircraft.sources().mode, slow=1.0)
        self._extended = self._hear("mavros/extended_state", "mavros_msgs/msg/ExtendedState", 1.0)
        texts = Source(self._name("mavros/statustext/recv"), "mavros_msgs/msg/StatusText")
        self._listen(texts, self._note)
        self._set_mode = self._service("mavros/set_mode", "mavros_msgs/srv/SetMode", "mode_sent")
        if not self._by_crew:
            self._arm = self._service("mavros/cmd/arming", "mavros_msgs/srv/CommandBool", "success")
            self._take_off = self._service(
                "mavros/cmd/takeoff", "mavros_msgs/srv/CommandTOL", "success", 4.0
            )

    def _note(self, status: Any) -> None:
        """The reason for a refusal comes only as text."""
        if status.severity <= _WARNING:
            self._refusal = status.text

    def _tell(self, said: Autopilot, now: float) -> Autopilot:
        if said.mode and said.mode != "ACRO":  # which both have
            self._px4 = said.mode.startswith(_PX4_MODES)
        if not self._typed:
            return said
        state, extended = self._state.value, self._extended.fresh(now)
        if not (state and state.connected):
            return self.autopilot._replace(connected=False)
        told = extended and extended.landed_state != _UNDEFINED
        landing = self._action in (Action.LAND, Action.DISARM) and said.mode == self._land_mode
        return said._replace(
            landed=extended.landed_state == _ON_GROUND if extended and told else None,
            ours=said.ours or landing,
        )

    @property
    def _land_mode(self) -> str:
        return "AUTO.LAND" if self._px4 else "LAND"

    def _obey(self, demand: Demand, now: float) -> None:
        action, setpoint, autopilot = demand.action, demand.setpoint, self.autopilot
        if setpoint and self._streams(action):
            self._aim(setpoint)
        if not (self._typed and autopilot.connected):
            return
        if action is Action.DISARM and autopilot.landed and not self._by_crew:
            self._arm(now, value=False)
        elif action in (Action.LAND, Action.DISARM) and autopilot.mode != self._land_mode:
            self._set_mode(now, custom_mode=self._land_mode)
        elif self._by_crew:
            return
        elif action is Action.ARM and not autopilot.ours:
            self._set_mode(now, custom_mode=_OURS[not self._px4])
        elif action is Action.ARM:
            self._arm(now, value=True)
        elif (
            action is Action.TAKE_OFF
            and setpoint
            and not self._px4
            and autopilot.landed is not False
        ):
            self._take_off(now, altitude=setpoint.height)

    def _streams(self, action: Action) -> bool:
        if self._mode is None:
            return action is not Action.RELEASE
        if self._px4:  # it enters OFFBOARD only with setpoints flowing, and spools up in it
            return action is not Action.STAY_DOWN
        return action in (Action.FLY, Action.LAND)  # a setpoint cancels ArduCopter's take-off

    def _aim_with_velocity(self, setpoint: Setpoint) -> None:
        self._target(
            Fields(
                header=self._header("map"),
                coordinate_frame=_LOCAL,
                type_mask=_NO_ACCELERATION_OR_YAW_RATE,
                position=vector(setpoint.local),
                velocity=vector(setpoint.velocity),
                yaw=setpoint.heading,
            )
        )

    def close(self, farewell: Demand, now: float) -> None:
        if not self._px4:  # PX4 notices that the stream has ended
            super().close(farewell, now)
