"""Whole sorties against the model airframe, judged by where it truly is."""

import math

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from ifdd_ros.airspace import route_seconds
from ifdd_ros.vehicle.phase import Fault, Phase
from ifdd_sim.autopilot import Mode, State
from ifdd_sim.craft import Fault as Ailment
from onboard_faces import FACES
from onboard_rig import AUTO, CALM, ON_EARTH, PST, RESCUE, Rig

MODES = ["mavros copter", "mavros px4", "px4", "copter dds"]
FENCED = (
    "fence={polygon: [[-60, -70], [260, -70], [260, 220], [-60, 220]], ceiling: 60}",
    "keep_out=[[[80, -40], [120, -40], [120, 120], [80, 120]]]",
)
FOR_EVER = Ailment(math.inf, 0.5)


def on_post(face="standard", *overrides, **more):
    rig = Rig(face, AUTO, *overrides, **more).order("gate")
    rig.until(Phase.ON_POST)
    return rig.fly(15).forget()


def is_parked(rig, metres=1.0):
    still = rig.autopilot.state is State.ON_GROUND and not rig.autopilot.armed
    return still and rig.phase is Phase.READY and rig.off() < metres


def comes_home(rig, metres=1.0, limit=300):
    rig.until(Phase.READY, limit)
    return is_parked(rig.fly(6), metres)


@pytest.mark.parametrize("tick", [0.1, 1.0])
@pytest.mark.parametrize("face", FACES)
def test_every_stack_flies_two_whole_sorties(face, tick):
    rig = Rig(face, AUTO, tick=min(tick, 0.5) if "px4" in face or "flie" in face else tick).fly(3)
    for _ in range(2):
        rig.forget().order("gate").until(Phase.ON_POST)
        assert rig.fly(20).off("gate") < 1.2
        assert comes_home(rig.order())
        flown = [phase for phase in rig.phases if phase not in ("arm", "disarm")]
        assert flown == [
            "ready",
            "take_off",
            "climb",
            "transit",
            "on_post",
            "return",
            "land",
            "ready",
        ]
        assert not rig.faults and rig.strayed() < rig.air.slack


@pytest.mark.parametrize("tick", [0.05, 0.5, 1.0])
@pytest.mark.parametrize("face", ["standard", "mavros copter", "copter dds"])
def test_it_cruises_at_its_speed_and_keeps_the_times_that_the_planner_allows(face, tick):
    rig = Rig(face, AUTO, "posts.gate.position=[700, 0, 30]", tick=tick).fly(2).order("gate")
    route = rig.air.route(0, rig.pad, "gate")
    flying = route_seconds(route, 3.0, 8.0)
    out = rig.until(lambda: rig.position[0] > 300)
    cruise = rig.until(lambda: rig.position[0] > 620)
    assert 320 / cruise == pytest.approx(8, rel=0.03)
    out += cruise + rig.until(Phase.ON_POST)
    edge = (route[-1][0] - 675) / 8  # it is on post from the edge on
    back = rig.fly(20).order().until(lambda: not rig.body.airborne)
    spare = 6 * tick + 8 * (face == "copter dds")
    assert flying - edge < out < flying - edge + rig.settings.ground.takeoff_seconds + 3 + spare
    assert flying < back < flying + rig.settings.ground.landing_seconds + spare


@pytest.mark.parametrize("tick", [0.1, 1.0])
@pytest.mark.parametrize("face", ["standard", "mavros copter", "copter dds"])
def test_it_flies_round_a_keep_out_area_in_wind_and_back_with_no_server(face, tick):
    rig = Rig(face, AUTO, *FENCED, "wind={speed: 6, from: 70}", tick=tick).order("gate")
    rig.until(Phase.ON_POST)
    assert comes_home(rig.silence())
    assert all(rig.air.allows(point) for point in rig.track)
    assert rig.strayed() < rig.air.slack and rig.faults == {Fault.SERVER_SILENT}


