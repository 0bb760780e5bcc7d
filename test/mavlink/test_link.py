"""The link alone, under orders that the test gives."""

import os
import random
import socket
import struct
import time

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros import settings
from ifdd_ros.errors import InputError
from ifdd_ros.links.mavlink import open_links
from ifdd_ros.links.mavlink.fleet import by_connection
from ifdd_ros.links.mavlink.ports import Address
from ifdd_ros.vehicle.link import Action, Demand
from ifdd_ros.vehicle.phase import Fault
from ifdd_ros.vehicle.readings import Health, Position
from ifdd_sim.mavlink import Faces, Line
from mavlink.field import SITL, free_port, mission
from mavlink.stations import Links
from mavlink.vehicles import Simulated

pytestmark = pytest.mark.skipif(bool(SITL), reason="these reach into the simulator")
BOTH = pytest.mark.parametrize("firmware", ["arducopter", "px4"])
ARM = mav.MAV_CMD_COMPONENT_ARM_DISARM


def commands(field, kind, since=0.0):
    return [one for one in field.radio.to(1, "COMMAND_LONG", since) if one.command == kind]


def sortie(field):
    field.station.send(0, "gate")
    field.first_in("on_post")
    field.station.send(0, None)
    field.until(lambda: field.phase(0) == "ready")


class Bench:
    """Links and faces at the two ends of any kind of connection."""

    def __init__(self, connection, far_end, firmware="arducopter", **first):
        written = mission(connection)
        if first:
            written["aircraft"] = [written["aircraft"][0] | first]
        self.settings = settings.from_dict(written)
        self.air = Simulated(self.settings, [firmware] * len(written["aircraft"]))
        self.air.warm_up()
        self.faces = [vehicle.face for vehicle in self.air.vehicles]
        for face in self.faces:
            face.prepare(0.2)
        self.line = far_end and Line(far_end, self.faces)
        self.links = list(open_links(self.settings, ["uav1", "uav2", "uav3"]).values())
        self.readings = []

    def run(self, seconds):
        for _ in range(round(10 * seconds)):
            self.air.advance()
            if self.line:
                self.line.step(self.air.now)
            self.readings += [one for link in self.links for one in link.read(self.air.now)]

    @property
    def blockers(self):
        return {link.autopilot.blocker for link in self.links}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.links[0].connection.close()
        if self.line:
            self.line.port.close()


class Terminal:
    """The far end of a serial line."""

    def __init__(self):
        self._far, self._near = os.openpty()
        os.set_blocking(self._far, False)
        self.device = os.ttyname(self._near)
        self.written = 0

    def read(self):
        try:
            return os.read(self._far, 4096)
        except BlockingIOError:
            return b""

    def write(self, data):
        self.written += os.write(self._far, data)

    def close(self):
        os.close(self._far)
        os.close(self._near)


def datagrams(**changes):
    port = free_port()
    far_end = Address("udpout", "127.0.0.1", port).open()
    return Bench(f"udpin:127.0.0.1:{port}", far_end, **changes)


@pytest.mark.parametrize(
    ("near", "far"),
    [
        ("tcp:", "tcpin"),
        ("tcpin:", "tcp"),
        ("udpout:", "udpin"),
        ("udp:", "udpout"),
        ("", "udpout"),
    ],
)
def test_each_kind_of_socket_carries_three_aircraft_and_comes_back(near, far):
    port = free_port(socket.SOCK_STREAM if "tcp" in far else socket.SOCK_DGRAM)
    with Bench(f"{near}127.0.0.1:{port}", None) as bench:
        for _ in range(2):
            bench.run(5)
            assert not any(link.autopilot.connected for link in bench.links)
            assert all(f"127.0.0.1:{port}" in blocker for blocker in bench.blockers)
            bench.line = Line(Address(far, "127.0.0.1", port).open(), bench.faces)
            bench.run(15)
            assert bench.blockers == {""}
            bench.line.port.close()
            bench.line = None
    norths = {round(one.north, -1) for one in bench.readings if isinstance(one, Position)}
    assert norths == {0, 10, 20}


