"""What the learner reads of an afterstate: a few times, in seconds from now.

For each post, how long it is booked, stands empty before that, is doubly manned, and how late its
next relief would be. For each post with a relay, by how much it outlasts that. For each kind of
aircraft, when the first, the second and so on is next ready. And the charging that all this costs.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Floats, Ints, State, ints
from ifdd_ros.learning.features.indicators import Variable
from ifdd_ros.missions.watch import packs, rules
from ifdd_ros.missions.watch.site import AMPLE, Site
from ifdd_ros.missions.watch.state import (
    ARRIVE,
    ASK,
    BROKEN,
    CHARGE,
    DRAIN,
    FLAT,
    FULL,
    GRANTED,
    HOME,
    LEAVE,
    LINGER,
    NEVER,
    NOW,
    OUT,
    OWED,
    PHASE,
    POST,
    READY,
    REPAIRING,
    RETURNING,
    SWAPPING,
    TIMER,
    UNTIL,
    WAITING,
    row,
    will_serve,
)

BOOKED, BARE, DOUBLE, LATE, _A_POST = range(5)


def variables(site: Site, posts: Sequence[str], aircraft: Sequence[str]) -> tuple[Variable, ...]:
    """Each name is the start of a sentence that a time completes."""
    sortie, ground, found = site.sortie, site.ground, []
    for post in posts:
        found += [
            Variable(f"{post} is booked for", 0, 2 * sortie, 8),
            Variable(f"{post} stands empty for", 0, sortie / 2, 4),
            Variable(f"{post} is doubly manned for", 0, sortie, 4),
            Variable(f"{post}'s next relief is late by", -sortie, sortie, 8),
        ]
    for post, relay in zip(posts, _relays(site), strict=True):
        if relay >= 0:
            found.append(Variable(f"{post} outlasts {posts[relay]} by", -sortie, sortie, 8))
    kinds, away = site.kind.tolist(), 2 * sortie + (0 if ground.crews else ground.charge)
    for kind in sorted(set(kinds)):
        like = f" like {aircraft[kind]}" if len(set(kinds)) > 1 else ""
        for count in range(1, kinds.count(kind) + 1):
            subject = f"1 aircraft{like} is" if count == 1 else f"{count} aircraft{like} are"
            found.append(
                Variable(f"{subject} {'ready' if ground.crews else 'full'} in", 0, away, 8)
            )
    stock = (len(aircraft) + max(0, ground.spares)) * ground.charge
    return (*found, Variable("the packs will need charging for", 0, 1.25 * stock, 8))


def _relays(site: Site) -> Ints:
    """The post that each one is reached through, or -1."""
    needs = site.needs.tolist()
    rest = [mask & ~(1 << post) for post, mask in enumerate(needs)]
    return np.array([needs.index(mask) if mask else -1 for mask in rest], np.int64)


class Outlook(NamedTuple):
    site: Site
    relays: Ints
    slots: Ints  # for each aircraft, the first reading of its kind
    # Scratch, an entry an aircraft:
    off: Floats  # when it will leave its post
    down: Floats  # in how long it will want a pack
    ready: Floats  # in how long it can fly again
    charged: Floats  # in how long the next packs are full
    queue: Ints

    @staticmethod
    def of(site: Site) -> "Outlook":
        count, slots = len(site.drain), np.searchsorted(np.sort(site.kind), site.kind)
        off, down, ready, charged = np.zeros((4, count))
        return Outlook(site, _relays(site), slots, off, down, ready, charged, ints(count))

    def measure(self, state: State, out: Floats) -> None:
        _measure(self, state, out)


@kernel
def _measure(self: Outlook, state: State, out: Floats) -> None:
    site, aircraft, placed = self.site, len(self.site.drain), self.queue
    _read_posts(self, state, out)
    owed = _read_returns(self, state)
    _read_reliefs(self, out)
    at = _A_POST * len(site.worth)
    for post in range(len(site.worth)):
        if self.relays[post] >= 0:
            out[at] = out[_A_POST * post + BOOKED] - out[_A_POST * self.relays[post] + BOOKED]
            at += 1
    for i in range(aircraft):
        placed[i] = 0
    for i in range(aircraft):  # sorted within each kind, whose aircraft are interchangeable
        first = at + self.slots[i]
        place = first + placed[site.kind[i]]
        placed[site.kind[i]] += 1
        while place > first and out[place - 1] > self.ready[i]:
            out[place] = out[place - 1]
            place -= 1
        out[place] = self.ready[i]
    out[at + aircraft] = owed


@inlined
def _read_posts(self: Outlook, state: State, out: Floats) -> None:
    site, now, off = self.site, state[NOW], self.off
    for entry in range(_A_POST * len(site.worth)):
        out[entry] = 0.0
    for i in range(len(site.drain)):
        one = row(i)
        off[i] = until = state[one + UNTIL]
        if not will_serve(state, one):
            continue
        start, held_until = max(now, state[one + ARRIVE]), now
        for j in range(len(site.drain)):
            other = row(j)
            if j == i or state[other + POST] != state[one + POST] or not will_serve(state, other):
                continue
            if state[other + UNTIL] >= until:
                off[i] = min(off[i], max(state[other + ARRIVE], start, state[one + LINGER]))
            if state[other + ARRIVE] < state[one + ARRIVE]:
                held_until = max(held_until, state[other + UNTIL])
        at = _A_POST * int(state[one + POST])
        out[at + BOOKED] = max(out[at + BOOKED], until - now)
        out[at + BARE] += max(0.0, start - held_until)
        out[at + DOUBLE] += max(0.0, min(held_until, until) - start)


@inlined
def _read_returns(self: Outlook, state: State) -> float:
    """Work out when each aircraft is ready again, and give the seconds of charging owed by then."""
    site, now, ground = self.site, state[NOW], self.site.ground
    owed, waiting = state[OWED], 0
    for i in range(len(site.drain)):
        one, phase = row(i), state[row(i) + PHASE]
        lands, charge = _landing(self, state, i)
        needs = packs.recharge_seconds(site, i, charge)
        unloaded = ground.crews and packs.charged_at_once(site)
        if not (unloaded and (phase in (WAITING, REPAIRING))):
            owed += needs
        timer = max(0.0, state[one + TIMER] - now)
        down = timer if phase == REPAIRING else lands + ground.repair * state[one + BROKEN]
        if phase == OUT:
            self.ready[i] = NEVER
        elif state[one + POST] == HOME and (phase in (READY, SWAPPING)):
            self.ready[i] = max(0.0, state[one + ASK] - now) if phase == READY else timer
            if not ground.crews:
                self.ready[i] = max(self.ready[i], needs)
        elif not ground.crews:
            self.ready[i] = max(down + site.turnaround[i], lands + needs)
        else:
            if phase == WAITING and state[one + LINGER]:
                down = max(GRANTED, state[one + LINGER] - now)
            self.down[i], place = down, waiting
            while place > 0 and self.down[self.queue[place - 1]] > down:
                self.queue[place] = self.queue[place - 1]
                place -= 1
            self.queue[place], waiting = i, waiting + 1
    _serve_queue(self, state, waiting)
    return float(owed)


@inlined
def _landing(self: Outlook, state: State, aircraft: int) -> tuple[float, float]:
    """In how long it is back from all that it has been given, and with what charge."""
    site, one, now = self.site, row(aircraft), state[NOW]
    leave, lands, charge = now, now, state[one + CHARGE]
    if state[one + POST] != HOME:
        lands = self.off[aircraft] + site.legs[aircraft, int(state[one + POST]), HOME]
        if state[one + PHASE] == READY:
            leave = max(now, state[one + LEAVE])
            charge = rules.charge_at(site, state, aircraft, leave)
    elif state[one + PHASE] == RETURNING:
        lands = max(now, state[one + TIMER])
    return lands - now, charge - state[one + DRAIN] * (lands - leave)


@inlined
def _serve_queue(self: Outlook, state: State, waiting: int) -> None:
    """Each takes the next pack and the next crew, in the order in which they want one."""
    ground, full, flat = self.site.ground, int(state[FULL]), int(state[FLAT])
    for k in range(waiting):
        i, pack = self.queue[k], k - full
        start = self.down[i]
        if ground.spares != AMPLE and pack >= 0:
            bay = self.charged[pack - ground.chargers] if pack >= ground.chargers else 0.0
            if pack < flat:
                self.charged[pack] = bay + state[packs.shelf(self.site) + pack]
            else:
                self.charged[pack] = max(bay, self.down[self.queue[pack - flat]]) + ground.charge
            start = max(start, self.charged[pack])
        if k >= ground.crews:
            start = max(start, self.ready[self.queue[k - ground.crews]])
        self.ready[i] = start + self.site.turnaround[i]


@inlined
def _read_reliefs(self: Outlook, out: Floats) -> None:
    """Each post in turn, the most urgent first, takes the aircraft that can be there soonest."""
    site, taken, served = self.site, 0, 0
    for _ in range(len(site.worth)):
        post, first = 0, NEVER
        for other in range(len(site.worth)):
            booked = out[_A_POST * other + BOOKED]
            due = booked - site.legs[0, HOME, other] if booked > 0 else 1e9 - site.worth[other]
            if not served >> other & 1 and due < first:
                post, first = other, due
        served |= 1 << post
        relief, arrives = 0, NEVER
        for i in range(len(site.drain)):
            busy = site.sortie + site.turnaround[i] if taken >> i & 1 else 0.0
            time = self.ready[i] + busy + site.legs[i, HOME, post]
            if site.serves[i] >> post & 1 and time < arrives:
                relief, arrives = i, time
        taken |= 1 << relief
        out[_A_POST * post + LATE] = arrives - out[_A_POST * post + BOOKED]
