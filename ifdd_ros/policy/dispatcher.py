"""Who flies where and when on a real watch: the policy or the stopwatch, and the learner beside.

It is a pure function of its settings, its checkpoint and the calls made on it, so a recording
replays bit for bit. What is trained in the background enters only through `adopt`.
"""

import math
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from ifdd_ros import jit
from ifdd_ros.explain.watch_explainer import WatchExplainer, WatchExplanation
from ifdd_ros.explain.watch_words import WatchWords
from ifdd_ros.learning.arrays import State
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.missions.watch import crew, orders, rules, sightings
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.missions.watch.state import (
    ARRIVE,
    ASK,
    ASKED,
    FLYING,
    HOME,
    LEAVE,
    NEVER,
    NOW,
    OUT,
    PHASE,
    POST,
    READY,
    SWAPPING,
    WAITING,
    row,
    shelf_start,
)
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.online import Status as LearnerStatus
from ifdd_ros.policy.watch_command import Command
from ifdd_ros.policy.watch_forecast import forecast
from ifdd_ros.policy.watch_measures import Measured
from ifdd_ros.settings import Settings

__all__ = ["Dispatcher", "Job", "Measured", "Plan", "Status"]

_MOST_CHOICES = 4  # in one update, so that no tick is long; the rest are due at once


class Status(NamedTuple):
    """One aircraft as the fleet sees it. What is not known is None."""

    available: bool
    airborne: bool
    ready: bool  # down, with a pack that it may launch on
    post: str | None  # where it has been sent
    charge: float | None
    working: bool = True
    seconds_to_post: float | None = 0.0
    seconds_home: float | None = 0.0
    drain: float | None = None  # a share of its pack a second, on this sortie
    spare_seconds: float | None = 0.0  # until the guard sends it home


class Job(NamedTuple):
    post: str | None  # None is home
    leave_at: float
    reason: str


class Plan(NamedTuple):
    jobs: tuple[Job, ...]
    due: float  # when to call again, at the latest
    source: str  # policy or stopwatch
    why: str  # the latest choices, in a sentence
    swaps: tuple[float | None, ...]  # when each aircraft's swap can start, if it needs one
    choices: int  # how many have been made so far


class _Choices:
    """The choices so far: their words, and the step that the learner has under way."""

    def __init__(self, aircraft: int) -> None:
        self.said, self.why, self.count = [""] * aircraft, "", 0
        self.action, self.time, self.reward = NONE, 0.0, 0.0
        self.latest: list[tuple[State, int]] = []  # those of the last update, for `explain`