def test_a_position_is_answered_with_no_timer(private_domain):
    import rclpy

    from ifdd_ros.nodes import prompt, runtime

    runtime.stop.clear()
    runtime.init([])
    node, answered = rclpy.create_node("prompt"), []
    with datagrams() as bench:
        bench.run(8)
        ticks = {
            link: lambda now, link=link: answered.extend(link.read(now)) for link in bench.links
        }
        bench.faces[:] = bench.faces[1:2]
        bench.air.world.advance(0.2)
        bench.line.step(bench.air.world.time)
        prompt.answer_at_once(node, ticks, lambda: bench.air.world.time, 0)
        give_up = time.monotonic() + 60
        runtime.spin(node, lambda: bool(answered) or time.monotonic() > give_up)
        runtime.stop.set()
    node.destroy_node()
    rclpy.shutdown()
    assert [round(one.north) for one in answered if isinstance(one, Position)] == [10]


@BOTH
def test_its_start_raises_no_alarm_over_parameters_that_are_on_their_way(field, firmware):
    field = field(firmware, Links)
    field.until(lambda: field.phase(0) == "ready", 5)
    assert field.station.reports[0].fault is None


def test_a_serial_radio_is_cleared_of_streams_that_nobody_reads():
    terminal = Terminal()
    with Bench(f"{terminal.device},57600", terminal, "px4") as bench:
        for _ in range(2000):  # a terminal passes its bytes on in its own time
            bench.run(0.1)
            attitudes = {face.memory.intervals[mav.MAVLINK_MSG_ID_ATTITUDE] for face in bench.faces}
            if done := bench.blockers == {""} and attitudes == {float("inf")}:
                break
            os.sched_yield()
        assert done


@BOTH
def test_four_aircraft_fit_two_thirds_of_a_57600_baud_radio(field, firmware):
    field = field(firmware, Links)
    for index in range(3):
        field.station.send(index, "gate")
    radio, began = field.radio, field.now
    before = radio.bytes_up + radio.bytes_down
    field.until(lambda: len(field.judge.on_post) == 3)
    each = (radio.bytes_up + radio.bytes_down - before) / (field.now - began) / 3
    assert 300 < each < 2 / 3 * 5760 / 4


@BOTH
def test_a_sortie_over_a_radio_that_loses_a_fifth_and_garbles_some(field, firmware):
    field, chance = field(firmware, Links), random.Random(1)
    port = field.radio.port
    read, write = port.read, port.write

    def spoil(data):
        luck = chance.random()
        return b"\0" if luck < 0.2 else data[:-3] + chance.randbytes(3) if luck < 0.23 else data

    port.read = lambda: (data := read()) and spoil(data)
    port.write = lambda data: write(spoil(data))
    field.station.send(0, "gate")
    while field.phase(0) != "on_post":
        failed = field.station.reports[0].fault is Fault.LAUNCH_FAILED
        field.station.send(0, None if failed else "gate")
        assert field.step() < 300
    sortie(field)
    assert field.judge.landings[-1].metres < 2 and not field.vehicles[0].truth.armed


@BOTH
def test_it_arms_only_to_launch_and_never_forces_a_disarm(field, firmware):
    field = field(firmware, Links)
    field.vehicles[0].blow(8)
    field.run(20)
    assert not commands(field, ARM)
    sortie(field)
    assert [one.param1 for one in commands(field, ARM)].count(1) == 1
    assert not any(one.param2 for one in commands(field, ARM))
    assert not field.vehicles[0].truth.armed
    assert field.station.reports[0].fault is not Fault.LANDING_UNCONFIRMED


def test_a_landing_in_wind_calls_the_crew_where_levelling_could_cut_the_thrust(field):
    field = field("arducopter", Links)
    field.vehicles[0].set("GUID_OPTIONS", 8)
    field.vehicles[0].blow(8)
    field.station.send(0, "gate")
    field.first_in("climb")
    field.station.send(0, None)
    field.until(lambda: field.station.reports[0].fault is Fault.LANDING_UNCONFIRMED)
    assert not field.radio.to(1, "SET_ATTITUDE_TARGET") and len(commands(field, ARM)) == 1


