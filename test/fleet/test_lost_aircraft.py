"""Each known way to lose an aircraft, flown against the simulator's truth.

A story is flown twice: as the product is, when it must end well, and with its fix patched out,
when it must end in the harm that it once did. So no story passes by missing its fault.
"""

import math

import pytest

from fault_missions import Rig
from fleet_rig import ZONES, Scripted, site, watch
from ifdd_ros import settings
from ifdd_ros.airspace import Airspace
from ifdd_ros.fleet import guard, places, simulated, traffic
from ifdd_ros.fleet.speeds import Speeds
from ifdd_ros.server.memory import Memory
from ifdd_ros.vehicle import frame, gauge, inbox
from ifdd_ros.vehicle.bearings import Bearings
from ifdd_ros.vehicle.flight import Flight
from ifdd_ros.vehicle.locator import Locator
from ifdd_ros.vehicle.origin import Origin
from ifdd_ros.vehicle.reasons import ERROR
from ifdd_ros.vehicle.satellite import Satellite
from ifdd_ros.vehicle.sortie import Sortie
from ifdd_ros.vehicle.track import Track

STORIES = []
EARTH = {"latitude": 45, "longitude": 7}


def story(harm, *patches, cases=((),)):
    """Each patch is an owner, a name and what takes its place."""

    def note(fly):
        for case in cases:
            name = "-".join(map(str, (fly.__name__, *case)))
            STORIES.append(pytest.param(lambda case=case: fly(*case), harm, patches, id=name))

    return note


def flown(content, pilot=None, **simulation):
    content = content | {"simulation": {"enabled": True} | simulation}
    return Rig(settings.from_dict(content), lambda _: pilot)


def pst(uavs=2, **changes):
    return site(uavs, mission={"motor_failure": 0, "camera_failure": 0}, **changes)


def on_post(rig):
    """Fly until somebody watches, and give that one."""
    covered = rig.world.truth.coverage
    rig.fly(900, lambda: all(covered.covered.values())).fly(15)
    assert all(covered.covered.values())
    return max(rig.world.fleet, key=lambda craft: math.hypot(*craft.body.position))


def inflict(rig, craft, kind, seconds=math.inf, luck=None):
    rig.world.faults.start(craft, kind, rig.world.seconds + seconds)
    if luck is not None:
        craft.faults[kind] = craft.faults[kind]._replace(luck=luck)


def alarms(rig):
    return " ".join(str(alarm.reason) for alarm in rig.fleet.snapshot().alarms if alarm.active)


def worst_error(rig, seconds):
    """Metres from a position that the server gave as known."""
    errors = [0.0]
    for _ in range(seconds):
        rig.step()
        pairs = zip(rig.fleet.estimates, rig.world.fleet, strict=True)
        errors += [math.dist(e.position, c.body.position) for e, c in pairs if e.known]
    return max(errors)


def _straight_home(air, index, start, goal, land=False, route=Airspace.route):
    """One height for all, and the shortest way."""
    *_, (x, y, z) = route(air, index, start, goal, land)
    return start, (*start[:2], 40.0), (x, y, 40.0), (x, y, z)


@story(
    "too close",
    (Airspace, "route", _straight_home),
    (traffic, "give_way", lambda *_: {}),
    cases=[("pst",), ("watch",)],
)
def a_recall_crosses_a_climbing_relief(mission):
    at = {"relay": [173, 0, 40], "target": [173, 123, 40]}
    zones = ZONES | {name: {"position": there, "radius": 25} for name, there in at.items()}
    if mission == "pst":
        rig = flown(pst(3, zones=zones))
    else:
        rig = flown(watch(posts={"target": {"position": [0, 400, 40]}}))
    watcher = on_post(rig)
    rig.fleet.order("take_out", watcher.name)
    closest = rig.fly(100).world.truth.approaches.commanded.metres
    assert closest >= max(rig.world.air.separation, 5 * (mission == "watch")), "too close"
    assert not watcher.body.airborne


def _within_a_metre(flight, here):
    return here is not None and math.dist(here[:2], flight.guidance.point[:2]) < 0.1


