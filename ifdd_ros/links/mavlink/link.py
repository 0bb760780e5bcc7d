"""One aircraft on a MAVLink connection."""

import math
from collections.abc import Iterator
from typing import Any, NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros.links.mavlink.audit import Finding, Needs, audit
from ifdd_ros.links.mavlink.commands import Commands
from ifdd_ros.links.mavlink.connection import BYSTANDER, Connection
from ifdd_ros.links.mavlink.firmware import Firmware, identify
from ifdd_ros.links.mavlink.steering import Steering
from ifdd_ros.links.mavlink.subscriptions import Parameters, Streams
from ifdd_ros.links.mavlink.telemetry import SILENCE_SECONDS, Condition, Navigation, Pulse
from ifdd_ros.settings.geodesy import Datum
from ifdd_ros.vehicle.link import Autopilot, Demand
from ifdd_ros.vehicle.readings import Reading

_CHECKS_SECONDS = 5.0  # between asking one that cannot arm for its reasons
_MEETING_SECONDS = 4.0
_THRUST_AS_THRUST = 8  # a bit of ArduCopter's GUID_OPTIONS
_FAILSAFE_WORDS = "failsafe", "battery", "ekf", "lost", "thrust", "fence", "crash", "failure"


class Terms(NamedTuple):
    """What the mission file says of the aircraft."""

    system: int | None  # None for the only one on its connection
    needs: Needs
    datum: Datum
    floor: float  # the height of its pad
    by_crew: bool = False
    by_volts: bool = False  # its charge comes from a voltage curve


