"""The faces do what the firmware was seen to, judged by plain pymavlink and not by our link."""

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from ifdd_ros import settings
from ifdd_sim.mavlink.face import SEA_LEVEL
from mavlink.field import mission
from mavlink.vehicles import Simulated, parser

ARM, MODE = mav.MAV_CMD_COMPONENT_ARM_DISARM, mav.MAV_CMD_DO_SET_MODE


class Pilot:
    def __init__(self, firmware):
        self.air = Simulated(settings.from_dict(mission("tcp:127.0.0.1:1")), [firmware] * 3)
        self.face = self.air.vehicles[0].face
        self.air.world.ground.advance = lambda seconds: None  # no crew
        self.craft, self.last, self._parser = self.face.craft, {}, parser()

    def run(self, seconds, *messages):
        for _ in range(round(10 * seconds)):
            self.air.advance()
            said = self._parser.parse_buffer(self.face.step(messages, self.air.now)) or ()
            self.last |= {message.get_type(): message for message in said}

    def command(self, command, *parameters):
        self.run(
            0.1, mav.MAVLink_command_long_message(1, 1, command, 0, *(*parameters, *[0] * 7)[:7])
        )
        return self.last["COMMAND_ACK"].result == mav.MAV_RESULT_ACCEPTED

    def stream(self, *kinds):
        for kind in kinds:
            self.command(mav.MAV_CMD_SET_MESSAGE_INTERVAL, kind, 2e5)

    def target(self, height):
        place = [round(1e7 * degrees) for degrees in self.air.world.datum.to_geodetic(0, 0)]
        return mav.MAVLink_set_position_target_global_int_message(
            0, 1, 1, 5, 0b110111111000, *place, SEA_LEVEL + height, *[0] * 8
        )

    def launch(self):
        self.run(42)
        assert self.command(MODE, 1, 4) and self.command(ARM, 1)
        assert self.command(mav.MAV_CMD_NAV_TAKEOFF, 0, 0, 0, 0, 0, 0, 10)


@pytest.fixture
def copter():
    return Pilot("arducopter")


def test_arducopter_streams_only_when_asked_and_has_no_position_for_41_seconds(copter):
    for _ in range(2):
        copter.last.clear()
        copter.run(30)
        assert list(copter.last) == ["HEARTBEAT"]
        copter.stream(33)
        assert copter.last["GLOBAL_POSITION_INT"].lat == 0 and not copter.command(ARM, 1)
        assert copter.last["STATUSTEXT"].text == "PreArm: Need Position Estimate"
        copter.run(12)
        assert copter.last["GLOBAL_POSITION_INT"].lat == pytest.approx(473977420, abs=30)
        copter.face.reboot()


def test_a_setpoint_cancels_its_take_off_and_it_then_disarms(copter):
    copter.launch()
    copter.run(12, copter.target(10))
    assert not copter.craft.body.airborne and not copter.craft.autopilot.armed


def test_a_setpoint_on_the_ground_never_lands_it(copter):
    copter.launch()
    copter.stream(245)
    copter.run(8)
    copter.run(40, copter.target(-1))
    assert copter.last["EXTENDED_SYS_STATE"].landed_state == mav.MAV_LANDED_STATE_IN_AIR
    assert not copter.craft.body.airborne and not copter.command(ARM, 0)
    copter.command(MODE, 1, 9)
    copter.run(4)
    assert not copter.craft.autopilot.armed


def test_its_failsafes_are_off_and_a_tripped_one_blocks_arming_until_a_reset(copter):
    copter.launch()
    copter.face.parameters["BATT_LOW_MAH"] = 3000
    copter.run(60)
    assert copter.last["HEARTBEAT"].custom_mode == 4
    copter.command(MODE, 1, 9)
    copter.run(28)
    assert copter.command(MODE, 1, 4) and not copter.command(ARM, 1)
    assert copter.command(mav.MAV_CMD_BATTERY_RESET, 1, 100) and copter.command(ARM, 1)


def test_a_used_pack_reads_full_after_a_reboot(copter):
    copter.craft.pack.charge = 0.3
    copter.face.reboot()
    copter.run(3)
    copter.stream(1)
    status = copter.last["SYS_STATUS"]
    assert status.battery_remaining >= 99 and status.voltage_battery < 15_200


def test_a_failed_motor_shows_in_propulsion_alone(copter):
    copter.craft.motor_ok = False
    copter.stream(1)
    health = copter.last["SYS_STATUS"].onboard_control_sensors_health
    assert health & mav.MAV_SYS_STATUS_SENSOR_MOTOR_OUTPUTS
    assert not health & mav.MAV_SYS_STATUS_SENSOR_PROPULSION


def test_px4_needs_setpoints_spools_up_on_the_ground_and_returns_without_them():
    px4 = Pilot("px4")
    px4.run(11)
    assert not px4.command(MODE, 1, 6)
    px4.run(1, px4.target(0))
    assert px4.command(MODE, 1, 6) and px4.command(ARM, 1)
    px4.run(45, px4.target(0))
    assert px4.craft.pack.charge < 0.92
    px4.run(10, px4.target(10))
    px4.run(2.5)
    assert px4.last["HEARTBEAT"].custom_mode == 0x5040000
    px4.run(90)
    assert not px4.craft.autopilot.armed
