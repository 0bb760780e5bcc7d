"""Steps in real time: when the fleet decides, what it learns, and who outranks whom."""

import time

import pytest

from fleet_rig import (
    ADVANCE,
    BETWEEN,
    LOITER,
    RETREAT,
    Rig,
    Scripted,
    battery,
    charge,
    health,
    pose,
)


def on_station(fuel=9, pilot=None, **options):
    """uav1 watches the target and uav2 relays, one tick into a step."""
    rig = Rig(pilot or Scripted(LOITER, LOITER), **options)
    rig.put("uav1", "target", fuel).put("uav2", "relay", 9).tick()
    return rig


def test_no_decision_until_every_aircraft_is_heard():
    rig = Rig(Scripted(ADVANCE, ADVANCE))
    late, rig.messages["uav2/health"] = rig.messages["uav2/health"], None
    assert not rig.run(3).decisions
    assert rig.fleet.goal(0) is None
    rig.messages["uav2/health"] = late
    assert rig.tick().state == [[0, 10, 1, 1], [0, 10, 1, 1]]


def test_the_others_fly_without_an_aircraft_that_never_speaks():
    rig = Rig(Scripted(ADVANCE, ADVANCE))
    rig.messages = {topic: sent for topic, sent in rig.messages.items() if "uav1" in topic}
    assert rig.next_decision().state[1][0] == -1
    assert rig.now == 105.5
    assert rig.order(0) == (ADVANCE, "refuel")
    assert rig.fleet.goal(1) is None  # it may be parked, and a goal would launch it


def test_a_step_lasts_step_seconds_and_is_learned():
    rig = Rig(Scripted(ADVANCE, LOITER))
    rig.run(2).put("uav1", (20, 0, 9)).run(8).put("uav1", "refuel", 9.2).run(10.5)
    assert [decision.time for decision in rig.decisions] == [100.5, 120.5]
    assert rig.pilot.lessons == [([[1, 9, 1, 1], [0, 10, 1, 1]], (ADVANCE, LOITER))]


def test_steps_do_not_drift_when_a_tick_is_late():
    rig = Rig(Scripted(LOITER, LOITER), step_seconds=10.2).run(103)
    assert [one.time for one in rig.decisions[::5]] == [100.5, 151.5, 202.5]


def test_an_early_arrival_does_not_move_the_goal_on():
    rig = Rig(Scripted(ADVANCE, LOITER))
    rig.run(1).put("uav1", "refuel").run(18)
    assert rig.fleet.goal(0) == (50, 0, 0)


def test_it_learns_what_was_flown_and_not_what_was_asked():
    rig = on_station()
    rig.put("uav1", "relay").next_decision()
    assert rig.pilot.lessons[0][1] == (RETREAT, LOITER)


def test_a_late_arrival_keeps_its_goal_and_is_not_learned():
    rig = Rig(Scripted(ADVANCE, LOITER)).put("uav1", "relay", 9)
    rig.run(15).put("uav1", (450, 0, 40))
    assert "between zones" in rig.next_decision().cut
    assert rig.order() == (ADVANCE, "target")
    rig.run(1).put("uav1", "target").next_decision()
    assert not rig.pilot.lessons
    assert rig.next_decision().cut is None


def test_steps_shorter_than_a_tick_are_all_learned():
    assert len(on_station(step_seconds=1e-6, rate_hz=2).run(5).pilot.lessons) == 10


def test_a_gust_out_of_the_zone_is_no_slow_leg():
    rig = Rig(Scripted(ADVANCE, LOITER), step_seconds=150).put("uav1", "relay", 10).run(1)
    rig.put("uav1", BETWEEN).run(1).put("uav1", "target")
    for fuel in (9, 8, 7):
        rig.run(150).put("uav1", fuel=fuel)
    assert rig.put("uav1", (765, 0, 40)).run(2).order()[1] == "target"


def test_a_stalled_loop_does_not_learn_the_long_step():
    rig = on_station()
    rig.now += 45
    assert rig.tick().cut == "the step overran"


