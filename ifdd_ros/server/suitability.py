"""Whether a mission file can be flown, on its contents alone, and whether a policy suits it."""

import dataclasses
from collections.abc import Iterator

from ifdd_ros import jit
from ifdd_ros.errors import InputError
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.learning.arrays import Floats, Stored
from ifdd_ros.policy import scoring
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.frozen import Policy
from ifdd_ros.settings import Settings
from ifdd_ros.settings.handover import with_handover

_STEPS_UNCOMPILED = 300


def require_flyable(settings: Settings) -> None:
    """Refuse all that `check` would. A file with no site in it is a game, and passes."""
    if settings.zones or settings.posts:
        for words in refusals(Fleet(settings)):
            raise InputError(words)
        require_safe(settings)


def refusals(fleet: Fleet) -> Iterator[str]:
    """Each begins with its key. What is worse still does not even make a Fleet."""
    site, control = fleet.site, fleet.site.settings.control
    if site.settings.posts:
        yield from _unreachable_posts(fleet)
        return
    names = site.settings.mission.zone_names
    for start, end in () if control.lockstep else site.settings.mission.legs:
        metres = site.distance(site.places[names[end]].centre, names[start])
        if metres > control.cruise_speed * control.step_seconds:
            yield (
                f"zones.{names[end]}: too far for one step: {metres:.0f} m from {names[start]} "
                f"take {metres / control.cruise_speed:.3g} s at control.cruise_speed "
                f"{control.cruise_speed:g} m/s, and a step lasts {control.step_seconds:g} s"
            )


def _unreachable_posts(fleet: Fleet) -> Iterator[str]:
    from ifdd_ros.missions.watch.site import Site

    try:
        Site.of(fleet.site.settings)
    except InputError as error:
        yield str(error)
        return
    for name in fleet.site.places:
        if not any(member.can_serve(fleet.site, name) for member in fleet.members):
            yield f"posts.{name}: no aircraft could watch it and get home"


def require_safe(settings: Settings, policy: Checkpoint | None = None) -> None:
    for unsafe, cause in (
        (settings.control.learning == "direct", "control.learning: direct explores"),
        (settings.control.lockstep, "control.lockstep: waits for ever on a silent aircraft"),
        (not settings.learner.guard, "learner.guard: false lets an aircraft run dry"),
        (
            policy and not policy.settings.learner.guard,
            "policy: it was trained with learner.guard off",
        ),
    ):
        if unsafe and not settings.simulation.enabled:
            raise InputError(f"{cause}, so it is refused outside the simulation")


def is_siteless(start: Checkpoint, settings: Settings) -> bool:
    """The policy took handovers to be free, and here each leaves a post empty for a while."""
    wanted = with_handover(settings).learner.handover
    return bool(wanted and start.policy and not start.settings.learner.handover)


def suited(start: Checkpoint, settings: Settings) -> tuple[Checkpoint, str]:
    """With this site's toll on handovers, and the rule in its place unless it beats that."""
    handover = with_handover(settings).learner.handover
    learner = dataclasses.replace(start.settings.learner, handover=handover)
    tolled = dataclasses.replace(settings, learner=learner)
    mission, episodes = settings.mission, scoring.validation_episodes(settings.mission)
    if not jit.ENABLED:
        steps = min(mission.episode_steps, _STEPS_UNCOMPILED)
        mission, episodes = dataclasses.replace(mission, episode_steps=steps), 2

    def score(stored: Stored) -> Floats:
        policy = Policy(tolled, stored)
        return scoring.returns(policy.agent, mission, episodes, 0, "site", policy.behaviour)

    gain = scoring.Estimate.of(score(start.policy) - score({}))
    better = gain.mean > 2 * gain.std_error
    amended = dataclasses.replace(
        start,
        settings=dataclasses.replace(start.settings, learner=learner),
        policy=start.policy if better else {},
    )
    flies = (
        "it still beats the rule, and flies"
        if better
        else "it does not beat the rule, which flies instead"
    )
    return amended, f"was trained with no site. Scored for this one, {flies}; train with this file"
