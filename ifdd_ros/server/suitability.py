"""A patrol's policy that was trained with no site, scored for this one before it flies."""

import dataclasses

from ifdd_ros import jit
from ifdd_ros.learning.arrays import Floats, Stored
from ifdd_ros.policy import scoring
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.frozen import Policy
from ifdd_ros.settings import Settings
from ifdd_ros.settings.handover import with_handover

_STEPS_UNCOMPILED = 300


def is_siteless(start: Checkpoint, settings: Settings) -> bool:
    """It took handovers to be free, and here each leaves a post empty for a while."""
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