@pytest.mark.parametrize(
    "change", [("uav1/battery", battery(charge(4.4))), ("uav1/health", health(motor=False))]
)
def test_low_fuel_or_a_motor_fault_acts_on_the_next_tick(change):
    rig = on_station(fuel=5.6 if change[0] == "uav1/battery" else 9).run(3)
    rig.messages.update([change])
    assert rig.tick().cut.startswith("interrupted")
    assert rig.order() == (RETREAT, "refuel")
    assert rig.order(1) == (LOITER, "relay")


def test_a_fault_that_changes_no_command_is_learned():
    rig = on_station().run(3)
    rig.messages["uav2/health"] = health(camera=False)
    assert rig.next_decision().time == 120.5
    assert rig.pilot.lessons[0][0][1] == [2, 9, 1, 0]


def test_the_rule_reacts_at_once_to_a_camera_that_fails_on_the_target():
    rig = Rig().put("uav1", "target", 9).put("uav2", "relay", 9).run(3)
    rig.messages["uav1/health"] = health(camera=False)
    assert "camera" in rig.tick().cut
    assert rig.order()[0] == RETREAT


@pytest.mark.parametrize("thirst", [0.5, 1, 2, 3])
def test_a_reckless_policy_turns_back_with_the_fuel_that_the_pack_really_needs(thirst):
    rig = on_station(fuel=10, step_seconds=150)
    left = lambda now: 10 - thirst * (now - 100) / 150  # noqa: E731
    rig.messages["uav1/battery"] = lambda now: battery(charge(left(now)))
    while rig.order()[0] != RETREAT:
        rig.tick()
    assert thirst * 750 / 8 / 150 < left(rig.now) < 3 * max(1, thirst) + 0.5  # home is 750 m away


def test_the_policy_is_shown_the_steps_that_a_thirsty_pack_has_left():
    rig = on_station(fuel=10, step_seconds=150)
    rig.messages["uav1/battery"] = lambda now: battery(charge(10 - 2 * (now - 100) / 150))
    state = rig.next_decision().state
    assert (state[0][1], rig.fleet.mission.intent[0][0, 1]) == (7, 4)


def test_a_recall_ends_on_the_pad():
    rig = on_station(fuel=4, pilot=Scripted(ADVANCE, LOITER)).run(1)
    assert rig.order() == (RETREAT, "refuel")
    rig.put("uav1", "refuel").run(1).put("uav1", fuel=10).next_decision()
    assert rig.order() == (ADVANCE, "relay")


@pytest.mark.parametrize(("speed", "turned"), [(8, False), (1.5, True)])
def test_a_slow_leg_turns_it_back_sooner(speed, turned):
    rig = Rig(Scripted(ADVANCE, LOITER), step_seconds=150).put("uav1", "relay", 4).run(1)
    rig.messages["uav1/pose"] = lambda now: pose((min(400 + speed * (now - 101), 800), 0, 40))
    assert rig.run(15).order() == (ADVANCE, "target")
    assert (rig.run(60).order() == (RETREAT, "refuel")) == turned


def test_no_reserve_still_leaves_a_unit_to_land_on():
    rig = Rig(Scripted(LOITER, LOITER), first={"battery": {"reserve": 0, "full": 1}})
    rig.put("uav1", "target").messages["uav1/battery"] = battery(0.35)
    assert rig.tick().state[0][1] == 3
    assert rig.order()[0] == RETREAT


@pytest.mark.parametrize(
    ("percentage", "order"), [(0.21, (ADVANCE, "refuel")), (0.1, (LOITER, "base"))]
)
def test_an_empty_aircraft_leaves_base_only_if_it_can_reach_the_refuel_pad(percentage, order):
    rig = Rig(Scripted(ADVANCE, LOITER), step_seconds=150)
    rig.messages["uav1/battery"] = battery(percentage)
    assert rig.tick().state[0][1] == 0
    assert rig.order() == order


