"""What each step of a game says of itself, worked out once its commands have left."""

import math
from typing import Any

from ifdd_ros.explain.explainer import Brief, Explainer
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.goals import Decision
from ifdd_ros.fleet.steps import Steps
from ifdd_ros.policy.online import OnlineLearner

_OPENINGS = {"explore": "exploring: ", "fallback": "the policy failed or was late, so "}
_STALLED = "the policy has left the target uncovered for too long, so "
_MOST_OVERRULED = 3


class StepWords:
    def __init__(self, fleet: Fleet, decider: OnlineLearner) -> None:
        self._fleet, self._decider = fleet, decider
        self._explainer = Explainer(decider.agent)
        self._explainer.compile()

    def on(self, decision: Decision) -> dict[str, Any]:
        """The keys that it adds to the decision's record."""
        steps = self._fleet.mission
        assert isinstance(steps, Steps)
        try:
            why, next_best, margin = self._brief(decision, steps)
        except Exception as error:  # a fleet is never lost for want of words
            why, next_best, margin = f"no explanation: {error!r}", None, None
        if margin is not None and not math.isfinite(margin):
            next_best = margin = None
        overruled = [
            f"{member.view.name}: {reason}"
            for member, reason in zip(self._fleet.members, decision.reasons, strict=True)
            if reason != decision.source
        ]
        more = {
            "why": "; but ".join([why, *overruled[:_MOST_OVERRULED]]),
            "values": decision.details["values"] | {"next_best": next_best, "margin": margin},
            "features": self._decider.agent.features.feature_count(),
        }
        rows = steps.intent[0].tolist()
        return more if rows == decision.state else more | {"plan": rows}

    def _brief(self, decision: Decision, steps: Steps) -> Brief:
        decider, (plan, commands) = self._decider, steps.intent
        self._explainer.agent = decider.flyer.agent if decider.flyer else decider.agent
        state, action = decider.mission.state_of(plan), decider.mission.action_of(commands)
        brief = self._explainer.brief(state, action, decision.source in ("rule", "fallback"))
        opening = _STALLED if decider.stalled else _OPENINGS.get(decision.source)
        return brief._replace(words=opening + brief.words) if opening else brief