@hypothesis_settings(max_examples=20, deadline=None, derandomize=True)
@given(
    st.lists(
        st.tuples(st.sampled_from([None, "gate", "north"]), st.booleans(), st.integers(1, 40)),
        min_size=3,
        max_size=7,
    ),
    st.sampled_from(["standard", "mavros copter", "px4"]),
    st.sampled_from([0.2, 0.5]),
    st.integers(0, 1),
)
def test_no_orders_take_it_out_of_its_own_airspace(orders, face, tick, index):
    rig = Rig(face, AUTO, *FENCED, tick=tick, index=index)
    for goal, hold, seconds in orders:
        rig.order(goal, hold=hold and seconds < 10).fly(seconds)
    assert comes_home(rig.order())
    assert rig.strayed() < rig.air.slack and not rig.faults
    assert all(rig.air.allows(point) for point in rig.track)


@pytest.mark.parametrize("tick", [0.1, 1.0])
@pytest.mark.parametrize("face", ["standard", "mavros copter"])
@pytest.mark.parametrize("fault", ["hold_error", "noise"])
@pytest.mark.parametrize("seed", range(2))
def test_it_lands_despite_an_error_in_the_hold_or_noise(fault, face, tick, seed):
    rig = Rig(face, AUTO, tick=tick, seed=seed)
    rig.craft.faults[fault] = FOR_EVER
    for _ in range(2):
        rig.order("gate").until(Phase.ON_POST, 70)
        assert comes_home(rig.order(), 2.5, limit=80)
    assert max(point[2] for point in rig.forget().fly(200).track) == 0
    assert not rig.faults


def test_a_parked_setpoint_keeps_the_place_of_the_landing_and_then_follows_the_aircraft():
    rig = on_post("standard", CALM).order()
    rig.until(Phase.READY)
    rig.body.position = 2.0, -10.0, 0.0
    assert rig.fly(9).onboard.demand.setpoint.site[:2] == pytest.approx((0, -10))
    x, y, z = rig.fly(3).onboard.demand.setpoint.site
    assert (x, y) == pytest.approx((2, -10)) and z <= -3


@pytest.mark.parametrize("metres", [2.5, 5, 7])
def test_it_lands_however_far_out_its_hold_is(metres):
    rig = on_post("standard", f"simulation.hold_error={metres}")
    rig.order().until(lambda: not rig.body.airborne, 150)
    assert rig.off() < 2.1 * metres


@pytest.mark.parametrize("face", ["standard", "mavros copter", "px4"])
@pytest.mark.parametrize("drift", [-12, -4, 4, 12])
def test_it_lands_on_ground_that_is_not_where_it_reads_and_takes_its_height_anew(face, drift):
    rig = on_post(face, CALM)
    for _ in range(40):
        x, y, z = rig.autopilot.origin
        rig.autopilot.origin = x, y, z - drift / 40
        rig.fly(1)
    rig.order(origin=None)
    assert comes_home(rig, limit=110) and not rig.faults
    rig.fly(30).order("gate", origin=None).until(Phase.ON_POST)
    assert rig.fly(15).off("gate") < 0.8


@pytest.mark.parametrize("face", ["standard", "mavros copter", "crazyflie"])
@pytest.mark.parametrize("reads", [25, 5, -5, -600])
@pytest.mark.parametrize("at_start", [True, False])
def test_height_counts_from_the_pad(face, reads, at_start):
    rig = Rig(face, AUTO).order(origin=None).fly(0 if at_start else 10)
    rig.autopilot.origin, rig.autopilot.target = (0.0, 0.0, -reads), None
    assert max(point[2] for point in rig.fly(12).track) == 0
    assert rig.phase is Phase.READY and rig.report.origin[2] == pytest.approx(-reads, abs=0.5)
    rig.order("gate", origin=None).until(Phase.ON_POST)
    assert rig.fly(15).off("gate") < 1.2
    assert comes_home(rig.order(origin=None))


def test_a_silent_server_sends_it_home_after_five_seconds_and_its_orders_count_again():
    rig = on_post().silence()
    assert rig.until(Phase.RETURN) == pytest.approx(5.5, abs=0.5)
    assert rig.fault is Fault.SERVER_SILENT
    rig.fly(10).order("north").until(Phase.ON_POST)
    assert rig.fault is None and rig.report.goal == "north"
    assert comes_home(rig.silence())