@story(
    "dry",
    (Flight, "is_heard", _within_a_metre),
    (Flight, "is_grounded", lambda *_: False),
    (Sortie, "_overdue", lambda sortie, moment, here, wish: wish),
    (simulated.People, "read", lambda *_: None),
    cases=[("hold_error", 1.2)],
)
def it_holds_badly(what, metres):
    rig = flown(watch(2), **{what: metres}).fly(800)
    assert not rig.world.truth.dry and rig.world.truth.lowest_landing >= 0.2, "dry"
    assert rig.world.truth.sorties >= 3


@pytest.mark.parametrize("content", [watch(2), pst()], ids=["watch", "pst"])
@pytest.mark.parametrize("roughness", [{"hold_error": 1.2}, {"noise": 3}], ids=str)
def test_rough_aircraft_land(content, roughness):
    rig = flown(content, **roughness)
    on_post(rig)
    rig.fleet.order("home")
    assert rig.fly(300, lambda: rig.all_down).all_down


def test_an_overdue_phase_is_an_error_and_is_acted_on():
    rig = flown(watch(2))
    craft = rig.world.fleet[0]
    rig.fly(60, lambda: craft.body.position[0] > 100)
    stuck = craft.body.position
    rig.watchers.append(lambda _: setattr(craft.body, "position", stuck))
    alarm = rig.fly(90, lambda: alarms(rig)).fleet.snapshot().alarms[0]
    assert (alarm.subject, alarm.level) == ("uav1", ERROR) and "overdue" in str(alarm.reason)
    rig.watchers.clear()
    assert not rig.fly(90).world.fleet[0].body.airborne and rig.world.fleet[1].body.airborne


@story(
    "unnoticed",
    (places, "digest", lambda _: "same"),
    (simulated, "digest", lambda _: "same"),
    cases=[("moved",), ("added",)],
)
def only_the_server_is_given_a_new_file(change):
    rig = flown(content := pst(3))
    on_post(rig)
    if change == "moved":
        content = pst(3, zones=ZONES | {"refuel": {"position": [50, 40, 0], "radius": 10}})
    else:
        content = pst(4)
    rig.simulated.hear = lambda i, order, hear=rig.simulated.hear: i < 3 and hear(i, order)
    rig.restart(settings.from_dict(content | {"simulation": {"enabled": True}}))
    assert "different mission files" in alarms(rig.fly(20)), "unnoticed"
    assert rig.fly(200).all_down and not rig.world.truth.dry
    pads = [craft.body.position for craft in rig.world.fleet]
    assert min(math.dist(pads[i - 1], pads[i]) for i in range(3)) >= rig.world.air.separation


def _still_air(speeds, index, track):
    return speeds.abilities[index].cruise


@story(
    "under its reserve",
    (Speeds, "over_ground", _still_air),
    (guard, "SURGE", 1),
    cases=[("declared", 6), ("unknown", 10 / 3)],
)
def the_wind_is_against_it_on_the_way_home(told, speed):
    wind = {"speed": speed, "from": 270}
    each = {"endurance_minutes": 25, "max_airspeed": 10}
    content = watch(1, each, posts={"far": {"position": [1150, 0, 40]}})
    rig = flown(content | ({"wind": wind} if told == "declared" else {}), wind=wind)
    on_post(rig)
    rig.fly(1500, lambda: rig.all_down)
    assert 0.2 <= rig.world.truth.lowest_landing < 1, "under its reserve"


@story("dry", (guard, "SURGE", 1), cases=[("watch",)])
def its_drain_rises_as_it_turns_for_home(mission):
    rig = flown(watch(1, {"endurance_minutes": 10}, posts={"far": {"position": [1150, 0, 40]}}))
    craft = on_post(rig)
    rig.fly(900, lambda: rig.fleet.goals[0].place is None)
    craft.pack.thirst *= 2.5
    rig.fly(400, lambda: rig.all_down)
    assert not rig.world.truth.dry, "dry"