class _Vehicle:
    """An autopilot that has been heard, and is one that we can fly."""

    def __init__(
        self, connection: Connection, system: int, firmware: Firmware, terms: Terms, now: float
    ) -> None:
        self.firmware, self._needs = firmware, terms.needs
        self.commands = Commands(connection, system)
        self.pulse, self.condition = Pulse(), Condition(terms.by_volts)
        self.navigation = Navigation(terms.datum, terms.floor)
        self.steering = Steering(
            firmware, self.commands, self.pulse, self.navigation, terms.needs.cruise
        )
        self.parameters = Parameters(firmware)
        self._streams = Streams(firmware, exclusive=connection.address.kind == "serial")
        self._audited: tuple[float, list[Finding]] | None = None  # at these volts
        self._asked_why = self._untroubled = self._busy = -math.inf
        self._met = now

    def hear(self, message: Any, now: float) -> Iterator[Reading]:
        if isinstance(message, int):
            self._streams.overhear(message)
            return
        kind, pulse = message.get_msgId(), self.pulse
        self._streams.hear(kind, now)
        pulse.hear(now)
        if kind == mav.MAVLINK_MSG_ID_GLOBAL_POSITION_INT:
            before = self.navigation.rebooted
            yield from self.navigation.read(message, now, pulse.armed)
            if self.navigation.rebooted != before:
                self.condition.motor_failed, self.condition.most_volts = False, 0.0
        elif kind == mav.MAVLINK_MSG_ID_SYS_STATUS:
            yield from self.condition.read(message, now, self.firmware, pulse.armed)
        elif kind == mav.MAVLINK_MSG_ID_HEARTBEAT:
            if self.steering.ours and now - pulse.heard <= SILENCE_SECONDS:
                self._untroubled = pulse.heard
            pulse.beat(message, now)
            self.steering.note_heartbeat()
            if pulse.armed or self.steering.spent:
                self._busy = now
        elif kind == mav.MAVLINK_MSG_ID_EXTENDED_SYS_STATE:
            pulse.touch(message, now)
        elif kind == self.firmware.estimator:
            self.navigation.judge(message, now)
        elif kind == mav.MAVLINK_MSG_ID_BATTERY_STATUS:
            self.condition.packs.add(message.id)
        elif kind == mav.MAVLINK_MSG_ID_STATUSTEXT:
            self.commands.texts.hear(message, now)
        elif kind == mav.MAVLINK_MSG_ID_COMMAND_ACK and self.commands.hear(message):
            self.steering.poke(now)
        elif kind == mav.MAVLINK_MSG_ID_PARAM_VALUE and self.parameters.hear(message):
            self._audited = None
            values = self.parameters.values
            self.steering.patience = values.get("COM_OF_LOSS_T", math.inf)
            options = round(values.get("GUID_OPTIONS", _THRUST_AS_THRUST))
            self.steering.may_level = not options & _THRUST_AS_THRUST

    def is_new(self, now: float) -> bool:
        """It is parked, and its parameters are on their way, which is no cause for an alarm."""
        unread = bool(self.parameters.missing) and not self.pulse.armed
        return unread and now - self._met < _MEETING_SECONDS

    def ask(self, now: float) -> None:
        self._streams.ask(self.commands, now)
        if not self.pulse.armed or self.parameters.missing:
            hasty = any(finding.blocking for finding in self.audit())
            self.parameters.ask(self.commands, now, hasty)
        if self._fails_its_checks(now) and abs(now - self._asked_why) >= _CHECKS_SECONDS:
            self._asked_why = now
            self.commands.post(mav.MAV_CMD_RUN_PREARM_CHECKS)

    def _fails_its_checks(self, now: float) -> bool:
        """Just after a sortie, they do not yet speak of the next."""
        condition = self.condition
        heard = now - condition.heard <= SILENCE_SECONDS
        return heard and not condition.armable and now - self._busy > SILENCE_SECONDS

    def audit(self) -> list[Finding]:
        volts = self.condition.most_volts
        if missing := self.parameters.missing:
            names = ", ".join(names[0] for names in missing[:3])
            return [Finding(True, f"its failsafes are not yet known: it has not sent {names}")]
        if self._audited is None or self._audited[0] != volts:
            self._audited = volts, audit(self.firmware, self.parameters.values, self._needs, volts)
        return self._audited[1]

    def findings(self, now: float) -> Iterator[Finding]:
        condition, navigation = self.condition, self.navigation
        if navigation.has_twin(now):
            system = self.commands.target[0]
            yield Finding(True, f"two autopilots answer as system {system}: give each its own id")
        if now - condition.heard > SILENCE_SECONDS:
            yield Finding(True, "it has not yet sent its status")
            return
        yield from self.audit()
        if not condition.gauged:
            yield Finding(True, "its autopilot does not know the charge of its pack")
        if self._fails_its_checks(now):
            why = self.commands.texts.since(now - 2 * _CHECKS_SECONDS, "prearm", "preflight")
            yield Finding(True, "its autopilot is not ready to arm" + (f": {why}" if why else ""))
        if not navigation.is_known(now):
            yield Finding(True, "its autopilot has no position yet")
        if not condition.motors_reported:
            text = f"{self.firmware.name} does not report its motors, so a failed one goes unseen"
            yield Finding(False, text)
        if len(condition.packs) > 1:
            yield Finding(False, f"it has {len(condition.packs)} packs, and only one is watched")

    def mode(self) -> str:
        """With the failsafe that chose it, if one did."""
        name = self.firmware.mode_name(self.pulse.mode)
        if not self.pulse.failsafe or self.steering.ours:
            return name
        why = self.commands.texts.since(self._untroubled - 2, *_FAILSAFE_WORDS)
        if not self.navigation.is_known(self.pulse.spoke):  # PX4's text names no cause
            why = "; ".join(filter(None, ("its position is lost", why)))
        return f"{name}, by a failsafe" + (f" ({why})" if why else "")


