"""The snapshot, the decisions and the journal on their way out, and orders on their way in."""

import json
import math
import time
import uuid
from collections import deque
from collections.abc import Callable
from typing import Any

from ifdd_ros.fleet import describe
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.goals import Decision
from ifdd_ros.server.clock import Clock
from ifdd_ros.server.latency import Latency
from ifdd_ros.server.learners import Learner

Send = Callable[[str, str, bool, bool], None]  # a topic of ours, text, publish it, record it
SNAPSHOT_SECONDS = 0.1  # on the wall
_OUTLOOK_SECONDS = 1.0  # likewise
_RECORD_SECONDS, _RECORD_OUTLOOK_SECONDS = 1.0, 300.0  # on the fleet's clock
_ORDER_SECONDS = 5.0  # an order given on an older snapshot is refused
_MOST_CHARACTERS = 4096
_ENVELOPE = "order", "name", "by", "id", "server", "seen"


class Broadcast:
    def __init__(
        self, fleet: Fleet, learner: Learner, clock: Clock, latency: Latency, send: Send
    ) -> None:
        self._fleet, self._learner, self._clock = fleet, learner, clock
        self._latency, self._send = latency, send
        self._id = uuid.uuid4().hex[:12]
        self._published: deque[tuple[int, float]] = deque(maxlen=100)  # sequence, and wall time
        self._due = dict.fromkeys(("outlook", "record", "recorded outlook"), -math.inf)
        self._recorded: object = None
        self._timing: dict[str, float] = {}

    def after_tick(self, decision: Decision | None) -> None:
        fleet, clock, latency = self._fleet, self._clock, self._latency
        if decision:
            slowest, latency.slowest = latency.slowest, 0.0
            timing = {
                "decide_us": round(fleet.tally.decide_seconds * 1e6),
                "slowest_tick_us": round(slowest * 1e6),
                "missed_deadlines": latency.missed,
            }
            more = {"time": decision.time + clock.epoch, "timing": timing}
            record = decision.record() | self._learner.words(decision) | more
            self._send("decisions", json.dumps(record), True, True)
        for entry in self._learner.journal():
            self._send("journal", json.dumps(entry), False, True)
        if fleet.site.settings.control.recording and not fleet.site.settings.control.lockstep:
            gist = describe.gist(fleet)
            if gist != self._recorded or not 0 < self._due["record"] - clock.now <= _RECORD_SECONDS:
                self._recorded = gist
                self.record()

    def record(self) -> None:
        now = self._clock.now
        self._due["record"] = now + _RECORD_SECONDS * 0.999
        outlook = self._fleet.started and self._is_due(
            "recorded outlook", now, _RECORD_OUTLOOK_SECONDS
        )
        self._send("snapshot", self._encode({}, outlook), False, True)

    @property
    def age(self) -> float:
        """Seconds on the wall since the last snapshot was published."""
        return time.monotonic() - self._published[-1][1] if self._published else math.inf

    def publish(self, active: bool) -> None:
        """Ten times a second while anybody listens, whatever the fleet's clock does."""
        fleet, wall, latency = self._fleet, time.monotonic(), self._latency
        sequence = self._published[-1][0] + 1 if self._published else 0
        self._published.append((sequence, wall))
        if outlook := self._is_due("outlook", wall, _OUTLOOK_SECONDS):
            self._timing = {
                "tick_p99_ms": latency.tick.spread().p99 * 1e3,
                "telemetry_to_command_p99_ms": latency.telemetry_to_command.spread().p99 * 1e3,
                "missed": latency.missed,
            }
        settings = fleet.site.settings
        envelope = {
            "server": self._id,
            "sequence": sequence,
            "active": active,
            "stopping": fleet.stopping,
            "mode": settings.control.mode,
            "simulated": settings.simulation.enabled,
            "site": fleet.site.digest,
            "launch": {member.view.name: member.launcher.by for member in fleet.members},
            "latency": self._timing,
        }
        self._send("snapshot", self._encode(envelope, outlook), True, False)

    def _is_due(self, what: str, now: float, period: float) -> bool:
        due = not 0 < self._due[what] - now <= period
        if due:
            self._due[what] = now + period
        return due

    def _encode(self, more: dict[str, Any], outlook: bool) -> str:
        if outlook:
            more = more | {"outlook": describe.outlook_of(self._fleet, self._clock.epoch)}
        return self._fleet.snapshot().encode(self._clock.epoch, **more)

    def take_order(self, text: str) -> None:
        try:
            said = json.loads(text) if len(text) <= _MOST_CHARACTERS else None
        except (ValueError, RecursionError):
            said = None
        if not isinstance(said, dict) or not isinstance(said.get("order"), str):
            expected = f'a JSON object with an "order", of up to {_MOST_CHARACTERS} characters'
            self._fleet.say(True, f"an order cannot be read: expected {expected}")
            return
        name, by, id = (
            str(said[key])[:200] if said.get(key) else "" for key in ("name", "by", "id")
        )
        post = {key: value for key, value in said.items() if key not in _ENVELOPE}
        self._fleet.desk.take(said["order"], name or None, post, by, id, self._objection(said))

    def _objection(self, said: dict[str, Any]) -> str:
        """A packet that was long on its way must not launch anything."""
        if said.get("server", self._id) != self._id:
            return "it was meant for an earlier server: look again, and order again"
        oldest = time.monotonic() - _ORDER_SECONDS
        fresh = (sequence for sequence, wall in self._published if wall >= oldest)
        if "seen" in said and said["seen"] not in fresh:
            return f"it was given on a picture over {_ORDER_SECONDS:g} s old: order again"
        return ""
