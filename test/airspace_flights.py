"""Several aircraft under their real onboard logic, with the test as server and as stray pilot."""

import itertools
import json
import math
import random

import numpy as np

from airspace_sites import polar
from ifdd_ros.airspace.traffic import Track, give_way
from ifdd_ros.vehicle.phase import Phase
from ifdd_sim.craft import Fault
from onboard_rig import AUTO, Rig

TICK = 0.25


class Flock:
    """`stranger` is the position and velocity of the last aircraft, while a pilot flies it."""

    def __init__(self, site, face="standard", rough=False, seed=0, watching=True):
        text = json.dumps(site)
        count = len(site["aircraft"])
        self.rigs = [
            Rig(face, AUTO, site=text, tick=TICK, seed=seed, index=k) for k in range(count)
        ]
        self.air, self.goals, self.watching = self.rigs[0].air, [None] * count, watching
        self.stranger, self.silent, self.posts = None, False, None
        self.closest = self.closest_to_stranger = math.inf
        self.gave_way, self.advice, self.rough = 0, {}, False
        rng = random.Random(seed)
        self.fly(3)
        for rig in self.rigs * rough:
            rig.autopilot.hold_error = polar(1.2, rng.uniform(0, math.tau))
        self.rough = rough

    def tick(self):
        tracks = []
        for index, (rig, goal) in enumerate(zip(self.rigs, self.goals, strict=True)):
            last = self.advice[index].point if index in self.advice else None
            seen = rig.craft.sensors.last
            if self.rough and rig.body.airborne:
                rig.craft.faults["noise"] = Fault(math.inf, 0)
            moving = seen and (rig.body.airborne or goal)
            tracks.append(
                Track(seen.site, seen.velocity, True, goal, dodge=last) if moving else None
            )
        if self.stranger:
            tracks[-1] = Track(*map(tuple, self.stranger), False)
            self.stranger[0] = np.add(self.stranger[0], np.multiply(self.stranger[1], TICK))
        advice = self.advice = give_way(self.air, tracks) if self.watching else {}
        self.gave_way += len(advice)
        for index, rig in enumerate(self.rigs):
            dodge, goal = index in advice and advice[index].point, self.goals[index]
            if self.silent:
                rig.silence()
            elif dodge and not rig.body.airborne:
                rig.order(goal, launch=False, posts=self.posts)
            else:
                rig.order(goal, dodge=dodge or None, posts=self.posts)
            rig.tick()
        flying = [rig.position for rig in self.rigs if rig.body.airborne]
        self.closest = min(
            [self.closest, *(math.dist(*p) for p in itertools.combinations(flying, 2))]
        )
        if self.stranger:
            apart = (math.dist(self.stranger[0], at) for at in flying)
            self.closest_to_stranger = min([self.closest_to_stranger, *apart])

    def fly(self, seconds):
        for _ in range(round(seconds / TICK)):
            self.tick()

    def settle(self, limit=400):
        """Fly until each is on its post or its pad, and give the seconds taken."""
        for count in range(round(limit / TICK)):
            self.tick()
            wanted = (
                Phase.ON_POST if goal and not self.silent else Phase.READY for goal in self.goals
            )
            if all(rig.phase is phase for rig, phase in zip(self.rigs, wanted, strict=True)):
                return count * TICK
        raise AssertionError([(rig.report, rig.position) for rig in self.rigs])


def encounter(seed, face="standard", watching=True, rough=False):
    """A pilot who would hit the first aircraft exactly, at some moment of its sortie."""
    rng = random.Random(seed)
    site = {
        "mission": {"name": "watch"},
        "posts": {"gate": {"position": [*polar(300, rng.choice([0, 1.57, 4])), 50]}},
        "aircraft": [
            {"name": f"u{k}", "pad": [0, y, 0], "endurance_minutes": 25, "cruise_speed": 10}
            for k, y in enumerate([*rng.sample([-10, 0, 10], 3), 60])
        ],
    }
    turn = 85  # seconds, when all go home

    def sortie(flock, seconds, each=lambda now: None):
        for count in range(round(seconds / TICK)):
            flock.goals[:3] = ["gate" if count * TICK < turn else None] * 3
            each(count * TICK)
            flock.tick()

    alone = Flock(site, face, rough, seed, watching=False)
    start = len(alone.rigs[0].track)
    sortie(alone, 150)
    path = alone.rigs[0].track[start:]
    while True:  # until the pilot does not appear from nowhere, right beside somebody
        when = rng.choice([k for k, at in enumerate(path) if at[2] > 12 and k * TICK > 12])
        speed, sink = rng.choice([(0, 0), (0, 2), (3, 0), (8, 0), (12, 0), (8, 2)])
        velocity = np.array([*polar(speed, rng.uniform(0, math.tau)), -sink])
        arriving = velocity if speed or sink else np.array([0, 0, -3.0])  # to hover there
        first, then = path[when] - 12 * arriving, start + when - round(12 / TICK)
        if all(
            math.dist(first + seconds * arriving, rig.track[then + round(seconds / TICK)]) > 15
            for rig, seconds in itertools.product(alone.rigs, range(6))
        ):
            break
    flock = Flock(site, face, rough, seed, watching)

    def pilot(now):
        if now == when * TICK - 12:
            flock.stranger = [first, arriving]
        if now == when * TICK and flock.stranger:
            flock.stranger[1] = velocity
        if now == when * TICK + 20 or (flock.stranger and flock.stranger[0][2] < 0):
            flock.stranger = None

    sortie(flock, max(turn + 1, when * TICK + 21), pilot)
    flock.settle()
    return flock
