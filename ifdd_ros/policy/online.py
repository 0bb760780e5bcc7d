"""The online learner, as the node and replay see it: what flies, and what learns beside it."""

import dataclasses
from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from typing import NamedTuple

from ifdd_ros import jit
from ifdd_ros.learning import step
from ifdd_ros.learning.arrays import Ints
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.missions.catalogue import flyable
from ifdd_ros.missions.flyable import Commands, Rows
from ifdd_ros.policy.agent import GREEDY, Agent
from ifdd_ros.policy.checkpoint import Checkpoint, continuing, descend
from ifdd_ros.policy.frozen import Policy
from ifdd_ros.policy.improver import Improver, count_failures
from ifdd_ros.settings import Settings
from ifdd_ros.settings.handover import with_handover

_SOURCES = {step.GREEDY: "policy", step.EXPLORED: "explore", step.GUIDED: "rule"}
_PATIENCE = 4  # uncovered steps for each zone of the line, before the rule stands in
_CHECK_GROWTH = 2  # a check is worth repeating once the evidence has doubled


class Choice(NamedTuple):
    commands: Commands
    reward: float | None  # of the step that has just ended; None if it was cut
    value: float
    source: str  # policy, rule or explore
    terminal: bool


@dataclass(frozen=True)
class Status:
    steps: int
    features: int
    candidates: int
    budget_reached: bool
    compiled: bool
    promotions: int
    flying: str
    check: str


