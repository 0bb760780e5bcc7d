"""Everything that a configured policy server holds, and its two timers."""

import contextlib
import gc
import json
import math
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from rclpy.qos import qos_profile_sensor_data
from rosgraph_msgs.msg import Clock as ClockMessage

from ifdd_ros.errors import InputError
from ifdd_ros.fleet import status, storage
from ifdd_ros.fleet.commentary import Commentary
from ifdd_ros.fleet.latency import Latency
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.preflight import handover_advice
from ifdd_ros.fleet.status import ERROR, OK, WARN, Report
from ifdd_ros.logs.cdr import STAMP
from ifdd_ros.nodes import runtime, services
from ifdd_ros.nodes.inputs import Inputs, PollingNode, unheard_modes
from ifdd_ros.nodes.outputs import Outputs
from ifdd_ros.nodes.rivals import Rivals
from ifdd_ros.nodes.tape import Tape
from ifdd_ros.nodes.view import View
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.online import OnlineLearner
from ifdd_ros.settings import Settings

_REPORT_SECONDS = 1.0


class Session:
    def __init__(self, node: PollingNode, settings: Settings, policy: Path | None) -> None:
        self._node, self._settings, self._control = node, settings, settings.control
        self._steady = runtime.steady_clock()
        simulation, control = settings.simulation, settings.control
        fast = simulation.enabled and simulation.speed != 1
        self._on_clock = not control.lockstep and (fast or node.get_parameter("use_sim_time").value)
        self._real_time = not (self._on_clock or control.lockstep)
        self._now = time.monotonic() if self._real_time else 0.0
        self._clock_moved = -math.inf  # on the steady clock
        self._next_tick = -math.inf
        self._active = False
        self._timer: Any = None
        self._rivals: Rivals | None = None
        self._said: dict[str, str] = {}
        self._saved_at, self._saved_steps = time.monotonic(), -1
        self.latency = Latency(1 / control.rate_hz)
        self._judge = status.LatencyJudge(self.latency, control.levels)
        with contextlib.ExitStack() as stack:
            self._acquire(stack, policy)
            self._resources = stack.pop_all()
        gc.collect()
        gc.freeze()  # so that no collection in flight walks Numba's and ROS's objects

    def _acquire(self, stack: contextlib.ExitStack, policy: Path | None) -> None:
        node, settings, namespace = self._node, self._settings, self._node.get_namespace()
        path = storage.checkpoint_path(settings, namespace)
        start = storage.choose_start(settings, policy, path)
        self._unheard = unheard_modes(settings)
        self.fleet = Fleet(settings, None, self._unheard)
        self._inputs = stack.enter_context(contextlib.closing(Inputs(node, self.fleet)))
        self._store = stack.enter_context(contextlib.closing(storage.Store(path))) if path else None
        self.pilot = stack.enter_context(
            contextlib.closing(OnlineLearner(settings, start.checkpoint))
        )
        self.fleet.pilot = self.pilot
        if self._real_time and self._control.learning != "off":
            self.pilot.agent.commit_memory()
        folder = storage.recording_folder(settings, namespace)
        self._tape = stack.enter_context(
            contextlib.closing(Tape(settings, folder, self._real_time))
        )
        commanding = self._control.mode == "command"
        self._outputs = Outputs(node, self.fleet, self._tape, commanding)
        stack.callback(self._outputs.close)
        bag = self._tape.recorder.bag if self._tape.recorder else None
        self._commentary = Commentary(self.fleet, self.pilot, self.latency, bag)
        stack.callback(self._commentary.close)
        self._view = View(node, self.fleet, settings.mission)
        stack.callback(self._view.close)
        if self._control.lockstep:
            self._inputs.subscribe_in_lockstep(self._tape, self._step_in_lockstep, self._repeat)
        else:
            self._inputs.subscribe(self._tape)
        if self._on_clock:
            clock = node.create_subscription(
                ClockMessage, "/clock", self._hear_clock, qos_profile_sensor_data, raw=True
            )
            stack.callback(node.destroy_subscription, clock)
        actions = services.fleet_actions(self.fleet) | {
            "save": self._save,
            "rollback": self._roll_back,
        }
        for service in services.offer(node, actions):
            stack.callback(node.destroy_service, service)
        timer = node.create_timer(_REPORT_SECONDS, self._report, clock=self._steady)
        stack.callback(node.destroy_timer, timer)
        self._announce(start)

    def _announce(self, start: storage.Start) -> None:
        store, recorder = self._store, self._tape.recorder
        in_force = {
            name: self._settings.to_dict()[name] for name in ("mission", "control", "zones")
        }
        self._say(False, f"settings in force: {json.dumps(in_force)}")
        self._say(False, f"listening to {', '.join(self.fleet.topics)}")
        self._say(False, f"{start.description}; saving to {store.path if store else 'nowhere'}")
        if store and start.replaces_other and (kept := store.set_aside()):
            self._say(True, f"the checkpoint did not grow from this policy, and is now {kept}")
        if advice := handover_advice(self._settings, start.checkpoint):
            self._say(True, f"the policy {advice}")
        if store and store.recall(self.fleet):
            self._say(True, "the last server stopped just now: its origins and orders still hold")
        if start.checkpoint and recorder and recorder.bag:
            with contextlib.suppress(OSError, InputError):  # the recorder reports a full disk
                checkpoint.save(self.pilot.snapshot(), recorder.bag / "start.npz")

    @property
    def rival(self) -> str:
        return self._rivals.senior if self._rivals else ""

    def activate(self) -> None:
        self._active = True
        if self._control.mode == "command":
            self._rivals = Rivals(self._node, [one.name for one in self.fleet.aircraft])
        if self._real_time:
            period = 1 / self._control.rate_hz
            self._timer = self._node.create_timer(period, self._on_timer, clock=self._steady)
            self.latency.start(time.monotonic() + self._timer.time_until_next_call() * 1e-9)

    def deactivate(self) -> None:
        """Everyone home, and then silence."""
        if not self._active:
            return
        self._active = False
        if self._timer:
            self._node.destroy_timer(self._timer)
        if not self.rival:
            self.fleet.stand_down()
            self._outputs.send_orders(self._now, decided=True)
            if self._store:
                self._store.remember(self.fleet, stopping=True)
                if self._settings.simulation.enabled:  # the next simulator starts a new fleet
                    self._store.forget()
                self._store.save(self.pilot.snapshot())
        if self._rivals:
            self._rivals.close()

    def close(self) -> None:
        self._resources.close()
        if self._store and self._store.error:
            self._node.get_logger().error(self._store.error)

    def summary(self) -> dict[str, object]:
        return {
            "steps": self.fleet.steps,
            "steps_learned": self.fleet.learned,
            "ticks": self.latency.tick.count,
            "missed_deadlines": self.latency.missed,
            "tick_p50_us": self.latency.tick.spread().p50 * 1e6,
            "tick_p99_us": self.latency.tick.spread().p99 * 1e6,
            "explain_p99_us": self._commentary.seconds.spread().p99 * 1e6,
            "features": self.pilot.status().features,
            "checkpoint": str(self._store.path) if self._store and self._store.saves else None,
        }

    def _on_timer(self) -> None:
        began = time.monotonic()
        self._inputs.poll(began)
        self._tick(began, began)

    def _hear_clock(self, raw: bytes) -> None:
        seconds, nanoseconds = STAMP.unpack_from(raw, 4)
        now, began = seconds + nanoseconds * 1e-9, time.monotonic()
        if now < self._now:
            self._say(True, "the clock went back: a new episode begins")
            self._next_tick = now
        if now != self._now:
            self._now, self._clock_moved = now, began
        if self._active and now >= self._next_tick:
            self._next_tick = now + 0.999 / self._control.rate_hz
            self._inputs.poll(began, now)
            self._tick(now, began)

    def _step_in_lockstep(self, now: float) -> bool:
        if self._active:
            self._tick(now, self._inputs.newest)
        return self._active

    def _repeat(self) -> None:
        if self._active:
            self._outputs.send_orders(self._now, decided=False)

    def _tick(self, now: float, began: float) -> None:
        if self.rival:
            return
        fleet, latency, self._now = self.fleet, self.latency, now
        decision = fleet.tick(now)
        self._outputs.send_orders(now, decision is not None)
        if decision:
            latency.telemetry_to_command.add(time.monotonic() - self._inputs.newest)
            latency.decide.add(fleet.decide_seconds)
        if fleet.events:
            while fleet.events:
                self._say(*fleet.events.popleft())
            if self._store:
                self._store.remember(fleet)
        ended = time.monotonic()
        if decision:  # its words wait until all else is done; sending it counts as the tick's
            more, resumed = self._commentary.on(decision), time.monotonic()
            self._outputs.send_decision(decision, more)
            ended += time.monotonic() - resumed
        latency.add_tick(began, ended)
        self._view.after_tick(ended - began, decision)

    def _say(self, warning: bool, text: str) -> None:
        self._outputs.say(self._now, warning, text)

    def _save(self) -> tuple[bool, str]:
        if self._store is None or self._store.busy:
            return False, "a save is under way" if self._store else "control.checkpoint is null"
        self._store.save(self.pilot.snapshot())
        self._saved_at, self._saved_steps = time.monotonic(), self.fleet.steps
        return not self._store.error, self._store.error or f"saving to {self._store.path}"

    def _roll_back(self) -> tuple[bool, str]:
        if not self.pilot.rollback():
            return False, "there is no earlier policy"
        self.fleet.rolled_back = True
        self._say(False, "the operator rolled the policy back")
        return True, "the previous policy flies from the next step"

    def _report(self) -> None:
        """Once a second, on the steady clock: judge, tell, and save if it is time."""
        steady = time.monotonic()
        if self._real_time and not self._active:
            self._now = steady
            self._inputs.poll(steady)
            self.fleet.watch(steady)
        self._view.look_around()
        reports = list(self._reports(steady))
        self._outputs.send_diagnostics(reports, self._now)
        for report in reports:
            self._tell_once(report)
        if self._active and not self.rival:
            if self._rivals:
                self._rivals.claim()
            if self._store:
                self._store.remember(self.fleet)
            due = steady - self._saved_at >= self._control.checkpoint_seconds
            if due and self.fleet.steps != self._saved_steps:
                self._save()

    def _tell_once(self, report: Report) -> None:
        """The fleet tells of its own changes once it has started; timing is for the graphs."""
        told = report.name in ("clock", "storage", "topics") or (
            report.name == "fleet" and not self.fleet.started
        )
        message = report.message if report.level and told else ""
        if message and message != self._said.get(report.name):
            self._say(True, message)
        self._said[report.name] = message

    def _reports(self, steady: float) -> Iterator[Report]:
        levels = self._control.levels
        yield self._judge.report(self.fleet.fallbacks)
        yield from status.fleet_reports(self.fleet, self._now, levels)
        hints = [f"{topic}: {hint}" for topic, hint in self._inputs.search().items()]
        for topic, name in self._unheard.items():
            if self._node.count_publishers(self._node.resolve_topic_name(topic)):
                self.fleet.take_out(name, f"the type of {topic} is not installed")
                hints.append(f"{topic}: install its message type, or a takeover would go unseen")
        yield Report("topics", ERROR if hints else OK, "; ".join(hints[:3]) or "as set", {})
        if self._on_clock:
            stopped = steady - self._clock_moved > _REPORT_SECONDS
            cause = "is paused" if self._clock_moved > -math.inf else "is silent"
            waiting = f"use_sim_time is on and /clock {cause}: steps wait"
            yield Report("clock", WARN if stopped else OK, waiting if stopped else "running", {})
        yield status.learner_report(self.pilot.status(), levels)
        recorder = self._tape.recorder
        unrecorded = recorder.status.message if recorder and not recorder.status.ok else ""
        yield status.storage_report(self._store, unrecorded)
