"""A watch's choices in an operator's words."""

import time
from collections.abc import Sequence

from ifdd_ros.learning.arrays import State
from ifdd_ros.missions.watch import baseline, orders, rules
from ifdd_ros.missions.watch.site import AMPLE, Site
from ifdd_ros.missions.watch.state import (
    FLAT,
    FLYING,
    FULL,
    HOME,
    LEAVE,
    NOW,
    PHASE,
    POST,
    READY,
    REPAIRING,
    RETURNING,
    SWAPPING,
    UNTIL,
    WAITING,
    is_on_post,
    row,
)
from ifdd_ros.settings import Settings


def duration(seconds: float) -> str:
    """Such as 45 s, 3 min 20 s or 1 h 5 min."""
    sign, whole = "-" if seconds <= -0.5 else "", round(abs(seconds))
    if whole < 60:
        return f"{sign}{whole} s"
    large, small = divmod(whole if whole < 3600 else round(whole / 60), 60)
    units = ("min", "s") if whole < 3600 else ("h", "min")
    return f"{sign}{large} {units[0]}" + (f" {small} {units[1]}" if small else "")


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(names[:-1]), names[-1])))


class WatchWords:
    def __init__(self, settings: Settings, site: Site) -> None:
        self.aircraft, self.posts = [one.name for one in settings.aircraft], list(settings.posts)
        self._site = site

    def choice(self, after: State, action: int, wall: float | None = None) -> str:
        """What one aircraft does, from the state that this leads to.

        With `wall`, the seconds since 1970 at that state, times are given by the local clock.
        """
        aircraft, post, verb = orders.parts_of(action)
        name, one = self.aircraft[aircraft], row(aircraft)
        if verb == orders.GO_HOME:
            return f"{name} comes home, as {self._released(after, post)}"
        if verb == orders.SWAP:
            return f"{name} takes the last full pack"
        if verb <= orders.AT_ONCE:
            when = _when(after[one + LEAVE] - after[NOW], wall)
            verb_text = "moves" if after[one + PHASE] == FLYING else "leaves"
            return f"{name} {verb_text} {when} {self._errand(after, aircraft, post)}"
        if after[one + PHASE] == FLYING:
            spare = " as a spare" * baseline.is_relieved(self._site, after, aircraft)
            return f"{name} stays at {self.posts[int(after[one + POST])]}{spare}"
        if after[one + PHASE] == WAITING:
            return f"{name} leaves the last full pack for an aircraft of another kind"
        return f"{name} waits on its pad"

    def _released(self, state: State, post: int) -> str:
        for i, other in enumerate(self.aircraft):
            if state[row(i) + POST] == post and is_on_post(state, row(i)):
                return f"{other} has relieved it at {self.posts[post]}"
        site, manned = self._site, rules.manned(self._site, state)
        if rules.worth_watched(site, manned | 1 << post) == rules.worth_watched(site, manned):
            return f"{self.posts[post]} is of no use without the rest of its chain"
        return f"it is of more use later than at {self.posts[post]} now"

    def job(self, phase: float, post: int, there: bool) -> str:
        """What an aircraft is about, for as long as that lasts."""
        place, crews = self.posts[post], self._site.ground.crews
        if phase == FLYING:
            return f"it holds {place}" if there else f"it is on its way to {place}"
        if phase == READY:
            return "it is not needed yet" if post == HOME else f"it is booked for {place}"
        if phase in (WAITING, SWAPPING):
            lack = "a full pack or the crew" if phase == WAITING else "its swap"
            return f"it waits for {lack}" if crews else "it charges on its dock"
        return {RETURNING: "its sortie is over", REPAIRING: "it needs repair"}.get(int(phase), "")

    def _errand(self, state: State, aircraft: int, post: int) -> str:
        until, name = state[row(aircraft) + UNTIL], self.posts[post]
        others = [
            (state[row(i) + UNTIL], other)
            for i, other in enumerate(self.aircraft)
            if i != aircraft and state[row(i) + POST] == post
        ]
        if not others:
            return f"for {name}"
        ends, other = max(others)
        return f"to {'relieve' if ends < until else 'back up'} {other} at {name}"

    def waiting(self, state: State) -> str:
        """Which posts nobody is booked for, and why; empty if there are none."""
        booked = {state[row(i) + POST] for i in range(len(self.aircraft))}
        bare = [post for post in range(len(self.posts)) if post not in booked]
        if not bare:
            return ""
        names = listing([self.posts[post] for post in bare])
        wanted = sum(1 << post for post in bare)
        able = [row(i) for i in range(len(self.aircraft)) if self._site.serves[i] & wanted]
        return f"{names} {'waits' if len(bare) == 1 else 'wait'}, as {self._lack(state, able)}"

    def _lack(self, state: State, able: Sequence[int]) -> str:
        ground, phases = self._site.ground, [state[one + PHASE] for one in able]
        idle = any(state[one + PHASE] == READY and state[one + POST] == HOME for one in able)
        short = ground.spares != AMPLE and state[FULL] <= 1 and state[FLAT] > 0
        if short and (idle or WAITING in phases):
            return "only one pack is full" if state[FULL] else "no spare pack is full"
        if idle:
            return (
                "the aircraft are kept for other posts"
                if ground.crews
                else "the aircraft are charging"
            )
        if READY in phases:
            return "the ready aircraft are booked for other posts"
        if WAITING in phases:
            return "the crew is busy"
        return "an aircraft is being repaired" if REPAIRING in phases else "no aircraft is ready"


def _when(seconds: float, wall: float | None) -> str:
    if seconds < 1:
        return "now"
    if wall is None:
        return f"in {duration(seconds)}"
    return time.strftime("at %H:%M", time.localtime(wall + seconds))
