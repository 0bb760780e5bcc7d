"""Each move of the phase machine, from moments written by hand."""

import math

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from ifdd_ros.airspace import Place
from ifdd_ros.errors import InputError
from ifdd_ros.vehicle.course import Course
from ifdd_ros.vehicle.flight import Task
from ifdd_ros.vehicle.link import Action, Autopilot
from ifdd_ros.vehicle.pace import Pace
from ifdd_ros.vehicle.phase import FLYING, GROUNDED, Fault, Phase
from ifdd_ros.vehicle.readings import Battery, Position
from ifdd_ros.vehicle.reserve import Reserve
from ifdd_ros.vehicle.sortie import Moment, Sortie
from onboard_rig import PST, RESCUE, WATCH, load

TICK = 0.25  # so that a phase is overdue half a second after its time
RAISED = (
    "aircraft.0.pad=[20, -10, 7]",
    "aircraft.1.pad=[20, 0, 7]",
    "posts.gate.position=[220, 0, 37]",
)
RAISED += ("posts.north.position=[220, 150, 37]",)
PAD = 20.0, -10.0, 7.0
GO, STAY = Task("gate", launch=True, ordered=True), Task(withdrawn=True, ordered=True)
MODELESS = Autopilot()
PARKED = Autopilot(armed=False, landed=True, ours=False, mode="LOITER")
GUIDED = PARKED._replace(ours=True, mode="GUIDED")
ARMED = GUIDED._replace(armed=True)
ALOFT = ARMED._replace(landed=False)
TAKEN = ALOFT._replace(ours=False, mode="RTL")
UNSURE = ALOFT._replace(landed=None)  # it has no land detector


def at(east=0.0, north=0.0, up=0.0):
    return PAD[0] + east, PAD[1] + north, PAD[2] + up


def cut(autopilot):
    return autopilot._replace(connected=False)


class Bench:
    """What is not given to `run` stays as it was. `follow` puts it where its last setpoint is."""

    def __init__(self, by_crew=False, site=WATCH, second=1.0):
        settings, air, _ = load(site, *RAISED * (site == WATCH))
        self.course = Course(settings, air, 0)
        pace = Pace(8 / second, 3 / second, 10 / second, None, TICK * second, 3.0, second)
        self.sortie, self.second = Sortie(self.course, pace, by_crew), second
        self.moment = Moment(TICK * second, air.pads[0], PARKED, STAY)

    def run(self, seconds=TICK, follow=False, **changes):
        self.moment = self.moment._replace(**changes)
        for _ in range(round(seconds / TICK)):
            self.wish = self.sortie.step(self.moment)
            if follow and self.wish.point:
                self.moment = self.moment._replace(here=self.wish.point)
        return self

    def until(self, wanted, follow=False, **changes):
        """The seconds until a phase, a fault or a function comes true."""
        for ticks in range(1, 1200):
            self.run(follow=follow, **(changes if ticks == 1 else {}))
            if wanted() if callable(wanted) else wanted is self.phase or wanted is self.fault:
                return ticks * TICK
        raise AssertionError(f"no {wanted}: {self.state}")

    @property
    def phase(self):
        return self.sortie.phase

    @property
    def fault(self):
        return self.sortie.fault and self.sortie.fault[0]

    @property
    def state(self):
        return self.phase, self.wish.action, self.fault


def reach(phase, modeless=False, **more):
    bench = Bench(**more)
    steps = {
        Phase.READY: lambda: bench.run(5, autopilot=MODELESS if modeless else PARKED),
        Phase.ARM: lambda: modeless or bench.run(task=GO),
        Phase.TAKE_OFF: lambda: bench.run(task=GO, autopilot=MODELESS if modeless else ARMED),
        Phase.CLIMB: lambda: bench.run(here=at(up=2), autopilot=MODELESS if modeless else ALOFT),
        Phase.TRANSIT: lambda: bench.until(lambda: bench.moment.here[0] > 60, True),
        Phase.ON_POST: lambda: bench.run(40, True),
        Phase.RETURN: lambda: bench.run(8, True, task=STAY),
        Phase.LAND: lambda: bench.until(Phase.LAND, True),
        Phase.DISARM: lambda: bench.run(here=PAD, autopilot=ARMED),
    }
    for reached, step in steps.items():
        step()
        if reached is phase:
            assert bench.phase is phase and bench.fault is None
            return bench
    raise AssertionError(phase)


READY = Phase.READY, Action.STAY_DOWN, None
DOWN = Phase.DOWN, Action.STAY_DOWN, None
UNKNOWN = Phase.UNKNOWN, Action.RELEASE, None
PILOT = Phase.PILOT, Action.RELEASE, None
HOMEWARD = Phase.RETURN, Action.FLY, None
LANDING = Phase.LAND, Action.LAND, None
FELL = Phase.LAND, Action.LAND, Fault.FELL


