"""The autopilot's parameters, judged against the mission file. Nothing here sets one."""

import math
from collections.abc import Iterator, Mapping
from typing import NamedTuple

from ifdd_ros.airspace.geometry import ACCELERATION
from ifdd_ros.links.mavlink.connection import GROUND_STATION
from ifdd_ros.links.mavlink.firmware import ARDUCOPTER, Firmware

Values = Mapping[str, float]
_LONGEST_SILENCE = 30.0  # seconds that a lost link may go unanswered
_RADIO_DROPOUT = 3.0  # seconds
_FAILSAFE_SHARE = 0.75  # of the reserve: where a failsafe is advised
# Volts a cell, of lithium packs: the most and least at rest, at the usual reserve, and dead.
_FULLEST, _EMPTIEST, _AT_RESERVE, _DEAD = 4.4, 3.6, 3.75, 2.8
_ADVISED_VOLTS = 3.5
# Each parameter under its names, of which ArduCopter 4.7 changed several. With each name goes
# how many of its units make a metre.
_ARDUCOPTER: tuple[Mapping[str, float], ...] = (
    {"BATT_CAPACITY": 1},
    {"BATT_FS_LOW_ACT": 1},
    {"BATT_LOW_MAH": 1},
    {"BATT_LOW_VOLT": 1},
    {"BATT_FS_CRT_ACT": 1},
    {"BATT_CRT_MAH": 1},
    {"BATT_CRT_VOLT": 1},
    {"FS_GCS_ENABLE": 1},
    {"FS_GCS_TIMEOUT": 1},
    {"SYSID_MYGCS": 1, "MAV_GCS_SYSID": 1},
    {"WPNAV_SPEED": 100, "WP_SPD": 1},
    {"WPNAV_SPEED_UP": 100, "WP_SPD_UP": 1},
    {"WPNAV_SPEED_DN": 100, "WP_SPD_DN": 1},
    {"WPNAV_ACCEL": 100, "WP_ACC": 1},
    {"WPNAV_ACCEL_Z": 100, "WP_ACC_Z": 1},
    {"RTL_ALT": 100, "RTL_ALT_M": 1},
    {"GUID_OPTIONS": 1},  # not judged: the landing reads it
)
_PX4: tuple[Mapping[str, float], ...] = tuple(
    {name: 1}
    for name in (
        "COM_LOW_BAT_ACT",
        "BAT_CRIT_THR",
        "COM_OBL_RC_ACT",
        "COM_OF_LOSS_T",
        "MPC_XY_VEL_MAX",
        "MPC_Z_VEL_MAX_UP",
        "MPC_Z_VEL_MAX_DN",
        "RTL_RETURN_ALT",
    )
)
_UNITS = {name: unit for names in (*_ARDUCOPTER, *_PX4) for name, unit in names.items()}


class Needs(NamedTuple):
    """What the mission file expects of one aircraft, in metres and seconds."""

    reserve: float
    cruise: float
    climb: float
    height: float  # the lowest at which it crosses the site, over its pad


class Finding(NamedTuple):
    blocking: bool
    text: str


def parameters(firmware: Firmware) -> list[tuple[str, ...]]:
    """The names of each parameter that `audit` needs. An autopilot answers to one of them."""
    return [tuple(names) for names in (_ARDUCOPTER if firmware is ARDUCOPTER else _PX4)]


def audit(firmware: Firmware, values: Values, needs: Needs, volts: float) -> list[Finding]:
    """`volts` is the most that its pack has read, or 0."""
    if firmware is ARDUCOPTER:
        return [*_arducopter_battery(values, needs, volts), *_arducopter(values, needs)]
    return list(_px4(values, needs))


def _set(why: str, name: str, values: Values, value: float, blocking: bool = True) -> Finding:
    value = round(value, 3)
    text = f"{why} ({name} is {values[name]:g}): set {name} to {value:g}"
    return Finding(blocking, text)


def _named(values: Values, *names: str) -> str:
    return next(name for name in names if name in values)


