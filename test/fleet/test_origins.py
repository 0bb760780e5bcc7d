"""An aircraft with no satellite fix that counts from where it was switched on.

Nothing is inferred: after any reboot it waits for the operator. Its pad at refuel is at (50, -7).
"""

from types import SimpleNamespace as Fields

import pytest

from fleet_rig import ADVANCE, LOITER, RETREAT, Rig, Scripted, pose, watch
from ifdd_ros import settings
from ifdd_ros.vehicle.locator import Locator
from ifdd_ros.vehicle.readings import Position

PAD, ZERO = (50, -7, 0), (0, 0, 0)


def noisy(at):
    return lambda now: pose((at[0] + (0.02 if now % 1 else -0.02), at[1], at[2]))


def show(rig, reading, seconds=5):
    rig.messages["uav1/pose"] = reading and noisy(reading)
    return rig.run(seconds)


def placed(zone="base", command=LOITER, first=None, **control):
    first = {"shared_frame": False} | (first or {})
    rig = Rig(Scripted(command, LOITER), first=first, step_seconds=3000, **control)
    assert show(rig, ZERO).fleet.order(f"found_at_{zone}", "uav1").accepted
    return rig.run(5)


def flown(rig, reading):
    return show(rig.carry("uav1"), reading)


def origin(rig):
    return rig.fleet.members[0].origin


def reboot(rig, silence=30):
    battery, rig.messages["uav1/battery"] = rig.messages["uav1/battery"], None
    show(rig, None, silence).messages["uav1/battery"] = battery
    return show(rig, ZERO)


def stays_down(rig):
    return (
        "found_at_refuel" in rig.out()
        and rig.fleet.goal(0) is None
        and not rig.fleet.wire[0].launch
        and [task.kind for task in rig.fleet.snapshot().tasks if task.aircraft == "uav1"]
        == ["place"]
    )


@pytest.mark.parametrize("first", [{"shared_frame": False}, {"origin": list(PAD)}])
def test_switched_on_anywhere_it_stays_down_until_it_is_placed(first):
    rig = show(Rig(Scripted(ADVANCE, LOITER), first=first), ZERO, 30)
    assert stays_down(rig)
    assert not rig.fleet.order("let_back", "uav1").accepted
    assert rig.fleet.order("found_at_refuel", "uav1").accepted
    assert rig.run(3).fleet.goal(0) == pytest.approx((350, 7, 40), abs=0.1)


@pytest.mark.parametrize("silence", [0, 30])
@pytest.mark.parametrize("reading", [(50, 0, 0), (50, 0, 2.5), (800, 0, 40)])
def test_after_a_reboot_anywhere_it_waits_for_the_operator(reading, silence):
    assert stays_down(reboot(flown(placed(), reading), silence))


def test_a_reboot_on_its_own_origin_could_have_been_anywhere():
    assert stays_down(reboot(placed("refuel")))


def test_a_small_leap_while_it_is_disarmed_needs_neither_noise_nor_a_silence():
    mode = {"topic": "state", "type": "a/msg/B", "field": "mode", "ours": ["on"]}
    first = {"shared_frame": False, "mode": mode | {"armed_field": "armed"}}
    rig = Rig(Scripted(LOITER, LOITER), first=first).put("uav1", (8, 0, 0))
    rig.messages["uav1/state"] = Fields(mode="on", armed=False)
    assert rig.run(30).fleet.order("found_at_refuel", "uav1").accepted
    assert not rig.run(5).out()
    rig.messages["uav1/pose"] = pose(ZERO)
    assert stays_down(rig.run(1))


@pytest.mark.parametrize(("zone", "pad"), [("base", (0, -7, 0)), ("refuel", PAD)])
def test_an_unseen_landing_away_from_its_origin_waits_for_the_operator(zone, pad):
    rig = flown(placed(), (800, 0, 40))
    assert show(rig, None, 5).fleet.goal(0) == pytest.approx((50, 7, 0), abs=0.1)
    assert rig.run(10).fleet.goal(0) is None  # after a reboot, that goal would lead elsewhere
    assert "rebooted" in reboot(rig, 200).out() and stays_down(rig)
    assert not rig.fleet.order("let_back", "uav1").accepted and rig.run(5).out()
    assert rig.fleet.order(f"found_at_{zone}", "uav1").accepted and not rig.run(5).out()
    assert (origin(rig), rig.seen().zone) == (pytest.approx(pad, abs=0.1), zone)


def test_it_is_not_placed_on_a_reading_that_has_only_just_leapt():
    rig = show(placed(), (800, 0, 0), 1)
    assert not rig.fleet.order("found_at_refuel", "uav1").accepted


def test_placing_it_again_moves_its_origin():
    rig = placed("base")
    assert rig.fleet.order("found_at_refuel", "uav1").accepted
    assert (origin(rig), rig.run(1).seen().zone) == (pytest.approx(PAD, abs=0.1), "refuel")


@pytest.mark.parametrize("reading", [(-50, 0, 23), (-50, 0, 0)])
def test_a_flight_to_base_in_a_silence_is_not_taken_for_a_reboot(reading):
    rig = show(show(placed("refuel", RETREAT), None, 30), reading)
    assert origin(rig) == pytest.approx(PAD, abs=0.1)
    assert "+23 m of height" in rig.out() if reading[2] else rig.seen().zone == "base"


def test_the_operators_word_never_anchors_a_reading_that_is_in_the_air():
    rig = flown(placed("refuel"), (350, 0, 40))
    assert rig.fleet.order("found_at_refuel", "uav1").text == "uav1 is in the air"
    assert origin(rig.run(5)) == pytest.approx(PAD, abs=0.1)


def test_a_reading_that_froze_during_a_silence_launches_nothing():
    rig = flown(placed(command=ADVANCE), (50, 0, 20))
    show(rig, None, 30).messages["uav1/pose"] = pose((50, 0, 0))
    for _ in range(20):
        rig.tick()
        assert not (rig.seen().position_known or rig.fleet.wire[0].launch)


def test_a_reboot_may_be_shorter_than_the_stale_time():
    rig = flown(placed(stale_seconds=30), (800, 0, 40))
    assert "rebooted" in reboot(rig, 12).out()


def test_a_reading_that_is_repeated_at_the_start_is_no_silence():
    locator = Locator(settings.from_dict(watch(1, {"origin": [0, 0, 0]})), 0, {"pad": (0, 0, 0)})
    for second in range(12):
        locator.take(Position(0, 0, 0), second)
        locator.update(second, second > 6 or None)
        if second == 1:
            locator.anchor((0, 0, 0))
    assert locator.problem is None
