"""Rescue solved exactly, from its prose rules and with none of the product's code.

A state is (medic node, medic fuel, relay node, relay fuel, perched, frozenset of saved nodes). A
move is (the medic's next node, the relay's next node, whether the relay is then perched).
"""

import functools


class Exact:
    def __init__(self, mission, guarded=True):
        self.mission, self.guarded = mission, guarded
        self.near = {}
        for a, b in mission.edges:
            self.near.setdefault(a, {a}).add(b)
            self.near.setdefault(b, {b}).add(a)
        self.people = {site.node: site for site in mission.people}
        self.start = (0, mission.fuel, 0, mission.fuel, False, frozenset())
        for name in ("best", "can_end_home", "moves"):
            setattr(self, name, functools.cache(getattr(self, name)))

    def legal(self, medic, relay, relay_fuel, perched):
        flights = [] if relay_fuel == 0 else [relay] if perched else self.near[relay]
        relays = [(relay, True)] + [(node, False) for node in flights]
        return [(node, *other) for node in self.near[medic] for other in relays]

    def moves(self, medic, fuel, relay, relay_fuel, perched):
        """The guard is a search here, not a formula."""
        return [
            (m, r, p)
            for m, r, p in self.legal(medic, relay, relay_fuel, perched)
            if not self.guarded or self.can_end_home(m, fuel - 1, r, relay_fuel - (not p), p)
        ]

    def can_end_home(self, medic, fuel, relay, relay_fuel, perched):
        if fuel == 0:
            return medic == relay == 0
        return bool(self.moves(medic, fuel, relay, relay_fuel, perched))

    def outcomes(self, state, move):
        """Each (probability, reward, next state)."""
        mission, (medic, relay, perched), saved = self.mission, move, state[5]
        after = (medic, state[1] - 1, relay, state[3] - (not perched), perched)
        reward = -mission.fuel_cost * (1 if perched else 2)
        if after[1] == 0 and (medic, relay) != (0, 0):
            reward -= mission.crash_cost
        site = self.people.get(medic)
        if site is None or medic in saved or relay not in self.near[medic]:
            return [(1.0, reward, (*after, saved))]
        return [
            (site.chance, reward + mission.save_reward * site.count, (*after, saved | {medic})),
            (1 - site.chance, reward, (*after, saved)),
        ]

    def _expect(self, state, move, value):
        return sum(p * (r + value(after)) for p, r, after in self.outcomes(state, move) if p)

    def best(self, state=None):
        state = state or self.start
        if state[1] == 0:
            return 0.0
        return max(self._expect(state, move, self.best) for move in self.moves(*state[:5]))

    def value_of(self, act):
        """The expected return of `act`, which maps rows to commands as `Policy.act` does."""

        @functools.cache
        def value(state):
            if state[1] == 0:
                assert not self.guarded or state[0] == state[2] == 0, "it ends away from base"
                return 0.0
            move = self.move_of(state, act(self.rows(state)))
            assert move in self.legal(state[0], *state[2:5])
            return self._expect(state, move, value)

        return value(self.start)

    def rows(self, state):
        sites = [(node, site.count, int(node in state[5])) for node, site in self.people.items()]
        return [(*state[:2], 0), (*state[2:4], int(state[4])), *sites]

    def move_of(self, state, commands):
        def after(node, command):
            return sorted(self.near[node] - {node})[command - 1] if command > 0 else node

        return after(state[0], commands[0]), after(state[2], commands[1]), commands[1] == -1
