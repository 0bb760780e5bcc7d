"""Rescue on real packs: the fleet code against the simulator's continuous flight."""

from types import SimpleNamespace

import pytest

from fault_missions import Reckless
from ifdd_ros.errors import InputError
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.goals import ADVANCE, LOITER, RETREAT
from ifdd_ros.missions.rescue.rules import HOVER, PERCH
from ifdd_ros.server import preflight
from rescue_flights import Flight, Scripted, faulty, other_mission, rescue

SURE = "mission.people=[{node: 2, count: 1}, {node: 7, count: 3}]"


def scripted(*steps):
    commands = iter(steps)
    return Scripted(lambda rows: next(commands, (HOVER, PERCH)))


def status(text):
    return {"rescue/status": text and SimpleNamespace(data=text)}


def test_a_sortie_goes_out_saves_everyone_and_comes_home():
    flight = Flight(SURE).steps(6.9)
    goals = [decision.goals[0] for decision in flight.decisions]
    assert goals == ["node2", "node4", "node7", "node4", "node1", "base", "base"]
    commands = [decision.commands[0] for decision in flight.decisions]
    assert commands == [ADVANCE] * 3 + [RETREAT] * 3 + [LOITER]
    assert [row[2] for row in flight.decisions[3].state[2:]] == [1, 1]
    assert all(decision.flown for decision in flight.decisions[1:])
    assert flight.home and flight.world.status()["people_saved"] == 4


def test_the_relay_really_perches_saves_its_pack_and_takes_off_again():
    wait = [(HOVER, PERCH)] * 4
    flight = Flight(SURE, pilot=scripted((1, 1), *wait, (HOVER, HOVER), (1, 1))).steps(4.9)
    assert flight.relay.zone == 1 and flight.medic.body.airborne > flight.relay.body.airborne
    assert flight.decisions[-1].state[1][::2] == [1, 1] and flight.world.steps.fuel(1) > 8.5
    assert flight.steps(1).relay.body.airborne and flight.steps(1).home
    assert [d.flown for d in flight.decisions[1:]] == [(1, 1), *wait, (HOVER, HOVER)]


def test_the_medic_spends_its_steps_even_on_the_pad():
    flight = Flight(SURE, pilot=scripted((1, PERCH), (1, PERCH)))
    flight.world.ground.advance = lambda seconds: None  # nobody changes its pack
    states = [decision.state for decision in flight.steps(12).decisions]
    assert [state[0][1] for state in states[:11]] == list(range(10, -1, -1))
    assert states[1][1] == [0, 10, 1]
    assert "waits for two full packs" in flight.decisions[-1].cut and flight.home


def test_a_policy_that_begins_by_waiting_still_launches():
    patient = Scripted(lambda rows: (HOVER, HOVER) if rows[0][1] > 8 else (2, 2))
    flight = Flight(SURE, pilot=patient).steps(2.9)
    assert [d.state[0][1] for d in flight.decisions] == [10, 9, 8] and flight.medic.zone == 2


def test_a_hold_at_base_takes_nothing_from_the_sortie():
    flight = Flight(SURE)
    flight.fleet.order("hold")
    assert flight.steps(4).lowest_charge == 1
    flight.fleet.order("resume")
    assert flight.steps(0.5).decisions[-1].state[0][:2] == [0, 10] and flight.medic.body.airborne


def test_nobody_launches_once_everyone_is_saved():
    flight = Flight(SURE, pilot=Scripted(lambda rows: (1, 1)))
    flight.replaced = status("[7, 2.0]")
    assert flight.steps(3).lowest_charge == 1
    assert flight.decisions[-1].cut == "nobody waits within reach"
    flight.replaced = status("[2]")
    assert flight.steps(1).medic.body.airborne


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (None, "is stale"),
        ("2, 7", "not a JSON list"),
        ("[" * 10**5, "not a JSON list"),
        ('{"saved": [2]}', "not a JSON list"),
        ("[2, 3]", "3 is not the number of a node in mission.people"),
        ('["node2"]', "'node2' is not the number"),
        ("[NaN]", "nan is not the number"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_status_is_named_and_not_learned_from_but_the_last_one_stands(text, cause):
    flight = Flight(SURE).steps(1.5)
    flight.replaced = status(text)
    last = flight.steps(2).decisions[-1]
    assert last.flown is None and cause in last.cut
    assert [row[2] for row in last.state[2:]] == [1, 0]
    findings = preflight.check_readings(flight.fleet, {})
    assert any(finding.blocking and cause in finding.text for finding in findings)
    assert flight.settle() and flight.world.truth.dry == 0


@pytest.mark.parametrize("silent", ["uav1", "uav2"])
def test_one_stale_aircraft_brings_both_home(silent):
    flight = Flight().steps(3.5)
    flight.replaced = {f"{silent}/battery": None}
    assert flight.steps(0.3).decisions[-1].cut.startswith(f"interrupted: {silent}: battery")
    assert flight.steps(4.5).home and flight.steps(2).home


def test_a_failed_motor_brings_both_home_and_keeps_them_there():
    flight = Flight().steps(2.5)
    flight.relay.motor_ok = False
    assert "its motor has failed" in flight.steps(0.2).decisions[-1].cut
    assert flight.steps(3.5).home and flight.steps(2).home


@pytest.mark.parametrize("uav", [0, 1])
def test_a_pack_that_drains_twice_as_fast_turns_back_early(uav):
    flight = Flight().steps(0.5)
    flight.world.fleet[uav].pack.thirst = 2
    assert flight.steps(3).settle() and flight.lowest_charge > 0.1


@pytest.mark.parametrize("order", ["hold", "home"])
def test_the_operators_order_ends_at_base(order):
    flight = Flight().steps(2.5)
    flight.fleet.order(order)
    assert (flight.steps(2).medic.zone == 7) == (order == "hold")
    assert flight.steps(8).home and flight.steps(2).home and flight.lowest_charge > 0.15


@pytest.mark.parametrize("seed", [0, 3])
def test_a_reckless_pilot_and_faults_lose_no_aircraft(seed):
    graph = other_mission(seed) if seed % 2 else []
    flight = Flight(*graph, *faulty(seed), pilot=Reckless(rescue(*graph).mission, seed)).steps(40)
    assert flight.world.faults.count > 3 and flight.world.status()["sorties"] > 1
    assert any(d.flown and d.state[1][0] > 0 for d in flight.decisions)
    assert flight.settle() and (flight.world.truth.dry, flight.misread) == (0, [])


def test_a_site_is_checked_along_the_edges():
    settings = rescue("simulation.enabled=true")
    far = settings.overridden(["zones.node5.position=[900, -1700, 40]", "control.checkpoint=null"])
    findings = preflight.check_plan(Fleet(far), None, "/")
    assert [f.subject for f in findings if f.blocking] == ["zones.node5", "zones.node7"]
    with pytest.raises(InputError, match=r"zones\.node3: its height must be above"):
        Fleet(settings.overridden(["zones.node3.position.2=0"]), None)
