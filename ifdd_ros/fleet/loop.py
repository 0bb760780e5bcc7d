"""The step loop: watch on every tick, decide once a step, and learn only from clean steps."""

import math
import time
from collections import deque
from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any, NamedTuple

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.aircraft import Tracker
from ifdd_ros.fleet.channel import Channel
from ifdd_ros.fleet.locator import REJOINING
from ifdd_ros.fleet.old_patrol import PatrolDispatcher
from ifdd_ros.fleet.old_rescue import RescueDispatcher
from ifdd_ros.fleet.orders import (
    Choice,
    Commands,
    Decider,
    Decision,
    Dispatcher,
    Order,
    Rows,
    Standing,
)
from ifdd_ros.fleet.site import Site
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.schema import nearest

_EPSILON = 1e-6  # of a step; a sum of tick periods is not exact
_REORDERING = 1e-7  # seconds of rounding, which are no rewind
_BLIND_SECONDS = 10.0
_MAX_EVENTS = 1000
_DISPATCHERS: dict[str, Callable[[Settings, Site, list[Tracker]], Dispatcher]] = {
    "pst": PatrolDispatcher,
    "psm": PatrolDispatcher,
    "rescue": RescueDispatcher,
}


class Topic(NamedTuple):
    type: str
    shared: bool  # a message may be about something else, so the latest one is not enough


class Event(NamedTuple):
    warning: bool
    text: str


@dataclass
class _Step:
    due: float
    state: Rows
    plan: Rows
    commands: Commands
    cut: str  # why it will not be learned


