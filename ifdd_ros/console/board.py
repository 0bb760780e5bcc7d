"""All that the page shows, made once for every browser. Each takes what changed since it asked."""

import contextlib
import json
import secrets
from collections.abc import Iterator
from typing import Any

import jinja2

from ifdd_ros.console import layers, timeline, words
from ifdd_ros.fleet.snapshot import Snapshot
from ifdd_ros.nodes.client import SILENT_SECONDS, Client, Heard
from ifdd_ros.settings import Settings

_SLOW_SECONDS = 0.5  # between two drawings of the panels that are large, or hard to read in motion
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("ifdd_ros.console"),
    autoescape=True,
    auto_reload=False,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
TEMPLATES.globals["words"] = words


class Board:
    def __init__(self, client: Client, settings: Settings, zooms: tuple[int, int] | None) -> None:
        self.run = secrets.token_hex(4)  # tells a browser that the numbers have started again
        self.number = 0  # of snapshots taken
        self._client, self._settings, self._zooms = client, settings, zooms
        self._history = timeline.History()
        self._heard: Heard | None = None
        self._drawn, self._drawn_slowly = 0, -_SLOW_SECONDS
        self._parts: dict[str, dict[str, tuple[int, Any]]] = {"panels": {}, "layers": {}}
        self._panels: Any = TEMPLATES.get_template("panels.html").module

    def take(self, heard: Heard) -> None:
        last, self._heard = self._heard, heard
        if last and last.source != heard.source:
            self._history = timeline.History()
        unbroken = last is not None and heard.received - last.received < SILENT_SECONDS
        self._history.add(heard.snapshot, unbroken)
        if heard.outlook and not self._history.recalled:
            filed = {*self._settings.posts, *self._settings.zones}
            self._history.recall(heard.snapshot, heard.outlook, filed)
        self.number += 1

    def frame(self, after: int) -> dict[str, Any]:
        heard = self._heard
        if heard and self._drawn < self.number:
            for group, name, value in self._draw(heard):
                if self._parts[group].get(name, (0, None))[1] != value:
                    self._parts[group][name] = self.number, value
            self._drawn = self.number
        changed = {
            group: {name: value for name, (number, value) in parts.items() if number > after}
            for group, parts in self._parts.items()
        }
        about = {"run": self.run, "number": self.number, "stamp": heard and heard.stamp}
        return about | {"lost": self._lost()} | changed

    def _lost(self) -> str:
        if self._heard is None:
            return f"Waiting: {self._client.silence}."
        if (age := self._heard.age) > SILENT_SECONDS:
            return f"The server has been silent for {age:.0f} s. What you see is old."
        return ""

    def _draw(self, heard: Heard) -> Iterator[tuple[str, str, Any]]:
        snapshot, outlook, panels = heard.snapshot, heard.outlook, self._panels
        yield "layers", "posts", layers.posts(snapshot)
        yield "layers", "aircraft", layers.aircraft(snapshot)
        yield "panels", "summary", panels.summary(snapshot, heard.record)
        for name in ("alarms", "tasks", "posts", "fleet", "answers"):
            yield "panels", name, getattr(panels, name)(snapshot)
        if heard.received - self._drawn_slowly < _SLOW_SECONDS:
            return
        self._drawn_slowly = heard.received
        if outlook:
            yield "layers", "site", layers.site(snapshot, outlook, self._zooms)
        ahead = timeline.foreseen(snapshot, outlook)
        rows = timeline.rows(self._history, ahead, snapshot.time)
        yield "panels", "coming", panels.coming(timeline.coming_gap(snapshot, ahead))
        yield "panels", "rows", panels.rows(rows)
        yield (
            "panels",
            "links",
            panels.links(snapshot, heard.record["latency"], self._settings.control.stale_seconds),
        )
        yield "panels", "decisions", panels.decisions(list(self._decisions(snapshot)))

    def _decisions(self, snapshot: Snapshot) -> Iterator[dict[str, Any]]:
        for text in reversed(self._client.decisions()):
            with contextlib.suppress(ValueError, LookupError, TypeError):
                decision = json.loads(text)
                why = decision.get("why") or "; ".join(dict.fromkeys(decision["reasons"]))
                if snapshot.mission != "watch":  # a watch's reasons name its goals already
                    goals = zip(snapshot.aircraft, decision["goals"], strict=True)
                    sent = ", ".join(f"{one.name} to {goal}" for one, goal in goals if goal)
                    why = f"{sent}: {why}" if sent else why
                yield {"step": int(decision["step"]), "time": float(decision["time"]), "why": why}