@pytest.mark.parametrize(
    ("here", "autopilot", "state"),
    [
        (None, PARKED, UNKNOWN),
        (PAD, cut(PARKED), UNKNOWN),
        (at(up=25), PARKED, READY),
        (at(up=25), PARKED._replace(landed=False), READY),
        (at(up=25), ARMED, READY),
        (at(east=4), PARKED, READY),
        (at(east=4.1), PARKED, DOWN),
        (at(up=3), MODELESS, READY),
        (at(up=3), UNSURE, READY),
        (at(east=90, up=3), MODELESS, DOWN),
        (at(up=3.1), MODELESS, (Phase.UNKNOWN, Action.LAND, None)),
        (at(east=6.3, up=25), MODELESS, (Phase.UNKNOWN, Action.LAND, None)),
        (at(east=6.5, up=25), MODELESS, HOMEWARD),
        (at(up=25), UNSURE, HOMEWARD),
        (at(up=25), Autopilot(landed=False), HOMEWARD),
        (at(east=90, up=1), ALOFT, HOMEWARD),
        (at(up=25), TAKEN, PILOT),
        (at(up=25), Autopilot(ours=False), PILOT),
    ],
)
def test_a_new_node_finds_out_where_the_aircraft_is(here, autopilot, state):
    bench = Bench(by_crew=True).run(here=here, autopilot=autopilot)
    assert bench.state == state


def test_a_modeless_aircraft_that_reads_high_and_will_not_sink_is_on_the_ground():
    bench = Bench()
    assert 3 <= bench.until(Phase.READY, here=at(up=25), autopilot=MODELESS) <= 4.5


@pytest.mark.parametrize(("up", "flies"), [(30, True), (20, True), (16, False)])
def test_one_that_does_sink_is_flying_unless_it_is_nearly_down(up, flies):
    bench = Bench().run(here=at(up=up), autopilot=MODELESS, task=GO)
    bench.until(lambda: bench.phase is not Phase.UNKNOWN or bench.moment.here[2] < PAD[2], True)
    assert (bench.wish.action is Action.FLY) == flies
    assert not flies or 3 < PAD[2] + up - bench.moment.here[2] < 10


@pytest.mark.parametrize(
    ("phase", "autopilot", "rests"),
    [
        (Phase.READY, MODELESS, True),
        (Phase.DOWN, MODELESS, True),
        (Phase.UNKNOWN, MODELESS, False),
        (Phase.LAND, MODELESS, False),
        (Phase.READY, Autopilot(ours=False), False),
        (Phase.READY, UNSURE, False),
        (Phase.READY, Autopilot(landed=False), False),
        (Phase.READY, cut(PARKED), False),
        (Phase.UNKNOWN, PARKED, True),
        (Phase.TAKE_OFF, ARMED, True),
    ],
)
def test_its_height_is_taken_only_where_it_surely_stands(phase, autopilot, rests):
    sortie = Bench().sortie
    sortie.phase = phase
    assert sortie.rests(autopilot) is rests


@pytest.mark.parametrize("second", [1, 0.1])
def test_it_stands_for_a_second_before_a_launch(second):
    assert Bench(second=second).until(Phase.ARM, task=GO) == pytest.approx(
        1.25, abs=0.25 * (second < 1)
    )


@pytest.mark.parametrize(
    "changes",
    [
        {"here": None},
        {"autopilot": cut(PARKED)},
        {"autopilot": PARKED._replace(blocker="PreArm")},
        {"autopilot": ARMED._replace(ours=False)},
        {"task": GO._replace(launch=False)},
        {"task": GO._replace(goal=None)},
        {"task": GO._replace(hold=True)},
        {"task": GO._replace(dodge=PAD)},
    ],
)
def test_each_of_these_keeps_it_down(changes):
    assert reach(Phase.READY).run(20, **{"task": GO} | changes).state == READY


@pytest.mark.parametrize("by_crew", [True, False])
def test_only_the_crew_may_arm_it_in_another_mode(by_crew):
    sortie, held = Bench(by_crew).sortie, ARMED._replace(ours=False, mode="LOITER", blocker="b")
    assert sortie.blocker(held) == ("b" if by_crew else "somebody has armed it, in mode LOITER")
    assert sortie.blocker(ARMED) == sortie.blocker(PARKED) == ""


def test_noise_does_not_move_it_off_its_pad_but_carrying_does():
    bench = reach(Phase.READY)
    assert bench.run(here=at(north=30)).run(here=PAD).state == READY
    for away in (at(east=6.6), at(north=-6.6)):
        assert bench.run(20, here=at(east=6.3)).run(20, here=PAD).state == READY
        assert 4.5 < bench.until(Phase.DOWN, here=away) < 7
        assert bench.run(2, here=None).run(20, here=at(east=4.1)).state == DOWN


@pytest.mark.parametrize("east", [0, 50])
@pytest.mark.parametrize(
    ("changes", "moves"),
    [
        ({"autopilot": TAKEN}, True),
        ({"autopilot": cut(TAKEN)}, False),
        ({"autopilot": TAKEN, "here": None}, False),
        ({"autopilot": TAKEN._replace(landed=None)}, False),
        ({"autopilot": MODELESS, "up": 25}, False),
        ({"autopilot": Autopilot(ours=False), "up": 25}, True),
    ],
)
def test_it_notices_being_flown_off_the_ground(east, changes, moves):
    bench, changes = Bench().run(5, here=at(east)), dict(changes)
    before, here = bench.state, at(east, up=changes.pop("up", 0))
    assert bench.run(**{"here": here} | changes).state == (PILOT if moves else before)


