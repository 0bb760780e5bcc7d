"""Whole watches over the real link, with each thing that goes wrong in the field.

They fly the simulator's faces, or with IFDD_SITL real firmware under `fly`: see docs/autopilots.md.
"""

from statistics import fmean

import pytest
from pymavlink.dialects.v20 import ardupilotmega as mav

from mavlink.field import CRUISE, NAMES, RESERVE, SITL
from mavlink.stations import Fly, InProcess

STEERING = mav.MAV_CMD_DO_SET_MODE, mav.MAV_CMD_COMPONENT_ARM_DISARM, mav.MAV_CMD_NAV_TAKEOFF
SEPARATION = 5.0
BOTH, MIXED = ("arducopter", "px4"), "px4 arducopter px4"


def on(*fleets):
    """The faces that a scenario flies, where it is not a SITL."""
    return pytest.mark.parametrize("start", ["sitl"] if SITL else fleets, indirect=True)


@pytest.fixture
def start(request, field):
    def station(config):
        return Fly(config, "--no-console") if SITL else InProcess(config)

    return lambda: field(request.param, station)


def on_post(field):
    """The first aircraft, once it has settled there."""
    [index] = field.until(lambda: field.judge.on_post)
    field.run(10)
    for said in field.said.values():
        said.clear()
    return index


def is_down(field, index):
    truth = field.vehicles[index].truth
    return not (truth.airborne or truth.armed)


def steered(field, index, since):
    """The commands that it was sent while it was armed."""
    commands = field.radio.to(field.systems[index], "COMMAND_LONG", since)
    return [one for one in commands if one.command in STEERING and one.armed[index]]


def recovers(field, index):
    """It comes down, another has the post, and nobody came close."""
    field.until(lambda: not field.vehicles[index].truth.airborne)
    field.until(lambda: field.judge.on_post - {index})
    assert field.judge.closest >= SEPARATION
    assert all(landing.charge >= RESERVE for landing in field.judge.landings)


def landed_on_their_pads(field, metres=2.0):
    return field.judge.landings and all(one.metres <= metres for one in field.judge.landings)


def keep_watch(field):
    field.until(lambda: field.judge.handovers >= (10 if SITL else 3), 4000)
    field.run(10)
    field.figures = field.judge.figures()
    return field.figures


@on(MIXED)
def test_handovers_leave_no_gap(start, field):
    make, field = field, start()
    figures = keep_watch(field)
    if SITL:
        field.station.interrupt()
        field.until(lambda: field.station.process.poll() is not None)
        assert field.station.process.returncode == 0
        assert all(is_down(field, index) for index in range(3))
    assert figures["gaps_seconds"] == []
    assert figures["cruise_speed"] == pytest.approx(CRUISE, rel=0.05)
    assert min(landing.charge for landing in field.judge.landings) > RESERVE
    assert landed_on_their_pads(field) and field.judge.closest >= SEPARATION
    if SITL:
        twin = make([vehicle.firmware for vehicle in field.vehicles], InProcess, field.site)
        simulated = figures["simulator"] = keep_watch(twin)
        assert simulated["coverage"] == pytest.approx(figures["coverage"], rel=0.03)
        sorties = [fmean(one["sortie_seconds"][:9]) for one in (simulated, figures)]
        assert sorties[0] == pytest.approx(sorties[1], rel=0.03)


@on("arducopter")
def test_wind(start):
    field = start()
    for vehicle in field.vehicles:
        vehicle.blow(8)
    first = on_post(field)
    recovers(field, first)
    field.until(lambda: is_down(field, first), 60)
    assert landed_on_their_pads(field, 3.0)


@on(*BOTH)
def test_a_battery_failsafe(start):
    field = start()
    index = on_post(field)
    field.vehicles[index].trip_battery_failsafe()
    field.until(lambda: field.phase(index) == "pilot", 30)
    since = field.now
    recovers(field, index)
    assert field.was_said(index, "(?i)by a failsafe.*batt") and landed_on_their_pads(field)
    assert not steered(field, index, since)