@pytest.mark.parametrize(("spare", "waits"), [(0, 2.5), (7, 3.5), (14, 5)])
def test_with_little_to_spare_it_waits_less_for_a_silent_server(spare, waits):
    rig = on_post().order("gate", spare=spare).fly(5).silence()
    assert rig.until(Phase.RETURN) == pytest.approx(waits + 0.25, abs=0.3)


def test_a_silent_server_ends_a_hold_and_a_dodge():
    rig = on_post().order("gate", hold=True, dodge=(190.0, 0.0, 35.0)).fly(10)
    assert comes_home(rig.silence())


@pytest.mark.parametrize(
    "order",
    [
        {"goal": "gate", "launch": False},
        {"goal": "gate", "hold": True},
        {"goal": "gate", "dodge": (0.0, -10.0, 10.0)},
        {"goal": None, "launch": True},
        {"goal": "gate", "site": "another"},
        {"goal": "nowhere"},
    ],
)
@pytest.mark.parametrize("face", ["standard", "mavros px4"])
def test_nothing_but_leave_to_launch_launches_it(face, order):
    rig = Rig(face, AUTO).order(**order).fly(20)
    assert rig.phases == ["ready"] and is_parked(rig)


def test_an_old_order_launches_nobody():
    rig = Rig("standard")
    rig.mute = True
    rig.order("gate").fly(1).silence().fly(2.5)
    rig.mute = ()
    assert rig.fly(20).phases == ["unknown", "ready"]


def test_nodes_that_disagree_about_the_site_say_so_and_come_home():
    rig = on_post().order("gate", site="another")
    assert rig.until(Fault.OTHER_SITE) <= 6
    assert comes_home(rig) and rig.fault is Fault.OTHER_SITE and rig.report.site == rig.site
    assert rig.order("gate").until(Phase.ON_POST)


@pytest.mark.parametrize("flying", [False, True])
@pytest.mark.parametrize(
    "stray", [{"origin": (300.0, 40.0, 9.0)}, {"site": "another"}, {"goal": "nowhere"}]
)
def test_one_stray_order_does_not_outlive_the_next(stray, flying):
    rig = on_post() if flying else Rig().fly(5)
    told = rig.told
    rig.told, origin = told._replace(**stray), rig.report.origin
    rig.tick()
    assert rig.report.origin[:2] == origin[:2]
    rig.told = told
    before = rig.position
    assert max(math.dist(point, before) for point in rig.forget().fly(10).track) < 0.5
    assert not rig.faults
    rig.order("gate").until(Phase.ON_POST)
    assert rig.fly(15).off("gate") < 1.2


def test_it_holds_on_its_route_for_as_long_as_it_is_told_and_flies_on():
    rig = Rig("standard", AUTO).order("gate")
    rig.until(lambda: rig.position[0] > 80)
    rig.order("gate", hold=True).fly(10)
    stop = rig.position
    assert 90 < stop[0] < 105 and rig.report.holding
    assert math.dist(rig.fly(120).position, stop) < 1 and not rig.faults
    rig.order("gate").until(Phase.ON_POST, 20)
    assert not rig.report.holding


def test_a_hold_stops_a_descent_short_of_the_ground():
    rig = on_post().order()
    rig.until(lambda: rig.position[2] < 20)
    assert 12 < rig.order(hold=True).fly(60).position[2] < 20 and not rig.faults
    assert comes_home(rig.order(), limit=30)


def test_it_dodges_straight_to_a_point_and_then_takes_up_its_route():
    rig = on_post().order(dodge=(180.0, 30.0, 45.0)).fly(60)
    assert math.dist(rig.position, (180, 30, 45)) < 1 and rig.report.holding
    assert comes_home(rig.order()) and not rig.faults


