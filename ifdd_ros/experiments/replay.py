"""Learning from a logged mission, and judging the result before handing it back."""

import dataclasses
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from ifdd_ros.experiments.evaluate import Score, evaluate
from ifdd_ros.experiments.transitions import Transitions
from ifdd_ros.learning import batch
from ifdd_ros.learning.arrays import Stored
from ifdd_ros.logs.steps import Step
from ifdd_ros.policy import improver, scoring
from ifdd_ros.policy.agent import Agent
from ifdd_ros.policy.checkpoint import Checkpoint, continuing, descend
from ifdd_ros.policy.online import OnlineLearner
from ifdd_ros.settings import Settings
from ifdd_ros.settings.handover import with_handover

LEAST_TO_PRACTISE = 100  # steps; fewer say too little about the site to practise for it


def learn_online(
    settings: Settings, start: Checkpoint | None, steps: Iterable[Step], seen: Transitions
) -> Checkpoint:
    """The same calls, in the same order, that the policy server makes."""
    if settings.control.learning == "off":
        settings = settings.overridden(["control.learning=safe"])
    decider = OnlineLearner(settings, start, checks=False)
    try:
        for step in steps:
            decider.decide(step.state, step.flown)
            seen.add(step)
        return decider.snapshot()
    finally:
        decider.close()


def learn_in_batch(
    settings: Settings,
    start: Checkpoint | None,
    seen: Transitions,
    plan: batch.Plan,
    report: Callable[[int], None] = lambda _: None,
) -> Checkpoint:
    """LSPI and batch iFDD⁺. More features are not always better, so the best round is kept."""
    # What flew is the surer start: the latest weights of a checkpoint may be unchecked.
    stored = (start.policy or start.learner) if start else None
    settings = continuing(start, settings) if start else settings
    agent = Agent(with_handover(settings, in_flight=not settings.control.lockstep), stored)
    mission = improver.as_observed(agent.settings, seen.observed).mission
    episodes = max(scoring.validation_episodes(mission) // 2, 2)
    best, best_return = agent.dump(), -np.inf
    for _ in batch.fit(agent.learner, seen.samples(), plan):
        returns = scoring.returns(agent, mission, episodes, settings.learner.seed, "validation")
        if returns.mean() > best_return:
            best, best_return = agent.dump(), returns.mean()
        report(1)
    return Checkpoint(agent.settings, best, {}, notes=descend(start))


@dataclass(frozen=True)
class Outcome:
    checkpoint: Checkpoint
    # Of the policy "before", of what was learned from the "log" alone, and of the one that has
    # "practised" in simulation. All have the same luck, at the failure rates observed.
    scores: dict[str, Score]
    kept: str
    by_the_file: dict[str, Score]  # "before" and the one kept, at the mission file's own rates


def judge(learned: Checkpoint, start: Checkpoint | None, seen: Transitions) -> Outcome:
    """The new weights fly only if they clearly beat what flew before; the rule, if nothing did."""
    totals = dict(start.notes.observed) if start else {}
    for name, (hits, trials) in seen.observed.items():
        earlier = totals.get(name, (0.0, 0.0))
        totals[name] = earlier[0] + hits, earlier[1] + trials
    world, seed = improver.as_observed(learned.settings, totals), learned.settings.learner.seed
    episodes = scoring.validation_episodes(world.mission)
    before = start.policy if start else {}
    policies: dict[str, Stored] = {
        "before": before,
        "log": Agent(world, learned.learner).dump(learning=False),
    }
    if world.control.rehearse and len(seen.times) >= LEAST_TO_PRACTISE:
        policies["practised"] = improver.rehearsed(world, before or learned.learner, seed)
    scores = {name: evaluate(world, policy, episodes, seed) for name, policy in policies.items()}
    best = max(scores, key=lambda name: scores[name]["net_return"].mean)
    wins = improver.takes_over(*(scores[name].samples["net_return"] for name in (best, "before")))
    kept = best if wins else "before"
    notes = dataclasses.replace(learned.notes, observed=totals)
    previous, by_the_file = start.previous if start else {}, {}
    if kept != "before":
        previous = before
        notes = dataclasses.replace(
            notes,
            can_roll_back=True,
            promotions=notes.promotions + 1,
            policy_steps=Agent(world, learned.learner).steps,
        )
        by_the_file = {
            name: evaluate(learned.settings, policies[name], episodes, seed)
            for name in ("before", kept)
        }
    result = dataclasses.replace(learned, policy=policies[kept], previous=previous, notes=notes)
    return Outcome(result, scores, kept, by_the_file)
