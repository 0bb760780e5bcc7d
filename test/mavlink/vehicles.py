"""Aircraft to fly against: the simulator's faces, or SITL firmware. Both can be made to fail."""

import math
import struct
import time
from typing import NamedTuple

from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros.links.mavlink.ports import Address
from ifdd_sim.autopilot import Mode
from ifdd_sim.faults import Fault
from ifdd_sim.mavlink.arducopter import ArduCopter
from ifdd_sim.mavlink.px4 import Px4
from ifdd_sim.world import Flight

FACES = {"arducopter": ArduCopter, "px4": Px4}


class Truth(NamedTuple):
    position: tuple  # in the site frame
    velocity: tuple
    armed: bool
    charge: float

    @property
    def airborne(self):
        return self.position[2] > 0.3


def parser():
    codec = mav.MAVLink(None)
    codec.robust_parsing = True
    return codec


class Simulated:
    """The simulator, stepped by the test. Its autopilots start on stock parameters."""

    def __init__(self, settings, firmwares, period=0.1):
        self.world, self.now, self.period = Flight(settings), 0.0, period
        self.vehicles = [
            SimulatedVehicle(FACES[firmware](craft, self.world.datum, one.system_id or 1), firmware)
            for firmware, craft, one in zip(
                firmwares, self.world.fleet, settings.aircraft, strict=True
            )
        ]

    def warm_up(self):
        """As if they had been switched on a minute ago."""
        for vehicle in self.vehicles:
            vehicle.face.step((), self.now)
            vehicle.face.memory.booted -= 60

    def wait(self):
        pass

    def advance(self):
        self.wait()
        self.world.advance(self.period)
        self.now = self.world.time

    def close(self):
        pass


class SimulatedVehicle:
    def __init__(self, face, firmware):
        self.face, self.firmware, self._craft = face, firmware, face.craft

    @property
    def truth(self):
        body, craft = self._craft.body, self._craft
        return Truth(body.position, body.velocity, craft.autopilot.armed, craft.pack.charge)

    def exchange(self, messages, now):
        return self.face.step(messages, now)

    def set(self, name, value):
        self.face.parameters[name] = value

    def blow(self, speed):
        """From the north."""
        self._craft.body.wind = 0.0, -speed

    def trip_battery_failsafe(self):
        self.set(*(("BAT_CRIT_THR", 0.99) if self.firmware == "px4" else ("BATT_LOW_MAH", 3290)))

    def lose_satellites(self):
        self.face.has_satellites = False

    def lose_thrust(self):
        self._craft.fallen, self._craft.motor_ok = True, False

    def refuse_arming(self):
        """While its checks pass, as when the fault arises at the last moment."""
        self.face._arm = lambda: self.face.say("Arm: Throttle too high")

    def reboot(self):
        self.face.reboot()

    def take_over(self):
        """The pilot holds it where it is."""
        self._craft.autopilot.set_mode(Mode.HOLD)

    def fly_home_by_hand(self):
        self._craft.faults["takeover"] = Fault(0.0, 0.0)
        self._craft.autopilot.disarm()


class Sitl:
    """Firmware that runs by itself. The clock is the mean of the vehicles' own."""

    def __init__(self, connections, pack_seconds, swap_seconds):
        self.now = 1.0
        self.vehicles = [SitlVehicle(text, pack_seconds, swap_seconds) for text in connections]
        give_up = time.monotonic() + 180
        while not all(vehicle.is_simulated for vehicle in self.vehicles):
            assert time.monotonic() < give_up, "not every connection leads to a SITL"
            self.advance()
            for vehicle in self.vehicles:
                vehicle.exchange([], self.now)

    def wait(self):
        time.sleep(0.015)

    def advance(self):
        self.wait()
        passed = [vehicle.take_seconds() for vehicle in self.vehicles]
        running = [
            seconds
            for seconds, vehicle in zip(passed, self.vehicles, strict=True)
            if seconds or time.monotonic() - vehicle.ticked < 1
        ]
        self.now += sum(running) / max(1, len(running))

    def close(self):
        for vehicle in self.vehicles:
            vehicle.close()