def test_it_follows_a_post_that_moves_and_stays_on_post():
    rig = on_post()
    for step in range(120):
        posts = ("gate", 200.0 + 3 * step, float(step), 30.0, 25.0), ("new", 0.0, 300.0, 30.0, 25.0)
        rig.order("gate", posts=posts).fly(1)
        assert math.dist(rig.position[:2], posts[0][1:3]) < 25
    assert rig.phases == ["on_post"]
    rig.order("new", posts=posts).fly(2).until(Phase.ON_POST)
    assert math.dist(rig.fly(10).position[:2], (0, 300)) < 16
    assert comes_home(rig.silence())


@pytest.mark.parametrize(
    "bad",
    [
        {"posts": (("gate", 900.0, 0.0, 30.0, 25.0),)},
        {"posts": (("gate", 200.0, 0.0, 30.0, 0.0),)},
        {"posts": ()},
        {"dodge": (100.0, 0.0, 30.0)},
        {"dodge": (200.0, 0.0, 70.0)},
    ],
)
def test_an_order_that_leads_outside_the_fence_counts_as_silence(bad):
    rig = on_post("standard", *FENCED).order("gate", **bad)
    assert comes_home(rig) and rig.fault is Fault.BAD_ORDER
    assert all(rig.air.allows(point) for point in rig.track)


@pytest.mark.parametrize("face", MODES)
def test_a_refused_arming_is_reported_within_seconds_and_not_tried_again(face):
    rig = Rig(face, AUTO).fly(2).order("gate")
    rig.autopilot.refusal = "PreArm: compass not healthy"
    assert rig.until(Fault.LAUNCH_FAILED) < 11
    said = {"px4": "arming: temporarily rejected", "copter dds": "ap/arm_motors was refused"}
    assert rig.report.detail == said.get(face, rig.autopilot.refusal)
    rig.autopilot.refusal = None
    assert is_parked(rig.fly(30)) and rig.fault is Fault.LAUNCH_FAILED
    assert rig.order().fly(0.5).fault is None
    assert rig.order("gate").until(Phase.ON_POST)


@pytest.mark.parametrize("face", ["standard", "mavros copter", "px4"])
def test_one_that_does_not_leave_the_ground_is_reported_within_seconds_and_left_safe(face):
    rig = Rig(face, AUTO).fly(2).order("gate")
    rig.body.limits = rig.body.limits._replace(climb=1e-9)
    assert rig.until(Fault.LAUNCH_FAILED) < 14
    rig.body.limits = rig.body.limits._replace(climb=3.3)
    assert comes_home(rig) and rig.fault is Fault.LAUNCH_FAILED
    assert max(point[2] for point in rig.track) < 0.1


@pytest.mark.parametrize("face", [*MODES, "standard", "aerostack"])
@pytest.mark.parametrize("phase", [Phase.ARM, Phase.TAKE_OFF, Phase.CLIMB, Phase.TRANSIT])
def test_a_recall_in_any_phase_ends_disarmed_on_the_pad(face, phase):
    rig = Rig(face, AUTO).fly(2).order("gate")
    rig.until(lambda: rig.phase in (phase, Phase.TAKE_OFF if phase is Phase.ARM else phase))
    rig.order().fly(1)
    assert comes_home(rig, limit=60) and not rig.faults
    assert phase in (Phase.CLIMB, Phase.TRANSIT) or max(point[2] for point in rig.track) < 0.5


@pytest.mark.parametrize("face", MODES)
@pytest.mark.parametrize("mode", [Mode.HOLD, Mode.RETURN])
@pytest.mark.parametrize(
    "phase", [Phase.CLIMB, Phase.TRANSIT, Phase.ON_POST, Phase.RETURN, Phase.LAND]
)
def test_control_is_never_taken_back_from_a_pilot_or_a_failsafe(face, phase, mode):
    rig = Rig(face, AUTO).order("gate")
    if phase in (Phase.RETURN, Phase.LAND):
        rig.until(Phase.ON_POST)
        rig.order()
    rig.until(phase)
    rig.autopilot.set_mode(mode)
    rig.tick()
    assert rig.phase is Phase.PILOT and rig.report.detail
    rig.told = rig.told._replace(launch=False)
    for _ in range(240):
        rig.tick()
        assert rig.autopilot.mode is mode
    assert getattr(rig.face, "fought", 0) == 0
    if mode is Mode.RETURN:
        assert is_parked(rig, 2)
    else:
        rig.autopilot.set_mode(Mode.GUIDED)  # the pilot hands it back
        assert comes_home(rig.order()) and not rig.faults


