"""A watch's mission file as numbers: how long each leg takes, and what the kit can do."""

from typing import NamedTuple

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Floats, Ints
from ifdd_ros.missions.watch.guard import SURGE, spare_seconds
from ifdd_ros.missions.watch.legs import Legs
from ifdd_ros.missions.watch.state import HOME
from ifdd_ros.settings import Settings
from ifdd_ros.settings.watch import chain

AMPLE = -1  # as a number of spare packs
_REACTION = 5.0  # seconds before the guard's limit at which an aircraft turns for home


class Ground(NamedTuple):
    spares: int  # packs beyond those in the aircraft, or AMPLE
    chargers: int
    crews: int  # 0 with docks
    charge: float  # seconds from the reserve to full
    repair: float

    @staticmethod
    def of(settings: Settings) -> "Ground":
        ground = settings.ground
        packs = None if ground.docks else ground.packs
        return Ground(
            spares=AMPLE if packs is None else packs - len(settings.aircraft),
            chargers=ground.chargers or packs or 1,
            crews=0 if ground.docks else ground.crews,
            charge=60.0 * ground.charge_minutes,
            repair=60.0 * ground.repair_minutes,
        )


class Site(NamedTuple):
    """In flight, `legs`, `drain` and `turnaround` are overwritten with what is measured."""

    legs: Floats  # seconds, by aircraft, from and to; home is last
    drain: Floats  # of each aircraft, a second
    turnaround: Floats
    reserve: Floats
    kind: Ints  # the first aircraft that is like it
    serves: Ints  # a bit for each post that it can serve
    worth: Floats  # of each post; they add up to 1
    needs: Ints  # a bit for the post itself, and for each relay that it needs
    ground: Ground
    surge: float
    sortie: float  # the mean endurance, by which other times are scaled

    @staticmethod
    def of(settings: Settings, legs: Legs | None = None, checked: bool = True) -> "Site":
        """If `checked`, it refuses a site with a post that cannot be held."""
        legs, fleet, names = legs or Legs(settings), settings.performances(), list(settings.posts)
        watchers = [one.can_watch for one in settings.aircraft]
        kinds = list(zip(fleet, watchers, strict=True))
        worth = np.array([post.worth for post in settings.posts.values()], np.float64)
        relays = sum(1 << int(post) for post in np.flatnonzero(worth == 0))
        chains = [chain(settings.posts, name) for name in names]
        site = Site(
            legs=np.array(
                [legs.seconds(i, a, settings.wind.velocity) for i, a in enumerate(fleet)]
            ),
            drain=np.array([able.drain for able in fleet]),
            turnaround=np.full(len(fleet), 60.0 * settings.ground.turnaround_minutes),
            reserve=np.array([able.reserve for able in fleet], np.float64),
            kind=np.array([kinds.index(kind) for kind in kinds], np.int64),
            serves=np.array([2 ** len(names) - 1 if w else relays for w in watchers], np.int64),
            worth=worth / worth.sum(),
            needs=np.array([sum(1 << names.index(n) for n in c) for c in chains], np.int64),
            ground=Ground.of(settings),
            surge=SURGE,
            sortie=float(np.mean([able.endurance for able in fleet])),
        )
        for post, name in enumerate(names if checked else ()):
            _require_reach(site, post, name)
            if len(chains[post]) > len(fleet):
                raise InputError(
                    f"posts.{name}.via: with its relays it needs {len(chains[post])} aircraft at "
                    f"once, and there are {len(fleet)}"
                )
        return site


@inlined
def stay(site: Site, aircraft: int, charge: float, drain: float, post: int) -> float:
    """How long the guard lets it stay, if it arrives at the post with this charge."""
    way_home = site.legs[aircraft, post, HOME]
    return spare_seconds(charge, drain, way_home, site.reserve[aircraft], site.surge) - _REACTION


@inlined
def least_stay(site: Site, aircraft: int) -> float:
    """No sortie is worth flying for less time on the post than this."""
    return float(min(120.0, 0.1 * (1 - site.reserve[aircraft]) / site.drain[aircraft]))


def full_stay(site: Site, aircraft: int, post: int) -> float:
    """The seconds on the post that a full pack gives, or 0 if that is no sortie."""
    drain = float(site.drain[aircraft])
    seconds = stay(site, aircraft, 1 - drain * site.legs[aircraft, HOME, post], drain, post)
    useful = site.serves[aircraft] >> post & 1 and seconds > least_stay(site, aircraft)
    return float(seconds) if useful else 0.0


def _require_reach(site: Site, post: int, name: str) -> None:
    able = np.flatnonzero(site.serves >> post & 1).tolist()
    if any(full_stay(site, aircraft, post) for aircraft in able):
        return
    there_and_back = site.legs[:, HOME, post] + site.legs[:, post, HOME]
    endurance = (1 - site.reserve) / site.drain
    best = min(able, key=lambda aircraft: there_and_back[aircraft] / endurance[aircraft])
    raise InputError(
        f"posts.{name}: out of reach: there and back takes {there_and_back[best] / 60:.1f} of "
        f"{endurance[best] / 60:.3g} endurance_minutes, so the guard leaves no useful time there"
    )
