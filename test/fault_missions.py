"""Seeded missions full of faults through the fleet code, judged against the simulator's truth."""

import json
import math
from collections import Counter, deque
from dataclasses import dataclass, field

from fleet_rig import ZONES
from ifdd_ros import settings as mission_file
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.onboard_simulated import SimulatedFleet
from ifdd_ros.settings import simulation

FAULTS = (
    "simulation.faults={dropout: .01, link_loss: .01, delay: .01, nan: .01, frozen_pose: .01,"
    " weak_pack: .01, pack_swap: .05, takeover: .003}"
)
STACKS = ("standard", "mavros", "px4", "ardupilot_dds", "aerostack2")
ORIGINS = ("base", "own pads", "base", "measured")  # all but the last have no satellite fix
TICKS_A_STEP = 15
COARSE_TICKS = (
    "control.stale_seconds=22",
    "onboard.silence_seconds=35",
    "control.startup_seconds=50",
)


@dataclass
class Outcome:
    dry: int = 0
    faults: int = 0
    decisions: int = 0
    learned: int = 0
    coverage: float = 0.0
    lowest_charge: float = 1.0  # in the air
    origin_error: float = 0.0  # metres, the most while it flew to a goal
    operator_calls: int = 0  # to place an aircraft that may have rebooted unseen
    misread: list = field(default_factory=list)
    cuts: Counter = field(default_factory=Counter)


def fleet_on(stack, origins=False):
    """Four aircraft on this stack, with a health topic for the parts that it does not report."""
    parts = "camera: {topic: health}"
    if stack != "px4":
        parts += ", motor: {topic: health, name: motor, keys: []}"
    entries = (
        f"{{name: uav{number}, stack: {stack}, {parts}{origins * f', origin: [0, {north}, 0]'}}}"
        for number, north in enumerate((-7, -7 / 3, 7 / 3, 7), 1)
    )
    return f"aircraft=[{', '.join(entries)}]"


def fault_settings(seed, *overrides):
    """The seed also picks the flight stack, and its tens pick how the origins are known."""
    origins = ORIGINS[seed // 10 % len(ORIGINS)]
    aircraft = fleet_on(STACKS[seed % len(STACKS)], origins == "own pads")
    given = [simulation.ON, f"simulation.seed={seed}", aircraft, FAULTS, *COARSE_TICKS]
    if origins == "measured":
        zones = ZONES | {"base": ZONES["base"] | {"latitude": 45, "longitude": 7}}
        given.append(f"zones={json.dumps(zones)}")
    return mission_file.load(None, [*given, *overrides])


def fly(settings, steps, pilot=None, ticks_a_step=TICKS_A_STEP, watch=None):
    tick = settings.control.step_seconds / ticks_a_step
    simulated, fleet, outcome = SimulatedFleet(settings, tick), Fleet(settings, pilot), Outcome()
    world = simulated.world
    # A reading is right if it was true at some moment of the last `stale_seconds`.
    recent = deque(maxlen=2 + math.ceil(settings.control.stale_seconds / tick))
    errors, waited = [], Counter()
    for _ in range(steps * ticks_a_step):
        for topic, message in simulated.advance():
            if topic in fleet.topics:
                fleet.receive(topic, message, world.time)
        recent.append([(c.position, c.fuel, c.motor_ok, c.camera_ok) for c in world.fleet])
        if decision := fleet.tick(world.time):
            before, errors = errors, list(misreadings(settings, world, decision.state, recent))
            outcome.decisions += 1
            outcome.learned += decision.flown is not None
            outcome.cuts[(decision.cut or "learned").rpartition(": ")[2]] += 1
            if decision.flown is not None:
                outcome.misread += [(decision.step, error) for error in before + errors]
        for index, (one, craft) in enumerate(zip(fleet.aircraft, world.fleet, strict=True)):
            simulated.command(index, fleet.goal(index), one.origin)
            waited[index] = waited[index] + 1 if one.taken and not craft.airborne else 0
            if waited[index] and not craft.pilot:  # the operator does as she is told
                pad = int(craft.zone != 0)
                (x, y, z), (east, north, _) = world.centres[pad], fleet.site.lanes[index]
                own_place = x + east, y + north, z
                if one.lost and math.dist(craft.position, own_place) > 0.5:
                    craft.position, craft.zone, craft.setpoint = own_place, pad, None
                    waited[index] = 0
                elif waited[index] > recent.maxlen:
                    lost = one.lost
                    outcome.operator_calls += fleet.let_back(one.name, pad) and lost
            if craft.airborne:
                outcome.lowest_charge = min(outcome.lowest_charge, craft.charge)
                if fleet.goal(index) and not craft.pilot:
                    error = math.dist(one.origin, craft.origin)
                    outcome.origin_error = max(outcome.origin_error, error)
        if watch:
            watch(fleet, world, decision)
    outcome.dry, outcome.faults = world.crashes, world.faults.count
    outcome.coverage = world.status()["coverage"]
    return outcome


def misreadings(settings, world, state, recent):
    for index, (zone, fuel, motor, camera) in enumerate(state):
        places, fuels, motors, cameras = zip(*(moment[index] for moment in recent), strict=True)
        sources = settings.aircraft[index].sources()
        edge = world.radii[zone] * (1.01 + settings.control.hysteresis)
        if zone < 0 or min(math.dist(at[:2], world.centres[zone][:2]) for at in places) > edge:
            yield f"aircraft {index}: zone {zone}, but it is at {places[-1]}"
        rounding = 0.15  # units: some stacks report whole percents
        least, most = math.floor(min(fuels) - rounding), math.floor(max(fuels) + rounding)
        if not min(least, settings.mission.fuel) <= fuel <= max(most, 0):
            yield f"aircraft {index}: fuel {fuel}, but it has {fuels[-1]:.2f}"
        for source, read, truth in (
            (sources.motor, motor, motors),
            (sources.camera, camera, cameras),
        ):
            if source.topic and bool(read) not in truth:
                yield f"aircraft {index}: {source.topic} read as {read}"