class Dispatcher:
    def __init__(
        self, settings: Settings, checkpoint: Checkpoint | None = None, retrains: bool = True
    ) -> None:
        """Without `retrains`, nothing is trained or tuned: what it is given flies."""
        self._command = Command(settings, checkpoint, retrains)
        self._choices = _Choices(len(settings.aircraft))
        self._epoch: float | None = None
        self.state = _unseen(self._site)
        self._fit_site()
        self._observe = jit.compiled(sightings.observe, self._site, self.state, 0.0, self._seen)
        self._obey = jit.compiled(
            sightings.carry_out, self._site, np.zeros(1), self.state, NONE, self._ahead
        )

    @property
    def settings(self) -> Settings:
        return self._command.settings

    @property
    def _site(self) -> Site:
        return self._command.flyer.task.site

    def _fit_site(self) -> None:
        self._ahead = _unseen(self._site)  # with the launches that the stopwatch has in mind
        self._words = WatchWords(self.settings, self._site)
        self._seen = np.zeros((len(self.settings.aircraft), len(Status._fields)))

    def update(self, now: float, fleet: Sequence[Status], wall: float | None = None) -> Plan:
        """With `wall`, the seconds since 1970, reasons give times by the local clock."""
        self.see(now, fleet)
        said: list[str] = []
        self._choices.latest = []
        while self.state[ASKED] != NONE and len(said) < _MOST_CHOICES:
            said.append(self._choose(wall))
        if news := [text for text in said if text]:
            self._choices.why = "; ".join(filter(None, [*news, self._words.waiting(self.state)]))
        return self._plan()

    def see(self, now: float, fleet: Sequence[Status]) -> None:
        """Take in the news, and choose nothing yet."""
        state, choices, posts = self.state, self._choices, self._words.posts
        if self._epoch is None or now - self._epoch < state[NOW] - 1e-3:  # or the clock went back
            self._epoch, choices.action = now - float(state[NOW]), NONE
        self._seen[:] = [
            (
                available,
                airborne,
                ready,
                posts.index(post) if post in posts else HOME,
                -1.0 if charge is None else charge,
                working,
                *(min(value or 0.0, 1e9) for value in numbers),
            )
            for available, airborne, ready, post, charge, working, *numbers in fleet
        ]
        before, horizon = float(state[NOW]), self._command.learner.task.horizon
        time = max(before, now - self._epoch)
        watched = self._observe(self._site, state, time, self._seen)
        since, until = ((choices.time - moment) / horizon for moment in (before, time))
        choices.reward += watched * horizon * (math.exp(since) - math.exp(until))

    def _choose(self, wall: float | None) -> str:
        """One aircraft's choice; gives its words, if they are news."""
        command, choices, state = self._command, self._choices, self.state
        now = float(state[NOW])
        if command.learns:
            command.learner.step(
                state, taken=choices.action, reward=choices.reward, duration=now - choices.time
            )
        action = command.flyer.step(state, command.behaviour)
        choices.action, choices.time, choices.reward = action, now, 0.0
        choices.count += 1
        choices.latest.append((state.copy(), action))
        self._obey(self._site, command.flyer.task.stopwatch, state, action, self._ahead)
        aircraft, text = orders.parts_of(action)[0], self._words.choice(state, action, wall)
        known, choices.said[aircraft] = choices.said[aircraft] == text, text
        return "" if known else text

    def _plan(self) -> Plan:
        site, epoch, posts = self._site, self._epoch or 0.0, self._words.posts
        entries = self.state[: shelf_start(len(site.drain))].tolist()
        now, due = entries[NOW], NEVER
        jobs: list[Job] = []
        swaps: list[float | None] = []
        for i in range(len(site.drain)):
            one = row(i)
            phase, post, leave = (
                entries[one + PHASE],
                int(entries[one + POST]),
                entries[one + LEAVE],
            )
            if phase == READY and post == HOME and not self._command.stored:
                # Only a choice launches it, so this stays in the future.
                post, leave = (
                    int(self._ahead[one + POST]),
                    max(float(self._ahead[one + LEAVE]), now + 1),
                )
            reason = self._words.job(phase, post, entries[one + ARRIVE] <= now)
            if post == HOME:
                jobs.append(Job(None, epoch + now, reason))
            else:
                jobs.append(Job(posts[post], epoch + leave - 1e-6, reason))
                due = min(due, leave if leave > now else NEVER)
            due, swap = min(due, entries[one + ASK]), None
            if site.ground.crews and phase == SWAPPING:
                swap = epoch + leave
            elif site.ground.crews and phase == WAITING:
                swap = epoch + crew.expected_start(site, self.state, i)
            swaps.append(swap)
        source = "policy" if self._command.stored else "stopwatch"
        due = epoch + min(due, now + site.sortie)
        return Plan(tuple(jobs), due, source, self._choices.why, tuple(swaps), self._choices.count)

    def explain(
        self, instead: Mapping[str, str] | None = None, wall: float | None = None
    ) -> WatchExplanation:
        """The choices of the last update. It is slow, so it is for recordings."""
        explainer = WatchExplainer(self._command.flyer, self._words, wall)
        by_policy = bool(self._command.stored)
        return explainer.explain(self._choices.latest, self.state, by_policy, instead)

    def forecast(self, seconds: float) -> dict[str, Any]:
        command = self._command
        return forecast(command.flyer, command.behaviour, self.state, seconds, self._epoch or 0.0)

    def change_site(self, settings: Settings) -> None:
        """Other posts. If it raises InputError, nothing has changed."""
        before, state = self._words.posts, self.state
        self._command.change_site(settings)
        self._fit_site()
        after, orphans = self._words.posts, []
        for i in range(len(settings.aircraft)):
            one, post = row(i), int(state[row(i) + POST])
            if (
                post != HOME
                and before[post] in after
                and self._site.serves[i] >> after.index(before[post]) & 1
            ):
                state[one + POST] = after.index(before[post])
            elif post != HOME:
                state[one + POST] = HOME
                orphans += [i] if state[one + PHASE] == FLYING else []
        for i in orphans:
            rules.reassign(self._site, state, i)
        if before != after:
            rules.think_again(self._site, state, False)
            self._choices.action = NONE

    def measured(self, measured: Measured) -> None:
        self._command.take_measures(Measured(*measured))

    def poll(self, wait: bool = False) -> Checkpoint | None:
        """Start a retraining if one is called for, and give the result of one that has ended."""
        return self._command.poll(wait)

    def adopt(self, checkpoint: Checkpoint) -> None:
        if self._command.adopt(checkpoint):
            self._choices.action = NONE

    def rollback(self) -> bool:
        """Fly the previous policy again, and replace it no more until the next start."""
        return self._command.rollback()

    def checkpoint(self) -> Checkpoint:
        return self._command.checkpoint()

    def status(self) -> LearnerStatus:
        return self._command.status()

    def commit_memory(self) -> None:
        self._command.learner.commit_memory()

    def close(self) -> None:
        self._command.close()


def _unseen(site: Site) -> State:
    """Every pack is taken to be full, and nobody is counted on until it has been seen."""
    state = rules.blank_state(site)
    for i in range(len(site.drain)):
        state[row(i) + PHASE], state[row(i) + ASK] = OUT, NEVER
    state[ASKED] = NONE
    return state
