"""What commands a real watch, and how it is replaced: a policy that fits, else the stopwatch."""

import dataclasses
from concurrent.futures import Future, ThreadPoolExecutor

from ifdd_ros import jit
from ifdd_ros.learning.arrays import Stored
from ifdd_ros.learning.step import Behaviour
from ifdd_ros.missions.watch.baseline import RANKS
from ifdd_ros.missions.watch.legs import Legs
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.policy import watch_scoring
from ifdd_ros.policy.agent import BY_RULE, GREEDY
from ifdd_ros.policy.checkpoint import Checkpoint, continuing, descend
from ifdd_ros.policy.improver import Improver
from ifdd_ros.policy.online import Status
from ifdd_ros.policy.watch_measures import Gauge, Measured, has_drifted
from ifdd_ros.policy.watch_policy import STOPWATCH, WatchAgent, same_places, same_shape, same_watch
from ifdd_ros.settings import Settings


class _Retraining:
    """One run at a time, in a process of its own."""

    def __init__(self, on: bool) -> None:
        self.on, self.says = on, "none yet" if on else "off"
        self.tried: Settings | None = None  # the last watch that one was started for
        self.pending: Future[Checkpoint | None] | None = None
        self._improver = Improver("ifdd_ros.policy.watch_training")
        self._waiter = ThreadPoolExecutor(1, "retraining")

    def start(self, snapshot: Checkpoint) -> None:
        self.tried, self.says = snapshot.settings, "training for the site as it is now"
        self.pending = self._waiter.submit(self._improver.check, snapshot)

    def collect(self, wait: bool) -> Checkpoint | None:
        if self.pending is None or not (wait or self.pending.done()):
            return None
        pending, self.pending = self.pending, None
        if error := pending.exception():
            self.says = f"failed: {error}"
            return None
        return pending.result()

    def stop(self, says: str) -> None:
        self.on, self.pending, self.says = False, None, says
        self._improver.stop()
        self._waiter.shutdown(wait=False)


class Command:
    def __init__(self, settings: Settings, start: Checkpoint | None, retrains: bool) -> None:
        self.settings = continuing(start, settings) if start else settings
        control = settings.control
        self.learns = control.learning != "off"
        self._retraining = _Retraining(retrains and self.learns and jit.ENABLED)
        self._gauge, self._notes = Gauge(Legs(settings)), descend(start)
        self._previous: Checkpoint | None = None
        fits = start is not None and bool(start.world) and same_watch(start.settings, settings)
        if start and fits:
            self._retraining.tried = start.settings
            if start.previous:
                self._previous = dataclasses.replace(start, policy=start.previous)
        # What flies, with the watch that it was trained for. It is kept while it does not fit.
        self._held = start or Checkpoint(self.settings, {}, {})
        self._set_up(self.settings, self._held.learner, fits)
        if retrains and jit.ENABLED:
            if not fits:
                watch_scoring.tune_stopwatch(self.flyer)
                self.learner.task.stopwatch[:] = self.flyer.task.stopwatch
            watch_scoring.fly(self.flyer, BY_RULE, 1, 0, "compiling", watch_scoring.BRIEF)

    def _set_up(self, settings: Settings, learned: Stored, fits: bool) -> None:
        """Features are scaled by `settings`. Times follow what has been measured."""
        held, site = self._held, Site.of(settings, self._gauge.legs, checked=False)
        stopwatch = held.world.get(STOPWATCH) if fits else None
        alike = same_shape(held.settings, settings)
        self.stored = held.policy if fits and self.settings.control.policy == "learned" else {}
        self.learner = WatchAgent(settings, site, learned if alike else None, stopwatch)
        self.flyer = self.learner.flying(self.stored)
        self._gauge.retime(site, self.settings, everyone=True)
        self.learner.compile()
        self.flyer.compile()

    @property
    def behaviour(self) -> Behaviour:
        return GREEDY if self.stored else BY_RULE

    def change_site(self, settings: Settings) -> None:
        legs = Legs(settings, self._gauge.legs.airspace)
        Site.of(settings, legs)  # refuses a post that cannot be held
        was, stopwatch = self.settings, self.flyer.task.stopwatch
        self.settings = dataclasses.replace(settings, learner=was.learner)
        self._gauge.legs = legs
        if same_places(self.flyer.settings, settings):
            self._gauge.retime(self.flyer.task.site, self.settings, everyone=True)
            return
        fits = same_places(self._held.settings, settings) and bool(self._held.world)
        learned = self.learner.dump() if same_shape(was, settings) else {}
        self._set_up(self._held.settings if fits else self.settings, learned, fits)
        if not fits:  # every post is served, as early as before
            for agent in (self.learner, self.flyer):
                agent.task.stopwatch[:RANKS] = stopwatch[:RANKS]

    def take_measures(self, measured: Measured) -> None:
        self._gauge.measured = measured
        self._gauge.retime(self.flyer.task.site, self.settings, everyone=False)

    def poll(self, wait: bool) -> Checkpoint | None:
        retraining = self._retraining
        if retraining.on and retraining.pending is None:
            now, tried = self._gauge.as_measured(self.settings), retraining.tried
            if tried is None or not same_places(tried, now) or has_drifted(tried, now):
                policy = self._held.policy if same_shape(self._held.settings, now) else {}
                retraining.start(Checkpoint(now, self.learner.dump(), policy, notes=self._notes))
        return retraining.collect(wait)

    def adopt(self, trained: Checkpoint) -> bool:
        if not same_places(trained.settings, self.settings):
            self._retraining.says = "the posts changed while it trained"
            return False
        self._previous, self._held = self._flying(), trained
        self._set_up(trained.settings, trained.learner, fits=True)
        promotions = self._notes.promotions + bool(trained.policy)
        self._notes = dataclasses.replace(
            trained.notes, lineage=self._notes.lineage, promotions=promotions, can_roll_back=True
        )
        beats = (
            "a new policy beat the stopwatch" if trained.policy else "nothing beat the stopwatch"
        )
        self._retraining.says = f"{beats} at step {self.learner.steps}"
        return True

    def rollback(self) -> bool:
        previous = self._previous
        if previous is None or not same_places(previous.settings, self.settings):
            return False
        self._held, self._previous = previous, None
        self._set_up(previous.settings, self.learner.dump(), fits=True)
        self._notes = dataclasses.replace(self._notes, can_roll_back=False)
        self._retraining.stop("off since the rollback")
        return True

    def _flying(self) -> Checkpoint:
        world = {STOPWATCH: self.flyer.task.stopwatch.copy()}
        return Checkpoint(self.flyer.settings, {}, self.stored, world=world)

    def checkpoint(self) -> Checkpoint:
        """A copy that another thread may write out."""
        held, previous, learner = self._held, self._previous, self.learner
        if not held.world:  # nothing has been trained yet, which the next start must know
            held = Checkpoint(learner.settings, {}, {})
        learned = learner.dump() if same_shape(held.settings, learner.settings) else held.learner
        alike = previous is not None and same_watch(previous.settings, held.settings)
        before = previous.policy if previous and alike else {}
        notes = dataclasses.replace(self._notes, can_roll_back=bool(before))
        return Checkpoint(held.settings, learned, held.policy, before, held.world, notes)

    def status(self) -> Status:
        features = self.learner.features
        return Status(
            self.learner.steps,
            features.feature_count(),
            features.candidate_count(),
            features.is_full(),
            jit.ENABLED,
            self._notes.promotions,
            "the policy" if self.stored else "the stopwatch",
            self._retraining.says,
        )

    def close(self) -> None:
        self._retraining.stop("stopped")