@pytest.mark.parametrize(
    ("changes", "state"),
    [
        ({}, (Phase.ARM, Action.ARM, None)),
        ({"autopilot": GUIDED}, (Phase.ARM, Action.ARM, None)),
        ({"autopilot": ARMED._replace(ours=False)}, (Phase.ARM, Action.ARM, None)),
        ({"autopilot": ARMED}, (Phase.TAKE_OFF, Action.TAKE_OFF, None)),
        ({"autopilot": TAKEN}, PILOT),
        ({"here": None}, READY),
        ({"task": STAY}, READY),
        ({"task": STAY, "autopilot": ARMED}, (Phase.DISARM, Action.DISARM, None)),
        ({"task": STAY, "autopilot": UNSURE}, (Phase.DISARM, Action.DISARM, None)),
    ],
)
def test_arming(changes, state):
    assert reach(Phase.ARM).run(**changes).state == state


@pytest.mark.parametrize(("refusal", "detail"), [("PreArm", "PreArm"), ("", "it did not arm")])
def test_arming_is_overdue_after_eight_seconds_but_the_crew_has_all_day(refusal, detail):
    bench = reach(Phase.ARM)
    assert bench.until(Fault.LAUNCH_FAILED, autopilot=GUIDED._replace(refusal=refusal)) == 8.75
    assert (bench.phase, bench.sortie.fault[1]) == (Phase.READY, detail)
    crewed = reach(Phase.ARM, by_crew=True).run(autopilot=GUIDED).run(60, autopilot=PARKED)
    assert crewed.state == (Phase.ARM, Action.ARM, None)
    assert crewed.run(task=STAY, autopilot=ARMED).state == READY


@pytest.mark.parametrize("phase", [Phase.ARM, Phase.TAKE_OFF])
def test_a_change_of_mode_on_the_ground_calls_the_launch_off(phase):
    was = GUIDED if phase is Phase.ARM else ARMED
    bench = (
        reach(phase).run(autopilot=was).run(autopilot=was._replace(ours=False, mode="STABILIZE"))
    )
    assert bench.state == (Phase.READY, Action.STAY_DOWN, Fault.LAUNCH_FAILED)
    assert bench.sortie.fault[1] == "its mode was changed to STABILIZE"


@pytest.mark.parametrize(
    ("seconds", "autopilot", "by_crew", "disarms"),
    [
        (2.25, ARMED, False, True),
        (2.5, ARMED, False, False),
        (1, ARMED, True, False),
        (1, UNSURE, False, False),
        (1, ARMED._replace(ours=False), False, False),
        (1, GUIDED, False, False),
    ],
)
def test_an_arming_that_comes_late_is_undone(seconds, autopilot, by_crew, disarms):
    bench = reach(Phase.ARM, by_crew=by_crew).run(task=STAY).run(seconds).run(autopilot=autopilot)
    assert bench.phase is (Phase.DISARM if disarms else Phase.READY)


def test_a_fault_stands_until_the_server_has_had_time_to_hear_it_and_withdraws_the_launch():
    bench = reach(Phase.ARM)
    bench.until(Fault.LAUNCH_FAILED)
    assert bench.until(lambda: bench.fault is None, task=STAY) == 2.75
    bench.until(Fault.LAUNCH_FAILED, task=GO)
    assert bench.run(30).state == (*READY[:2], Fault.LAUNCH_FAILED)
    assert bench.run(30, task=Task()).fault is Fault.LAUNCH_FAILED


def stood_at(here):
    return Bench().run(5, here=here).run(task=GO)


@pytest.mark.parametrize("second", [1, 0.1])
@pytest.mark.parametrize(
    ("east", "spot"), [(3, 3 * (1 - (8 / 8.25) ** 3)), (-5.9, -0.52), (6.1, 6.1)]
)
def test_a_noisy_reading_hardly_moves_its_take_off_spot_but_a_far_one_does(east, spot, second):
    bench = Bench(second=second).run(5).run(here=at(east, 0, 0)).run(task=GO).run(autopilot=ARMED)
    assert bench.wish.point == pytest.approx(at(spot, 0, 3), abs=0.002)


def test_its_take_off_spot_is_taken_afresh_after_a_silence_or_a_landing():
    placed = Bench().run(5).run(here=None).run(here=at(3))
    landed = reach(Phase.LAND).run(here=at(3)).run(autopilot=PARKED)
    for bench in placed, landed:
        assert bench.run(2).run(task=GO).run(autopilot=ARMED).wish.point == at(3, 0, 3)


def test_it_takes_off_straight_up_from_where_it_stands_and_moves_over_its_pad():
    bench = stood_at(at(1, 1, 0.4)).run(autopilot=ARMED)
    assert bench.wish == (Action.TAKE_OFF, at(1, 1, 3), (0, 0, 0))
    assert bench.run(here=at(1, 1, 5)).phase is Phase.TAKE_OFF  # its autopilot knows better
    assert bench.run(here=at(1, 1, 1.4), autopilot=ALOFT).phase is Phase.TAKE_OFF
    assert bench.run(here=at(1, 1, 1.5)).wish.point == at(up=3) and bench.phase is Phase.CLIMB
    far = stood_at(at(1.2, 1)).run(autopilot=ARMED).run(here=at(1, 1, 2), autopilot=ALOFT)
    assert far.wish.point == at(1.2, 1, 3) and far.run(2, True).phase is Phase.CLIMB


@pytest.mark.parametrize(
    ("here", "start"),
    [(at(6, 0, 5.9), at(up=3)), (at(up=6), at(up=6)), (at(7, 0, 2), at(7, 0, 2))],
)
def test_one_that_is_well_up_or_away_climbs_from_where_it_is(here, start):
    assert reach(Phase.TAKE_OFF).run(here=here, autopilot=ALOFT).wish.point == start


