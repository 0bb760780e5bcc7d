"""The phases' demands, as commands and setpoints."""

import math

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros.links.mavlink.commands import Commands
from ifdd_ros.links.mavlink.firmware import PX4, PX4_HOLD, Firmware
from ifdd_ros.links.mavlink.subscriptions import POSITION_SECONDS
from ifdd_ros.links.mavlink.telemetry import Navigation, Pulse
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.link import Action, Demand, Setpoint

_FRESH_SECONDS = 0.15  # a heartbeat older than this may hide a pilot's switch
_POKE_SECONDS = 0.4
_LONGEST_PAUSE = 0.55  # between two messages, with none lost
_PRIMING_SECONDS = 0.5  # PX4 enters Offboard only once setpoints flow
_PRESS_DOWN = 0.0, 0.0, -1.0  # which keeps an armed PX4 idling on its pad
_MOVING = 1.0  # m/s
_GAIN = 0.5  # per second; low enough for a radio's delay
_MAX_CORRECTION = 2.0  # m/s
_CATCHING_UP = 1.03  # of its cruise speed
_STILL_SECONDS = 5.0  # longer than any pause that LAND makes in the air
_GENTLE_SINK = 0.35  # 0.5 holds its height, and 0 descends at its limit
_NO_RATES = 0b111
_ONLY_POSITION_AND_VELOCITY = 0b1101_1100_0000  # each bit set leaves a field out
_ONLY_VELOCITY = _ONLY_POSITION_AND_VELOCITY | 0b111


