"""The simulated aircraft that a mission file describes."""

import random

from ifdd_ros.airspace import Airspace
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import Aircraft, ControlSettings
from ifdd_ros.settings.watch import Performance
from ifdd_sim.autopilot import ARDUCOPTER, PLAIN, PX4, Firmware
from ifdd_sim.body import Limits
from ifdd_sim.craft import Craft, Roughness
from ifdd_sim.ground import Stand
from ifdd_sim.pack import LIPO_4S, Pack

_FIRMWARE = {"mavros": PX4, "px4": PX4, "ardupilot_dds": ARDUCOPTER, "mavlink": ARDUCOPTER}
_SPEED, _CLIMB = 1.05, 1.1  # what it can do, against what it is asked to
# With shorter steps than the usual, or a higher speed than this, all happens sooner in proportion.
_FASTEST = 25.0
_ACCELERATION = 4.0
_OUTDOORS = 10.0  # metres of radius; in smaller zones they fly more finely in proportion


def stands(settings: Settings, air: Airspace, seed: int) -> list[Stand]:
    """Each aircraft, switched on where its mission starts."""
    return [_stand(settings, air, index, seed) for index in range(len(settings.aircraft))]


def fuel_unit(settings: Settings, one: Aircraft) -> float:
    """The charge in one unit of fuel, which is a step's flying."""
    battery = one.sources().battery
    return (battery.full - battery.reserve) / settings.mission.fuel


def _stand(settings: Settings, air: Airspace, index: int, seed: int) -> Stand:
    one, simulation, pad = settings.aircraft[index], settings.simulation, air.pads[index]
    sources, start = one.sources(), pad if settings.posts else air.station(index, "base")
    limits, drain = _performance(settings, one)
    size = min(1.0, *(place.radius / _OUTDOORS for place in air.places.values()))
    metres = simulation.hold_error, simulation.noise, simulation.height_drift
    craft = Craft.standing(
        one.name,
        start,
        limits,
        Pack(drain, tuple(sorted(sources.battery.voltage_curve or LIPO_4S))),
        _firmware(one, simulation.onboard == "builtin"),
        Roughness(*(size * value for value in metres)),
        seed,
    )
    craft.body.wind = (simulation.wind or settings.wind).velocity
    craft.body.grounds = [pad] if start[2] == pad[2] else [start, pad]
    located = air.datum and sources.fix.topic and sources.position.frame != "geodetic"
    shared = one.shared_frame or not (located or one.has_own_frame)
    if one.stack == "mavlink":  # its link gives the site's metres
        shared = craft.by_satellite = simulation.onboard == "builtin"
    craft.autopilot.origin = one.origin or ((0.0, 0.0, 0.0) if shared else start)
    craft.autopilot.home = pad
    frame = craft.autopilot.origin if shared else None
    return Stand(craft, pad, random.Random(f"packs {one.name} {seed}"), frame)


def _firmware(one: Aircraft, builtin: bool) -> Firmware:
    """Over ROS it serves no stack's services, so there PX4 too is landed by its setpoints."""
    firmware = _FIRMWARE.get(one.stack, PLAIN)
    return firmware if builtin or firmware is not PX4 else PLAIN


def _performance(settings: Settings, one: Aircraft) -> tuple[Limits, float]:
    able, step = (
        Performance.of(one, settings.control, settings.onboard),
        ControlSettings.step_seconds,
    )
    if settings.posts:
        climb, drain = able.climb, able.drain
    else:
        step = settings.control.step_seconds
        climb = one.climb_speed or settings.onboard.climb(able.cruise)
        drain = fuel_unit(settings, one) / step
    response = min(1.0, step / ControlSettings.step_seconds, _FASTEST / able.cruise)
    acceleration = _ACCELERATION / response**2
    return Limits(
        _SPEED * able.cruise, _CLIMB * climb, able.airspeed, acceleration, response
    ), drain