@pytest.mark.parametrize(
    ("changes", "state"),
    [
        ({"task": GO._replace(launch=False)}, (Phase.TAKE_OFF, Action.TAKE_OFF, None)),
        ({"autopilot": cut(TAKEN)}, (Phase.TAKE_OFF, Action.TAKE_OFF, None)),
        ({"autopilot": TAKEN}, PILOT),
        ({"autopilot": GUIDED}, (Phase.READY, Action.STAY_DOWN, Fault.LAUNCH_FAILED)),
        ({"task": STAY}, (Phase.DISARM, Action.DISARM, None)),
        ({"task": STAY, "autopilot": ALOFT}, LANDING),
        ({"task": GO._replace(hold=True), "autopilot": ALOFT}, LANDING),
        ({"here": None, "autopilot": ALOFT}, LANDING),
    ],
)
def test_taking_off(changes, state):
    bench = reach(Phase.TAKE_OFF).run(**changes)
    assert bench.state == state
    assert state != LANDING or bench.wish.point == pytest.approx(PAD, abs=0.2)


@pytest.mark.parametrize("refusal", ["", "no"])
def test_a_take_off_is_overdue_after_ten_seconds_unless_the_crew_makes_it(refusal):
    bench = reach(Phase.TAKE_OFF)
    assert bench.until(Fault.LAUNCH_FAILED, autopilot=ARMED._replace(refusal=refusal)) == 10.75
    assert bench.phase is Phase.DISARM
    assert bench.sortie.fault[1] == (refusal or "it did not leave the ground")
    bench = reach(Phase.TAKE_OFF).run(autopilot=GUIDED._replace(refusal=refusal))
    assert bench.sortie.fault[1] == (refusal or "it disarmed")
    assert reach(Phase.TAKE_OFF, True, by_crew=True).until(Fault.LAUNCH_FAILED) == 10.75
    crewed = reach(Phase.TAKE_OFF, by_crew=True).run(60)
    assert crewed.state == (Phase.TAKE_OFF, Action.TAKE_OFF, None)
    assert crewed.run(autopilot=GUIDED).state == READY


def test_the_crew_may_take_off_by_hand_but_not_fly_away_or_take_it_back():
    def by_hand():
        return reach(Phase.ARM, by_crew=True).run(5, here=at(6, 0, 1), autopilot=TAKEN)

    for bench in by_hand(), by_hand().run(here=None):
        assert bench.state == (Phase.TAKE_OFF, Action.RELEASE, None)
    assert by_hand().run(here=at(7, 0, 1)).state == PILOT
    assert by_hand().run(autopilot=ALOFT).run(autopilot=TAKEN).state == PILOT


AIRBORNE = [Phase.CLIMB, Phase.TRANSIT, Phase.ON_POST, Phase.RETURN]


@pytest.mark.parametrize("phase", [*AIRBORNE, Phase.LAND, Phase.DISARM])
def test_a_takeover_is_seen_at_once_and_only_a_fresh_one(phase):
    for here in at(up=9), None:
        bench = reach(phase).run(autopilot=TAKEN, here=here)
        assert bench.state == PILOT and bench.sortie.flight is None
    if phase is not Phase.DISARM:
        assert reach(phase).run(autopilot=cut(TAKEN)).phase is phase


@pytest.mark.parametrize(
    ("changes", "state"),
    [
        ({"autopilot": cut(ALOFT)}, PILOT),
        ({"autopilot": cut(PARKED)}, PILOT),
        ({"autopilot": ALOFT, "here": None}, PILOT),
        ({"autopilot": TAKEN._replace(landed=None), "here": None}, PILOT),
        ({"autopilot": PARKED, "here": None}, DOWN),
        ({"autopilot": ALOFT}, (Phase.ON_POST, Action.FLY, None)),
        ({"autopilot": ALOFT, "task": STAY}, HOMEWARD),
    ],
)
def test_a_pilot_has_it_until_it_is_down_or_handed_back(changes, state):
    assert reach(Phase.ON_POST).run(20, autopilot=TAKEN).run(**changes).state == state


@pytest.mark.parametrize("phase", AIRBORNE)
@pytest.mark.parametrize("autopilot", [ARMED, PARKED, GUIDED._replace(landed=None)])
def test_ground_where_there_should_be_none_is_a_fall(phase, autopilot):
    assert reach(phase).run(autopilot=cut(autopilot)).phase is phase
    bench = reach(phase).run(autopilot=autopilot)
    assert bench.fault is Fault.FELL and bench.phase in GROUNDED
    assert reach(phase).run(autopilot=autopilot, here=None).fault is Fault.FELL


def descending(up=12, **more):
    bench = reach(Phase.RETURN, **more)
    bench.until(lambda: bench.moment.here[2] < PAD[2] + up, True)
    return bench


def test_ground_on_the_way_down_to_its_pad_is_a_landing():
    assert descending().run(autopilot=ARMED).state == (Phase.DISARM, Action.DISARM, None)
    for task in (STAY._replace(hold=True), STAY._replace(dodge=at(up=4))):
        assert descending().run(9, True, task=task).run(autopilot=ARMED).fault is Fault.FELL
    crewed = descending(by_crew=True).run(here=at(2, 0, 1), autopilot=ARMED)
    assert crewed.phase is Phase.DISARM