@pytest.mark.parametrize("topic", ["uav1/battery", "uav1/pose", "uav1/health"])
def test_a_stale_aircraft_comes_home_and_rejoins_with_its_data(topic):
    rig = on_station()
    sent, rig.messages[topic] = rig.messages[topic], None
    decision = rig.next_decision()
    assert (decision.time, decision.state[0][0]) == (103, -1)
    assert f"{topic} is stale" in decision.cut
    assert (rig.order(0), rig.order(1)) == ((RETREAT, "refuel"), (LOITER, "relay"))
    rig.messages[topic] = sent
    assert rig.run(2.5).order() == (LOITER, "target")
    assert not rig.pilot.lessons
    assert rig.next_decision().cut is None


def test_a_flickering_source_does_not_restart_the_step_on_every_tick():
    rig = on_station()
    rig.messages["uav1/battery"] = lambda now: battery(0.9 if now % 1 else float("nan"))
    assert len(rig.run(15).decisions) == 2


def test_a_spare_covers_for_an_absent_aircraft():
    rig = Rig(uavs=3).put("uav1", "target", 9).put("uav2", "relay", 9).put("uav3", "refuel", 10)
    rig.tick()
    rig.fleet.order("take_out", "uav1")
    assert rig.tick().goals == ["refuel", "target", "relay"]
    rig.fleet.order("let_back", "uav1")
    assert rig.tick().state[0] == [3, 9, 1, 1]
    answer = rig.fleet.order("take_out", "uav11")
    assert not answer.accepted and "did you mean uav" in answer.text


def test_home_sends_everyone_to_a_pad_and_launches_nobody():
    rig = Rig(Scripted(ADVANCE, ADVANCE)).put("uav1", "relay", 9).run(1)
    rig.fleet.order("home")
    assert rig.tick().goals == ["refuel", "base"]
    assert rig.put("uav1", "refuel", 10).run(60).decisions[-1].goals == ["refuel", "base"]
    assert not rig.pilot.lessons
    rig.fleet.order("resume")
    assert rig.tick().goals == ["relay", "refuel"]


def test_only_the_guard_outranks_hold():
    rig = on_station(pilot=Scripted(RETREAT, ADVANCE)).put("uav2", BETWEEN)
    rig.fleet.order("hold")
    rig.tick()
    assert (rig.order(0), rig.fleet.goal(1)) == ((LOITER, "target"), BETWEEN)
    rig.put("uav2", (605, 0, 40)).run(30)
    assert rig.fleet.goal(1) == BETWEEN  # it does not drift with the aircraft
    rig.put("uav1", fuel=2).put("uav2", fuel=1.2).next_decision()
    assert rig.order(0) == rig.order(1) == (RETREAT, "refuel")


def test_shadow_learns_from_other_peoples_flights_at_any_phase():
    rig = on_station(pilot=Scripted(ADVANCE, ADVANCE), mode="shadow")
    rig.run(15).put("uav1", BETWEEN).run(10).put("uav1", "relay").run(20)
    assert [flown for _, flown in rig.pilot.lessons] == [(LOITER, LOITER), (RETREAT, LOITER)]
    rig.put("uav1", (0, 500, 40), 8).put("uav2", fuel=8).run(45)
    assert "outside all zones" in rig.decisions[-1].cut


@pytest.mark.parametrize("trouble", [lambda: 1 / 0, lambda: time.sleep(0.02)])
def test_a_failed_or_late_decision_falls_back_to_the_rule(trouble):
    class Troubled(Scripted):
        def decide(self, rows, flown, lasted):
            trouble()
            return super().decide(rows, flown, lasted)

    rig = Rig(Troubled(LOITER, LOITER), decide_seconds=0.01)
    assert rig.tick().source == "fallback"
    assert rig.decisions[0].commands == Rig().tick().commands != [LOITER, LOITER]
    assert "rotation rule" in rig.fleet.events[0].text


def test_standing_down_sends_everyone_home_without_a_decision():
    rig = on_station()
    rig.fleet.stand_down()
    assert (rig.order(0), rig.order(1), rig.fleet.tally.steps) == ((RETREAT, "refuel"),) * 2 + (1,)


def test_a_rewind_is_a_new_episode():
    rig = on_station(fuel=4).run(10)
    rig.now = 0
    decision = rig.put("uav1", fuel=9).tick()
    assert (decision.flown, decision.state[0]) == (None, [3, 9, 1, 1])