@BOTH
def test_under_launch_crew_it_neither_arms_nor_takes_off(field, firmware):
    field = field(firmware, Links, control={"launch": "crew"})
    field.station.send(0, "gate")
    field.run(30)
    for kind in (ARM, mav.MAV_CMD_DO_SET_MODE, mav.MAV_CMD_NAV_TAKEOFF):
        assert not commands(field, kind)
    field.air.world.ground.launch(0)
    sortie(field)


@BOTH
def test_in_shadow_it_only_asks_for_telemetry(field, firmware):
    field = field(firmware, Links, control={"mode": "shadow"})
    field.station.send(0, "gate")
    field.run(20)
    asking = {mav.MAV_CMD_SET_MESSAGE_INTERVAL, mav.MAV_CMD_RUN_PREARM_CHECKS}
    assert {one.command for one in field.radio.to(1, "COMMAND_LONG")} <= asking
    assert not field.radio.to(1, "SET_POSITION_TARGET_GLOBAL_INT")
    assert {message.get_srcSystem() for message in field.radio.sent} == {254}


def test_a_failsafe_that_is_switched_off_on_the_pad_blocks_the_launch(field):
    field = field("arducopter", Links)
    field.run(5)
    field.vehicles[0].set("FS_GCS_ENABLE", 0)
    field.until(lambda: field.station.reports[0].fault is Fault.BLOCKED, 35)
    field.station.send(0, "gate")
    field.run(20)
    assert "set FS_GCS_ENABLE to 1" in field.station.reports[0].detail and not commands(field, ARM)
    field.vehicles[0].set("FS_GCS_ENABLE", 1)
    field.until(lambda: field.vehicles[0].truth.airborne, 15)


@BOTH
def test_a_switch_that_no_heartbeat_has_yet_shown_is_not_overridden(field, firmware):
    field = field(firmware, Links)
    field.station.send(0, "gate")
    field.first_in("climb")
    field.run(3)
    link, since = field.station.links[0], field.now
    field.until(lambda: field.now - link.direct._vehicle.pulse.heard > 0.3)
    field.vehicles[0].take_over()
    link.send(Demand(Action.LAND), field.now)
    assert link.autopilot.ours
    field.run(5)
    assert field.phase(0) == "pilot" and not commands(field, mav.MAV_CMD_DO_SET_MODE, since)


@BOTH
def test_a_link_that_is_stopped_sends_its_aircraft_home(field, firmware):
    field = field(firmware, Links)
    field.vehicles[0].set("COM_OF_LOSS_T" if firmware == "px4" else "FS_GCS_TIMEOUT", 30)
    field.station.send(0, "gate")
    field.first_in("on_post")
    field.station.close()
    field.station = None
    field.run(20)
    assert field.vehicles[0].truth.position[0] < 60


def test_two_autopilots_with_one_system_id_are_named_and_not_believed():
    with datagrams() as bench:
        bench.run(8)
        twin = bench.faces[1]
        twin.system = twin._codec.srcSystem = 1
        twin.memory.booted -= 100
        bench.run(2)
        bench.readings.clear()
        bench.run(5)
        assert "two autopilots answer as system 1" in bench.links[0].autopilot.blocker
        assert {round(one.north) for one in bench.readings if isinstance(one, Position)} == {20}


def test_with_no_system_id_a_second_aircraft_on_the_line_blocks_both():
    with datagrams(system_id=None) as bench:
        bench.run(8)
        assert bench.blockers == {""}
        other = Simulated(settings.from_dict(mission("udpin:127.0.0.1:1")), ["px4"] * 3)
        bench.faces.append(other.vehicles[2].face)
        bench.run(2)
        assert bench.blockers == {"its connection carries systems 1, 3: give its system_id"}


def test_a_plane_is_never_commanded():
    with datagrams(system_id=1) as bench:
        bench.faces[0]._heartbeat = lambda: mav.MAVLink_heartbeat_message(1, 3, 1, 4, 3, 3)
        for _ in range(10):
            bench.run(1)
            bench.links[0].send(Demand(Action.ARM), bench.air.now)
        assert "neither an ArduCopter nor a PX4 multirotor" in bench.links[0].autopilot.blocker
        assert not bench.faces[0].craft.autopilot.armed


