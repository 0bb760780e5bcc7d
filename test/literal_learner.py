"""Algorithms 1 to 3 of Geramifard, Dann and How (2013), line by line, with sets and dicts."""

import itertools
import math
from collections import defaultdict

import literal_pst as pst


class GreedyGqIfdd:
    def __init__(self, settings, draw, world_draw):
        self.mission, self.p = settings.mission, settings.learner
        self.draw, self.world_draw = draw, world_draw
        initial = self.mission.uavs * (self.mission.relays + 3 + self.mission.fuel + 1 + 2)
        self.features = {frozenset([i]): i for i in range(initial)}  # F, in order of discovery
        self.psi, self.visits = defaultdict(float), defaultdict(int)
        self.theta, self.omega = defaultdict(float), defaultdict(float)  # by (feature, action)
        self.crashes = 0

    def phi(self, s):
        """Algorithm 3. Of the sorted power set, only members of F can pass line 6."""
        active, found = pst.initial_features(self.mission, s), []
        subsets = [f for f in self.features if f <= active]
        for f in sorted(subsets, key=lambda f: (len(f), self.features[f]), reverse=True):
            if f <= active:
                active -= f
                found.append(f)
        return found

    def discover(self, phi, delta):
        """Algorithm 2, and line 12 of Algorithm 1."""
        plus = self.p.features == "ifdd_plus"
        for g, h in itertools.combinations(phi, 2):
            f = g | h
            if f not in self.features:
                self.psi[f] += delta if plus else abs(delta)
                self.visits[f] += 1
                if abs(self.psi[f]) / math.sqrt(self.visits[f] if plus else 1) > self.p.xi:
                    self.features[f] = len(self.features)
                    for a in itertools.product(range(3), repeat=self.mission.uavs):
                        self.theta[f, a] = self.theta[g, a] + self.theta[h, a]

    @staticmethod
    def dot(weights, phi, a):
        total = 0.0
        for f in phi:
            total += weights[f, a]
        return total

    def pick(self, actions):
        return actions[int(self.draw() * len(actions))]

    def argmax(self, s):
        phi = self.phi(s)
        q = {a: self.dot(self.theta, phi, a) for a in pst.joint_actions(self.mission, s)}
        highest = max(q.values())
        best = [a for a in q if q[a] == highest]
        return self.pick(best) if len(best) > 1 else best[0]

    def epsilon_greedy(self, s):
        if self.draw() < self.p.epsilon:
            return self.pick(pst.joint_actions(self.mission, s))
        return self.argmax(s)

    def learn(self, steps):
        """Algorithm 1."""
        p = self.p
        for episode in itertools.count(1):
            s = pst.start(self.mission)
            a = self.epsilon_greedy(s)
            for _ in range(self.mission.episode_steps):
                s2, r, terminal = pst.step(self.mission, s, a, self.world_draw)
                phi, phi2 = self.phi(s), [] if terminal else self.phi(s2)
                a2 = None if terminal else self.argmax(s2)
                delta = r + p.gamma * self.dot(self.theta, phi2, a2) - self.dot(self.theta, phi, a)
                alpha = p.alpha0 / len(phi) * ((p.n0 + 1) / (p.n0 + episode**1.1))
                expected = self.dot(self.omega, phi, a)
                for f in phi:
                    self.theta[f, a] += alpha * delta
                    self.omega[f, a] += p.beta * alpha * (delta - expected)
                for f in phi2:
                    self.theta[f, a2] -= alpha * p.gamma * expected
                self.discover(phi, delta)
                self.crashes += terminal
                if (steps := steps - 1) == 0:
                    return
                if terminal:
                    break
                s, a = s2, self.epsilon_greedy(s2)
