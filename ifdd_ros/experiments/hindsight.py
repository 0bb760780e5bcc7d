"""One step of a log, explained by the very policy that flew it."""

import math
from collections.abc import Mapping
from contextlib import closing
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.explain.explainer import Explainer
from ifdd_ros.explain.explanation import Explanation
from ifdd_ros.fleet.policies import load_for
from ifdd_ros.logs.mission import LoggedMission
from ifdd_ros.logs.policies import policy_file, start_file
from ifdd_ros.logs.steps import Step
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.agent import GREEDY
from ifdd_ros.policy.frozen import Policy
from ifdd_ros.policy.online import OnlineLearner

_LOST = "the policy that flew step {} is not in the recording's folder: name one with --policy"


def find_step(
    mission: LoggedMission, number: int, decider: OnlineLearner | None = None
) -> tuple[Step, Any]:
    """With a decider, which relives every step up to this one, also its last choice."""
    numbers: list[int] = []  # the first and the last
    for step in mission.steps():
        choice = decider and decider.decide(step.state, step.flown)
        if step.record["step"] == number:
            return step, choice
        numbers[1:] = [step.record["step"]]
    held = f"steps {numbers[0]} to {numbers[-1]}" if numbers else "no step"
    raise InputError(f"--step {number}: not in the log, which has {held}")


def explain_step(
    mission: LoggedMission, number: int, given: Policy | None, instead: Mapping[str, str]
) -> tuple[Step, Explanation]:
    """By `given`, if there is one: what it would have done."""
    settings, log = mission.settings, mission.logs[0]
    if given is None and not mission.from_decisions:
        raise InputError("these logs hold no decision of ours: --policy FILE says what it would do")
    control = settings.control
    if given is None and control.learning == "direct" and control.policy == "learned":
        return _relive(mission, number, instead)
    step, _ = find_step(mission, number)
    rows, policy = step.record.get("plan", step.state), given
    if policy is None:
        path = policy_file(log, number) if step.record.get("source") == "policy" else None
        loaded = load_for(path, settings) if path else None
        policy = Policy(loaded.settings, loaded.policy) if loaded else Policy(settings, {})
    explainer = Explainer(policy.agent, settings)
    state = explainer.wording.state_of(rows)
    action = policy.agent.step(state, policy.behaviour)
    explanation = explainer.explain(state, action, policy.behaviour != GREEDY, instead)
    return step, explanation if given else _checked(step, explanation)


def _relive(
    mission: LoggedMission, number: int, instead: Mapping[str, str]
) -> tuple[Step, Explanation]:
    """A learner that flies changes at every step, but the same steps make the same learner."""
    path = start_file(mission.logs[0])
    start = checkpoint.load(path) if path else None
    with closing(OnlineLearner(mission.settings, start, checks=False)) as decider:
        step, choice = find_step(mission, number, decider)
        rows, source = step.record.get("plan"), step.record.get("source")
        commands = decider.redirect(rows) if rows else choice.commands
        state, explainer = decider.mission.state_of(rows or step.state), Explainer(decider.agent)
        action = decider.mission.action_of(commands)
        if source == "fallback":
            action = decider.agent.problem.task.suggest(state)
        explanation = explainer.explain(state, action, source in ("rule", "fallback"), instead)
    return step, _checked(step, explanation)


def _checked(step: Step, explanation: Explanation) -> Explanation:
    """The recorded values vouch for the policy: another one's reasons would be a fiction."""
    values = step.record.get("values")
    values = values if isinstance(values, dict) else {}
    known = [values.get("next_best"), values.get("margin")]
    value = None if "plan" in step.record else values.get("chosen")
    if all(isinstance(part, float) for part in known):
        value = sum(known)  # type: ignore[arg-type]
    if step.record.get("source") in ("policy", "explore") and (
        explanation.value is None
        or (isinstance(value, float) and not math.isclose(value, explanation.value, abs_tol=1e-6))
    ):
        raise InputError(_LOST.format(step.record["step"]))
    return explanation
