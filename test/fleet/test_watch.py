"""A watch in flight, against the simulator's truth: handovers, orders, changes and measures."""

import contextlib
import math
from types import SimpleNamespace as Fields

import pytest

from fault_missions import Rig
from fleet_rig import pose, watch
from ifdd_ros import settings
from ifdd_ros.fleet.snapshot import Snapshot
from ifdd_ros.policy.dispatcher import Dispatcher
from ifdd_ros.server.memory import Memory
from ifdd_ros.settings.geodesy import Datum
from ifdd_ros.vehicle.phase import Fault, Phase

GATE = {"position": [300, 0, 30]}
LONG = {"endurance_minutes": 20}


def loaded(content, **simulation):
    return settings.from_dict(content | {"simulation": {"enabled": True} | simulation})


def flown(content, told=None, **simulation):
    def pilot(settings):
        return Dispatcher(settings, retrains=False)

    return Rig(loaded(content, **simulation), pilot, told=told and loaded(told), look_seconds=2)


def covered(content):
    rig = flown(content)
    rig.fly(200, lambda: all(rig.fleet.coverage.covered.values())).fly(10)
    assert all(rig.fleet.coverage.covered.values())
    return rig


def watcher(rig, post="gate"):
    (one,) = (one for one in rig.fleet.snapshot().aircraft if one.seen.zone == post)
    return one


def learned(rig):
    return rig.fleet.mission.decider.dispatcher.status().steps


@pytest.fixture(scope="module")
def usual():
    """A quarter of an hour with nothing wrong, and its snapshots."""
    rig, snapshots = flown(watch()), []
    rig.watchers.append(lambda _: snapshots.append(rig.fleet.snapshot()))
    return rig.fly(900), snapshots


def test_with_enough_aircraft_a_handover_leaves_no_gap_and_the_figures_are_true(usual):
    rig, snapshots = usual
    truth, progress = rig.world.status(), snapshots[-1].progress
    assert truth["sorties"] >= 4 and truth["longest_gap_seconds"] == 0
    assert truth["lowest_landing_charge"] >= 0.2 and truth["closest_approach_metres"] >= 5
    assert progress.coverage == pytest.approx(truth["coverage"], abs=0.003)
    assert progress.longest_gap_seconds == 0 and not snapshots[-1].alarms


def test_a_sortie_goes_through_its_phases_in_order(usual):
    phases = dict.fromkeys(snapshot.aircraft[0].phase for snapshot in usual[1][1:])
    order = [Phase.CLIMB, Phase.TRANSIT, Phase.ON_POST, Phase.RETURN, Phase.LAND, Phase.SWAP]
    assert [phase for phase in phases if phase in order] == order


def test_the_crew_is_told_of_each_launch_landing_and_swap_in_time(usual):
    snapshots = usual[1]

    def moment(index, airborne, after=0):
        times = (s.time for s in snapshots if s.aircraft[index].seen.airborne == airborne)
        return next(time for time in times if time > after)

    def task(time, kind, name):
        (found,) = (t for t in snapshots[int(time) - 1].tasks if t[:2] == (kind, name))
        return found

    landed = moment(0, False, moment(0, True))
    relief = min((1, 2), key=lambda index: moment(index, True, 30))
    left = moment(relief, True, 30)
    assert task(left - 45, "launch", f"uav{relief + 1}").due == pytest.approx(left, abs=15)
    assert task(landed - 25, "landing", "uav1").due == pytest.approx(landed, abs=20)
    assert task(landed + 3, "swap", "uav1").text == "swap uav1's pack"


def test_a_snapshot_survives_the_wire(usual):
    for snapshot in usual[1][::50]:
        assert Snapshot.decode(snapshot.encode()) == snapshot


def test_it_learns_from_every_choice_while_an_aircraft_is_out():
    rig = flown(watch())
    rig.fleet.order("take_out", "uav3")
    assert learned(rig.fly(600)) >= rig.fleet.tally.learned >= 4
    assert rig.world.truth.sorties >= 3 and rig.world.fleet[2].pack.charge > 0.99


def test_home_hold_and_resume():
    rig = flown(watch(2, LONG))
    craft = rig.fly(30).world.fleet[0]
    rig.fleet.order("hold")
    held = rig.fly(8).world.fleet[0].body.position
    assert 20 < held[0] < 270 and math.dist(rig.fly(30).world.fleet[0].body.position, held) < 3
    rig.fleet.order("resume")
    assert rig.fly(50).world.truth.coverage.covered["gate"]
    rig.fleet.order("home")
    sorties = rig.fly(100, lambda: rig.all_down).world.truth.sorties
    assert rig.fly(100).world.truth.sorties == sorties and not craft.body.airborne