def test_it_lands_where_it_gets_no_lower_over_its_pad_and_is_overdue_beside_it():
    bench = descending(20).run(here=at(3, 0, 16))
    assert bench.until(Phase.LAND) == pytest.approx(4.5, abs=0.3) and bench.fault is None
    assert bench.wish.point == pytest.approx(at(up=15.5), abs=0.5)
    bench = descending(20).run(here=at(6, 0, 16))
    assert bench.until(Phase.LAND) == pytest.approx(20.5, abs=0.3)
    assert bench.sortie.fault == (Fault.OVERDUE, "return") and bench.wish.point[0] == at(6)[0]
    assert descending(20).run(22, here=at(7, 0, 16)).state == (*HOMEWARD[:2], Fault.OVERDUE)


@pytest.mark.parametrize(("sinks", "fell"), [(10.4, False), (10.7, True)])
def test_a_fall_is_ten_and_a_half_metres(sinks, fell):
    bench = reach(Phase.ON_POST)
    x, y, z = bench.moment.here
    assert bench.run(here=(x, y, z - 30)).run(10, here=(x, y, z)).fault is None
    bench.run(10, here=(x + 2, y, z - sinks))
    assert bench.state == (FELL if fell else (Phase.ON_POST, Action.FLY, None))
    assert not fell or (bench.wish.point[0] == x + 2 and bench.wish.point[2] <= z - sinks)


def test_one_that_fell_is_landed_though_a_pilot_hands_it_back_and_its_fault_stays_the_worst():
    bench = reach(Phase.ON_POST)
    bench.until(Fault.FELL, here=at(200, 0, 5))
    assert bench.run(autopilot=TAKEN).run(60, autopilot=ALOFT).state == FELL


def test_with_any_other_fault_a_handed_back_aircraft_goes_home():
    bench = reach(Phase.TRANSIT)
    assert bench.until(Fault.OVERDUE) == pytest.approx(20.5, abs=1)
    assert bench.wish.point == bench.moment.here and bench.sortie.fault[1] == "transit"
    assert bench.run(autopilot=TAKEN).run(autopilot=ALOFT).state == (*HOMEWARD[:2], Fault.OVERDUE)
    assert bench.run(60).wish.point[0] < bench.moment.here[0] - 30  # it keeps pulling
    assert bench.wish.action is Action.FLY
    assert bench.sortie.fault[1] == "transit"
    assert bench.run(drained=True).state == (Phase.LAND, Action.LAND, Fault.OVERDUE)
    assert bench.run(120).fault is Fault.LANDING_UNCONFIRMED


def test_one_that_is_overdue_over_a_perch_does_not_land_there():
    bench = Bench(site=RESCUE)
    x, y, z = bench.course.station("node1", False)
    bench.run(here=(x, y, z), autopilot=ALOFT, task=GO._replace(goal="node2"))
    bench.until(Fault.OVERDUE)
    assert bench.phase is Phase.RETURN


@pytest.mark.parametrize(("seconds", "restarts"), [(2.5, False), (2.75, True)])
def test_after_a_gap_in_its_positions_it_flies_on_from_where_it_is(seconds, restarts):
    bench = reach(Phase.TRANSIT)
    x, y, z = bench.moment.here
    bench.run(seconds, here=None).run(here=(x, y, z - 12))
    assert (bench.wish.point == (x, y, z - 12)) == restarts
    assert not restarts or bench.run(15, True).fault is None


def test_with_no_position_it_turns_home_after_five_seconds_and_lands_only_if_it_is_heard():
    bench = reach(Phase.ON_POST).run(2, here=None).run(here=at(200, 10, 30))
    assert bench.run(5, here=None).phase is Phase.ON_POST
    assert bench.until(Phase.RETURN) == 0.75
    assert bench.run(120, autopilot=cut(ALOFT)).wish == (Action.FLY, at(up=3), (0, 0, 0))
    assert bench.until(Phase.LAND, autopilot=ALOFT) == 5.75
    bench = descending().run(20, True, autopilot=cut(ALOFT))
    assert bench.phase is Phase.RETURN and bench.run(autopilot=ALOFT).phase is Phase.LAND


def test_it_is_on_post_from_the_edge_on_and_noise_does_not_end_that():
    bench = reach(Phase.TRANSIT)
    phases = [bench.run(here=(220 - off, 0, 37)).phase for off in (25.1, 25, 29.9, 30.1, 29)]
    assert [phase is Phase.ON_POST for phase in phases] == [False, True, True, False, False]


def test_a_climb_lasts_until_it_is_in_its_layer_or_comes_down():
    bench = reach(Phase.CLIMB)
    bench.until(Phase.TRANSIT, True)
    assert bench.moment.here == pytest.approx(at(up=30), abs=0.3)
    bench = reach(Phase.CLIMB).run(4, True).run(task=STAY)
    assert bench.phase is Phase.CLIMB and bench.until(Phase.RETURN, True) < 3
    for up, phase in (26.9, Phase.CLIMB), (27.1, Phase.TRANSIT):
        assert reach(Phase.CLIMB).run(30, True, task=GO._replace(dodge=at(up=up))).phase is phase
    assert (
        reach(Phase.TRANSIT).run(20, True, task=GO._replace(dodge=at(50, 0, 9))).phase
        is Phase.TRANSIT
    )