@pytest.mark.parametrize("face", MODES)
def test_under_crew_it_waits_for_people_to_arm_and_take_off_and_lands_by_itself(face):
    rig = Rig(face).fly(2).order("gate").fly(120)
    assert rig.phases == ["ready", "arm"] and not (rig.faults or rig.autopilot.armed)
    rig.autopilot.set_mode(Mode.GUIDED)
    rig.autopilot.arm()
    if rig.autopilot.firmware.needs_take_off:
        rig.fly(30)  # it disarms meanwhile
        assert rig.phase is Phase.ARM and not rig.faults
        rig.autopilot.arm()
        assert rig.fly(3).autopilot.take_off(5)
    rig.until(Phase.ON_POST)
    assert comes_home(rig.order()) and not rig.faults
    ways_to_arm = ("arming", "takeoff", "vehicle_command", "arm_motors")
    assert not [name for name in rig.face.opened if name.endswith(ways_to_arm)]


@pytest.mark.parametrize("face", ["mavros copter", "px4"])
def test_a_crew_that_takes_off_by_hand_and_hands_over_is_no_takeover(face):
    rig = Rig(face).fly(2).order("gate").fly(2)
    rig.autopilot.arm()
    rig.autopilot.state, rig.autopilot.target = State.IN_AIR, (0.0, -10.0, 12.0)
    assert rig.fly(30).phase is Phase.TAKE_OFF and rig.position[2] == pytest.approx(12, abs=1)
    rig.autopilot.set_mode(Mode.GUIDED)
    rig.forget().until(Phase.ON_POST)
    assert "pilot" not in rig.phases and min(point[2] for point in rig.track) > 11


@pytest.mark.parametrize("face", ["mavros px4", "px4"])
def test_a_parked_px4_gets_nothing_that_would_spool_it_up(face):
    rig = Rig(face).fly(10)
    rig.autopilot.mode = Mode.GUIDED
    rig.autopilot.arm()
    assert rig.fly(30).autopilot.state is State.ON_GROUND
    assert not (rig.face.heard("local") or rig.face.heard("trajectory_setpoint"))


def test_one_that_somebody_has_armed_in_another_mode_is_left_alone():
    rig = Rig("mavros px4", AUTO).fly(2)
    rig.autopilot.arm()
    assert rig.order("gate").fly(20).autopilot.mode is Mode.HOLD
    assert (rig.fault, rig.phases) == (Fault.BLOCKED, ["ready"])


@pytest.mark.parametrize("face", ["standard", "mavros copter"])
@pytest.mark.parametrize("sinks", [True, False])
def test_one_that_has_fallen_is_never_told_to_climb(face, sinks):
    rig = on_post(face)
    rig.craft.fallen = not sinks
    for _ in range(30):
        if sinks and rig.body.airborne:  # it still flies, but loses 4 m a second
            x, y, z = rig.position
            rig.body.position = x, y, max(0.01, z - 4)
        rig.tick()
        if rig.fault is Fault.FELL:
            assert rig.onboard.demand.setpoint.site[2] < rig.position[2] + 0.5 + 12 * rig.period
    rig.craft.fallen = False
    assert max(point[2] for point in rig.fly(60).forget().fly(60).track) == 0
    assert (rig.phase, rig.fault) == (Phase.DOWN, Fault.FELL)
    rig.body.position = rig.pad  # the crew carries it back
    assert rig.fly(30).phase is Phase.READY and rig.fault is Fault.FELL
    assert rig.order().fly(1).fault is None


@pytest.mark.parametrize("metres", [5, 10, 50])
def test_one_that_stands_off_its_pad_stays_down(metres):
    rig = Rig()
    rig.body.position = 0.0, metres - 10.0, 0.0
    assert rig.order("gate").fly(30).phases == ["down"] and rig.fault is Fault.OFF_PAD
    assert rig.position == (0, metres - 10, 0)
    rig.body.position = 0.0, -7.0, 0.0
    rig.until(Phase.ON_POST)