def test_a_hold_lasts_only_as_long_as_the_fuel_allows():
    rig = covered(watch(1))
    rig.fleet.order("hold")
    assert 0.2 <= rig.fly(400, lambda: rig.all_down).world.truth.lowest_landing < 0.4


def test_under_confirm_each_launch_waits_for_a_word_of_its_own():
    rig = flown(watch(2, {"stack": "mavros", "shared_frame": True}, control={"launch": "confirm"}))
    rig.people._order = None
    assert not rig.fly(60).world.truth.sorties
    (task,) = (task for task in rig.fleet.snapshot().tasks if task.due <= rig.world.time)
    assert task.kind == "confirm" and rig.fleet.order("launch", task.aircraft).accepted
    assert rig.fly(450).world.truth.sorties == 1


def test_another_goes_when_a_launch_does_not_happen():
    rig = flown(watch(2, {"stack": "mavros", "shared_frame": True}, control={"launch": "auto"}))
    rig.world.faults.start(rig.world.fleet[0], "refused_arming", math.inf)
    assert rig.fly(25).world.fleet[1].body.airborne
    assert "compass not healthy" in str(rig.fleet.out[0])


def test_an_old_word_that_it_is_disarmed_does_not_level_one_that_its_node_flies():
    rig = flown(watch(1, {"stack": "mavros", "shared_frame": True}, control={"launch": "auto"}))
    rig.fly(8).replaced["uav1/mavros/state"] = Fields(mode="OFFBOARD", armed=False)
    height = rig.fly(6).world.fleet[0].body.position[2]
    assert height > 10 and rig.fleet.estimates[0].position[2] == pytest.approx(height, abs=2)


def test_what_its_onboard_node_sees_is_told_in_its_own_words():
    rig = covered(watch(1, LONG))
    report = rig.fleet.estimates[0].report

    def told(**changes):
        rig.replaced["uav1/flight"] = report._replace(**changes)
        return str(rig.fly(4).fleet.out[0])

    rig.replaced["uav1/battery"] = None
    assert "no heartbeat" in told(fault=Fault.LINK_LOST, detail="no heartbeat")
    assert "mode: unknown" in told(phase=Phase.PILOT, fault=Fault.NO_POSITION, detail="stale")
    assert "mode: RTL" in told(phase=Phase.PILOT, detail="RTL")


@pytest.mark.parametrize("part", ["motor", "camera"])
def test_one_that_fails_is_relieved_at_once_and_the_crew_is_told(part):
    rig = covered(watch(2, LONG))
    setattr(rig.world.fleet[0], f"{part}_ok", False)
    assert [goal.place for goal in rig.fly(3).fleet.goals] == [None, "gate"]
    snapshot = rig.fly(90).fleet.snapshot()
    assert str(snapshot.aircraft[0].reason) == f"its {part} has failed"
    assert f"repair uav1's {part}" in [task.text for task in snapshot.tasks]


def test_a_post_is_moved_added_and_removed_with_nobody_sent_home():
    rig = covered(watch(3, LONG))
    first = watcher(rig).name
    assert rig.fleet.order("post", "gate", position=[300, 200, 30]).accepted
    assert rig.fleet.order("post", "east", position=[400, -100, 40]).accepted
    for _ in range(90):
        assert rig.fly(1).fleet.goals[0].place == "gate"
    assert math.dist(watcher(rig).seen.position[:2], (300, 200)) < 25
    assert watcher(rig).name == first and watcher(rig, "east")
    assert rig.fleet.order("remove_post", "gate").accepted
    assert rig.fly(90).fleet.coverage.covered == {"east": True}
    assert rig.world.truth.approaches.closest.metres >= 5


@pytest.mark.parametrize(
    ("order", "name", "post", "words"),
    [
        ("post", "gate", {"position": [9e4, 0, 30]}, "posts.gate"),
        ("post", "gate", {"position": [1, 2]}, "posts.gate.position"),
        ("post", "gate", {"position": [math.nan, 0, 30]}, "posts.gate.position"),
        ("post", "gate", {"radios": 5}, "did you mean radius"),
        ("post", "gate", {"via": "gate"}, "loop"),
        ("post", "new", {}, "position: missing"),
        ("post", "new", {"latitude": 45, "longitude": 7, "height": 30}, "no latitude"),
        ("post", "<b>", GATE, "is no name"),
        ("post", None, GATE, "needs a name"),
        ("remove_post", "gate", {}, "lists 0"),
        ("remove_post", "gat", {}, "did you mean gate"),
        ("home", "uav1", {}, "takes no name"),
        ("lauch", None, {}, "did you mean launch"),
        ("launch", "uav1", {}, "control.launch is crew"),
    ],
)
def test_a_bad_order_is_refused_with_its_cause_and_changes_nothing(order, name, post, words):
    fleet = flown(watch(1)).fly(3).fleet
    site, answer = fleet.site, fleet.order(order, name, **post)
    assert not answer.accepted and words in answer.text
    assert (fleet.site, fleet.desk.standing) == (site, "fly")


