"""The guard: what may become of a wish. Pure functions of one aircraft's view.

The mission proposes, and on every tick these dispose. The pilot outranks the guard, the guard
outranks the operator, and the operator outranks the mission.
"""

from ifdd_ros.fleet.goals import LOITER, RETREAT, Goal
from ifdd_ros.fleet.view import Pack, Standing, View, Ways
from ifdd_ros.missions.watch.guard import SURGE, spare_seconds
from ifdd_ros.vehicle.reasons import Code, Reason

_NOT_OURS = Code.PILOT, Code.OFF_PAD, Code.TWINS
_ORDERED = {order: Code.ORDERED.of(order=order) for order in ("hold", "home")}


def spare(pack: Pack, ways: Ways) -> float:
    """How much longer it may stay where it is."""
    return spare_seconds(pack.charge, pack.drain, ways.home, pack.reserve, SURGE)


def stay(pack: Pack, ways: Ways) -> float:
    """How long it could stay at its goal."""
    on_arrival = pack.charge - pack.drain * ways.goal
    return spare_seconds(on_arrival, pack.drain, ways.goal_home, pack.reserve, SURGE)


def can_hop(pack: Pack, seconds: float) -> bool:
    """From one pad to another, which may be its only way to a fresh pack."""
    return spare_seconds(pack.charge, pack.drain, seconds, pack.reserve / 2, SURGE) > 0


def objection(view: View, to_pad: bool) -> Reason | None:
    """Why it must not keep to its goal, if it must not. `to_pad` says that this is a landing."""
    goal, pack, ways = view.goal, view.pack, view.ways
    if to_pad and goal.held_at is None:
        if view.estimate.airborne:
            return Code.LOW.of() if ways.home < ways.goal and spare(pack, ways) <= 0 else None
        hops = view.where.on_pad and goal.place != view.where.zone
        return (
            Code.TOO_EMPTY.of(place=view.where.zone)
            if hops and not can_hop(pack, ways.goal)
            else None
        )
    if view.estimate.motor is False and goal.command != RETREAT:
        return Code.MOTOR.of()
    if spare(pack, ways) <= 0:
        return Code.LOW.of()
    if goal.held_at is None and stay(pack, ways) <= 0:
        return Code.OUT_OF_REACH.of(place=goal.place)
    return None


def permitted(view: View, standing: Standing, home: str | None) -> Goal:
    """Its goal, or what takes that one's place. `home` is the zone where packs are changed."""
    if view.out and view.out.code in _NOT_OURS:
        return Goal(None, None, view.out)
    if why := view.out or view.recall:
        return to_safety(view, why, home)
    if standing == "home":
        return to_safety(view, _ORDERED[standing], home)
    return _held(view, home) if standing == "hold" else view.goal


def to_safety(view: View, why: Reason, home: str | None) -> Goal:
    """Stay on the pad where it was last seen, or else fly straight home."""
    if view.estimate.position is None:  # any goal could be a launch; its onboard node knows better
        return Goal(RETREAT, None, why)
    if view.where.on_pad:
        return Goal(LOITER, view.where.zone, why, land=True)
    if view.where.zone is None and not view.estimate.airborne:  # only a perch is left by air
        return Goal(None, None, why)
    return Goal(RETREAT, home, why, land=True)


def _held(view: View, home: str | None) -> Goal:
    why, estimate, zone = _ORDERED["hold"], view.estimate, view.where.zone
    if view.where.on_pad:
        return to_safety(view, why, home)
    if zone is not None:
        return Goal(LOITER, zone, why, land=not estimate.airborne)
    return Goal(LOITER, view.goal.place, why, held_at=view.goal.held_at or estimate.position)