def test_a_climb_that_is_overdue_ends_on_the_pad():
    rig = Rig("mavros copter", AUTO).order("gate")
    rig.until(lambda: rig.position[2] > 12)
    limits = rig.body.limits
    rig.body.limits = limits._replace(climb=0.01)
    assert 15 < rig.until(Fault.OVERDUE) < 25 and rig.report.detail == "climb"
    rig.body.limits = limits
    assert comes_home(rig) and rig.fly(20).fault is Fault.OVERDUE


def test_a_transit_that_is_overdue_turns_for_home():
    rig = Rig("standard", AUTO).order("gate")
    rig.until(lambda: rig.position[0] > 100)
    rig.body.wind = (-9.95, 0.0)
    assert 15 < rig.until(Fault.OVERDUE) < 25 and rig.report.detail == "transit"
    assert comes_home(rig, limit=60)


def test_one_that_is_blown_off_its_post_is_overdue_too():
    rig = on_post()
    rig.body.wind = (-11.0, 0.0)
    assert rig.until(Fault.OVERDUE) < 45


@pytest.mark.parametrize("wind_drops", [True, False])
def test_one_that_gets_no_nearer_home_keeps_trying_and_lands_before_it_is_dry(wind_drops):
    rig = on_post().order()
    rig.body.wind = (9.99, 0.0)
    rig.until(Fault.OVERDUE)
    assert rig.fly(100).phase is Phase.RETURN and rig.report.detail == "return"
    if wind_drops:
        rig.body.wind = (0.0, 0.0)
        assert comes_home(rig)
    else:
        rig.craft.pack.charge = 0.22
        rig.until(lambda: not rig.body.airborne, 100)
        assert 0.17 < rig.craft.pack.charge < 0.2


def test_a_slow_way_home_into_the_wind_is_not_overdue():
    rig = on_post().order()
    rig.body.wind = (9.0, 0.0)
    assert comes_home(rig) and not rig.faults and rig.strayed() < rig.air.slack


def test_a_landing_that_is_not_confirmed_calls_the_crew_and_is_never_disarmed():
    rig = on_post("mavros copter").order()
    rig.until(Phase.LAND)
    limits = rig.body.limits
    rig.body.limits = limits._replace(climb=1e-9)
    assert 20 < rig.until(Fault.LANDING_UNCONFIRMED) < 35
    assert rig.fly(100).phase is Phase.LAND
    assert all(request.value for request in rig.face.heard("arming"))
    rig.body.limits = limits
    assert comes_home(rig) and rig.fault is None


@pytest.mark.parametrize("face", ["standard", "mavros copter"])
@pytest.mark.parametrize("how", ["frozen", "mute"])
@pytest.mark.parametrize("sensors", [CALM, ON_EARTH])
def test_it_gets_home_and_down_with_no_position(face, how, sensors):
    rig = Rig(face, AUTO, sensors).order("gate")
    rig.until(lambda: rig.position[0] > 100)
    if how == "frozen":
        rig.craft.faults["frozen_pose"] = FOR_EVER
    else:
        rig.mute = ("pose",)
    rig.until(lambda: not rig.body.airborne, 90)
    assert rig.fault is Fault.NO_POSITION and rig.off() < 1 and rig.strayed() < rig.air.slack
    # With no land detector, nothing can confirm that.
    assert rig.fly(60).fault is (Fault.LANDING_UNCONFIRMED if face == "standard" else rig.fault)
    rig.mute, rig.craft.faults = (), {}
    rig.body.position = rig.pad  # which moves a reading that has no noise
    assert is_parked(rig.order().fly(15))
    if sensors is CALM:  # no fix can tell whether its frame restarted
        assert rig.fault is Fault.NO_POSITION
        rig.order(origin=None).fly(1).order().fly(3)  # the operator places it
    assert rig.fault is None