def _arducopter_battery(values: Values, needs: Needs, volts: float) -> Iterator[Finding]:
    capacity = values["BATT_CAPACITY"]
    advised = math.floor(_FAILSAFE_SHARE * needs.reserve * capacity)
    above = f"its battery failsafe lies above our reserve of {needs.reserve:.0%}"
    fewest = math.ceil(volts / _FULLEST)  # cells
    most = max(fewest, math.floor(volts / _EMPTIEST))
    at_reserve = _AT_RESERVE + 0.5 * max(0.0, needs.reserve - 0.2)
    can_trip, acts = {}, {}
    for level in ("LOW", "CRT"):
        action, charge, floor = f"BATT_FS_{level}_ACT", f"BATT_{level}_MAH", f"BATT_{level}_VOLT"
        acts[level] = values[action] != 0
        can_trip[level] = values[charge] > 0 or values[floor] > _DEAD * fewest
        if acts[level] and values[charge] > needs.reserve * capacity:
            yield _set(above, charge, values, advised if level == "LOW" else advised // 2)
        if acts[level] and volts and values[floor] > at_reserve * most:
            yield _set(above, floor, values, _ADVISED_VOLTS * fewest)
    if not any(acts[level] and can_trip[level] for level in acts):
        if not acts["LOW"]:
            yield _set("its battery failsafe is off", "BATT_FS_LOW_ACT", values, 2)
        if not can_trip["LOW"]:
            why = "its battery failsafe has no level that this pack would reach"
            yield _set(why, "BATT_LOW_MAH", values, max(1, advised))


def _arducopter(values: Values, needs: Needs) -> Iterator[Finding]:
    nothing = "nothing happens when its link is lost"
    if values["FS_GCS_ENABLE"] == 0:
        yield _set(nothing, "FS_GCS_ENABLE", values, 1)
    if values["FS_GCS_TIMEOUT"] > _LONGEST_SILENCE:
        yield _set("it waits too long on a lost link", "FS_GCS_TIMEOUT", values, 5)
    if values[station := _named(values, "SYSID_MYGCS", "MAV_GCS_SYSID")] != GROUND_STATION:
        why = f"{nothing}, since it waits for another ground station"
        yield _set(why, station, values, GROUND_STATION)
    for way, beyond in (("", "its corners"), ("_Z", "its layer, or into the ground")):
        name = _named(values, f"WPNAV_ACCEL{way}", f"WP_ACC{way}")
        if values[name] < (least := ACCELERATION * _UNITS[name]):
            yield _set(f"it brakes so gently that it would run past {beyond}", name, values, least)
    limits = [_named(values, f"WPNAV_SPEED{way}", f"WP_SPD{way}") for way in ("", "_UP", "_DN")]
    yield from _flight(values, needs, limits, _named(values, "RTL_ALT", "RTL_ALT_M"))


def _px4(values: Values, needs: Needs) -> Iterator[Finding]:
    if values["COM_LOW_BAT_ACT"] == 0:
        yield _set("its battery failsafe is off", "COM_LOW_BAT_ACT", values, 3)
    if values["BAT_CRIT_THR"] > needs.reserve + 1e-6:
        why = f"its battery failsafe lies above our reserve of {needs.reserve:.0%}"
        yield _set(why, "BAT_CRIT_THR", values, _FAILSAFE_SHARE * needs.reserve)
    if values["COM_OBL_RC_ACT"] not in (3, 4):  # the rest hover, or drop it
        why = "it neither returns nor lands when its link is lost"
        yield _set(why, "COM_OBL_RC_ACT", values, 3)
    if values["COM_OF_LOSS_T"] > _LONGEST_SILENCE:
        yield _set("it waits too long on a lost link", "COM_OF_LOSS_T", values, _RADIO_DROPOUT)
    elif values["COM_OF_LOSS_T"] < _RADIO_DROPOUT:
        why = "a short dropout of its radio would end its sortie"
        yield _set(why, "COM_OF_LOSS_T", values, _RADIO_DROPOUT, blocking=False)
    limits = ["MPC_XY_VEL_MAX", "MPC_Z_VEL_MAX_UP", "MPC_Z_VEL_MAX_DN"]
    yield from _flight(values, needs, limits, "RTL_RETURN_ALT")


def _flight(values: Values, needs: Needs, limits: list[str], home: str) -> Iterator[Finding]:
    """The guard times the way home by these speeds, so the reserve depends on each."""
    wanted = (
        ("speed limit", "cruise_speed", needs.cruise),
        ("limit on climbing", "climb_speed", needs.climb),
        ("limit on descending", "climb_speed", needs.climb),
    )
    for name, (limit, key, speed) in zip(limits, wanted, strict=True):
        if values[name] < speed * _UNITS[name] * (1 - 1e-3):
            why = f"its {limit} is below {key}, {speed:g} m/s"
            yield _set(why, name, values, speed * _UNITS[name])
    if values[home] > (needs.height + 1) * _UNITS[home]:
        why = "a failsafe would climb it through the other aircraft's layers"
        yield _set(why, home, values, math.floor(needs.height) * _UNITS[home], blocking=False)