class OnlineLearner:
    """`control.learning` says how it learns.

    safe: a frozen policy flies, or the rule if there is none. The learner learns from what was
    flown, and the improver decides what flies next. direct: the learner explores and flies, exactly
    as in offline training. off: as safe, but nothing changes.
    """

    def __init__(self, settings: Settings, start: Checkpoint | None, checks: bool = True) -> None:
        """Without `checks`, what flies is never replaced."""
        if start:
            settings = continuing(start, settings)
        settings = with_handover(settings, in_flight=not settings.control.lockstep)
        self.mission, self.notes = flyable(settings.mission), descend(start)
        self.agent = Agent(settings, start.learner if start else None)
        self.settings, control = self.agent.settings, settings.control
        self._learns = control.learning != "off"
        self._direct = control.learning == "direct" and control.policy == "learned"
        self._policy = self._warm(Policy(self.settings, start.policy if start else {}))
        self._previous = start.previous if start else {}
        self._rule = self._warm(Policy(self.settings, {}))
        self._gap, self._patience = 0, _PATIENCE * len(settings.mission.zone_names)
        self._twin = self.agent.twin()
        self._twin.step(self.agent.problem.blank)
        self.agent.compile()
        self._last: Ints | None = None
        self._asked: Commands = ()
        self._observed = dict(self.notes.observed)

        self._improver, self._waiter = Improver(), ThreadPoolExecutor(1, "improver")
        self._pending: Future[Policy | None] | None = None
        self._checks = checks and control.learning == "safe" and jit.ENABLED
        self._check_says = "none yet" if self._checks else "off"
        self._decisions, self._check_at = 0, float(control.check_steps)

    @staticmethod
    def _warm(policy: Policy) -> Policy:
        policy.agent.step(policy.agent.problem.blank, policy.behaviour)
        return policy

    @property
    def flyer(self) -> Policy | None:
        """The frozen policy that commands, or None if the learner itself does."""
        if self._direct:
            return None
        return self._rule if self.settings.control.policy == "rule" else self._policy

    @property
    def stalled(self) -> bool:
        """Whether the policy has left the target uncovered for so long that the rule stands in.

        In states that training never met, a greedy policy can idle on the pads for ever.
        """
        return (
            self._gap >= self._patience and self.flyer is self._policy and bool(self._policy.stored)
        )

    def decide(self, rows: Rows, flown: Sequence[int] | None, lasted: float = 0.0) -> Choice:
        """Start a step. `flown` led here from the last call.

        With None nothing is learned, but failures count for the share of a step that it `lasted`.
        """
        mission, agent = self.mission, self.agent
        last, self._last = self._last, None  # if this call fails, the next one has no last state
        state, taken, reward, terminal = mission.state_of(rows), NONE, None, False
        if last is not None and flown is not None:
            taken = mission.action_of(flown)
            reward, terminal = mission.outcome(last, taken, state)
            terminal = terminal and (self._direct or mission.episodic)
        elif agent.steps and self._decisions:
            agent.end_episode()
        self._decisions += 1
        if self._learns:
            behaviour = agent.exploring if self._direct else GREEDY
            action = agent.step(state, behaviour, taken, reward or 0.0, terminal)
            if last is not None and not self._direct:
                steps = lasted if flown is None else 1.0
                count_failures(self._observed, mission.trials(last, state), steps)
        self._last = None if terminal else state
        if self._checks:
            self._tend_check()
        if self._direct and not terminal:
            source = _SOURCES[agent.learner.counts[step.SOURCE]]
            return Choice(mission.commands_of(action), reward, agent.value, source, False)
        if not self._direct and not mission.episodic:
            obeyed = flown is not None and tuple(flown) == self._asked
            self._gap = 0 if mission.covered(rows) else self._gap + obeyed
        commands, value, source = self._fly(state)
        self._asked = commands
        return Choice(commands, reward, value, source, terminal)

    def redirect(self, rows: Rows) -> Commands:
        """The commands for a state met in mid-step. It learns nothing, and disturbs nothing."""
        return self._fly(self.mission.state_of(rows))[0]

    def _fly(self, state: Ints) -> tuple[Commands, float, str]:
        flyer = self._rule if self.stalled else self.flyer
        agent, behaviour = (flyer.agent, flyer.behaviour) if flyer else (self._twin, GREEDY)
        commands = self.mission.commands_of(agent.step(state, behaviour))
        return (commands, agent.value, "policy") if behaviour == GREEDY else (commands, 0.0, "rule")

    def _tend_check(self) -> None:
        if self._pending is None and self._decisions >= self._check_at:
            every = self.settings.control.check_steps
            self._check_at = max(self._decisions + every, self._decisions * _CHECK_GROWTH)
            self._pending = self._waiter.submit(self._check, self.snapshot(whole=False))
        elif self._pending is not None and self._pending.done():
            self.await_check()

    def _check(self, snapshot: Checkpoint) -> Policy | None:
        found = self._improver.check(snapshot)
        return None if found is None else self._warm(Policy(self.settings, found.policy))

    def await_check(self) -> None:
        """Wait for the check under way, if any, and act on it."""
        pending, self._pending = self._pending, None
        if pending is None:
            return
        if error := pending.exception():
            self._check_says = f"failed: {error}"
        elif better := pending.result():
            self._previous, self._policy = self._policy.stored, better
            self._note(can_roll_back=True, promotions=self.notes.promotions + 1)
            self._check_says = f"a better policy took over at step {self.agent.steps}"
        else:
            self._check_says = f"nothing better by step {self.agent.steps}"

    def rollback(self) -> bool:
        """Fly the previous policy again, and replace it no more until the next start."""
        if not self.notes.can_roll_back or self._direct:
            return False
        self._policy, self._previous = self._warm(Policy(self.settings, self._previous)), {}
        self._note(can_roll_back=False)
        self._checks, self._pending, self._check_says = False, None, "off since the rollback"
        self._improver.stop()
        return True

    def _note(self, **changes: object) -> None:
        self.notes = dataclasses.replace(self.notes, **changes)  # type: ignore[arg-type]

    def snapshot(self, whole: bool = True) -> Checkpoint:
        """A copy that another thread may write out."""
        learner = self.agent.dump(whole) | {"counts": self.agent.learner.counts.copy()}
        policy = self.agent.dump(learning=False) if self._direct else self._policy.stored
        notes = dataclasses.replace(self.notes, observed=dict(self._observed))
        return Checkpoint(self.settings, learner, policy, self._previous, notes=notes)

    def status(self) -> Status:
        features, flyer = self.agent.features, self.flyer
        flying = "the policy" if flyer and flyer.stored else "the rule" if flyer else "the learner"
        return Status(
            self.agent.steps,
            features.feature_count(),
            features.candidate_count(),
            features.is_full(),
            jit.ENABLED,
            self.notes.promotions,
            flying,
            self._check_says,
        )

    def close(self) -> None:
        self._improver.stop()
        self._waiter.shutdown()