@on(*BOTH)
def test_lost_satellites(start):
    field = start()
    index = on_post(field)
    field.vehicles[index].lose_satellites()
    recovers(field, index)
    field.run(30)
    assert field.was_said(index, "position is lost|EKF") and is_down(field, index)


@on("px4")
def test_lost_thrust(start):
    field = start()
    index = on_post(field)
    vehicle = field.vehicles[index]
    vehicle.lose_thrust()
    field.until(lambda: not vehicle.truth.airborne, 120)
    since = field.now + 2
    recovers(field, index)
    field.run(10)
    assert field.was_said(index, "could not hold its height|motor has failed")
    assert not vehicle.truth.airborne
    targets = field.radio.to(field.systems[index], "SET_POSITION_TARGET_GLOBAL_INT", since)
    assert all(target.vz > 0 for target in targets)


@on(MIXED)
def test_a_pilot_takes_over_in_each_phase(start):
    field = start()
    truths = lambda: enumerate(vehicle.truth for vehicle in field.vehicles)  # noqa: E731
    rising = lambda: [i for i, t in truths() if t.airborne and field.phase(i) == "take_off"]  # noqa: E731
    moments = {
        "arm": lambda: [i for i, t in truths() if t.armed and field.phase(i) == "arm"],
        "take_off": rising,
    }
    for phase in ("arm", "take_off", "climb", "transit", "on_post", "return", "land"):
        index = field.until(moments[phase])[0] if phase in moments else field.first_in(phase)
        if phase in ("climb", "transit", "on_post", "return"):
            field.run(4)
        vehicle = field.vehicles[index]
        field.said[NAMES[index]].clear()
        vehicle.take_over()
        since = field.now + 0.5
        field.run(8)
        aloft = vehicle.truth.airborne
        assert aloft or phase in ("arm", "take_off", "land")
        assert field.was_said(index, "pilot" if aloft else "pilot|mode was changed"), phase
        vehicle.fly_home_by_hand()
        field.until(lambda vehicle=vehicle: not vehicle.truth.armed)
        assert not steered(field, index, since), phase
        field.run(3)
        field.station.order("let_back", NAMES[index])
    recovers(field, index)


@on("arducopter")
def test_a_reboot_on_the_pad(start):
    field = start()
    first = on_post(field)
    index = next(index for index in range(3) if is_down(field, index))
    field.vehicles[index].reboot()
    field.until(lambda: index in field.judge.on_post)
    recovers(field, first)
    assert field.judge.gaps == [] and landed_on_their_pads(field)
    assert field.was_said(index, "silent|not ready|position")


@on(*BOTH)
def test_a_refused_arming(start):
    field = start()

    def spoil(command):
        """Only now, so that no check before the launch can see it."""
        if command.command == mav.MAV_CMD_DO_SET_MODE:
            field.vehicles[field.systems.index(command.target_system)].refuse_arming()
            field.radio.watch = lambda _: None

    field.radio.watch = spoil
    index = field.first_in("arm")
    since = field.now
    field.until(lambda: any(vehicle.truth.airborne for vehicle in field.vehicles), 30)
    assert field.now - since < 20 and not field.vehicles[index].truth.armed
    recovers(field, index)
    assert field.was_said(index, "did not launch: the command to arm .*: .")


@on("px4")
def test_a_killed_server(start):
    field = start()
    index = on_post(field)
    field.station.kill_server()
    recovers(field, index)
    assert landed_on_their_pads(field)


@on("arducopter")
def test_a_killed_link(start):
    field = start()
    index = on_post(field)
    field.station.kill_link()
    recovers(field, index)
    assert landed_on_their_pads(field)


@on(*BOTH)
def test_a_link_cut_for_30_seconds(start):
    field = start()
    index = on_post(field)
    field.radio.cut = {0, 1, 2}
    field.run(30)
    field.radio.cut, since = set(), field.now
    assert field.was_said(index, "silent|stale")
    recovers(field, index)
    assert field.was_said(index, "pilot or a failsafe") and not steered(field, index, since)
    assert landed_on_their_pads(field)
