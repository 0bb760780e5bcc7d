"""From each stack's messages to zone, fuel and health."""

import math
from types import SimpleNamespace as Fields

import numpy as np
import pytest

from fleet_rig import (
    ADVANCE,
    BETWEEN,
    LOITER,
    RETREAT,
    ZONES,
    Rig,
    Scripted,
    battery,
    charge,
    header,
    health,
    pose,
    status,
)
from ifdd_ros.server.diagnostics import fleet_reports
from ifdd_ros.settings.geodesy import Datum
from ifdd_ros.settings.site import Levels
from ifdd_ros.settings.sources import BatterySource
from ifdd_ros.vehicle.freeze import FreezeWatch, Sensor
from ifdd_ros.vehicle.gauge import Gauge
from ifdd_ros.vehicle.readings import Battery


def flying(**first):
    return Rig(Scripted(LOITER, LOITER), first=first).put("uav1", "target", 9)


@pytest.mark.parametrize(
    ("percentage", "fuel"),
    [(1, 10), (0.95, 10), (0.949, 9), (0.575, 5), (0.5, 4), (0.275, 1), (0.27, 0), (0, 0)],
)
def test_fuel_follows_the_formula_in_single_precision(percentage, fuel):
    rig = Rig()
    rig.messages["uav1/battery"] = battery(np.float32(percentage))
    assert rig.tick().state[0][1] == fuel


@pytest.mark.parametrize(
    "message",
    [
        battery(-0.01),
        battery(-1),
        battery(math.nan),
        battery(math.inf),
        battery(0.9, present=False),
        None,
    ],
)
@pytest.mark.parametrize(
    ("where", "order"), [("base", (LOITER, "base")), ("target", (RETREAT, "refuel"))]
)
def test_unknown_fuel_is_neither_empty_nor_full(message, where, order):
    rig = Rig(Scripted(ADVANCE, LOITER)).put("uav1", where)
    rig.messages["uav1/battery"] = message
    assert rig.run(70).order() == order
    assert {decision.state[0][0] for decision in rig.decisions} == {-1}
    assert not rig.pilot.taught(0)
    assert len(rig.pilot.taught(1)) == 3  # one that is out does not stop the learning


def test_a_declared_scale_is_kept_to():
    rig = flying(battery={"scale": 100})
    rig.messages["uav1/battery"] = battery(86.34)
    assert rig.tick().state[0][1] == 8
    rig.messages["uav1/battery"] = battery(0.9)
    assert rig.run(3).seen().fuel == 0


def test_a_wrong_scale_is_named_and_no_later_value_is_believed():
    rig = flying()
    for percentage in (86.34, 0.9):
        rig.messages["uav1/battery"] = battery(percentage)
        assert "set aircraft[0].battery.scale" in rig.run(5).problem()
    rig.fleet.order("let_back", "uav1")
    assert rig.run(1).problem() == ""


def test_a_voltage_floor_outranks_the_percentage_but_a_short_sag_does_not():
    rig = flying(battery={"voltage_floor": 14.0}).run(1)
    rested = rig.messages["uav1/battery"]
    rig.messages["uav1/battery"] = sagging = battery(1.0, voltage=13.5)
    rig.run(1.5).messages["uav1/battery"] = rested
    assert rig.run(1).seen().fuel == 9
    rig.messages["uav1/battery"] = sagging
    assert (rig.run(2.5).seen().fuel, rig.order()) == (0, (RETREAT, "refuel"))
    rig.put("uav1", "refuel").messages["uav1/battery"] = battery(1.0, voltage=14.3)
    assert rig.run(5).seen().fuel == 0  # it has only rebounded
    rig.messages["uav1/battery"] = battery(1.0, voltage=16.7)
    assert rig.run(0.5).seen().fuel == 10


def test_fuel_rises_only_with_a_fresh_pack_on_a_pad():
    rig = flying().put("uav1", fuel=5.9).run(1)
    assert rig.put("uav1", fuel=10).run(1).seen().fuel == 5
    assert rig.put("uav1", "refuel", 6.5).run(5).seen().fuel == 5
    assert rig.put("uav1", fuel=10).run(1).seen().fuel == 10