@pytest.mark.parametrize("declared", [True, False])
def test_with_no_position_it_allows_for_a_head_wind_home(declared):
    rig = on_post("standard", *["wind={speed: 6, from: 270}"] * declared)
    rig.body.wind = 6.0, 0.0
    rig.order("gate", wind=None if declared else (6.0, 0.0)).mute = ("pose",)
    rig.until(lambda: not rig.body.airborne, 120)
    assert rig.off() < 1 and rig.strayed() < rig.air.slack


def test_a_route_rises_with_the_layers_when_a_post_is_raised():
    rig = on_post("standard", "posts.gate.position=[600, 0, 30]").order().fly(5)
    rig.order(posts=(("gate", 300.0, 0.0, 60.0, 25.0),)).until(lambda: rig.position[0] < 300)
    assert rig.position[2] == pytest.approx(60, abs=1.5)


@pytest.mark.parametrize("face", ["standard", "mavros copter"])
@pytest.mark.parametrize("seconds", [3, 12, 30, 60])
def test_after_a_cut_link_it_goes_on_from_where_it_truly_is(face, seconds):
    rig = on_post(face)
    rig.mute = rig.face.deaf = True
    rig.fly(seconds)
    rig.mute, rig.face.deaf = (), False
    assert rig.fly(30).off("gate") < 1.2 and rig.fault is None
    assert max(math.dist(point, rig.track[0]) for point in rig.track) < 10


@pytest.mark.parametrize("fix", [True, False])
def test_a_position_that_restarts_at_zero_over_the_post_leads_it_nowhere(fix):
    rig = on_post("standard", *[ON_EARTH] * fix)
    rig.autopilot.origin, rig.autopilot.drift = rig.position, 0.0
    rig.told = rig.told._replace(launch=False)
    if fix:
        assert max(math.dist(p, rig.track[0]) for p in rig.fly(60).track) < 3
        assert rig.phase is Phase.ON_POST and rig.fault is None
        rig.order()
    assert comes_home(rig, 2) and rig.fault is (None if fix else Fault.NO_POSITION)
    assert rig.strayed() < 3
    rig.order("gate").until(Phase.ON_POST)  # with the origin that the operator's word gave
    assert rig.fly(15).off("gate") < 2


@pytest.mark.parametrize("face", ["standard", "mavros copter", "px4", "copter dds"])
@pytest.mark.parametrize("where", ["climb", "post", "over the pad"])
@pytest.mark.parametrize("server", [True, False])
def test_a_node_that_restarts_in_flight_adopts_the_aircraft(face, where, server):
    rig = Rig(face, AUTO).order("gate")
    rig.until(lambda: rig.position[2] > 20)
    if where != "climb":
        rig.until(Phase.ON_POST)
    if where == "over the pad":
        rig.onboard.close(rig.now)
        rig.autopilot.quiet = -60.0
        rig.craft.advance(60)
        rig.autopilot.quiet = 0.0
    rig.face.status = None  # it is latched
    rig.restart()
    rig.forget()
    if server:
        rig.order("gate", launch=False).until(Phase.ON_POST, 80)
        assert min(point[2] for point in rig.track) > 9
    assert comes_home(rig.silence()) and rig.strayed() < rig.air.slack


def test_the_last_setpoint_leads_homeward_by_its_route_or_keeps_it_down():
    for overrides, end in ((), (0, -10)), (FENCED, (129, -49)):
        rig = on_post("standard", *overrides)
        rig.onboard.close(rig.now)
        for _ in range(120):
            rig.craft.advance(0.5)
            assert rig.air.stray(0, rig.position) < 1.5 and rig.air.allows(rig.position)
        assert math.dist(rig.position[:2], end) < 3
    rig = Rig().order("gate")
    rig.until(Phase.TAKE_OFF)
    rig.onboard.close(rig.now)
    rig.craft.advance(30)
    assert not rig.body.airborne