class Fleet:
    """`receive` messages and `tick`; then publish `orders`. Times are seconds on one clock."""

    def __init__(
        self, settings: Settings, pilot: Decider | None, ignored: Collection[str] = ()
    ) -> None:
        """With no pilot the rule flies. `ignored` are mode topics that cannot be listened to."""
        if settings.mission.name not in _DISPATCHERS:
            raise InputError(f"mission.name: {settings.mission.name} is not flown by aircraft")
        self.site = Site(settings)
        self.standing: Standing = "fly"
        self.out: dict[str, str] = {}  # aircraft held out of the mission, and why
        self.events: deque[Event] = deque(maxlen=_MAX_EVENTS)
        self.steps = self.learned = self.fallbacks = 0
        self.decide_seconds = 0.0  # what the pilot took over the last decision
        self.rolled_back = False
        self._settings, self._control = settings, settings.control
        self.pilot, self._ignored = pilot, ignored
        self._commanding = settings.control.mode == "command"
        self._rejoin_seconds = min(self._control.stale_seconds, self._control.step_seconds / 4)
        self.new_episode()
        self.topics: dict[str, Topic] = {}
        for topic, channels in self._routes.items():
            if len({channel.type for channel in channels}) > 1:
                raise InputError(f"aircraft: {topic} is given two different types")
            shared = any(topic in one.shared for one in self.aircraft)
            self.topics[topic] = Topic(channels[0].type, shared)

    def new_episode(self) -> None:
        """Forget every reading, as when the clock goes back. The operator's orders stand."""
        count = len(self._settings.aircraft)
        self.aircraft = [Tracker(self._settings, self.site, i, self._ignored) for i in range(count)]
        self.orders = [Order(None, None, None, "waiting for the fleet")] * count
        self.away = ["nothing has been heard"] * count
        dispatcher = _DISPATCHERS[self._settings.mission.name]
        self._dispatcher = dispatcher(self._settings, self.site, self.aircraft)
        self.channels = self._dispatcher.channels  # those that belong to no aircraft
        self._routes: dict[str, list[Channel[Any]]] = {}
        for channel in [c for one in self.aircraft for c in one.channels] + self.channels:
            self._routes.setdefault(channel.topic, []).append(channel)
        self._step: _Step | None = None
        self._health = [(True, True)] * count
        self._rejoins = [-math.inf] * count
        self._parked: dict[int, Order] = {}
        self._interruption = ""
        self._now, self._first_heard = -math.inf, math.inf

    @property
    def started(self) -> bool:
        return self._step is not None

    @property
    def intent(self) -> tuple[Rows, Commands]:
        """The state that the policy was last shown, and its commands before any was overruled."""
        assert self._step
        return self._step.plan, self._step.commands

    def receive(self, topic: str, message: Any, now: float) -> None:
        if now < self._now - _REORDERING:
            self.new_episode()
        for channel in self._routes[topic]:
            channel.receive(message, now)
        if now < self._first_heard:
            self._first_heard = now

    def tick(self, now: float) -> Decision | None:
        self.watch(now)
        control, step = self._control, self._step
        if step is None:
            waited = now - self._first_heard >= control.startup_seconds
            ready = waited or all(
                channel.heard for route in self._routes.values() for channel in route
            )
            return self._decide(now, now, "the first step") if ready else None
        remaining = (step.due - now) / control.step_seconds
        if remaining <= _EPSILON or control.lockstep:
            if now - step.due > max(control.step_seconds / 4, 2 / control.rate_hz):
                return self._decide(now, now, "the step overran")
            on_time = remaining > -1 and not control.lockstep  # then the steps do not drift
            return self._decide(now, step.due if on_time else now, step.cut)
        if self._commanding:
            danger = self._dispatcher.danger(self.away, now, remaining)
            if cause := self._interruption or danger:
                return self._decide(now, now, f"interrupted: {cause}")
        return None

    def goal(self, index: int) -> Point | None:
        """An aircraft's goal, east, north and up from its own origin."""
        locator, point = self.aircraft[index].locator, self.orders[index].point
        origin = locator.origin.point
        # Unseen for long, it may reboot, and the goal would then lead elsewhere. With none, its
        # onboard node takes it home or keeps it down.
        if point is None or origin is None or self._now - locator.seen > _BLIND_SECONDS:
            return None
        return point[0] - origin[0], point[1] - origin[1], point[2] - origin[2]

    def order(self, standing: Standing) -> None:
        """The operator's order to the whole fleet. It acts on the next tick."""
        if standing != self.standing:
            self.standing = standing
            self._interruption = f"the operator ordered {standing}"
            self._note(False, self._interruption)

    def stand_down(self) -> None:
        """The last orders before the loop stops: everyone home, with no decision made."""
        if self._step is not None:
            step, self._step, self._first_heard = self._step, None, math.inf
            self.orders = self._dispatcher.orders(step.plan, step.commands, "", self.away, "home")

    def take_out(self, name: str, reason: str = "the operator took it out") -> None:
        self.out[self._named(name).name] = reason

    def let_back(self, name: str, pad: int | None = None) -> bool:
        """False if it is lost, until the operator names the `pad` on which it stands."""
        one = self._named(name)
        if pad is not None:
            one.locator.vouch(pad)
        if not one.lost:
            one.release()
            self.out.pop(name, None)
        return not one.lost

    def _named(self, name: str) -> Tracker:
        names = [one.name for one in self.aircraft]
        if name not in names:
            raise InputError(f"{name}: no such aircraft; {nearest(name, names)}")
        return self.aircraft[names.index(name)]

    def _note(self, warning: bool, text: str) -> None:
        self.events.append(Event(warning, text))

    def watch(self, now: float) -> None:
        """Bring every aircraft up to date, and decide nothing."""
        if now < self._now:
            self.new_episode()
        self._now = now
        for index, one in enumerate(self.aircraft):
            one.update(now)
            why = one.taken or one.problem or self.out.get(one.name, "")
            if why:
                settling = self._step is not None and one.problem
                self._rejoins[index] = now + self._rejoin_seconds if settling else now
            elif now < self._rejoins[index]:  # or a flickering source would restart every step
                why = REJOINING
            if why != self.away[index]:
                self._change_availability(index, one, why)
            if (one.motor, one.camera) != self._health[index]:
                self._change_health(index, one)

    def _change_availability(self, index: int, one: Tracker, why: str) -> None:
        before, self.away[index] = self.away[index], why
        if self._step is None:
            return
        if why != REJOINING:
            self._note(bool(why), f"{one.name} is out: {why}" if why else f"{one.name} is back")
        if (
            not before
            and one.goal == one.zone
            and (one.zone == self.site.home or (one.zone in self.site.pads and not one.ours))
        ):
            # A pack swap lands, disarms or silences an aircraft that was told to stay on its pad.
            self._parked[index] = self.orders[index]
        if index in self._parked:
            self.orders[index] = Order(None, None, None, why) if one.taken else self._parked[index]
        elif not (before and why) or (self.orders[index].command is None) != bool(one.taken):
            self._interruption = f"{one.name}: {why or 'it is back'}"
            self._step.cut = self._step.cut or self._interruption

    def _change_health(self, index: int, one: Tracker) -> None:
        before, self._health[index] = self._health[index], (one.motor, one.camera)
        parts = zip(("motor", "camera"), before, self._health[index], strict=True)
        failed = " and ".join(part for part, worked, works in parts if worked and not works)
        step = self._step
        if not failed or step is None or self._control.lockstep:
            return
        if not one.problem:  # a part that is judged by a topic's age goes silent with the rest
            self._note(True, f"{one.name}: its {failed} failed")
        # A fault that changes nobody's command lets the step run on, and be learned.
        plan = self._dispatcher.with_faults(step.plan)
        if self._commanding and self.standing == "fly" and self._redirect(plan) != step.commands:
            self._interruption = f"{one.name}: its {failed} failed"

    def _decide(self, now: float, start: float, cut: str) -> Decision:
        dispatcher, last = self._dispatcher, self._step
        state, flaw = dispatcher.state(self.away, now)
        cut, flown = cut or flaw, None
        if last and not cut:
            flown = dispatcher.flown(last.state, state)
            cut = "" if flown else dispatcher.unflown
        plan = dispatcher.plan(state)
        lasted = 1 + (now - last.due) / self._control.step_seconds if last else 0.0
        choice, commands, source = self._choose(state, flown, lasted, plan)
        self.orders = dispatcher.orders(plan, commands, source, self.away, self.standing)
        if choice and choice.terminal:
            flaw = flaw or "the episode ended"
        if self.standing != "fly":
            flaw = flaw or f"the operator ordered {self.standing}"
        self._step = _Step(start + self._control.step_seconds, state, plan, commands, flaw)
        self._parked.clear()
        self._interruption = ""
        decision = Decision(
            step=self.steps,
            time=now,
            state=state.tolist(),
            flown=flown,
            cut=cut or None,
            reward=choice.reward if choice else None,
            commands=[order.command for order in self.orders],
            goals=[None if o.zone is None else self.site.names[o.zone] for o in self.orders],
            values={"chosen": choice.value if choice and math.isfinite(choice.value) else None},
            reasons=[order.reason for order in self.orders],
            source=source,
            covered=dispatcher.covered(state),
            terminal=bool(choice and choice.terminal),
            rollback=self.rolled_back,
        )
        self.steps, self.learned, self.rolled_back = self.steps + 1, self.learned + (not cut), False
        return decision

    def _choose(
        self, state: Rows, flown: Commands | None, lasted: float, plan: Rows
    ) -> tuple[Choice | None, Commands, str]:
        """The pilot's commands, or the rule's if the pilot fails or answers late."""
        if self.pilot is None:
            return None, self._dispatcher.rule(plan), "rule"
        began, choice = time.perf_counter(), None
        try:
            choice = self.pilot.decide(state, flown, lasted)
            commands = choice.commands if plan is state else self.pilot.redirect(plan)
            self.decide_seconds = time.perf_counter() - began
            if self._control.lockstep or self.decide_seconds <= self._control.decide_seconds:
                return choice, commands, choice.source
            cause = f"took {self.decide_seconds * 1e3:.0f} ms"
        except Exception as error:  # whatever the learner does, the fleet must fly
            cause = f"failed: {error!r}"
        self.fallbacks += 1
        self._note(
            True, f"the policy {cause}; the {self._settings.mission.rule_name} flies this step"
        )
        return choice, self._dispatcher.rule(plan), "fallback"

    def _redirect(self, plan: Rows) -> Commands | None:
        try:
            return self.pilot.redirect(plan) if self.pilot else self._dispatcher.rule(plan)
        except Exception:  # the decision that follows will meet it again, and say so
            return None
