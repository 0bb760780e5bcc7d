"""A watch's learner or frozen policy, with the stopwatch that stands behind it."""

import math
from typing import cast

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.learning.arrays import Floats, Stored
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.missions.watch.task import WatchTask, describe
from ifdd_ros.policy.agent import Agent
from ifdd_ros.settings import Settings

STOPWATCH = "stopwatch"  # its name in a checkpoint's `world`
_SMALL_MOVE = 0.05  # of a post's distance
_PAD_MOVE = 25.0  # metres


class WatchAgent(Agent):
    def __init__(
        self,
        settings: Settings,
        site: Site,
        stored: Stored | None = None,
        stopwatch: Floats | None = None,
    ) -> None:
        problem = describe(settings, site)
        self.task = cast(WatchTask, problem.task)
        # The last state is of no more use, and its length follows the number of packs.
        stored = {name: array for name, array in (stored or {}).items() if name != "state"}
        super().__init__(settings, stored, problem)
        if stopwatch is not None:
            if stopwatch.shape != self.task.stopwatch.shape or not np.isfinite(stopwatch).all():
                raise InputError("the policy is damaged: its stopwatch does not fit its posts")
            self.task.stopwatch[:] = stopwatch

    def flying(self, stored: Stored) -> "WatchAgent":
        """Other weights, for the same site."""
        return WatchAgent(self.settings, self.task.site, stored, self.task.stopwatch)


def same_shape(first: Settings, second: Settings) -> bool:
    """Whether the features of one watch mean the same in the other."""

    def shape(settings: Settings) -> object:
        watchers = [one.can_watch for one in settings.aircraft]
        kinds = list(zip(settings.performances(), watchers, strict=True))
        relays = [(name, post.via) for name, post in settings.posts.items()]
        return relays, list(map(kinds.index, kinds)), watchers, settings.ground.docks

    return shape(first) == shape(second)


def same_places(first: Settings, second: Settings) -> bool:
    """Whether they have the same posts, give or take a move that hardly changes a flight."""
    if not same_shape(first, second):
        return False
    ours, theirs = first.places(), second.places()
    for name, post in first.posts.items():
        here, there = ours.posts[name], theirs.posts[name]
        near = max(post.radius, _SMALL_MOVE * math.dist(here, ours.pads[0]))
        if math.dist(here, there) > near or post.worth != second.posts[name].worth:
            return False
    return all(math.dist(*pads) <= _PAD_MOVE for pads in zip(ours.pads, theirs.pads, strict=True))


def same_watch(first: Settings, second: Settings) -> bool:
    """Whether a policy that beat the stopwatch on one may be trusted to on the other."""

    def facts(settings: Settings) -> object:
        chances = settings.mission.hours_between_failures, settings.mission.pack_spread
        limits = settings.fence, settings.keep_out
        return settings.performances(), settings.ground, settings.wind, chances, limits

    return same_places(first, second) and facts(first) == facts(second)