def test_a_motor_that_failed_in_flight_stays_failed_until_a_reboot():
    with datagrams(system_id=1) as bench:
        [face], works = bench.faces, lambda: [r.ok for r in bench.readings if type(r) is Health][-1]
        bench.run(8)
        face.craft.autopilot.arm()
        bench.run(2)
        assert works()
        face.craft.motor_ok = False
        bench.run(1)
        face.craft.motor_ok = True
        bench.run(20)
        assert not works()
        face.reboot()
        bench.run(10)
        assert works()


def test_noise_and_nonsense_from_an_autopilot_stop_nothing():
    chance, codec = random.Random(2), mav.MAVLink(None, 1, 1)
    kinds = [mav.mavlink_map[kind] for kind in (1, 22, 33, 77, 147, 193, 230, 245, 253)]
    with datagrams(system_id=1) as bench:
        bench.run(8)
        for _ in range(400):
            kind = chance.choice(kinds)
            payload = chance.randbytes(kind.unpacker.size)
            head = struct.pack("<BBBBBBHB", len(payload), 0, 0, 0, 1, 1, kind.id, 0)
            check = mav.x25crc(head + payload + bytes([kind.crc_extra])).crc
            frame = b"\xfd" + head + payload + struct.pack("<H", check)
            assert codec.decode(bytearray(frame)).get_msgId() == kind.id
            bench.line.port.write(frame + chance.randbytes(chance.choice((0, 0, 0, 9))))
            bench.run(0.1)
            assert bench.links[0].autopilot.blocker.isprintable()
        bench.faces[0].reboot()
        bench.run(60)
        assert bench.blockers == {""}


@pytest.mark.parametrize(
    "text",
    ["/bin/sh", "flight.tlog", "tcp:5760", "tcp:host", "udp:127.0.0.1:70000", "/dev/ttyUSB0,fast"],
)
def test_a_connection_that_is_no_address_is_refused(text):
    with pytest.raises(InputError, match=r"aircraft\[0\].connection: "):
        by_connection(settings.from_dict(mission(text)))


def test_two_spellings_of_one_connection_are_one():
    written = mission("udpin:127.0.0.1:14550")
    written["aircraft"][1]["connection"] = "localhost:14550"
    assert list(by_connection(settings.from_dict(written)).values()) == [[0, 1, 2]]
    written["aircraft"][1]["system_id"] = 1
    written["aircraft"][2]["connection"] = "udp:127.0.0.1:14550"
    with pytest.raises(InputError, match="each needs a system_id of its own"):
        by_connection(settings.from_dict(written))


def test_a_site_with_no_place_on_the_earth_is_refused():
    written = mission("tcp:127.0.0.1:5760")
    written["aircraft"][0]["pad"] = [0, 0, 0]
    with pytest.raises(InputError, match="latitude and longitude"):
        open_links(settings.from_dict(written), ["uav1", "uav2", "uav3"])


def test_a_rehearsal_never_reaches_the_real_connection():
    with socket.socket(type=socket.SOCK_DGRAM) as aircraft:
        aircraft.bind(("127.0.0.1", 0))
        aircraft.setblocking(False)
        written = mission(f"udpout:127.0.0.1:{aircraft.getsockname()[1]}")
        written["simulation"] = {"enabled": True, "namespace": f"test{os.getpid()}"}
        rehearsal = settings.from_dict(written)
        world = Simulated(rehearsal, ["arducopter"] * 3).world
        faces, links = Faces(rehearsal, world), open_links(rehearsal, ["uav1", "uav2", "uav3"])
        for _ in range(250):
            world.advance(0.2)
            faces.step(world.time)
            for link in links.values():
                link.read(world.time)
        faces.close()
        links["uav1"].connection.close()
        assert {link.autopilot.blocker for link in links.values()} == {""}
        with pytest.raises(BlockingIOError):
            aircraft.recv(1)
