"""What a kit covers, what limits it, and what one more of each thing would give."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.experiments.watch_kits import Kit, ranked, with_endurance, with_kit
from ifdd_ros.experiments.watch_trials import Outcome, Submit, Trial, ceiling_of, preview
from ifdd_ros.missions.watch.site import Site, full_stay
from ifdd_ros.settings import Settings

__all__ = ["options_of", "plan", "preview"]

WORTHWHILE = 0.003  # of coverage; a smaller gain is lost in the luck
_EFFORT = 0.2  # of the usual training, for an option that goes on from the kit's own policy
_LONGER = 1.1


class Option(NamedTuple):
    eases: str  # the limit
    change: str
    settings: Settings


def options_of(settings: Settings) -> list[Option]:
    """But for those that the site has no room for."""
    options = []
    for eases, change, kit in _one_more(settings):
        with contextlib.suppress(InputError):
            Site.of(changed := with_kit(settings, kit))
            options.append(Option(eases, change, changed))
    longer = f"{_LONGER - 1:.0%} more endurance"
    with contextlib.suppress(InputError):
        options.append(Option("range", longer, with_endurance(settings, _LONGER)))
    return options


def _one_more(settings: Settings) -> Iterator[tuple[str, str, Kit]]:
    kit, like = Kit.of(settings), settings.aircraft[ranked(settings)[0]].name
    own = "dock" if settings.ground.docks else "pack"
    more = kit._replace(aircraft=kit.aircraft + 1)
    yield "aircraft", f"one more aircraft like {like}, with its {own}", more
    if settings.ground.docks:
        return
    if kit.spares is not None:
        pack = kit._replace(spares=kit.spares + 1)
        yield "packs", "one more pack", pack
        if kit.chargers is not None:
            yield "chargers", "one more charger", kit._replace(chargers=kit.chargers + 1)
    if kit.crews < kit.aircraft:
        yield "crew", "one more crew", kit._replace(crews=kit.crews + 1)


def plan(
    settings: Settings, options: list[Option], submit: Submit, report: Callable[[int], None]
) -> dict[str, Any]:
    """`report` is told of each run that ends: one for the kit, and one an option."""

    def start(trial: Trial) -> Callable[[], Outcome]:
        future = submit(trial)
        future.add_done_callback(lambda _: report(1))
        return future.result

    own = start(Trial(settings))
    # With another aircraft the features differ, so that policy is learned from nothing.
    runs = {one.eases: start(Trial(one.settings)) for one in options if one.eases == "aircraft"}
    base = own()
    for one in options:
        if one.eases not in runs:
            runs[one.eases] = start(Trial(one.settings, _EFFORT, base.trained))
    rows: list[dict[str, Any]] = []
    for one in options:
        outcome = runs[one.eases]()
        best = outcome if outcome.coverage > base.coverage else base  # it could stay in the truck
        row = {"change": one.change, "eases": one.eases, "gain": best.coverage - base.coverage}
        rows.append(row | {key: best.policy[key] for key in ("coverage", "longest_gap_seconds")})
    rows.sort(key=lambda row: -row["gain"])
    away = transit_share(settings)
    found = {"stopwatch": base.stopwatch, "ceiling": ceiling_of(settings), "transit_share": away}
    return base.policy | found | {"limit": _limit(rows, away), "options": rows}


def _limit(options: list[dict[str, Any]], transit: float) -> str:
    """It is range where most of a sortie is the way there and back, or where no more kit helps."""
    helps = [one for one in options if one["eases"] != "range" and one["gain"] >= WORTHWHILE]
    return str(helps[0]["eases"]) if helps and transit < 0.5 else "range"


def transit_share(settings: Settings) -> float:
    """How much of a sortie goes on the way there and back, for each post's best aircraft."""
    site = Site.of(settings)
    endurance, posts = (1 - site.reserve) / site.drain, range(len(site.worth))
    on_post = [max(full_stay(site, i, p) / most for i, most in enumerate(endurance)) for p in posts]
    return float(1 - np.dot(site.worth, on_post))
