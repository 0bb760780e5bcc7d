"""A plain fleet that flies what a Dispatcher says, second by second, with physics of its own."""

import math
import random

from ifdd_ros.missions.watch.guard import SURGE, spare_seconds
from ifdd_ros.policy.dispatcher import Status


class Aircraft:
    def __init__(self, pad, able):
        self.pad, self.at, self.able, self.drain = pad, pad, able, able.drain
        self.charge, self.post, self.aloft, self.working, self.out = 1.0, None, False, True, False
        self.ready_at, self.fresh = 0.0, True

    def seconds_to(self, point):
        return math.dist(self.at[:2], point[:2]) / self.able.cruise

    @property
    def spare(self):
        home = self.seconds_to(self.pad) + 15
        return spare_seconds(self.charge, self.drain, home, self.able.reserve, SURGE)


class PlainFleet:
    """It flies level and straight, and swaps a pack when the plan says that it can."""

    def __init__(self, settings, dispatcher, seed=0, truth=None):
        self.dispatcher, self.random, self.now = dispatcher, random.Random(seed), 1000.0
        self.move_posts(settings)
        able = (truth or settings).performances()
        self.fleet = list(map(Aircraft, settings.places().pads, able))
        self.covered, self.lowest, self.plans = [], 1.0, []

    def move_posts(self, settings):
        self.settings, self.posts = settings, settings.places().posts

    def statuses(self):
        return [
            Status(
                not one.out,
                one.aloft,
                not one.aloft and one.fresh and one.ready_at <= self.now,
                one.post,
                one.charge,
                one.working,
                one.seconds_to(self.posts[one.post]) if one.post in self.posts else 0.0,
                one.seconds_to(one.pad),
                one.drain,
                one.spare,
            )
            for one in self.fleet
        ]

    def fly(self, seconds, step=2.0):
        for _ in range(round(seconds / step)):
            plan = self.dispatcher.update(self.now, self.statuses())
            self.plans.append(plan)
            self.now += step
            for one, job, swap in zip(self.fleet, plan.jobs, plan.swaps, strict=True):
                if one.aloft:
                    self._fly(one, job, step)
                else:
                    self._stand(one, job, swap, step)
            self.covered.append(self._worth_watched())
        return self

    def _fly(self, one, job, step):
        sound = one.working and not one.out and one.spare > 0 and one.post is not None
        one.post = job.post if sound else None
        goal = self.posts[one.post] if one.post else one.pad
        share = min(1.0, step / max(one.seconds_to(goal), 1e-9))
        one.at = tuple(a + share * (b - a) for a, b in zip(one.at, goal, strict=True))
        one.at = goal if share == 1 else one.at
        one.charge -= one.drain * step
        if one.at == one.pad and one.post is None:
            ground = self.settings.ground
            one.aloft, one.fresh, self.lowest = False, ground.docks, min(self.lowest, one.charge)
            one.ready_at = self.now + 60 * ground.turnaround_minutes

    def _stand(self, one, job, swap, step):
        ground = self.settings.ground
        if ground.docks:
            gain = step * (1 - one.able.reserve) / (60 * ground.charge_minutes)
            one.charge = min(1.0, one.charge + gain)
        elif swap is not None and swap + 60 * ground.turnaround_minutes <= self.now:
            one.fresh, one.charge = True, 1.0
        if job.post and job.leave_at <= self.now - step:
            assert one.fresh and one.working and not one.out
            one.aloft, one.post = True, job.post
            one.drain = one.able.drain * self.random.uniform(0.9, 1.1)

    def _worth_watched(self):
        posts, total = self.settings.posts, 0.0
        manned = {one.post for one in self.fleet if one.post and one.at == self.posts[one.post]}
        for name, post in posts.items():
            while name in manned:
                name = posts[name].via
            total += post.worth * (name is None)
        return total / sum(post.worth for post in posts.values())
