"""The Dispatcher, flown by a plain fleet that has physics of its own."""

import itertools

import pytest

from ifdd_ros.errors import InputError
from ifdd_ros.policy.dispatcher import Dispatcher
from ifdd_ros.settings import from_dict
from plain_fleet import PlainFleet
from watch_sites import ring

ONE_POST = from_dict(ring(1, 2, metres=600, minutes=10, turnaround_minutes=1)).overridden(
    ["posts.post1.position=[-600, 0, 40]"]  # uav1's pad is the nearer, so it goes first
)


def fleet_of(settings, trained=None):
    return PlainFleet(settings, Dispatcher(settings, trained, retrains=False))


def test_the_stopwatch_hands_over_with_no_gap_and_warns_of_each_launch():
    fleet = fleet_of(ONE_POST).fly(2400)
    assert all(fleet.covered[35:])
    assert fleet.lowest >= 0.2
    times = itertools.count(1000, 2)
    jobs = [(now, plan.jobs[1]) for now, plan in zip(times, fleet.plans, strict=False)]
    launched = next(now for now, job in jobs if job.post and job.leave_at <= now)
    assert launched > 1200
    warned = dict(jobs)[launched - 120]
    assert (warned.post, warned.reason) == ("post1", "it is booked for post1")
    assert warned.leave_at == pytest.approx(launched, abs=45)


def test_a_reason_follows_the_job():
    plans = fleet_of(ONE_POST).fly(700).plans
    assert [reason for reason, _ in itertools.groupby(p.jobs[0].reason for p in plans)][:5] == [
        "it is booked for post1",
        "it is on its way to post1",
        "it holds post1",
        "its sortie is over",
        "it waits for its swap",
    ]
    assert any("uav1 comes home, as uav2 has relieved it at post1" in p.why for p in plans)


def test_a_failure_brings_the_relief_at_once():
    fleet = fleet_of(ONE_POST).fly(100)
    fleet.fleet[0].working = False
    assert fleet.fly(70).covered[-1] == 1
    assert fleet.covered[50:].count(0) * 2 < 70


def test_a_post_that_moves_keeps_its_aircraft_and_one_out_of_reach_changes_nothing():
    fleet = fleet_of(ONE_POST).fly(100)
    with pytest.raises(InputError, match="out of reach"):
        fleet.dispatcher.change_site(ONE_POST.overridden(["posts.post1.position=[9000, 0, 40]"]))
    moved = ONE_POST.overridden(["posts.post1.position=[-600, 300, 40]"])
    fleet.dispatcher.change_site(moved)
    fleet.move_posts(moved)
    assert fleet.fly(40).fleet[0].at == (-600, 300, 40)


@pytest.mark.bulk
def test_the_forecast_comes_true():
    fleet = fleet_of(ONE_POST).fly(100)
    ahead = fleet.dispatcher.forecast(900)
    assert [covered for *_, covered in ahead["posts"]["post1"]] == [True]
    leaves = next(start for start, _, phase, _ in ahead["aircraft"]["uav2"] if phase == "transit")
    while not fleet.fly(2).fleet[1].aloft:
        pass
    assert fleet.now == pytest.approx(leaves, abs=30)


def test_a_policy_flies_learns_from_each_choice_and_repeats_itself(two_fires):
    first, second = (fleet_of(two_fires.settings, two_fires).fly(7200, step=4) for _ in range(2))
    assert first.plans == second.plans
    last = first.plans[-1]
    assert last.source == "policy"
    assert first.dispatcher.status().steps == 20_000 + last.choices - 1
    assert sum(first.covered) / len(first.covered) > 0.8
    assert first.lowest >= 0.195  # it looks only every 4 s


def test_the_stopwatch_flies_a_site_that_the_policy_was_not_trained_for(two_fires):
    other = two_fires.settings.overridden(["posts.east.position=[2400, 0, 100]"])
    assert fleet_of(other, two_fires).fly(10).plans[-1].source == "stopwatch"


def test_the_last_choices_are_explained_in_the_words_that_were_said(two_fires):
    fleet = fleet_of(two_fires.settings, two_fires).fly(2)
    told = fleet.dispatcher.explain()
    assert told.summary == fleet.plans[-1].why
    assert min(choice.margin_seconds for choice in told.choices) > -1e-6
