"""What each decision says of itself, worked out between ticks, once its commands have left."""

import contextlib
import math
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.explain.explainer import Brief, Explainer
from ifdd_ros.fleet.latency import Latency, Window
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.orders import Decision
from ifdd_ros.learning.arrays import Stored
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.online import OnlineLearner

POLICY_FILE = "policy-{step}.npz"  # in a recording: what flew from that step on
_OPENINGS = {"explore": "exploring: ", "fallback": "the policy failed or was late, so "}
_STALLED = "the policy has left the target uncovered for too long, so "
_MOST_OVERRULED = 3


class Commentary:
    def __init__(
        self, fleet: Fleet, pilot: OnlineLearner, latency: Latency, bag: Path | None
    ) -> None:
        """Each policy that takes over is kept in `bag`, so that `explain` finds what flew."""
        self._fleet, self._pilot, self._latency, self._bag = fleet, pilot, latency, bag
        self.seconds = Window()  # that each took
        self._flyer = pilot.flyer
        self._explainer = Explainer(pilot.agent)
        self._explainer.compile()
        self._writer = ThreadPoolExecutor(1, "policies")

    def on(self, decision: Decision) -> dict[str, Any]:
        """The keys that it adds to the decision's record."""
        began = time.monotonic()
        pilot, latency, (plan, _) = self._pilot, self._latency, self._fleet.intent
        if pilot.flyer is not self._flyer:
            self._flyer = pilot.flyer
            self._keep(decision.step, pilot.flyer.stored if pilot.flyer else {})
        try:
            why, next_best, margin = self._brief(decision)
        except Exception as error:  # a fleet is never lost for want of words
            why, next_best, margin = f"no explanation: {error!r}", None, None
        if margin is not None and not math.isfinite(margin):
            next_best = margin = None
        overruled = [
            f"{one.name}: {reason}"
            for one, reason in zip(self._fleet.aircraft, decision.reasons, strict=True)
            if reason != decision.source
        ]
        slowest, latency.slowest = latency.slowest, 0.0
        more = {
            "why": "; but ".join([why, *overruled[:_MOST_OVERRULED]]),
            "values": decision.values | {"next_best": next_best, "margin": margin},
            "features": pilot.agent.features.feature_count(),
            "timing": {
                "decide_us": round(self._fleet.decide_seconds * 1e6),
                "slowest_tick_us": round(slowest * 1e6),
                "missed_deadlines": latency.missed,
            },
        }
        rows = plan.tolist()
        self.seconds.add(time.monotonic() - began)
        return more if rows == decision.state else more | {"plan": rows}

    def _brief(self, decision: Decision) -> Brief:
        pilot, (plan, commands) = self._pilot, self._fleet.intent
        self._explainer.agent = self._flyer.agent if self._flyer else pilot.agent
        state, action = pilot.mission.state_of(plan), pilot.mission.action_of(commands)
        brief = self._explainer.brief(state, action, decision.source in ("rule", "fallback"))
        opening = _STALLED if pilot.stalled else _OPENINGS.get(decision.source)
        return brief._replace(words=opening + brief.words) if opening else brief

    def _keep(self, step: int, policy: Stored) -> None:
        def write(path: Path) -> None:
            with contextlib.suppress(InputError):  # the recorder reports a full disk
                checkpoint.save(Checkpoint(self._pilot.settings, {}, policy), path)

        if self._bag:
            self._writer.submit(write, self._bag / POLICY_FILE.format(step=step))

    def close(self) -> None:
        if self._flyer is None and self._fleet.steps:  # the learner flew: keep where it got to
            self._keep(self._fleet.steps, self._pilot.agent.dump(learning=False))
        self._writer.shutdown()