def test_a_pack_that_falls_off_a_cliff_gets_home_in_a_game_with_long_legs():
    at = {"relay": [1200, 0, 40], "target": [2350, 0, 40]}
    zones = ZONES | {name: {"position": there, "radius": 25} for name, there in at.items()}
    rig = flown(pst(zones=zones), Scripted(2, 1))
    rig.fly(300, lambda: rig.world.fleet[0].body.position[0] > 100)
    inflict(rig, rig.world.fleet[0], "cliff")
    rig.fly(1800, lambda: rig.all_down)
    assert rig.all_down and not rig.world.truth.dry


@story(
    "wrong height",
    (Origin, "level", lambda *_: None),
    (Locator, "_level", lambda *_: None),
    (Track, "follow", lambda track, reading, sent, standing: setattr(track, "reading", reading)),
    cases=[(-600,), (25,)],
)
def it_reads_a_wrong_height_on_its_pad(metres):
    content = watch(1, {"stack": "px4", "endurance_minutes": 20}, control={"launch": "auto"})
    content["aircraft"][0]["pad"] = {"position": [0, 0, 0]} | EARTH
    rig = flown(content)
    craft = rig.world.fleet[0]
    inflict(rig, craft, "height_offset", luck=0.0 if metres < 0 else 1.0)
    rig.fly(150)
    assert craft.body.position[2] == pytest.approx(30, abs=2), "wrong height"


def _measures_once(satellite, *_):
    satellite._origin.known, satellite.wanted = True, False


@story(
    "misplaced",
    (Track, "follow", lambda track, reading, sent, standing: setattr(track, "reading", reading)),
    (Satellite, "measure", _measures_once),
    cases=[("with a fix",), ("with none",)],
)
def its_position_restarts_at_zero_over_the_target(fix):
    content = watch(1, {"endurance_minutes": 12}, posts={"gate": {"position": [800, 0, 40]}})
    if fix == "with a fix":
        content["aircraft"][0]["pad"] = {"position": [0, 0, 0]} | EARTH
    rig = flown(content)
    craft = on_post(rig)
    inflict(rig, craft, "position_reset")
    assert worst_error(rig, 150) < 30, "misplaced"
    assert craft.body.position[0] < 830
    has_landed = rig.world.truth.lowest_landing < 1
    assert rig.world.truth.coverage.covered["gate"] == (fix == "with a fix") != has_landed


@story("unnoticed", (Track, "alternates", False))
def two_vehicles_share_a_name():
    rig = flown(watch(2))
    inflict(rig, craft := on_post(rig), "twin")
    assert "share this name" in alarms(rig.fly(10)), "unnoticed"
    index = rig.world.fleet.index(craft)
    assert rig.fleet.goal(index) is None
    del craft.faults["twin"]
    rig.fly(200, lambda: not craft.body.airborne)
    assert not craft.body.airborne and craft.pack.charge > 0.2


@story("launched", (gauge._Volts, "agree", lambda *_: True))
def a_reboot_makes_a_used_pack_read_full():
    rig = flown(watch(1))
    inflict(rig, craft := on_post(rig), "false_full")
    rig.fly(600, lambda: craft.sensors.gauge_error > 0).fly(10)
    assert craft.pack.charge < 0.5
    assert not (craft.body.airborne or rig.fleet.wire[0].launch), "launched"
    assert "voltage did not" in alarms(rig)
    assert rig.fly(200, lambda: craft.body.airborne).world.fleet[0].pack.charge > 0.95


def test_a_stuck_gauge_is_named_and_brings_it_home():
    rig = flown(watch(1))
    inflict(rig, on_post(rig), "stuck_gauge")
    assert "stuck" in alarms(rig.fly(100, lambda: alarms(rig)))
    assert rig.fly(100, lambda: rig.all_down).world.truth.lowest_landing > 0.2


@story("believed", (gauge.Gauge, "_is_jolt", lambda *_: False))
def one_battery_sample_is_zero():
    rig = flown(pst(), pilot := Scripted(2, 1))
    rig.fly(900, lambda: rig.world.fleet[0].zone == 3)
    inflict(rig, rig.world.fleet[0], "zero_sample")
    rig.fly(200)
    assert min(decision.state[0][1] for decision in rig.decisions[1:]) > 3, "believed"
    assert pilot.taught()[-1][0] == 3


