"""A configured policy server: the fleet, its learner, and all that it keeps and tells."""

import contextlib
import json
import time
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Protocol

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.goals import Decision
from ifdd_ros.server import diagnostics, storage
from ifdd_ros.server.broadcast import Broadcast
from ifdd_ros.server.clock import Clock, Kind
from ifdd_ros.server.diagnostics import Report
from ifdd_ros.server.latency import Latency
from ifdd_ros.server.learners import Shelf, learner_for
from ifdd_ros.server.memory import Memory
from ifdd_ros.server.recording import Recording
from ifdd_ros.settings import Settings
from ifdd_ros.vehicle.reasons import ERROR, OK, WARN, Code

REPORT_SECONDS = 1.0
_TOLD = "clock", "storage", "topics"  # the fleet tells of its own changes; timing is for the graphs


class Outlet(Protocol):
    """Where the server's words go."""

    def send(self, topic: str, text: str, publish: bool, record: bool) -> None: ...
    def send_orders(self, decided: bool) -> None: ...
    def log(self, warning: bool, text: str) -> None: ...


class Server:
    """Making one acquires everything. Then `connect` it, and `tick` and `report` in time."""

    def __init__(
        self,
        settings: Settings,
        policy: Path | None,
        namespace: str,
        clock: Clock,
        ignored: Collection[str] = (),
    ) -> None:
        self.clock, control = clock, settings.control
        path = storage.checkpoint_path(settings, namespace)
        self.fleet = fleet = Fleet(settings, None, ignored)
        start = storage.choose_start(settings, policy, path)
        self.latency = Latency(1 / control.rate_hz)
        self._judge = diagnostics.LatencyJudge(self.latency, control.levels)
        self._said: dict[str, str] = {}
        with contextlib.ExitStack() as stack:
            self._store = (
                stack.enter_context(contextlib.closing(storage.Store(path))) if path else None
            )
            folder = storage.recording_folder(settings, namespace)
            self.recording = stack.enter_context(
                contextlib.closing(Recording(settings, folder, clock.epoch))
            )
            shelf = stack.enter_context(contextlib.closing(Shelf(self.recording.bag)))
            self.learner = learner_for(fleet, start.checkpoint, clock, shelf)
            stack.callback(self.learner.close)
            self._memory = None
            if fleet.members[0].guarded:
                memory = Memory(storage.memory_folder(namespace, path), fleet)
                self._memory = stack.enter_context(contextlib.closing(memory))
            self._resources = stack.pop_all()
        fleet.desk.others |= {"save": self._save, "rollback": self._roll_back}
        self._announce(settings, start)

    def _announce(self, settings: Settings, start: storage.Start) -> None:
        say, store, written = self.fleet.say, self._store, settings.to_dict()
        names = (
            "mission",
            "control",
            *(("posts", "ground", "wind") if settings.posts else ("zones",)),
        )
        say(False, f"settings in force: {json.dumps({name: written[name] for name in names})}")
        say(False, f"listening to {', '.join(self.fleet.topics)}")
        say(False, f"{start.description}; saving to {store.path if store else 'nowhere'}")
        if store and start.replaces_other and (kept := store.set_aside()):
            say(True, f"the checkpoint did not grow from this policy, and is now {kept}")
        if start.advice:
            say(True, f"the policy {start.advice}")
        for note in self._memory.recall() if self._memory else ():
            say(True, f"from the last server: {note}")

    def connect(self, outlet: Outlet) -> None:
        self._outlet = outlet
        self.broadcast = Broadcast(self.fleet, self.learner, self.clock, self.latency, outlet.send)
        self.tell()

    def tick(self, began: float, newest: float) -> Decision | None:
        """`began` and `newest`, when the last message came, are on the steady clock."""
        fleet, latency = self.fleet, self.latency
        decision = fleet.tick(self.clock.now)
        self._outlet.send_orders(decision is not None)
        ended = time.monotonic()
        latency.add_tick(began, ended, decision is not None)
        if decision:
            latency.telemetry_to_command.add(ended - newest)
            latency.decide.add(fleet.tally.decide_seconds)
        # Words wait until the commands have left.
        if fleet.events:
            self.tell()
        self.broadcast.after_tick(decision)
        latency.words.add(time.monotonic() - ended)
        return decision

    def tell(self) -> None:
        """Pass on the fleet's news, and keep any order that is in it."""
        events = self.fleet.events
        if events and self._memory and self.fleet.started:
            self._memory.remember()
        while events:
            warning, text = events.popleft()
            event = {"time": self.clock.now + self.clock.epoch, "warning": warning, "text": text}
            self._outlet.send("events", json.dumps(event), True, True)
            self._outlet.log(warning, text)

    def order(self, order: str, name: str | None) -> tuple[bool, str]:
        """From a service."""
        answer = self.fleet.desk.take(order, name, {}, by="a service")
        self._answered()
        return answer.accepted, answer.text

    def hear_order(self, text: str) -> None:
        """From `~/orders`."""
        self.broadcast.take_order(text)
        self._answered()

    def _answered(self) -> None:
        if self._memory:
            self._memory.remember()
        self.tell()

    def stand_down(self) -> None:
        """Everyone home, and all that is worth keeping kept."""
        self.fleet.stand_down()
        self._outlet.send_orders(True)
        self.broadcast.record()
        if self._memory:
            self._memory.remember(afresh=True)
        if self._store:
            self._store.save(self.learner.checkpoint(), self.fleet.tally.steps)

    def report(self, hints: Mapping[str, str], active: bool) -> list[Report]:
        """Once a second, on the steady clock: judge, tell, and save if it is time."""
        fleet, store = self.fleet, self._store
        reports = list(self._reports(hints))
        for report in reports:
            told = report.name in _TOLD or (report.name == "fleet" and not fleet.started)
            message = report.message if report.level and told else ""
            if message != self._said.get(report.name, ""):
                self._said[report.name] = message
                if message:
                    fleet.say(True, message)
                if report.name in _TOLD:
                    alarm = {Code.STATUS.of(words=message): report.level} if message else {}
                    fleet.alarms.set(report.name, alarm, self.clock.now)
                    if report.name != "storage":  # the others are usual while things start
                        fleet.alarms.forget(report.name)
        if active:
            self.learner.tend()
            if self._memory and fleet.started:
                self._memory.remember()
            seconds = fleet.site.settings.control.checkpoint_seconds
            if store and store.is_due(seconds, fleet.tally.steps):
                store.save(self.learner.checkpoint(), fleet.tally.steps)
        self.tell()
        return reports

    def _reports(self, hints: Mapping[str, str]) -> Iterator[Report]:
        fleet, levels = self.fleet, self.fleet.site.settings.control.levels
        yield self._judge.report(fleet.tally.fallbacks)
        yield from diagnostics.fleet_reports(fleet, levels)
        said = [f"{topic}: {hint}" for topic, hint in hints.items()]
        yield Report("topics", ERROR if said else OK, "; ".join(said[:3]) or "as set", {})
        if self.clock.kind is Kind.SIMULATED:
            trouble = self.clock.trouble(time.monotonic(), REPORT_SECONDS)
            yield Report("clock", WARN if trouble else OK, trouble or "running", {})
        yield diagnostics.learner_report(self.learner.status(), levels)
        shortfall = self.recording.shortfall or (self._memory.error if self._memory else "")
        yield diagnostics.storage_report(self._store, shortfall)

    def _save(self) -> str:
        store = self._store
        if store is None or store.busy:
            raise InputError("a save is under way" if store else "control.checkpoint is null")
        store.save(self.learner.checkpoint(), self.fleet.tally.steps)
        if store.error:
            raise InputError(store.error)
        return f"saving to {store.path}"

    def _roll_back(self) -> str:
        if not self.learner.rollback():
            raise InputError("there is no earlier policy")
        self.fleet.tally.rolled_back = True
        return "the previous policy flies from the next decision"

    def close(self) -> str:
        """Says what could not be saved, if anything."""
        self._resources.close()
        return self._store.error if self._store else ""

    def summary(self) -> dict[str, object]:
        tally, latency, store = self.fleet.tally, self.latency, self._store
        progress = self.fleet.snapshot().progress
        return {
            "steps": tally.steps,
            "steps_learned": tally.learned,
            "coverage": progress.coverage,
            "longest_gap_seconds": progress.longest_gap_seconds,
            "ticks": latency.tick.count,
            "missed_deadlines": latency.missed,
            "tick_p50_us": latency.tick.spread().p50 * 1e6,
            "tick_p99_us": latency.tick.spread().p99 * 1e6,
            "deciding_tick_p99_us": latency.deciding_tick.spread().p99 * 1e6,
            "explain_p99_us": latency.words.spread().p99 * 1e6,
            "features": self.learner.status().features,
            "checkpoint": str(store.path) if store and store.saves else None,
        }