def test_a_dodge_that_barely_moves_is_not_chased_and_outranks_a_hold():
    held = GO._replace(hold=True)
    bench = reach(Phase.ON_POST).run(20, True, task=held._replace(dodge=at(190, 0, 30)))
    assert bench.run(5, True, task=held._replace(dodge=at(190.4, 0, 30))).wish.point == at(
        190, 0, 30
    )
    assert bench.run(5, True, task=held._replace(dodge=at(190.6, 0, 30))).wish.point == at(
        190.6, 0, 30
    )


@pytest.mark.parametrize(
    ("task", "falls_back"),
    [
        (STAY, True),
        (GO._replace(hold=True), True),
        (GO._replace(dodge=at(150, 0, 30)), True),
        (GO._replace(launch=False), False),
    ],
)
def test_a_setpoint_that_is_far_ahead_comes_back_to_the_aircraft_to_stop_or_turn(task, falls_back):
    bench = reach(Phase.TRANSIT).run(3)
    ahead = math.dist(bench.run(task=task).wish.point, bench.moment.here)
    assert ahead < 2.1 if falls_back else ahead > 20


def test_a_landing_holds_its_place_and_sinks_through_the_ground():
    bench = reach(Phase.LAND)
    assert bench.wish == (Action.LAND, pytest.approx(at(up=3 - 0.7 * TICK)), (0, 0, -0.7))
    assert bench.run(10, here=at(2, 2, 0), task=GO).wish.point == pytest.approx(at(up=-6), abs=0.2)
    assert bench.run(autopilot=cut(PARKED)).state == LANDING
    assert bench.run(here=at(50, 0, 30), autopilot=ALOFT).state == LANDING


def test_a_landing_is_overdue_twenty_seconds_after_its_descent_and_a_disarming_after_fifteen():
    bench = reach(Phase.LAND)
    seconds = bench.until(Fault.LANDING_UNCONFIRMED, autopilot=ALOFT._replace(refusal="no"))
    assert seconds == pytest.approx(20.5 + 1.5 * 3 / 0.7, abs=0.25)
    assert (bench.phase, bench.sortie.fault[1]) == (Phase.LAND, "no")
    bench = reach(Phase.DISARM)
    assert bench.until(Fault.LANDING_UNCONFIRMED, autopilot=ARMED._replace(refusal="no")) == 15.75
    assert (bench.wish.action, bench.sortie.fault[1]) == (Action.DISARM, "no")


@pytest.mark.parametrize(
    ("changes", "state"),
    [
        ({"autopilot": GUIDED}, READY),
        ({"autopilot": ARMED._replace(ours=False)}, READY),
        ({"autopilot": ALOFT}, LANDING),
        ({"autopilot": ALOFT, "here": None}, (Phase.DISARM, Action.DISARM, None)),
        ({"autopilot": UNSURE}, (Phase.DISARM, Action.DISARM, None)),
    ],
)
def test_disarming(changes, state):
    assert reach(Phase.DISARM).run(**changes).state == state


@pytest.mark.parametrize("second", [1, 0.1])
@pytest.mark.parametrize(("ground", "seconds"), [(0, (2.5, 4.5)), (-5, (2.5, 4.5)), (2.9, (4, 6))])
def test_with_no_land_detector_it_is_down_once_a_push_takes_it_no_lower(ground, seconds, second):
    bench = reach(Phase.LAND, True, second=second)
    bench.until(lambda: bench.moment.here[2] < PAD[2] + ground, True)
    assert bench.phase is Phase.LAND
    assert seconds[0] <= bench.until(Phase.READY, here=at(up=ground)) <= seconds[1]


@pytest.mark.parametrize(("east", "state"), [(17, LANDING), (19, HOMEWARD)])
def test_a_modeless_aircraft_that_is_far_from_its_landing_flies_on(east, state):
    assert reach(Phase.LAND, True).run(here=at(east, 0, 4)).state == state


def test_in_zones_only_home_is_a_return_and_a_pad_is_never_a_post():
    def phase_over(zone, goal, **more):
        bench = Bench(site=PST)
        here = (*bench.course.station(zone, False)[:2], 40.0)
        return bench.run(here=here, autopilot=ALOFT, task=GO._replace(goal=goal, **more)).phase

    assert phase_over("base", "base") is phase_over("relay", (200.0, 0.0, 0.0)) is Phase.TRANSIT
    assert phase_over("relay", "refuel") is phase_over("relay", None) is Phase.RETURN
    assert phase_over("relay", "relay", perch=True) is Phase.ON_POST


def standing(zone, site=PST):
    bench = Bench(site=site)
    return bench.run(5, here=bench.course.station(zone, True))


@pytest.mark.parametrize(
    ("site", "zone", "goal", "perch", "launches"),
    [
        (PST, "base", None, False, False),
        (PST, "base", "base", False, False),
        (PST, "base", "refuel", False, True),
        (RESCUE, "node1", "node1", True, False),
        (RESCUE, "node1", "node1", False, True),
        (RESCUE, "node1", "node2", True, True),
    ],
    ids=lambda value: str(value)[:7].strip(),
)
def test_it_is_not_launched_for_where_it_stands(site, zone, goal, perch, launches):
    bench = standing(zone, site).run(task=GO._replace(goal=goal, perch=perch))
    assert bench.phase is (Phase.ARM if launches else Phase.READY)