@story("launched", (Memory, "recall", lambda _: []), cases=[("home",), ("take_out", "uav1")])
def the_server_restarts_under_an_order(*order):
    rig = flown(content := watch(1))
    rig.fleet.order(*order)
    edited = content | {"ground": {"turnaround_minutes": 1}, "simulation": {"enabled": True}}
    rig.fly(10).restart(settings.from_dict(edited), 5)
    assert not rig.fly(60).world.truth.sorties, "launched"
    rig.fleet.order({"home": "resume", "take_out": "let_back"}[order[0]], *order[1:])
    assert rig.fly(30).world.truth.sorties


@story("misplaced", (frame, "_kind", lambda *_: frame.Kind.TOLD))
def with_no_fix_it_is_switched_on_at_the_wrong_pad():
    rig = flown(watch(1, {"origin": [0, 0, 0]}))
    inflict(rig, craft := on_post(rig), "wrong_pad")
    assert worst_error(rig, 700) < 30, "misplaced"
    assert "wrong_pad" not in craft.faults
    assert rig.world.truth.sorties == 2  # once it was fetched and placed


def test_a_reboot_while_the_server_is_down_is_seen_by_its_onboard_node():
    rig = flown(watch(1, {"origin": [0, 0, 0]}))
    inflict(rig, craft := on_post(rig), "wrong_pad")
    rig.fleet.order("home")
    rig.fly(200, lambda: not craft.powered).restart(rig.settings, 40)
    assert worst_error(rig, 30) < 30 and "wrong_pad" not in craft.faults
    rig.fleet.order("resume")
    assert worst_error(rig, 220) < 30 and rig.world.truth.sorties == 2


def test_mending_a_fault_does_not_end_a_take_out():
    rig = flown(watch(1, {"stack": "mavros", "shared_frame": True}))
    inflict(rig, craft := on_post(rig), "takeover", 5)
    rig.fly(5).fleet.order("take_out", craft.name)
    said = [answer.text for answer in rig.fly(200).fleet.desk.answers if answer.order == "let_back"]
    assert said == ["uav1 is still out: the operator took it out"]  # the crew has it back
    rig.restart(rig.settings)
    assert rig.fly(200).world.truth.sorties == 1
    rig.fleet.order("let_back", craft.name)
    assert rig.fly(300).world.truth.sorties == 2


def test_a_short_silence_at_speed_is_no_freeze():
    rig = Rig(
        settings.from_dict(watch(1, {"cruise_speed": 14}) | {"simulation": {"enabled": True}}),
        tick=0.2,
    )
    craft = rig.world.fleet[0]
    rig.fly(90, lambda: craft.body.position[0] > 100)
    inflict(rig, craft, "link_loss", 1.7)
    assert not any(rig.fly(0.2).fleet.out[0] for _ in range(25))


def _believes_any(bearings, origin, resting, flying):
    if origin and math.hypot(*origin[:2]) > 1:
        bearings._locator.anchor(origin)


@story(
    "astray",
    (Bearings, "tell", _believes_any),
    (inbox, "_agree", lambda *_: True),
    cases=[("down",), ("up",)],
)
def one_origin_goes_astray(where):
    rig = flown(watch(1))
    craft = rig.world.fleet[0]
    rig.fleet.order("home")
    if where == "up":
        rig.fleet.order("resume")
        on_post(rig)
    inflict(rig.fly(5), craft, "stray_origin")
    rig.fly(3).fleet.order("resume")
    rig.fly(80)
    assert math.dist(craft.body.position[:2], (300, 0)) < 25, "astray"


@pytest.mark.parametrize(("fly", "harm", "patches"), STORIES)
def test_it_ends_well(fly, harm, patches):
    fly()


@pytest.mark.parametrize(("fly", "harm", "patches"), STORIES)
def test_without_its_fix_the_old_fault_is_back(fly, harm, patches, monkeypatch):
    for patch in patches:
        monkeypatch.setattr(*patch)
    with pytest.raises(AssertionError, match=f"^{harm}"):
        fly()
