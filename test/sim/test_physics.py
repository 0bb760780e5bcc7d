"""The airframe, the model autopilot and the pack, against worked numbers."""

import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from ifdd_sim.autopilot import ARDUCOPTER, PLAIN, PX4, Mode, State
from ifdd_sim.body import Limits
from ifdd_sim.craft import Craft, Roughness
from ifdd_sim.pack import Pack

DRAIN = 1e-3
TICK = 0.1


def craft_on_pad(firmware=PLAIN, hold_error=0.0, height_drift=0.0):
    roughness = Roughness(hold_error, 0.0, height_drift)
    return Craft.standing("a", (0, 0, 0), Limits(8, 3, 10), Pack(DRAIN), firmware, roughness)


def fly(craft, seconds, *setpoint, tick=TICK):
    for _ in range(round(seconds / tick)):
        if setpoint:
            craft.autopilot.aim(*setpoint)
        craft.advance(tick)
    return craft.body.position


def hovering(firmware=PLAIN, **roughness):
    craft = craft_on_pad(firmware, **roughness)
    craft.autopilot.set_mode(Mode.GUIDED)
    craft.autopilot.arm()
    craft.autopilot.take_off(40)
    fly(craft, 25, *[(0, 0, 40)] * (firmware is not ARDUCOPTER))
    return craft


def test_a_setpoint_above_its_pad_lifts_it_off_and_one_on_the_ground_lands_it():
    craft = craft_on_pad()
    assert fly(craft, 5, (30, 0, 0)) == (0, 0, 0)
    assert fly(craft, 2, (0, 0, 10)) == (0, 0, 0)  # the motors spool up first
    assert craft.autopilot.state is State.TAKING_OFF
    assert fly(craft, 15, (0, 0, 10)) == pytest.approx((0, 0, 10), abs=0.01)
    assert fly(craft, 12, (0, 0, 0)) == (0, 0, 0)
    assert (craft.autopilot.state, craft.autopilot.armed) == (State.ON_GROUND, False)


def test_it_takes_time_to_speed_up_and_room_to_stop():
    craft = hovering()
    assert fly(craft, 2, (1000, 0, 40))[0] == pytest.approx(4 * 2**2 / 2, rel=0.06)
    turned = fly(craft, 5, (1000, 0, 40))[0]
    assert fly(craft, 2, (0, 0, 40))[0] - turned == pytest.approx(8**2 / (2 * 4), rel=0.06)


@pytest.mark.parametrize(
    ("wind", "made_good"),
    [((-6, 0), 10 - 6), ((6, 0), 8), ((0, 8), 6), ((-12, 0), -2)],
)
def test_wind_takes_its_share_of_the_airspeed(wind, made_good):
    craft = hovering()
    craft.body.wind = wind
    fly(craft, 10, (5000, 0, 40))
    assert craft.body.velocity == pytest.approx((made_good, 0, 0), abs=0.02)


@settings(max_examples=30, deadline=None, derandomize=True)
@given(st.floats(0.02, 3), st.floats(-200, 200), st.floats(-200, 200), st.floats(5, 60))
def test_it_settles_on_any_setpoint_whatever_the_tick(tick, east, north, up):
    assert fly(hovering(), 60, (east, north, up), tick=tick) == pytest.approx(
        (east, north, up), abs=0.01
    )


def test_its_hold_is_out_by_a_steady_amount():
    craft = hovering(hold_error=1.2)
    first = craft.body.position
    assert math.hypot(*first[:2]) == pytest.approx(1.2, abs=0.01)
    assert fly(craft, 60) == pytest.approx(first, abs=0.01)


def test_its_true_height_drifts_from_the_one_that_it_reads():
    craft = hovering(height_drift=2.0)
    errors = [abs(fly(craft, 20)[2] - 40) for _ in range(30)]
    assert 0.7 < max(errors) < 2.1
    assert craft.sense().local[2] == pytest.approx(40, abs=0.3)


def test_arducopter_needs_a_take_off_that_no_setpoint_cancels():
    craft = craft_on_pad(ARDUCOPTER)
    autopilot = craft.autopilot
    autopilot.set_mode(Mode.GUIDED)
    assert not autopilot.take_off(5)
    assert autopilot.arm() is None and autopilot.take_off(5)
    assert fly(craft, 12, (0, 0, 5)) == (0, 0, 0)
    assert not autopilot.armed


@pytest.mark.parametrize("firmware", [ARDUCOPTER, PX4])
def test_real_firmware_draws_hover_current_on_the_pad_until_it_is_told_to_land(firmware):
    craft = hovering(firmware)
    assert fly(craft, 30, (0, 0, -1))[2] == 0
    before = craft.pack.charge
    fly(craft, 100, (0, 0, -1))
    assert before - craft.pack.charge == pytest.approx(100 * DRAIN)
    craft.autopilot.set_mode(Mode.LAND)
    fly(craft, 3.5)
    assert not craft.autopilot.armed


def test_arducopter_trails_a_bare_position_as_it_did_in_sitl():
    craft = hovering(ARDUCOPTER)
    for _ in range(200):
        fly(craft, TICK, (craft.body.position[0] + 16, 0, 40))
    assert craft.body.velocity[0] == pytest.approx(5.1, abs=0.1)
    start = craft.body.position[0]
    for tick in range(200):
        fly(craft, TICK, (start + 7.9 * TICK * tick, 0, 40), (7.9, 0, 0))
    assert craft.body.velocity[0] == pytest.approx(7.9, abs=0.11)


def test_px4_goes_home_by_itself_when_setpoints_stop():
    craft = hovering(PX4)
    fly(craft, 30, (100, 0, 10))
    assert max(fly(craft, 1)[2] for _ in range(80)) == pytest.approx(30, abs=1.1)
    assert craft.body.position == pytest.approx((0, 0, 0), abs=0.1)
    assert not (craft.autopilot.armed or craft.commanded)


def test_a_worn_pack_falls_off_a_cliff_and_a_dry_aircraft_out_of_the_sky():
    craft = hovering()
    craft.pack.charge, craft.pack.worn = 0.5, True
    fly(craft, 100 + 155)
    assert craft.body.airborne and not craft.dry
    assert fly(craft, 10)[2] == 0 and craft.dry


def test_voltage_sags_under_load_and_rebounds():
    craft = hovering()
    loaded = craft.pack.volts
    fly(craft, 60, (0, 0, 0))
    assert loaded + 0.1 < craft.pack.volts < 16.8