@pytest.mark.parametrize(
    ("site", "zone", "goal", "until", "ends"),
    [
        (PST, "base", "relay", Phase.CLIMB, "base"),
        (PST, "base", "relay", Phase.TRANSIT, "refuel"),
        (PST, "refuel", "base", Phase.TRANSIT, "refuel"),
        (PST, "refuel", "base", "descent", "base"),
        (RESCUE, "node1", "node2", Phase.CLIMB, "base"),
    ],
    ids=lambda value: str(value)[:7].strip(),
)
def test_with_no_orders_it_goes_home_unless_it_is_over_another_pad(site, zone, goal, until, ends):
    bench = standing(zone, site).run(task=GO._replace(goal=goal)).run(autopilot=ARMED)
    x, y, _ = bench.moment.here
    bench.run(here=(x, y, 2.0), autopilot=ALOFT)
    bench.until((lambda: bench.sortie.flight.landing) if until == "descent" else until, True)
    bench.until(Phase.LAND, True, task=Task())
    assert bench.wish.point[:2] == pytest.approx(bench.course.station(ends, True)[:2])


def test_ordered_home_from_over_its_pad_at_base_it_flies_to_refuel():
    bench = standing("base").run(task=GO._replace(goal="relay")).run(autopilot=ARMED)
    bench.run(here=(*bench.moment.here[:2], 2.0), autopilot=ALOFT).until(
        Phase.LAND, True, task=STAY
    )
    assert bench.wish.point[:2] == pytest.approx(bench.course.station(None, True)[:2])


def test_it_keeps_its_route_until_its_layer_rises():
    bench = reach(Phase.RETURN)
    bench.course.air = bench.course.with_posts({"gate": Place(at(60, 0, 50), 25.0)})
    bench.until(lambda: bench.moment.here[0] < PAD[0] + 60, True)
    assert bench.moment.here[2] == pytest.approx(PAD[2] + 50, abs=0.5)


def test_it_stops_at_its_station_and_its_last_setpoint_is_over_its_pad():
    bench = reach(Phase.ON_POST)
    assert bench.wish.point == bench.course.station("gate", False)
    assert bench.sortie.flight.farewell() == at(up=30)
    assert descending().sortie.flight.farewell() == at(up=3)


def test_a_climb_that_lags_is_no_fall():
    assert reach(Phase.CLIMB).run(15).state == (Phase.CLIMB, Action.FLY, None)


def test_a_probe_goes_on_down_to_the_ground_and_judges_the_pad_strictly():
    bench = Bench().run(here=at(up=5), autopilot=MODELESS)
    assert bench.run(5, True).phase is Phase.UNKNOWN and bench.moment.here[2] < PAD[2] + 2
    assert Bench().run(10, here=at(5, 0, 25), autopilot=MODELESS).state == DOWN


@pytest.mark.parametrize(
    ("phase", "by_crew", "changes"),
    [
        (Phase.ARM, True, {"task": STAY}),
        (Phase.ARM, False, {"autopilot": PARKED}),
        (Phase.TAKE_OFF, False, {"autopilot": GUIDED}),
        (Phase.TAKE_OFF, False, {"autopilot": ARMED._replace(ours=False)}),
    ],
)
def test_a_launch_that_is_called_off_leaves_it_on_its_pad(phase, by_crew, changes):
    bench = reach(Phase.READY, by_crew=by_crew).run(20, here=at(5))
    bench.run(task=GO, autopilot=GUIDED if phase is Phase.ARM else ARMED)
    assert bench.phase is phase and bench.run(**changes).phase is Phase.READY


def test_with_no_position_nothing_is_overdue_and_a_landing_goes_on():
    bench = reach(Phase.TRANSIT).run(20)
    assert bench.run(2, here=None).fault is None
    assert descending().run(3, here=at(up=16)).run(2, here=None).phase is Phase.RETURN
    assert reach(Phase.LAND, True).run(20, here=None).state == LANDING
    assert reach(Phase.LAND, True).run(20, here=None).wish.point[2] == pytest.approx(0.825)


@pytest.mark.parametrize(("up", "fault"), [(14.5, None), (16.5, Fault.LANDING_UNCONFIRMED)])
def test_one_that_stops_far_above_its_pad_has_not_landed(up, fault):
    bench = descending(25, modeless=True).run(90, here=at(up=up))
    assert (bench.phase, bench.fault) == (Phase.LAND if fault else Phase.READY, fault)


def test_a_landing_that_lifts_again_starts_from_where_it_is():
    bench = reach(Phase.ON_POST).run(here=at(50), autopilot=ARMED).run(autopilot=ALOFT)
    assert bench.state == FELL and bench.wish.point[:2] == at(50)[:2]


def test_with_no_position_it_does_not_ask_which_pad_it_is_on():
    assert standing("base").run(2, here=None, task=GO._replace(goal="relay")).state == READY


def test_it_is_not_armed_again_while_a_fault_stands():
    bench = reach(Phase.ARM)
    bench.until(Fault.LAUNCH_FAILED)
    assert {bench.run().wish.action for _ in range(20)} == {Action.STAY_DOWN}


def test_one_that_gets_no_lower_in_a_dodge_over_its_pad_has_not_met_the_ground():
    bench = descending(25).run(10, here=at(up=24), task=STAY._replace(dodge=at(up=8)))
    assert bench.state == HOMEWARD