class MavlinkLink:
    """The `Link` of `stack: mavlink`."""

    def __init__(self, connection: Connection, terms: Terms) -> None:
        self.connection, self._terms = connection, terms
        self.autopilot = Autopilot(connected=False, ours=False)
        self._vehicle: _Vehicle | None = None
        self._system = terms.system
        self._stranger = ""
        self._now = -math.inf
        connection.users += 1

    def read(self, now: float) -> list[Reading]:
        connection, self._now = self.connection, now
        connection.poll(now)
        if self._system is None:
            self._system = next(iter(connection.inboxes), None)
        inbox = connection.inboxes.get(self._system or 0)
        readings: list[Reading] = []
        while inbox:
            message = inbox.popleft()
            if getattr(message, "autopilot", None) is not None:
                self._meet(message)
            if self._vehicle:
                readings.extend(self._vehicle.hear(message, now))
        vehicle = self._vehicle
        if vehicle and self._is_heard(vehicle):
            vehicle.ask(now)
        self.autopilot = self._describe(now)
        return [] if vehicle and vehicle.is_new(now) else readings

    @property
    def has_new_position(self) -> bool:
        """Whether the connection holds one for the next `read`."""
        inbox = self.connection.inboxes.get(self._system or 0, ())
        return any(isinstance(one, mav.MAVLink_global_position_int_message) for one in inbox)

    def _meet(self, heartbeat: Any) -> None:
        firmware = identify(heartbeat.autopilot, heartbeat.type)
        if firmware is None:
            self._vehicle = None
            self._stranger = f"system {self._system} is neither an ArduCopter nor a PX4 multirotor"
        elif self._vehicle is None or self._vehicle.firmware is not firmware:
            system = self._system or 0
            self._vehicle = _Vehicle(self.connection, system, firmware, self._terms, self._now)

    def _is_heard(self, vehicle: _Vehicle) -> bool:
        return 0 <= self._now - vehicle.pulse.heard <= SILENCE_SECONDS

    def _describe(self, now: float) -> Autopilot:
        vehicle = self._vehicle
        if vehicle is None or not self._is_heard(vehicle):
            return self.autopilot._replace(connected=False, blocker=self._silence())
        pulse = vehicle.pulse
        landed = pulse.landed(now)
        blockers = (finding.text for finding in self.findings() if finding.blocking)
        return Autopilot(
            connected=landed is not None,
            armed=pulse.armed,
            landed=self.autopilot.landed if landed is None else landed,
            ours=vehicle.steering.ours,
            mode=vehicle.mode(),
            refusal=vehicle.steering.refusal(now),
            blocker="; ".join(blockers) if landed else "",
            heading=vehicle.navigation.heading,
        )

    def _silence(self) -> str:
        connection = self.connection
        if connection.trouble:
            return f"{connection.address} is not open: {connection.trouble}"
        if self._vehicle is None and self._stranger:
            return self._stranger
        if others := sorted(connection.systems(self._now) - {self._system}):
            heard = ", ".join(map(str, others))
            return f"system {self._system} is silent on {connection.address}, which carries {heard}"
        return f"no heartbeat comes on {connection.address}"

    def findings(self) -> Iterator[Finding]:
        """All that `check` has to say of its autopilot, as of the last `read`."""
        vehicle, systems = self._vehicle, sorted(self.connection.inboxes)
        if self._terms.system is None and len(systems) > 1:
            heard = ", ".join(map(str, systems))
            yield Finding(True, f"its connection carries systems {heard}: give its system_id")
        if vehicle and self._is_heard(vehicle):
            yield from vehicle.findings(self._now)
        else:
            yield Finding(True, self._silence())

    @property
    def surveyed(self) -> bool:
        """Whether listening for longer would show nothing more."""
        vehicle = self._vehicle
        if vehicle is None or vehicle.parameters.missing:
            return False
        return vehicle.navigation.is_known(self._now) and (
            vehicle.condition.armable or vehicle.pulse.armed
        )

    def send(self, demand: Demand, now: float) -> None:
        """Setpoints go on for a while after it falls silent: the way up may still work."""
        if vehicle := self._commandable(now):
            vehicle.steering.steer(demand, now, self._terms.by_crew)

    def _commandable(self, now: float) -> _Vehicle | None:
        vehicle = self._vehicle
        if vehicle is None or self.connection.system == BYSTANDER:
            return None
        unsure = self._terms.system is None and len(self.connection.inboxes) > 1
        return None if unsure and not vehicle.pulse.armed else vehicle

    def close(self, farewell: Demand, now: float) -> None:
        """One in flight is sent home in its own mode, which needs nobody on the ground."""
        if vehicle := self._commandable(now):
            vehicle.steering.send_home(now)
        self.connection.users -= 1
        if not self.connection.users:
            self.connection.close()
