"""The watch in flight: tell the Dispatcher how each aircraft stands, and send each in time."""

import math
import time
from collections.abc import Sequence
from typing import Any

from ifdd_ros.fleet import guard
from ifdd_ros.fleet.goals import ADVANCE, Decision, Goal
from ifdd_ros.fleet.journal import Journal
from ifdd_ros.fleet.logbook import Logbook
from ifdd_ros.fleet.mission import Outlook, Say, Tally
from ifdd_ros.fleet.places import Site
from ifdd_ros.fleet.speeds import Speeds
from ifdd_ros.fleet.view import Standing, View
from ifdd_ros.policy.dispatcher import Dispatcher, Job, Plan, Status
from ifdd_ros.vehicle.channel import Channel
from ifdd_ros.vehicle.phase import Phase
from ifdd_ros.vehicle.reasons import Code

_LOOK_SECONDS = 1.0  # between two updates with no news
_FORECAST_SECONDS, _FORECAST_KEEPS = 3600.0, 30.0  # or until the next decision
_DRIFT = 0.05  # of its way from the pads: a post that follows is told anew once it has moved so far


class Watch:
    def __init__(
        self,
        site: Site,
        speeds: Speeds,
        decider: Journal | Dispatcher | None,
        tally: Tally,
        say: Say,
    ) -> None:
        """With no decider the stopwatch flies, and nothing is trained."""
        self.decider = Journal(decider) if isinstance(decider, Dispatcher) else decider
        self.channels: list[Channel[Any]] = []
        self.due = -math.inf
        self._logbook = Logbook(site.settings, speeds)
        self._site = site  # as the Dispatcher was last told
        self._tally, self._say = tally, say
        self._plan: Plan | None = None
        self._facts: list[object] = []  # a change in any is news
        self._recorded: object = None
        self._forecast: tuple[object, dict[str, Any]] = None, {}

    @property
    def _journal(self) -> Journal:
        """The stopwatch is made when it is first needed, since `check` never decides."""
        self.decider = self.decider or Journal(Dispatcher(self._site.settings, retrains=False))
        return self.decider

    def restart(self) -> None:
        self.due = -math.inf

    def change_site(self, site: Site, following: bool) -> None:
        told, pad = self._site.places, site.air.pads[0]
        if not following or any(
            math.dist(centre, told[name].centre) > max(radius, _DRIFT * math.dist(centre, pad))
            for name, (centre, radius) in site.places.items()
        ):
            self._journal.change_site(site.settings)
            self._site, self.due = site, -math.inf

    def service(self, index: int, view: View) -> Phase | None:
        if view.estimate.airborne or self._plan is None or self._logbook.is_ready(index):
            return None
        return Phase.CHARGE if self._site.settings.ground.docks else Phase.SWAP

    def outlook(self, index: int, view: View, now: float) -> Outlook:
        """A choice may be "now" with no booking before it, so the crew is told the forecast."""
        if view.estimate.airborne or self._plan is None:
            return Outlook()
        (post, leave_at, _), swap_at = self._plan.jobs[index], self._plan.swaps[index]
        if not view.out and (post is None or leave_at > now + 2 * _LOOK_SECONDS):
            spans = self.forecast(now).get("aircraft", {}).get(view.name, ())
            start, _, _, there = next((span for span in spans if span[3]), (math.inf, 0, 0, None))
            if there and (post is None or start < leave_at):  # only a choice makes it due
                post, leave_at = there, max(start, now + 2 * _LOOK_SECONDS)
        return Outlook(post, leave_at if post else None, self.service(index, view), swap_at)

    def forecast(self, now: float) -> dict[str, Any]:
        """The next hour, as the Dispatcher gives it. It is never asked for within a tick."""
        made_for = self._tally.steps, self._site, self._journal.dispatcher, now // _FORECAST_KEEPS
        if made_for != self._forecast[0] and self._plan:
            try:
                ahead = self._journal.dispatcher.forecast(_FORECAST_SECONDS + _FORECAST_KEEPS)
            except Exception:  # a fleet is never lost for want of a forecast
                ahead = {}
            self._forecast = made_for, ahead
        return self._forecast[1]

    def news(self, views: Sequence[View], standing: Standing, now: float) -> str:
        logbook = self._logbook
        logbook.update(views, now)
        facts: list[object] = [
            (
                not view.out,
                view.estimate.airborne,
                view.goal.place,
                view.where.zone,
                page.working,
                logbook.is_ready(index),
            )
            for index, (view, page) in enumerate(zip(views, logbook.pages, strict=True))
        ]
        facts.append(standing)
        changed, self._facts = facts != self._facts, facts
        return "news" if changed else ""

    def decide(
        self, views: Sequence[View], standing: Standing, now: float, news: str
    ) -> tuple[list[Goal], Decision | None]:
        statuses = [self._status(index, view, standing) for index, view in enumerate(views)]
        tally, before, began = self._tally, self._plan, time.perf_counter()
        self.due = now + _LOOK_SECONDS - 1e-6
        try:
            if measured := self._logbook.news():
                self._journal.measured(measured)
            self._plan = plan = self._journal.update(now, statuses)
        except Exception as error:  # whatever the learner does, the fleet must fly
            self._fall_back(error)
            return [view.goal for view in views], None
        self.due, tally.source = min(self.due, plan.due), plan.source
        wishes = [
            self._wish(view, job, status, now)
            for view, job, status in zip(views, plan.jobs, statuses, strict=True)
        ]
        if self._site.settings.control.learning != "off":
            tally.learned += plan.choices - (before.choices if before else plan.choices)
        told = [wish.place for wish in wishes], [job.post for job in plan.jobs], standing, plan.why
        if told == self._recorded:
            return wishes, None
        self._recorded, tally.decide_seconds = told, time.perf_counter() - began
        details = {
            "why": plan.why,
            "jobs": [(job.post, job.leave_at + self._journal.epoch) for job in plan.jobs],
            "rollback": tally.rolled_back,
        }
        rows = [list(status) for status in statuses]
        decision = Decision(tally.steps, now, rows, [], [], [], plan.source, False, details=details)
        tally.steps, tally.rolled_back = tally.steps + 1, False
        return wishes, decision

    def _status(self, index: int, view: View, standing: Standing) -> Status:
        estimate, pack, post = view.estimate, view.pack, view.goal.place
        if post is None and self._site.settings.control.mode == "shadow":
            post = view.where.zone
        there, known = post == view.where.zone, not math.isnan(pack.charge)
        # On its way, what counts is how long it could stay once it is there.
        spare = (
            view.ways.goal + guard.stay(pack, view.ways)
            if post and not there
            else guard.spare(pack, view.ways)
        )
        return Status(
            available=standing == "fly" and not (view.out or (view.recall and view.recall.level)),
            airborne=estimate.airborne or post is not None,
            ready=post is None and self._logbook.is_ready(index),
            post=post,
            charge=pack.charge if known else None,
            working=self._logbook.pages[index].working,
            seconds_to_post=0.0 if there or not post else view.ways.goal,
            seconds_home=view.ways.home,
            drain=pack.drain if known else None,
            spare_seconds=spare if known else None,
        )

    @staticmethod
    def _wish(view: View, job: Job, status: Status, now: float) -> Goal:
        why = Code.PLANNED.of(words=job.reason or "it waits for a job")
        if not status.working:
            why = (Code.MOTOR if view.estimate.motor is False else Code.CAMERA).of()
        elif job.post and (status.airborne or (status.ready and now >= job.leave_at)):
            return Goal(ADVANCE, job.post, why)
        elif view.goal.place is None and view.goal.reason.code is Code.LOW and status.airborne:
            return view.goal
        elif not (job.post or status.airborne or status.ready):  # its last choice is history
            why = Code.NO_PACK.of()
        return guard.to_safety(view, why, None)

    def _fall_back(self, error: Exception) -> None:
        """Everyone keeps their goal, under the guard, and a new stopwatch takes over."""
        self._tally.fallbacks += 1
        if self._tally.source != "fallback":
            self._say(True, f"the policy failed: {error!r}; the stopwatch flies")
            self._journal.fall_back(self._site.settings)
        self._tally.source, self._plan = "fallback", None