class Steering:
    """No mode is changed in flight but from ours, and only right after a heartbeat has said so."""

    def __init__(
        self,
        firmware: Firmware,
        commands: Commands,
        pulse: Pulse,
        navigation: Navigation,
        cruise: float,
    ) -> None:
        self._firmware, self._commands, self._pulse = firmware, commands, pulse
        self._navigation, self._cruise = navigation, cruise
        self._action = Action.RELEASE
        self._since = self._streamed = self._poked = -math.inf
        self._entered = False  # our mode, in this launch
        self._landing = False  # the autopilot's landing is one that we asked for
        self._seen_mode = -1
        self.may_level = False  # it takes an attitude's "thrust" as a rate of climb
        self.patience = math.inf  # seconds without setpoints, after which it fails safe

    @property
    def ours(self) -> bool:
        firmware, mode = self._firmware, self._pulse.mode
        return mode == firmware.guided or (mode == firmware.land and self._landing)

    @property
    def spent(self) -> bool:
        """PX4 judges whether it can arm in the mode that it is in, and a sortie ends in these."""
        return self._firmware is PX4 and self._pulse.mode in (PX4.guided, PX4.land, PX4.home)

    def refusal(self, now: float) -> str:
        if self._action is Action.ARM and self._entered and not self.ours:
            return f"its mode was changed to {self._firmware.mode_name(self._pulse.mode)}"
        return self._commands.refusal(now)

    def note_heartbeat(self) -> None:
        firmware, mode = self._firmware, self._pulse.mode
        left = mode != firmware.land and (mode != firmware.guided or mode != self._seen_mode)
        if left or not self._pulse.armed:
            self._landing = False
        self._seen_mode = mode

    def steer(self, demand: Demand, now: float, by_crew: bool) -> None:
        action, setpoint = demand
        if action is not self._action:
            self._action, self._since, self._streamed, self._entered = action, now, -math.inf, False
            self._commands.drop()
        firmware, pulse = self._firmware, self._pulse
        guided, landed = pulse.mode == firmware.guided, pulse.landed(now)
        if action is Action.ARM:
            self._arm(now, by_crew)
        elif action is Action.STAY_DOWN:
            self._park(now, by_crew)
        elif action is Action.DISARM:
            if self.ours and pulse.armed and landed:
                self._command("disarm", now, mav.MAV_CMD_COMPONENT_ARM_DISARM, 0)
        elif action is Action.LAND and self.ours and self._settles(now):
            return
        elif action is Action.RELEASE or not guided:
            if self.ours:
                self._commands.drop()
        elif firmware is not PX4 and landed is not False:  # a setpoint would cancel its take-off
            if action is Action.TAKE_OFF and setpoint and landed and not by_crew:
                self._take_off(setpoint, now)
        else:
            if action is Action.LAND and self._change_mode("land", firmware.land, now):
                self._landing = True
            if setpoint and (firmware is PX4 or action is not Action.TAKE_OFF):
                self._stream(setpoint, now)

    def send_home(self, now: float) -> None:
        """A last word, for which there is no time to wait for a heartbeat."""
        pulse, firmware = self._pulse, self._firmware
        flying = pulse.mode == firmware.guided and pulse.landed(now) is False
        if flying and self._action is Action.FLY and now - pulse.heard < 1.2:
            self._commands.post(mav.MAV_CMD_DO_SET_MODE, *firmware.mode_command(firmware.home))

    def _arm(self, now: float, by_crew: bool) -> None:
        firmware, pulse = self._firmware, self._pulse
        if firmware is PX4 and pulse.landed(now) and self._stream_is_due(now):
            self._send_target(None, _PRESS_DOWN, now)
        if by_crew or pulse.armed:
            return
        if pulse.mode == firmware.guided:
            self._entered = True
        if firmware is PX4 and now - self._since < _PRIMING_SECONDS:
            return
        if pulse.mode == firmware.guided:
            self._command("arm", now, mav.MAV_CMD_COMPONENT_ARM_DISARM, 1)
        elif not self._entered:
            name = firmware.mode_name(firmware.guided)
            self._change_mode(f"enter {name}", firmware.guided, now)

    def _park(self, now: float, by_crew: bool) -> None:
        if self.spent and not self._pulse.armed and not by_crew:
            self._change_mode("enter Hold", PX4_HOLD, now)

    def _settles(self, now: float) -> bool:
        """ArduCopter leans into a strong wind even on its legs, and so never finds that it is down.

        Once it has long stood still under LAND, it is asked to sink level. That
        cuts no motor: its own detector decides, and at the least movement LAND takes over again.
        """
        firmware, pulse = self._firmware, self._pulse
        stood = now - max(self._navigation.moved, self._since)
        levelling = stood > _STILL_SECONDS and stood % (2 * _STILL_SECONDS) > _STILL_SECONDS
        if not (levelling and self.may_level and now - self._navigation.heard < 1):
            return False
        if pulse.mode == firmware.land and not pulse.failsafe:
            self._change_mode("level out", firmware.guided, now)
        elif pulse.mode == firmware.guided and self._stream_is_due(now):
            self._streamed, yaw = now, math.pi / 2 - (self._navigation.heading or 0.0)
            level = math.cos(yaw / 2), 0, 0, math.sin(yaw / 2)
            self._commands.send(
                mav.MAVLink_set_attitude_target_message(
                    0, *self._commands.target, _NO_RATES, level, 0, 0, 0, _GENTLE_SINK
                )
            )
        return True

    def _take_off(self, setpoint: Setpoint, now: float) -> None:
        self._command("take off", now, mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, setpoint.height)

    def _change_mode(self, purpose: str, mode: int, now: float) -> bool:
        return self._command(
            purpose, now, mav.MAV_CMD_DO_SET_MODE, *self._firmware.mode_command(mode)
        )

    def _command(self, purpose: str, now: float, command: int, *parameters: float) -> bool:
        """Whether it was sent."""
        if not self._commands.due(purpose, now):
            return False
        if now - self._pulse.heard > _FRESH_SECONDS:
            self.poke(now, _POKE_SECONDS)
            return False
        self._commands.pursue(purpose, now, command, *parameters)
        return True

    def poke(self, now: float, pause: float = 0.0) -> None:
        """Ask for a heartbeat at once."""
        if abs(now - self._poked) >= pause:
            self._poked = now
            self._commands.post(mav.MAV_CMD_REQUEST_MESSAGE, mav.MAVLINK_MSG_ID_HEARTBEAT)

    def _stream_is_due(self, now: float) -> bool:
        """Each position is answered at once, and a lost one is not waited for."""
        answering = self._navigation.heard > self._streamed
        return abs(now - self._streamed) >= POSITION_SECONDS * (0.7 if answering else 1.4)

    def _stream(self, setpoint: Setpoint, now: float) -> None:
        if self._pulse.pause(now) > max(_LONGEST_PAUSE, self.patience - 2 * POSITION_SECONDS):
            self.poke(now, _POKE_SECONDS)  # one setpoint would end a failsafe that began unseen
            return
        if not self._stream_is_due(now):
            return
        navigation, velocity = self._navigation, setpoint.velocity
        here = navigation.position
        age = now - navigation.heard
        moving = math.hypot(*velocity[:2]) > _MOVING
        if self._firmware is not PX4 or not moving or here is None or age > 1:
            self._send_target(setpoint.local, velocity, now)
            return
        # ArduCopter moves a position on by its velocity. PX4 would lurch from each to the next.
        errors = [setpoint.local[i] - here[i] - navigation.velocity[i] * age for i in range(3)]
        gain = min(_GAIN, _MAX_CORRECTION / max(1e-9, math.hypot(*errors)))
        east, north, up = (v + gain * error for v, error in zip(velocity, errors, strict=True))
        most = _CATCHING_UP * self._cruise
        most += max(0.0, most - math.hypot(*navigation.velocity[:2]))  # drag holds it back
        share = min(1.0, most / max(1e-9, math.hypot(east, north)))
        self._send_target(None, (share * east, share * north, up), now)

    def _send_target(self, position: Point | None, velocity: Point, now: float) -> None:
        self._streamed, navigation = now, self._navigation
        if not math.isfinite(sum(position or ()) + sum(velocity)):
            return
        latitude, longitude = navigation.datum.to_geodetic(*position[:2]) if position else (0, 0)
        self._commands.send(
            mav.MAVLink_set_position_target_global_int_message(
                0,
                *self._commands.target,
                mav.MAV_FRAME_GLOBAL_INT,
                _ONLY_POSITION_AND_VELOCITY if position else _ONLY_VELOCITY,
                round(latitude * 1e7),
                round(longitude * 1e7),
                navigation.sea_level + position[2] if position else 0.0,
                *(velocity[1], velocity[0], -velocity[2]),
                *(0.0,) * 5,
            )
        )