def test_an_order_that_is_sent_twice_is_carried_out_once():
    desk = flown(watch(1)).fleet.desk
    for order, id in (("home", "a"), ("resume", "b"), ("home", "a")):
        assert desk.take(order, None, {}, id=id).accepted
    assert desk.standing == "fly"


def test_a_moved_post_outlives_the_server_but_not_a_new_layout(tmp_path):
    before = flown(watch(1)).fleet
    before.order("post", "gate", position=[100, 200, 30])
    with contextlib.closing(Memory(tmp_path, before)) as memory:
        memory.remember()
    for content, centre in ((watch(1), (100, 200, 30)), (watch(2), (300, 0, 30))):
        Memory(tmp_path, after := flown(content).fleet).recall()
        assert after.site.places["gate"].centre == centre


def test_a_restarted_server_leaves_the_watcher_where_it_is():
    rig = covered(watch(2, LONG))
    rig.restart(rig.settings, 2)
    assert rig.fly(60).world.status()["longest_gap_seconds"] == 0
    assert rig.world.truth.sorties == 1


@pytest.mark.parametrize("kind", ["pose", "fix"])
def test_a_post_follows_its_topic_and_stays_when_that_is_silent_or_too_far(kind):
    content = watch(1, LONG, posts={"gate": GATE | {"follow": "/truck"}})
    content["aircraft"][0]["pad"] = {"position": [0, 0, 0], "latitude": 45, "longitude": 7}
    rig = covered(content)

    def drive(north):
        latitude, longitude = Datum(45, 7).to_geodetic(300, north)
        fix = Fields(latitude=latitude, longitude=longitude, status=Fields(status=0))
        rig.fleet.receive("/truck", fix if kind == "fix" else pose((300, north, 0)), rig.world.time)
        rig.step()

    def alarms():
        return " ".join(str(alarm.reason) for alarm in rig.fleet.alarms.all if alarm.active)

    for north in range(0, 400, 4):
        drive(north)
        assert math.dist(rig.world.fleet[0].body.position[:2], (300, north)) < 25
    assert not alarms()
    drive(90_000)
    assert "cannot follow /truck" in alarms()
    rig.fly(35)
    assert "silent" in alarms() and watcher(rig).seen.position[1] == pytest.approx(396, abs=25)


def test_the_stopwatch_takes_over_from_a_policy_that_fails():
    rig = covered(watch())
    rig.fleet.mission.decider.dispatcher.update = lambda *_: 1 / 0
    assert rig.fly(400).world.status()["longest_gap_seconds"] == 0
    assert rig.fleet.tally.fallbacks == 1 and rig.world.truth.sorties > 1
    assert "fall_back" in [entry["call"] for entry in rig.fleet.mission.decider.entries]


def measures(rig):
    calls = (entry for entry in rig.fleet.mission.decider.entries if entry["call"] == "measured")
    return [entry["args"][0] for entry in calls][-1]


@pytest.mark.parametrize("factor", [0.75, 1.25])
def test_told_wrongly_it_keeps_the_reserve_and_measures_the_truth(factor):
    far = {"gate": {"position": [600, 0, 30]}}
    truth = watch(1, {"endurance_minutes": 8}, posts=far, ground={"turnaround_minutes": 1})
    truth["mission"]["pack_spread"] = 0
    wrong = {"endurance_minutes": 8 * factor, "cruise_speed": 10 * max(1, factor)}
    told = watch(1, wrong, posts=far, ground={"turnaround_minutes": factor})
    rig = flown(truth, told).fly(1700)
    measured = measures(rig)
    assert 0.2 <= rig.world.truth.lowest_landing < 1
    assert 0.8 / measured.drain[0] == pytest.approx(480, rel=0.08)
    assert measured.cruise[0] == pytest.approx(10, rel=0.07)
    assert measured.turnaround_seconds == pytest.approx(60, abs=8)


@pytest.mark.parametrize("speed", [0, 5])
def test_it_measures_the_wind_that_slows_it_and_invents_none(speed):
    far = {"gate": {"position": [700, 0, 60]}}
    rig = flown(watch(1, {"endurance_minutes": 10}, posts=far), wind={"speed": speed, "from": 270})
    assert rig.fly(620).fleet.speeds.wind == pytest.approx((speed, 0), abs=0.7)