def test_a_dodge_that_stays_is_flown_without_a_fresh_start_and_ends_in_its_route():
    def ends(*tasks):
        bench = reach(Phase.ON_POST)
        for task in tasks:
            bench.run(3, True, task=task._replace(dodge=at(100, 0, 30)))
        return bench.run(3, True).wish

    assert ends(GO, GO._replace(launch=False)) == ends(GO, GO)
    bench = reach(Phase.ON_POST).run(20, True, task=GO._replace(dodge=at(190, 0, 30)))
    moved = GO._replace(dodge=at(190.45, 0, 30))
    assert bench.run(5, True, task=moved).wish.point == at(190, 0, 30)
    assert bench.run(20, True, task=GO).wish.point == bench.course.station("gate", False)


def test_a_node_that_loses_its_position_at_once_waits_as_long_before_it_lands():
    bench = Bench().run(here=at(up=3.2), autopilot=ALOFT)
    assert bench.until(Phase.LAND, here=None) == 5.5


@pytest.mark.parametrize(
    ("charges", "lands", "changes", "drained"),
    [
        ([], False, {}, True),
        ([0.21] * 9, False, {}, False),
        ([0.2] * 5, False, {}, True),
        ([0.2] * 5 + [0.21, 0.2], False, {}, True),
        ([None] * 6 + [0.2], False, {}, True),
        ([0.2] * 6, False, {"goal": None, "hold": False}, True),
        ([0.11] * 6, True, {"hold": False}, True),
        ([0.1] * 6, True, {"hold": False, "dodge": None}, True),
        ([0.09] * 6, True, {"hold": False, "dodge": None}, True),
    ],
)
def test_five_seconds_at_its_reserve_end_all_but_a_landing(charges, lands, changes, drained):
    reserve, task = Reserve(0.2), GO._replace(hold=True, dodge=PAD)
    for now, charge in enumerate(charges, 1):
        reserve.take([Battery(charge, 15.0), Position(0, 0, 0)], now)
    assert reserve.limit(task, lands, len(charges)) == task._replace(**changes)
    assert reserve.drained is drained


@pytest.mark.parametrize(("above", "grounded"), [(0.9, False), (1.1, True)])
def test_only_a_push_of_a_metre_that_does_nothing_shows_the_ground(above, grounded):
    flight = descending().sortie.flight
    flight.guidance.stalled, (x, y, z) = 5.0, flight.guidance.point
    assert flight.is_grounded((x, y, z + above), 4.0) is grounded


def test_a_point_may_lie_twice_as_far_off_as_the_farthest_post_and_the_layers_height():
    course = Bench().course
    reach = 2 * (math.dist(PAD, (220, 150, 37)) + 25) + 38
    assert course.height == 30
    assert course.holds(at(reach - 0.1)) and not course.holds(at(reach + 0.1))
    fenced = Course(*load(WATCH, "fence.ceiling=60")[:2], 0)
    assert fenced.holds((0, 0, 59)) and not fenced.holds((0, 0, 61))


def test_only_a_watch_takes_posts_and_only_so_many_with_a_radius_each():
    post, course = Place(at(300, 0, 30), 0.5), Bench().course
    for posts in {}, {str(k): post for k in range(17)}, {"a": post, "b": post._replace(radius=0)}:
        with pytest.raises(InputError, match="expected 1 to 16"):
            course.with_posts(posts)
    assert course.with_posts({"a": post}).places == {"a": post}
    with pytest.raises(InputError, match="has zones"):
        Bench(site=PST).course.with_posts({"a": post})


def test_it_holds_over_a_perch_unless_it_is_told_to_land():
    bench = Bench(site=RESCUE)
    x, y, z = bench.course.station("node1", False)
    bench.run(10, True, here=(x, y, z + 2), autopilot=ALOFT, task=GO._replace(goal="node1"))
    assert bench.wish.point == (x, y, z)


AUTOPILOTS = st.builds(
    Autopilot, st.sampled_from([True, True, False]), *[st.none() | st.booleans()] * 2, st.booleans()
)
PLACES = st.sampled_from([None, PAD, at(up=2), at(up=25), at(5), at(100, 0, 30), at(100)])
TASKS = st.sampled_from([GO, GO, STAY, Task(), GO._replace(hold=True)])


@hypothesis_settings(max_examples=150, deadline=None, derandomize=True)
@given(
    st.booleans(), st.lists(st.tuples(PLACES, AUTOPILOTS, TASKS, st.integers(1, 3)), max_size=25)
)
def test_whatever_happens_it_never_steers_against_a_pilot_or_launches_unasked(by_crew, moments):
    bench = reach(Phase.READY, by_crew=by_crew)
    for here, autopilot, task, seconds in moments:
        for _ in range(4 * seconds):
            before, fell = bench.phase, bench.fault is Fault.FELL
            action = bench.run(here=here, autopilot=autopilot, task=task).wish.action
            if autopilot.connected and not (autopilot.ours or autopilot.grounded):
                assert action in (Action.RELEASE, Action.STAY_DOWN, Action.ARM)
            if action in (Action.ARM, Action.TAKE_OFF) and before not in FLYING:
                assert task == GO and not bench.fault
            assert not (fell and bench.fault and action in (Action.FLY, Action.TAKE_OFF))
