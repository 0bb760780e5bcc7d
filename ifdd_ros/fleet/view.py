"""One aircraft as the guard and the mission see it on one tick."""

import math
from typing import Literal, NamedTuple

from ifdd_ros.fleet.goals import Goal
from ifdd_ros.vehicle.estimate import Estimate
from ifdd_ros.vehicle.reasons import Reason

Standing = Literal["fly", "hold", "home"]  # the operator's order to the whole fleet


class Pack(NamedTuple):
    """Shares of a full one."""

    charge: float
    drain: float  # a second
    reserve: float


class Ways(NamedTuple):
    """Seconds of flight, until it has arrived or landed."""

    home: float = 0.0
    goal: float = 0.0
    goal_home: float = 0.0  # from its goal
    metres: float = 0.0  # to its goal


class Whereabouts(NamedTuple):
    zone: str | None = None  # the zone that it is in, or the post that it has reached
    last_zone: str | None = None
    left: float = -math.inf  # when it left that one
    on_pad: bool = False  # it is at a place where it may stand, and will come down if it is not


class View(NamedTuple):
    name: str
    estimate: Estimate
    out: Reason | None  # why the mission cannot have it
    recall: Reason | None  # why the guard has turned it home
    goal: Goal
    where: Whereabouts
    pack: Pack
    ways: Ways
    jolted: float  # when its charge last fell or came back at a stroke
    swapped: float  # when it was last given another pack