@pytest.mark.parametrize("step", [150, 20, 2])
def test_pst_moves_between_its_pads_and_its_zones(step):
    scale = step / 150
    hurry = (
        f"control={{step_seconds: {step}, cruise_speed: {8 / scale}}}",
        "simulation.enabled=true",
    )
    rig = Rig("standard", *hurry, site=PST, tick=step / 150)
    for goal, phase in [("refuel", "ready"), ("relay", "on_post"), ("target", "on_post")] * 2:
        assert rig.order(goal).fly(0.7 * step).off(goal) < 1.2 and rig.phase == phase
    assert rig.order("base").fly(0.7 * step).off("base") < 1 and not rig.faults
    assert rig.forget().fly(step).phases == ["ready"]
    assert rig.silence().fly(step).phases == ["ready"]


def test_with_no_server_one_that_is_over_its_pad_at_base_comes_straight_down():
    rig = Rig(site=PST).order("relay")
    rig.until(Phase.CLIMB)
    assert rig.silence().fly(60).off("base") < 1
    rig.order("relay").until(Phase.ON_POST)
    rig.order("base").until(lambda: rig.position[2] < 35)
    assert rig.silence().fly(60).off("base") < 1
    rig.order("relay").until(Phase.TRANSIT)
    assert rig.silence().fly(90).off("refuel") < 1


def test_rescue_perches_only_when_told_and_leaves_only_when_told():
    rig = Rig(site=RESCUE)
    node = rig.settings.mission.zone_names[1]
    assert rig.order(node).fly(120).off(node) < 1.2 and rig.phase is Phase.ON_POST
    assert rig.order(node, land=True).fly(60).off(node, landed=True) < 1
    assert rig.forget().silence().fly(60).phases == ["ready"]
    assert rig.order(node).fly(60).off(node) < 1.2
    rig.order(node, land=True).fly(5)
    assert rig.silence().fly(200).off() < 1


def test_a_crazyflie_indoors_is_flown_in_proportion():
    room = """
mission: {uavs: 2}
control: {step_seconds: 30, cruise_speed: 0.5}
onboard: {climb_speed: 0.3}
zones:
  base:   {position: [0, 0, 0], radius: 0.5}
  refuel: {position: [1.2, 0, 0], radius: 0.5}
  relay:  {position: [2.4, 0, 1], radius: 0.5}
  target: {position: [3.6, 0, 1], radius: 0.5}
aircraft: [{name: uav1}, {name: uav2, stack: crazyswarm2}]
"""
    rig = Rig("crazyflie", site=room, tick=0.05)
    assert rig.order("relay").fly(20).off("relay") < 0.1
    assert rig.order("refuel").fly(20).off("refuel") < 0.1 and rig.phase is Phase.READY
    assert rig.strayed() < rig.air.slack and not (rig.faults or rig.fly(10).face.locked)


def test_one_that_landed_while_another_shared_its_name_is_ready_once_that_is_gone():
    rig = on_post()
    origin = x, y, z = rig.autopilot.origin
    tell = rig.face.messages

    def of_two(_):
        rig.autopilot.origin = (x - 800, y, z) if round(2 * rig.now) % 2 else origin
        said, rig.autopilot.origin = tell(rig.craft.sense()), origin
        return said

    rig.face.messages = of_two
    rig.order().until(Fault.LANDING_UNCONFIRMED)
    assert rig.fly(60).phase is Phase.LAND
    rig.face.messages = tell
    rig.onboard._bearings._locator.track.shift = 200.0, 0.0, -60.0  # what odd leaps may add up to
    assert rig.forget().until(lambda: rig.phase is Phase.READY and rig.fault is None) < 45
    assert max(up for _, _, up in rig.track) == 0 and "return" not in rig.phases


@pytest.mark.parametrize(
    ("order", "least"), [({}, 0.15), ({"hold": True}, 0.15), ({"dodge": (190.0, 0.0, 30.0)}, 0.05)]
)
def test_no_order_keeps_it_up_past_its_reserve(order, least):
    rig = on_post().order("gate", **order)
    pack = rig.craft.pack
    pack.charge = 0.01
    rig.tick()
    pack.charge = 0.22
    assert rig.fly(20).phase is Phase.ON_POST
    rig.until(lambda: not rig.body.airborne, 400)
    assert rig.off() < 2 and least < pack.charge < least + 0.04