@pytest.mark.parametrize(
    "percents", [(67, 80, 88, 93, 96, 98, 100), (50, 52, 70, 90, 100), (*[50] * 99, 100)]
)
def test_a_filtered_gauge_that_trails_its_volts_is_a_fresh_pack(percents):
    rig = Rig(Scripted(LOITER, LOITER))  # the first is what PX4 sends, half a second apart
    rig.messages["uav1/battery"] = battery(0.5, voltage=15.282)
    rig.run(19)
    for percent in percents:
        rig.messages["uav1/battery"] = battery(percent / 100, voltage=16.2)
        assert not rig.run(0.5).problem()
    assert rig.seen().fuel == 10


def test_a_part_used_pack_does_not_become_full_on_the_volts_of_the_last():
    rig = Rig(Scripted(LOITER, LOITER))
    for share, volts in ((0.2, 14.4), (0.6, 15.4), (1.0, 15.4)):
        rig.messages["uav1/battery"] = battery(share, voltage=volts)
        rig.run(15)
    assert "from 60% to 100% but its voltage did not" in rig.problem()
    rig.fleet.order("take_out", "uav1")
    assert "still out" in rig.run(1).fleet.order("let_back", "uav1").text
    assert rig.run(1).fleet.order("let_back", "uav1").accepted and rig.run(1).seen().fuel == 10


def test_a_rest_on_the_pad_does_not_excuse_a_thirsty_pack_but_a_fresh_one_does():
    rig, usual = flying(), 0.075 / 20
    rig.messages["uav1/battery"] = lambda now: battery(charge(9 - 2 * (now - 100) / 20))
    thirsty = rig.run(40).fleet.estimates[0].drain
    assert thirsty == pytest.approx(2 * usual, rel=0.1)
    assert rig.put("uav1", "refuel", 5).run(100).fleet.estimates[0].drain >= thirsty
    assert rig.put("uav1", fuel=10).run(5).fleet.estimates[0].drain == pytest.approx(usual)


def test_a_stuck_battery_reading_brings_it_home():
    rig = flying().run(55)
    assert rig.order() == (LOITER, "target")
    assert rig.run(10).order() == (RETREAT, "refuel")


def test_a_frozen_pose_brings_it_home_and_is_not_learned():
    rig = Rig(Scripted(ADVANCE, LOITER)).put("uav1", "relay")
    rig.messages["uav1/battery"] = lambda now: battery(charge(9 - (now - 100) / 20))
    assert "frozen" in rig.run(30).problem()
    assert rig.order() == (RETREAT, "refuel")
    assert not rig.pilot.taught()
    assert rig.put("uav1", (390, 0, 40)).run(0.5).problem() == ""


@pytest.mark.parametrize(
    ("stamp", "problem"),
    [
        (lambda now: min(now, 105), "delayed"),  # the same message again and again
        (lambda now: now if now < 105 else 105 + (now - 105) / 4, "delayed"),  # a growing queue
        (lambda now: now + 1e6, ""),  # the two clocks differ
        (lambda now: now + 1e6 + (3600 if now > 105 else 0), ""),  # its clock is stepped
        (lambda now: now + 1e6 - (3600 if now > 105 else 0), ""),
        (lambda now: 0, ""),
    ],
)
def test_old_data_is_told_from_a_clock_that_differs(stamp, problem):
    rig = flying()
    rig.messages["uav1/pose"] = lambda now: pose((800, 0, 40), stamp(now))
    assert rig.run(10).problem().rpartition(" ")[2] == problem
    assert len(rig.decisions) == 1 + bool(problem)


def test_two_clocks_may_part_slowly_for_ever():
    rig = Rig(Scripted(LOITER, LOITER))
    rig.messages["uav1/pose"] = lambda now: pose((0, 0, 0), now * (1 - 9e-4))
    assert rig.run(2400).problem() == ""  # by now its stamps are over stale_seconds behind
    assert {decision.state[0][0] for decision in rig.decisions} == {0}


@pytest.mark.parametrize(("silence", "problem"), [(5, ""), (0, "delayed")])
def test_a_steady_lag_is_a_clock_that_was_set_only_if_it_began_in_a_silence(silence, problem):
    def message(now):
        stamp = now if now <= 105 else now - 3 if silence else max(105, now - 3)
        return None if 105 < now <= 105 + silence else pose((0, 0, 0), stamp)

    rig = Rig()
    rig.messages["uav1/pose"] = message
    assert rig.run(40).problem().endswith("delayed")
    assert rig.run(40).problem().rpartition(" ")[2] == problem


