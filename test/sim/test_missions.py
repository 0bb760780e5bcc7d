"""The real fleet and onboard code against the simulator, judged by its truth."""

import pytest

from fault_missions import DOUBTS, FaultMission, Rig
from ifdd_ros import settings
from ifdd_ros.fleet import guard, traffic
from ifdd_ros.fleet.core import Fleet
from random_sites import random_site


def gate(**more):
    """One post, and enough of everything."""
    quad = {"endurance_minutes": 6, "cruise_speed": 10}
    return {
        "mission": {"name": "watch", "hours_between_failures": 1e9},
        "posts": {"gate": {"position": [300, 0, 30]}},
        "ground": {"turnaround_minutes": 1},
        "aircraft": [{"name": f"uav{n}", "pad": [0, 10 * n, 0], **quad} for n in (1, 2, 3)],
        "simulation": {"enabled": True},
    } | more


@pytest.mark.parametrize("wind", [{}, {"wind": {"speed": 5, "from": 90}}], ids=["calm", "wind"])
def test_with_enough_aircraft_no_handover_leaves_a_gap(wind):
    status = Rig(settings.from_dict(gate(**wind))).fly(1200).world.status()
    assert status["sorties"] >= 5 and status["longest_gap_seconds"] == 0
    assert status["coverage"] == pytest.approx(1 - status["first_flight_seconds"] / 1200, abs=0.001)
    assert status["lowest_landing_charge"] >= 0.2 and status["closest_approach_metres"] >= 5


@pytest.mark.parametrize("seed", range(4))
def test_faults_on_a_random_site_do_no_harm(seed):
    outcome = FaultMission(seed).run()
    assert outcome.sorties >= 1 and outcome.harms.keys() <= set(DOUBTS)


HARD_SEEDS = {
    "its height leaps on the pad while its position is frozen": 300019,
    "its height leaps on the pad just as its position is lost": 300835,
    "a frozen position comes back after a silence": 300134,
    "it freezes at speed under a pilot": 300292,
    "it freezes at speed as the server starts": 200273,
    "a twin is the first that the server hears": 300378,
    "a twin is heard for a moment on the post": 200213,
    "it turns round while its readings are late": 300423,
    "it is let back for a fault while its readings are late": 300561,
    "it is let back for a fault while it is taken out": 300124,
    "its frame restarts in flight while it is frozen": 300794,
    "it reboots off its pad, after its height was wrong": 300826,
    "it reboots while it is being landed": 300375,
    "its frame restarts in flight while it has no position": 301071,
    "its frame restarts in a climb": 301325,
    "its frame restarts right over its origin": 301343,
    "its frame restarts just before the server does": 301736,
    "its frame restarts as it lifts off": 301961,
    "its frame restarts low over its origin": 302076,
    "its frame restarts on the way home, while it is frozen": 302175,
    "its gauge leaps to full in an unconfirmed landing, and the server restarts": 302020,
    "a twin is the first that is heard after a silence": 302527,
    "a full pack is swapped after a lost link, which once hung the forecast": 303140,
    "it takes off in heavy noise beside another": 303173,
    "it sets off fast from a restarted zero": 303355,
    "it takes off with a position that froze on the pad": 303769,
    "noise puts it outside its column as it descends beside another": 400321,
    "a twin is heard alone, and then with it": 400166,
    "its frame restarts while it is frozen, and a pilot brings it home": 400052,
    "the server comes so late that the nodes have guessed their origins": 400933,
    "it freezes for three seconds at speed": 401896,
    "a twin is heard just after its frame restarts": 401328,
    "its frame restarts while the server is down": 401696,
    "a reboot puts back a frame that had restarted": 401713,
    "it freezes in its descent": 401661,
    "a twin is heard in flight as the server restarts": 301595,
}


@pytest.mark.parametrize("seed", HARD_SEEDS.values(), ids=HARD_SEEDS)
def test_two_faults_at_once_do_no_harm(seed):
    assert FaultMission(seed).run().harms.keys() <= set(DOUBTS)


def test_a_relay_that_was_lost_in_the_air_is_not_taken_to_stand_where_it_was():
    assert not FaultMission(303619).run().harms


def test_a_seed_fixes_its_site():
    assert random_site(8) == random_site(8) != random_site(12)


def test_the_judge_sees_a_dry_aircraft(monkeypatch):
    monkeypatch.setattr(guard, "spare_seconds", lambda *_: 1e3)
    assert "dry" in FaultMission(0, gate(), [(1, n, "cliff", 0) for n in range(3)]).run(360).harms


def test_the_judge_sees_a_launch_against_an_order(monkeypatch):
    order = Fleet.order
    monkeypatch.setattr(Fleet, "order", lambda fleet, *_: order(fleet, "resume"))
    monkeypatch.setattr("fault_missions.LANDING_SECONDS", 1)
    harms = FaultMission(0, gate(), [(20, 0, "home", 1000)]).run(330).harms
    assert {"launched", "still up"} <= harms.keys()


def test_the_judge_sees_a_wrong_position_and_two_that_are_too_close(monkeypatch):
    monkeypatch.setattr(traffic, "keep_apart", lambda *_: None)
    mission = FaultMission(0, gate(), [])
    first, second = sorted(mission.fly(60).world.fleet, key=lambda craft: -craft.body.airborne)[:2]
    second.body.position, second.body.airborne = first.body.position, True
    second.powered = False
    assert {"misplaced", "too close"} <= mission.run(2).harms.keys()
