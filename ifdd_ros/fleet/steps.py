"""The papers' missions in flight: decide once a step, and learn only from clean steps."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Protocol

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.game import Game, Rows
from ifdd_ros.fleet.goals import Commands, Decision, Goal
from ifdd_ros.fleet.mission import Outlook, Say, Tally
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.view import Standing, View
from ifdd_ros.missions.pst.rules import ABSENT
from ifdd_ros.settings import Settings
from ifdd_ros.vehicle.phase import Phase

_EPSILON = 1e-6  # of a step; a sum of tick periods is not exact


class Choice(Protocol):
    @property
    def commands(self) -> Commands: ...
    @property
    def reward(self) -> float | None: ...
    @property
    def value(self) -> float: ...
    @property
    def source(self) -> str: ...
    @property
    def terminal(self) -> bool: ...


class Decider(Protocol):
    """An OnlineLearner, or a stand-in that only collects transitions."""

    def decide(self, rows: Rows, flown: Commands | None, lasted: float) -> Choice: ...
    def redirect(self, rows: Rows) -> Commands: ...


class _Seen(NamedTuple):
    """What about an aircraft can end a step."""

    out: bool
    recalled: bool
    motor: bool | None
    camera: bool | None

    @staticmethod
    def of(view: View) -> "_Seen":
        return _Seen(bool(view.out), bool(view.recall), view.estimate.motor, view.estimate.camera)


@dataclass
class _Step:
    began: float
    ends: float
    state: Rows
    plan: Rows  # the state as the policy was shown it
    commands: Commands  # before any was overruled
    standing: Standing
    seen: list[_Seen]
    parked: list[bool]  # told to stay where packs are changed
    cut: str  # why it will not be learned


class Steps:
    def __init__(
        self, settings: Settings, game: Game, decider: Decider | None, tally: Tally, say: Say
    ) -> None:
        """With no decider the rule flies."""
        self.channels, self.decider = game.channels, decider
        self._game, self._tally, self._say = game, tally, say
        self._control, self._rule_name = settings.control, settings.mission.rule_name
        self._step: _Step | None = None

    @property
    def due(self) -> float:
        if self._step is None or self._control.lockstep:
            return -math.inf
        return self._step.ends - _EPSILON * self._control.step_seconds

    @property
    def intent(self) -> tuple[Rows, Commands]:
        """The state that the policy was last shown, and its commands before any was overruled."""
        assert self._step
        return self._step.plan, self._step.commands

    def restart(self) -> None:
        self._step = None

    def change_site(self, site: Site, following: bool) -> None:
        raise InputError("only a watch has posts")

    def service(self, index: int, view: View) -> Phase | None:
        return Phase.SWAP if self._game.needs_pack(index, view) else None

    def outlook(self, index: int, view: View, now: float) -> Outlook:
        return Outlook(service=self.service(index, view))

    def forecast(self, now: float) -> dict[str, Any]:
        return {}

    def news(self, views: Sequence[View], standing: Standing, now: float) -> str:
        step, news = self._step, ""
        if step is None:
            return ""
        for index, view in enumerate(views):
            before, estimate = step.seen[index], view.estimate
            if (bool(view.out), bool(view.recall), estimate.motor, estimate.camera) != before:
                step.seen[index] = _Seen.of(view)
                news = self._change(step, index, views, before) or news
        if standing != step.standing:
            news = f"the operator ordered {standing}"
        return news if self._control.mode == "command" else ""

    def _change(self, step: _Step, index: int, views: Sequence[View], before: _Seen) -> str:
        view, after = views[index], step.seen[index]
        if after.out != before.out:
            if step.parked[index]:  # a pack swap lands, disarms or silences it
                return ""
            change = f"{view.name}: {view.out or 'it is back'}"
            step.cut = step.cut or change
            return change
        if after.recalled and not before.recalled:
            return f"{view.name}: {view.recall}"
        parts = zip(("motor", "camera"), before[2:], after[2:], strict=True)
        failed = " and ".join(
            part for part, worked, works in parts if works is False and worked is not False
        )
        if not failed or step.standing != "fly" or self._control.lockstep:
            return ""
        # A fault that changes nobody's command lets the step run on, and be learned.
        unmoved = self._redirect(self._game.with_faults(step.plan, views)) == step.commands
        return "" if unmoved else f"{view.name}: its {failed} failed"

    def decide(
        self, views: Sequence[View], standing: Standing, now: float, news: str
    ) -> tuple[list[Goal], Decision]:
        game, last, tally, seconds = self._game, self._step, self._tally, self._control.step_seconds
        start, cut = self._ending(last, now, news)
        state, flaw = game.state(views, now)
        cut, flown = cut or flaw, None
        if last and not (cut := cut or self._break(last, state, views)):
            flown = game.flown(last.state, state)
            cut = "" if flown else game.unflown
        plan = game.plan(state, views)
        lasted = 1 + (now - last.ends) / seconds if last else 0.0
        choice, commands, source = self._choose(state, flown, lasted, plan)
        wishes = game.wishes(plan, commands, source, views, standing)
        if choice and choice.terminal:
            flaw = flaw or "the episode ended"
        if standing != "fly":
            flaw = flaw or f"the operator ordered {standing}"
        seen = [_Seen.of(view) for view in views]
        parked = [
            not view.out and view.where.on_pad and wish.place == view.where.zone == game.home
            for view, wish in zip(views, wishes, strict=True)
        ]
        self._step = _Step(
            now, start + seconds, state, plan, commands, standing, seen, parked, flaw
        )
        details = {
            "values": {"chosen": choice.value if choice and math.isfinite(choice.value) else None},
            "terminal": bool(choice and choice.terminal),
            "rollback": tally.rolled_back,
        }
        decision = Decision(
            *(tally.steps, now, state.tolist(), [], [], [], source, game.covered(state)),
            *(flown, cut or None, choice.reward if choice else None, details),
        )
        tally.steps, tally.learned = tally.steps + 1, tally.learned + (not cut)
        tally.rolled_back, tally.source = False, source
        return wishes, decision

    def _ending(self, step: _Step | None, now: float, news: str) -> tuple[float, str]:
        """When the next step counts from, and why the last is not to be learned."""
        control = self._control
        if step is None:
            return now, "the first step"
        if now < self.due:
            return now, f"interrupted: {news}"
        if now - step.ends > max(control.step_seconds / 4, 2 / control.rate_hz):
            return now, "the step overran"
        on_time = now - step.ends < control.step_seconds and not control.lockstep
        return step.ends if on_time else now, step.cut  # so that the steps do not drift

    @staticmethod
    def _break(last: _Step, state: Rows, views: Sequence[View]) -> str:
        """One that is out for a whole step takes nothing from what the others have to teach."""
        for view, before, after in zip(views, last.state[:, 0], state[:, 0], strict=False):
            if (before == ABSENT) != (after == ABSENT):
                return f"{view.name}: {view.out or 'it is back'}"
            if after != ABSENT and view.jolted > last.began:
                return f"{view.name}: its charge leapt"
        return f"{views[0].name}: {views[0].out}" if all(view.out for view in views) else ""

    def _choose(
        self, state: Rows, flown: Commands | None, lasted: float, plan: Rows
    ) -> tuple[Choice | None, Commands, str]:
        """The decider's commands, or the rule's if the decider fails or answers late."""
        if self.decider is None:
            return None, self._game.rule(plan), "rule"
        began, choice, tally = time.perf_counter(), None, self._tally
        try:
            choice = self.decider.decide(state, flown, lasted)
            commands = choice.commands if plan is state else self.decider.redirect(plan)
            tally.decide_seconds = time.perf_counter() - began
            if self._control.lockstep or tally.decide_seconds <= self._control.decide_seconds:
                return choice, commands, choice.source
            cause = f"took {tally.decide_seconds * 1e3:.0f} ms"
        except Exception as error:  # whatever the learner does, the fleet must fly
            cause = f"failed: {error!r}"
        tally.fallbacks += 1
        self._say(True, f"the policy {cause}; the {self._rule_name} flies this step")
        return choice, self._game.rule(plan), "fallback"

    def _redirect(self, plan: Rows) -> Commands | None:
        try:
            return self.decider.redirect(plan) if self.decider else self._game.rule(plan)
        except Exception:  # the decision that follows will meet it again, and say so
            return None