def test_it_takes_more_to_leave_a_zone_than_to_enter_it():
    rig = flying()
    places = (772, 776, 772, 769, 772)
    zones = [rig.put("uav1", (x, 0, 90)).run(0.5).seen().zone for x in places]
    assert zones == [None, "target", "target", None, None]


def test_the_worst_health_report_wins():
    rig = flying()
    rig.messages["uav1/health"] = [health(motor=False), health()]
    assert rig.tick().state[0][2:] == [0, 1]
    rig.messages["uav1/health"] = Fields(
        status=[status("esc: motor", 1), status("camera", 2), status("camera")]
    )
    assert (rig.run(3).seen().motor, rig.seen().camera) == (True, False)
    rig.messages["uav1/health"] = Fields(status=[status("motor", 3), status("camera")])
    assert "STALE" in rig.run(0.5).problem()


def test_a_part_that_is_not_reported_is_not_said_to_work():
    rig, (motor, camera) = flying(), health().status
    camera.message = "not reported"
    rig.messages["uav1/health"] = Fields(status=[motor, camera])
    assert rig.tick().state[0][2:] == [1, 1]
    assert (rig.seen().motor, rig.seen().camera) == (True, None)


def test_health_from_a_flag_and_from_a_topics_age():
    rig = flying(motor={"kind": "flag", "topic": "ok"}, camera={"kind": "age", "topic": "info"})
    rig.messages |= {"uav1/ok": Fields(data=True), "uav1/info": Fields()}
    assert rig.tick().state[0][2:] == [1, 1]
    rig.messages |= {"uav1/ok": Fields(data=False), "uav1/info": None}
    assert (rig.run(3).seen().motor, rig.seen().camera, rig.problem()) == (False, False, "")


def test_a_missing_field_is_named():
    assert "remaining" in flying(battery={"field": "remaining"}).run(1).problem()


def test_origins_apply_to_readings_and_goals_alike():
    rig = Rig(Scripted(ADVANCE, LOITER), first={"origin": [50, 5, 0], "shared_frame": True})
    assert [row[0] for row in rig.tick().state] == [1, 0]  # both report (0, 0)
    assert rig.fleet.goal(0) == (350, -5, 40)


def test_a_degree_is_as_long_as_the_tables_say():
    # At 45 degrees on WGS 84, one of latitude is 111,132 m and one of longitude 78,847 m.
    datum = Datum(45, 179.999)
    assert datum.to_site(45.005, 179.999) == pytest.approx((0, 555.66), abs=0.01)
    assert datum.to_site(45, -179.996)[0] == pytest.approx(394.235, abs=0.01)
    assert datum.to_site(*datum.to_geodetic(9000, -15000)) == pytest.approx(
        (9000, -15000), abs=1e-3
    )


def fix(east):
    return Fields(latitude=45.0, longitude=7 + east / 78847, status=Fields(status=0))


def test_zones_in_degrees_measure_each_origin_and_again_after_a_reboot():
    zones = {
        name: {"latitude": 45, "longitude": fix(x).longitude, "height": z, "radius": zone["radius"]}
        for name, zone in ZONES.items()
        for x, _, z in [zone["position"]]
    }
    rig = Rig(Scripted(ADVANCE, LOITER), zones=zones)
    rig.messages |= {"uav1/fix": fix(400), "uav2/fix": fix(3)}
    assert [row[0] for row in rig.tick().state] == [2, 0]
    assert rig.fleet.goal(0) == pytest.approx((400, 0, 40), abs=0.1)
    rig.messages |= {"uav2/pose": None, "uav2/fix": None}
    rig.run(5).put("uav2", (0, 0, 0)).run(5)
    assert "origin is unknown" in rig.out(1)
    rig.messages["uav2/fix"] = fix(52)  # the crew carried it to the other pad
    assert rig.run(1).seen(1).zone == "refuel"
    assert rig.fleet.goal(1) == pytest.approx((-2, 0, 0), abs=0.1)
    rig.messages["uav2/pose"] = noisy((0, 0, 0))
    rig.run(3).messages["uav2/pose"] = noisy((30, 0, 0))  # a reset, with no silence
    assert rig.run(1).fleet.goal(1) == pytest.approx((28, 0, 0), abs=0.1)


