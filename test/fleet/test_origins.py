"""Reboots of an aircraft with no satellite fix. Its own pad at refuel is at (50, -7)."""

from types import SimpleNamespace as Fields

import pytest

from fleet_rig import ADVANCE, LOITER, RETREAT, Rig, Scripted, pose

PAD = (50, -7, 0)


def noisy(at):
    return lambda now: pose((at[0] + (0.02 if now % 1 else -0.02), at[1], at[2]))


def started(reading, origin=(0, 0, 0), command=LOITER):
    rig = Rig(Scripted(command, LOITER), first={"origin": list(origin)}, step_seconds=3000)
    return show(rig, reading), rig.fleet.aircraft[0]


def show(rig, reading, seconds=5):
    rig.messages["uav1/pose"] = reading and noisy(reading)
    return rig.run(seconds)


def silent(rig, seconds):
    battery, rig.messages["uav1/battery"] = rig.messages["uav1/battery"], None
    show(rig, None, seconds).messages["uav1/battery"] = battery
    return rig


def reboot(rig, silence=30):
    return show(silent(rig, silence), (0, 0, 0))


def test_a_reboot_too_quick_for_a_silence_moves_the_origin():
    rig, one = started(PAD)
    show(rig, (0, 0, 0), 1)
    assert one.origin == pytest.approx(PAD, abs=0.1) and one.zone == 1


def test_an_origin_that_moves_while_it_is_disarmed_needs_neither_noise_nor_a_silence():
    mode = {"topic": "state", "type": "a/msg/B", "field": "mode", "ours": ["on"]}
    rig = Rig(Scripted(LOITER, LOITER), first={"mode": mode | {"armed_field": "armed"}})
    rig.messages["uav1/state"] = Fields(mode="on", armed=False)
    rig.put("uav1", PAD).run(1).put("uav1", (0, 0, 0)).run(1)
    assert rig.fleet.aircraft[0].origin == PAD


def test_small_moves_of_the_origin_do_not_add_up():
    rig, one = started((0, 0, 0), PAD)
    for _ in range(8):  # each time it lands a metre east of where it took off
        reboot(show(show(rig, (1, 0, 20)), (1, 0, 0)))
    assert one.origin == pytest.approx((58, -7, 0), abs=0.4) and not rig.fleet.away[0]


def test_a_last_sight_just_above_the_pad_does_not_raise_the_origin():
    rig, one = started((50, -7, 2.5))
    reboot(rig)
    assert one.origin == pytest.approx(PAD, abs=0.1)


def test_an_unseen_landing_on_its_own_origin_needs_no_operator():
    rig, one = started((750, 0, 40), PAD)
    assert not reboot(rig, 200).fleet.away[0]
    assert one.origin == pytest.approx(PAD, abs=0.1)


@pytest.mark.parametrize(("zone", "pad"), [(0, (0, -7, 0)), (1, PAD)])
def test_an_unseen_landing_away_from_its_origin_waits_for_the_operator(zone, pad):
    rig, one = started((800, -7, 40))
    assert show(rig, None, 5).fleet.goal(0) == (50, 0, 0)
    assert rig.run(10).fleet.goal(0) is None  # after a reboot, that goal would lead elsewhere
    assert "rebooted" in reboot(rig, 200).fleet.away[0]
    assert rig.fleet.goal(0) is None
    assert not rig.fleet.let_back("uav1") and rig.run(5).fleet.away[0]
    assert rig.fleet.let_back("uav1", zone) and not rig.run(5).fleet.away[0]
    assert (one.origin, one.zone) == (pytest.approx(pad, abs=0.1), zone)


def test_an_autopilot_that_never_fell_silent_has_not_rebooted():
    rig, one = started((800, -7, 40))
    assert not show(show(rig, None, 200), (0, 0, 0)).fleet.away[0]
    assert one.origin == (0, 0, 0)


def test_doubts_that_could_add_up_to_metres_call_the_operator():
    rig, one = started((0, 0, 0), PAD)
    for lost in (False, True):  # it was last seen descending 2 m off its pad, and may land on it
        reboot(show(rig, (2, 0, 20)))
        assert bool(one.taken) == lost


@pytest.mark.parametrize(
    ("reading", "lost"), [((0, 0, 23), False), ((0, -7, 0), False), ((0, 0, 0), True)]
)
def test_a_flight_to_base_in_a_silence_is_not_taken_for_a_reboot(reading, lost):
    rig, one = started(PAD, command=RETREAT)
    show(silent(rig, 30), reading)
    assert (one.origin, bool(one.taken)) == ((0, 0, 0), lost)


def test_the_operators_word_never_anchors_a_reading_that_is_in_the_air():
    rig, one = started(PAD, command=RETREAT)
    show(reboot(rig), (400, 0, 40)).fleet.let_back("uav1", 1)
    rig.run(5)
    assert (one.origin, bool(one.taken)) == ((0, 0, 0), True)


def test_a_reading_that_froze_during_a_silence_launches_nothing():
    rig, one = started((50, -7, 20), command=ADVANCE)
    show(rig, None, 30).messages["uav1/pose"] = pose(PAD)
    for _ in range(20):
        rig.tick()
        assert not one.placed


def test_a_reboot_may_be_shorter_than_the_stale_time():
    rig = show(Rig(Scripted(LOITER, LOITER), stale_seconds=30, step_seconds=3000), (800, -7, 40))
    assert "rebooted" in reboot(show(rig, None, 200), 12).fleet.away[0]