class SitlVehicle:
    """Nothing but requests for streams is sent until it has shown a simulator's true state."""

    HOVER_AMPS = 28.6  # of ArduCopter's simulated quad

    def __init__(self, connection, pack_seconds, swap_seconds):
        self._address, self._port, self._parser = Address.parse(connection), None, parser()
        assert self._address.place.startswith("127."), "a SITL must be on this computer"
        self._codec = mav.MAVLink(self, 255, mav.MAV_COMP_ID_USER1)
        self.firmware = self.system = self.place = self.datum = self.ground = None
        self.is_simulated = self._armed = False
        self.ticked = self._asked = self._set_at = self._stuck_at = self._state_heard = -math.inf
        self._velocity, self._charge, self._clock, self._passed = (0, 0, 0), 1.0, None, 0.0
        self._wanted, self._types = {}, {}  # parameters that are not yet confirmed
        self._pack_seconds, self._swap_seconds = pack_seconds, swap_seconds
        self._parked = self._volts = self._throttle = None

    @property
    def truth(self):
        latitude, longitude, altitude = self.place
        position = *self.datum.to_site(latitude, longitude), altitude - self.ground
        return Truth(position, self._velocity, self._armed, self._charge)

    def take_seconds(self):
        passed, self._passed = self._passed, 0.0
        return passed

    def write(self, data):
        try:
            if self._port:
                self._port.write(data)
        except OSError:
            self.close()

    def close(self):
        if self._port:
            self._port.close()
        self._port = None

    def exchange(self, messages, now):
        self.write(b"".join(message.get_msgbuf() for message in messages))
        passed_on = b""
        try:
            self._port = self._port or self._address.open()
            while data := self._port.read():
                for message in self._parser.parse_buffer(data) or ():
                    if self._hear(message):
                        passed_on += message.get_msgbuf()
        except OSError:
            self.close()
        self._tend(now)
        return passed_on

    def _hear(self, message):
        """Whether a radio would carry it: the true state is for the test alone."""
        kind = message.get_type()
        if kind == "HEARTBEAT" and message.autopilot != mav.MAV_AUTOPILOT_INVALID:
            self.firmware = "px4" if message.autopilot == mav.MAV_AUTOPILOT_PX4 else "arducopter"
            self.system = message.get_srcSystem()
            self._armed = bool(message.base_mode & mav.MAV_MODE_FLAG_SAFETY_ARMED)
        elif kind == "SYS_STATUS" and message.battery_remaining >= 0:
            self._charge = message.battery_remaining / 100
        elif kind == "PARAM_VALUE":
            self._types[name := message.param_id] = message.param_type
            if name in self._wanted and math.isclose(
                message.param_value, self._on_wire(name), rel_tol=1e-5
            ):
                del self._wanted[name]
        elif kind == "SYSTEM_TIME":
            self._tick(message.time_boot_ms / 1e3)
        elif kind == "SIM_STATE":
            place = message.lat_int / 1e7, message.lon_int / 1e7, message.alt
            self._locate(place, (message.ve, message.vn, -message.vd))
        elif kind == "HIL_STATE_QUATERNION":
            place = message.lat / 1e7, message.lon / 1e7, message.alt / 1e3
            self._locate(place, (message.vy / 100, message.vx / 100, -message.vz / 100))
        return kind not in ("SYSTEM_TIME", "SIM_STATE", "HIL_STATE_QUATERNION", "BAD_DATA")

    def _tick(self, clock):
        self._passed += min(1.0, max(0.0, clock - (self._clock or clock)))
        self._clock, self.ticked = clock, time.monotonic()

    def _locate(self, place, velocity):
        if place[0] and place[2]:
            self.place, self._velocity, self._state_heard = place, velocity, time.monotonic()
            if not self.is_simulated:
                self.is_simulated, self.ground = True, place[2]
                self._fit_packs()

    def _command(self, command, *parameters):
        self._codec.command_long_send(self.system, 1, command, 0, *(*parameters, *(0,) * 7)[:7])

    def _on_wire(self, name):
        value = self._wanted[name]
        if self.firmware == "px4" and self._types[name] != mav.MAV_PARAM_TYPE_REAL32:
            return struct.unpack("<f", struct.pack("<i", round(value)))[0]
        return value

    def set(self, name, value):
        self._wanted[name], self._set_at = value, -math.inf

    @property
    def settled(self):
        return not self._wanted

    def _fit_packs(self):
        if self.firmware == "px4":
            self.set("SIM_BAT_DRAIN", self._pack_seconds)
            self.set("SIM_BAT_MIN_PCT", 0)
        else:
            self._capacity = round(self.HOVER_AMPS * self._pack_seconds / 3.6)
            self.set("BATT_CAPACITY", self._capacity)

    def _tend(self, now):
        wall = time.monotonic()
        if wall - min(self.ticked, self._state_heard) > 0.5 and wall - self._asked > 0.5:
            self._asked = wall
            self.write(b"\0")  # so that a UDP peer learns of us
            if self.system:
                state = 115 if self.firmware == "px4" else mav.MAVLINK_MSG_ID_SIM_STATE
                self._command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, state, 1e5)
                self._command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MAVLINK_MSG_ID_SYSTEM_TIME, 5e4)
        if self._wanted and wall - self._set_at > 0.2:
            self._set_at = wall
            for name in self._wanted:
                if kind := self._types.get(name):
                    self._codec.param_set_send(
                        self.system, 1, name.encode(), self._on_wire(name), kind
                    )
                else:
                    self._codec.param_request_read_send(self.system, 1, name.encode(), -1)
        if self._throttle is not None and now - self._stuck_at >= 0.1:
            self._stuck_at = now
            self._codec.manual_control_send(self.system, 0, 0, self._throttle, 0, 0)
        if self.firmware == "arducopter" and self.is_simulated:
            self._tend_pack(now)

    def _tend_pack(self, now):
        """ArduCopter's pack keeps its voltage, and PX4's fills itself as it disarms."""
        self._parked = None if self._armed else self._parked or now
        fitted = self._parked and now - self._parked > self._swap_seconds - 0.5
        if fitted and self._charge < 0.99 and self._volts == 12.6 and self.settled:
            self._command(mav.MAV_CMD_BATTERY_RESET, 1, 100)
            self._charge = 1.0  # until it says otherwise
        volts = 12.6 if fitted else round(11.4 + 1.2 * self._charge, 1)
        if volts != self._volts:
            self._volts = volts
            self.set("SIM_BATT_VOLTAGE", volts)

    def blow(self, speed):
        if self.firmware == "px4":
            self.set("SIH_KDV", 0.4)  # with its stock drag, 10 m/s of air is all that it can hold
            self.set("SIH_WIND_N", speed)
        else:
            self.set("SIM_WIND_DIR", 0)
            self.set("SIM_WIND_T", 1)  # the same at every height
            self.set("SIM_WIND_SPD", speed)

    def trip_battery_failsafe(self):
        if self.firmware == "px4":
            self.set("BAT_CRIT_THR", 0.99)
        else:
            self.set("BATT_LOW_MAH", self._capacity - 10)

    def lose_satellites(self):
        self.set("SIM_GPS_USED" if self.firmware == "px4" else "SIM_GPS1_ENABLE", 0)

    def lose_thrust(self):
        if self.firmware == "px4":
            self.set("SIH_T_MAX", 2.0)  # newtons a motor, of which hovering takes 2.5
        else:
            self.set("SIM_ENGINE_MUL", 0.4)
            self.set("SIM_ENGINE_FAIL", 1)

    def refuse_arming(self):
        name, value = ("COM_ARMABLE", 0) if self.firmware == "px4" else ("ANGLE_MAX", 500)
        self._types[name] = mav.MAV_PARAM_TYPE_INT32  # there is no time to ask
        self.set(name, value)

    def reboot(self):
        """PX4's SITL can only shut down, so whatever started it must start it again."""
        self._command(mav.MAV_CMD_PREFLIGHT_REBOOT_SHUTDOWN, 2 if self.firmware == "px4" else 1)

    def _switch(self, arducopter, px4):
        self._command(mav.MAV_CMD_DO_SET_MODE, 1, *(px4 if self.firmware == "px4" else arducopter))

    def take_over(self):
        """With centred sticks in LOITER; on PX4 in Hold, which needs no radio to stay."""
        self._throttle = None if self.firmware == "px4" else 500
        self._tend(self._stuck_at + 1 if self._stuck_at > 0 else 0)
        self._switch((mav.COPTER_MODE_LOITER,), (4, 3))

    def fly_home_by_hand(self):
        self._throttle = None
        self._switch((mav.COPTER_MODE_RTL,), (4, 5))