def mavros(where="target", packs=1):
    first = {"stack": "mavros", "hardware_id": "uas:///uas1", "shared_frame": True}
    rig = Rig(Scripted(LOITER, LOITER), first=first)
    both = [battery(0.9, location="id0"), battery(-0.01, location="id1")]
    rig.messages |= {
        "uav1/mavros/battery": both[:packs],
        "uav1/mavros/local_position/pose": pose(ZONES[where]["position"]),
        "/diagnostics": system("uas:///uas1", "Ok"),
    }
    return set_mode(rig, "OFFBOARD")


def system(hardware_id, motors):
    return Fields(
        status=[status("mavros: System", 2, hardware_id, **{"motor outputs / control": motors})]
    )


def set_mode(rig, mode, armed=True):
    rig.messages["uav1/mavros/state"] = Fields(mode=mode, armed=armed)
    return rig.run(0.5)


def test_mavros_picks_its_pack_and_its_own_motor_keys():
    rig = mavros(packs=2)
    rig.messages["/diagnostics"] = [system("uas:///uas1", "Ok"), system("uas:///uas2", "Fail")]
    assert rig.next_decision().state[0] == [3, 9, 1, 1]  # the level is no motor flag
    rig.messages["/diagnostics"] = system("uas:///uas1", "Fail")
    assert rig.tick().state[0] == [3, 9, 0, 1]
    assert "second pack" in str(*rig.fleet.estimators[0].remarks())


@pytest.mark.parametrize(("period", "stale_after"), [(0.5, 2), (2, 5)])
def test_px4s_slow_battery_over_mavros_is_fresh_even_if_a_message_is_lost(period, stale_after):
    rig = mavros()
    pack, lost = battery(0.9, location="id0"), 110
    rig.messages["uav1/mavros/battery"] = lambda now: (
        None if now % period or now == lost or now > 120 else pack
    )
    rig.run(4)
    while not rig.problem():
        levels = [r.level for r in fleet_reports(rig.fleet, Levels()) if r.name == "uav1"]
        assert levels == [0] or 108 < rig.now < 112 or rig.now > 121
        rig.tick()
    assert rig.now == 120 + stale_after + 0.5


def test_after_a_takeover_it_is_out_until_the_operator_lets_it_back():
    rig = set_mode(mavros(), "AUTO.RTL")
    assert (rig.order(), rig.fleet.goal(0)) == ((None, None), None)
    rig.carry("uav1").messages["uav1/mavros/local_position/pose"] = pose((0, 0, 0))
    set_mode(rig, "AUTO.LAND", armed=False).run(5)
    assert set_mode(rig, "OFFBOARD").run(50).order() == (None, None)
    assert not rig.pilot.taught()
    rig.fleet.order("let_back", "uav1")
    assert rig.run(1).order() == (LOITER, "base")


def test_a_pack_swap_is_no_takeover():
    rig = mavros("refuel")
    assert set_mode(rig, "AUTO.LAND").run(3).order() == (None, None)
    set_mode(rig, "AUTO.LAND", armed=False)
    powered = dict(rig.messages)
    rig.messages |= {topic: None for topic in powered if "uav2" not in topic}
    rig.run(5).messages = powered
    set_mode(rig, "POSCTL", armed=False).run(1)
    set_mode(rig, "POSCTL").run(1)
    set_mode(rig, "OFFBOARD")
    rig.pilot.commands = (ADVANCE, LOITER)
    assert rig.next_decision().cut is None
    assert rig.fleet.goal(0) == pytest.approx((400, 0, 40))


def test_a_takeover_on_the_pad_that_flies_away_is_not_forgiven_by_a_later_disarming():
    rig = set_mode(mavros("refuel"), "POSCTL")
    for at in ((200, 0, 30), (50, 0, 0)):
        rig.carry("uav1").messages["uav1/mavros/local_position/pose"] = pose(at)
        rig.run(1)
    set_mode(set_mode(rig, "POSCTL", armed=False).run(1), "OFFBOARD").run(30)
    assert "the pilot" in rig.out()


def test_an_aircraft_that_wakes_outside_the_pads_stays_out():
    rig = set_mode(mavros("refuel"), "POSCTL", armed=False)
    rig.carry("uav1").messages["uav1/mavros/local_position/pose"] = pose(BETWEEN)
    set_mode(rig.run(1), "OFFBOARD").run(30)
    assert "away from its pad" in rig.out()


def test_a_barometer_that_leaps_on_the_ground_away_from_the_pads_moves_no_height():
    rig = set_mode(mavros("relay"), "POSCTL", armed=False).run(2)
    rig.messages["uav1/mavros/local_position/pose"] = pose((400, 0, -560))
    assert rig.run(2).seen().position == (400, 0, 40)


def test_px4_is_north_east_down():
    rig = Rig(first={"stack": "px4", "shared_frame": True})
    out = "uav1/fmu/out/"
    rig.messages |= {
        f"{out}battery_status": Fields(remaining=0.8, connected=True, id=1),
        f"{out}vehicle_local_position": Fields(x=3.0, y=400.0, z=-40.0, xy_valid=True),
        f"{out}failsafe_flags": Fields(fd_motor_failure=False),
        f"{out}vehicle_control_mode": Fields(flag_control_offboard_enabled=True, flag_armed=True),
    }
    assert (rig.tick().state[0], rig.seen().position) == ([2, 8, 1, 1], (400, 3, 40))
    rig.messages[f"{out}vehicle_local_position"].xy_valid = False
    assert "xy_valid" in rig.tick().cut


def test_ardupilot_tells_packs_apart_by_frame_id():
    rig = Rig(first={"stack": "ardupilot_dds", "battery": {"pack": "1"}, "shared_frame": True})
    rig.messages |= {
        "uav1/ap/battery": [
            battery(0.5, header=header(0, "1")),
            battery(0.3, header=header(0, "0")),
        ],
        "uav1/ap/pose/filtered": pose((50, 0, 0)),
        "uav1/ap/status": Fields(mode=4, armed=True),
    }
    assert rig.tick().state[0] == [1, 4, 1, 1]


@pytest.mark.parametrize(("volts", "fuel"), [(4.2, 10), (3.8, 3), (3.7, 0)])
def test_a_crazyflie_has_only_volts(volts, fuel):
    rig = Rig(first={"stack": "crazyswarm2"})
    rig.messages["uav1/status"] = Fields(battery_voltage=volts)
    assert rig.tick().state[0] == [0, fuel, 1, 1]


def test_aerostack2_counts_to_a_hundred():
    rig = Rig(first={"stack": "aerostack2"})
    rig.messages |= {
        "uav1/sensor_measurements/battery": battery(65.0),
        "uav1/self_localization/pose": pose((800, 0, 40)),
        "uav1/platform/info": Fields(offboard=True, armed=True),
    }
    assert rig.tick().state[0] == [3, 6, 1, 1]


def noisy(at):
    return lambda now: pose((at[0] + (0.02 if now % 1 else -0.02), at[1], at[2]))


def test_a_position_whose_noise_stops_is_frozen_even_in_a_hover():
    rig = flying()
    rig.messages["uav1/pose"] = noisy((800, 0, 40))
    assert rig.run(10).put("uav1", "target").run(3).out(0) == "its position is frozen"


def test_a_still_hover_is_not_frozen_by_a_percent_that_goes_as_a_leg_begins():
    watch = FreezeWatch(Sensor(noise=0.0, seconds=2.0, prompt=True))
    for now, at in ((0, (0, 0, 29)), (1, (0, 0, 30)), (9, (0, 0, 30))):
        assert watch.is_live(at, now, False, 0.62, 0.0)
    assert watch.is_live((0, 0, 30), 9.4, True, 0.61, 0.0)
    assert not watch.is_live((0, 0, 30), 11.4, True, 0.61, 0.0)


def test_a_remembered_charge_that_is_read_again_in_flight_is_not_stuck():
    gauge = Gauge(BatterySource(), drain=0.001, span=100)
    gauge.recall(0.6, 15.0, 16.8)
    gauge.update(Battery(0.6, 15.0), 5000, on_ground=False)
    assert gauge.problem is None
