"""What belongs to an aircraft and outlives the server: the operator's orders, and its origin.

Each aircraft has a file of its own, so no edit to the mission file loses them.
"""

import json
import math
import os
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.files import replacing
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.member import Member
from ifdd_ros.settings.schema import build
from ifdd_ros.settings.watch import Post
from ifdd_ros.vehicle.frame import Kind
from ifdd_ros.vehicle.reasons import Reason

RECENT_SECONDS = 300  # after a longer stop, an aircraft may have been moved and rebooted
_REFRESH_SECONDS = 20  # an SD card should not be written to every second
_USED = 0.9  # of a pack
_STRICTNESS = "fly", "hold", "home"
_DAMAGED = ValueError, LookupError, TypeError, AttributeError, RecursionError, OSError, InputError


class Memory:
    """Writes on a thread of its own. A write that fails sets `error`, and the fleet flies on."""

    def __init__(self, folder: Path, fleet: Fleet) -> None:
        self.error = ""
        self._folder, self._fleet = folder, fleet
        self._writer = ThreadPoolExecutor(1, "memory")
        self._written: dict[Path, tuple[object, float]] = {}  # what, and when

    def _path(self, member: Member) -> Path:
        return self._folder / "aircraft" / f"{member.view.name}.json"

    @property
    def _posts_path(self) -> Path:
        return self._folder / f"posts-{self._fleet.site.digest}.json"

    def remember(self, afresh: bool = False) -> None:
        fleet, site = self._fleet, self._fleet.site
        for member in fleet.members:
            locator = member.estimator.locator
            out = member.availability.grounded or member.estimator.gauge.problem
            memory: dict[str, Any] = {"order": fleet.desk.standing, "out": out and out.record()}
            memory["taken_out"] = member.availability.taken_out
            own = locator.frame.kind is Kind.OWN
            silent = own and not locator.readings.fresh(fleet.now)  # it may be switched off
            doubted = silent or not locator.origin.known or locator.track.shift
            moved = locator.origin.point[:2] != locator.frame.origin[:2]
            if locator.origin.recalled:  # it has not been heard since, so there is nothing new
                memory |= locator.origin.recalled.memory
            elif own or (locator.frame.kind is Kind.SHARED and (doubted or moved)):
                memory |= {"origin": None if doubted else locator.origin.point}
            ages = bool(memory.get("origin")) or member.view.estimate.airborne
            clocks = {one.role: one.timing.clock for one in member.estimator.channels}
            pack = member.estimator.gauge.memory
            used = pack is not None and pack[0] < _USED
            memory["used"], ages = used, ages or used
            more = {"reading": locator.track.reading, "clocks": clocks, "pack": pack}
            self._keep(self._path(member), memory, afresh, ages, more)
        if site.changed_posts:
            posts = {name: vars(post) for name, post in site.settings.posts.items()}
            followed = [name for name, post in posts.items() if post["follow"]]
            settled = {
                name: post | {"position": name in followed or post["position"]}
                for name, post in posts.items()
            }
            self._keep(
                self._posts_path, {"settled": settled}, afresh, bool(followed), {"posts": posts}
            )

    def _keep(
        self, path: Path, memory: dict[str, Any], afresh: bool, ages: bool, more: dict[str, Any]
    ) -> None:
        """`more` is written along, but is no cause to write, unless the memory `ages`."""
        before, written = self._written.get(path, (None, -math.inf))
        now = time.monotonic()
        ages |= self._fleet.site.settings.simulation.enabled or bool(self.error)
        if afresh or memory != before or (ages and now - written > _REFRESH_SECONDS):
            self._written[path] = memory, now
            self._writer.submit(
                self._write, path, json.dumps({"time": time.time()} | more | memory)
            )

    def _write(self, path: Path, text: str) -> None:
        try:
            with replacing(path, "w", private=True) as file:
                file.write(text)
        except InputError as error:
            self.error = f"a restart would forget the operator's orders: {error}"
        else:
            self.error = ""

    def recall(self) -> list[str]:
        """Give the fleet what earlier servers knew. Says what still stands."""
        fleet, notes = self._fleet, []
        for member in fleet.members:
            try:
                notes += self._recall(member, self._read(self._path(member)))
            except _DAMAGED:  # it may have held any order, so take the safest
                fleet.desk.standing = "home"
                notes.append(f"{self._path(member)} is damaged")
        if fleet.desk.standing != "fly":
            notes.append(f"the order {fleet.desk.standing} stands, until resume")
        try:
            if posts := self._read(self._posts_path).get("posts"):
                fleet.change_site(
                    fleet.site.with_posts({n: build(Post, p) for n, p in posts.items()})
                )
                notes.append(
                    f"the posts are as they were changed in flight: see {self._posts_path}"
                )
        except _DAMAGED:
            notes.append(f"{self._posts_path} is damaged, so the posts are the mission file's")
        return notes

    def _read(self, path: Path) -> Any:
        if not os.path.isfile(path):  # noqa: PTH113 - it never raises
            return {}
        memory = json.loads(path.read_text())
        memory["recent"] = 0 <= time.time() - memory["time"] <= RECENT_SECONDS
        # The next simulator starts a new fleet.
        return (
            memory if memory["recent"] or not self._fleet.site.settings.simulation.enabled else {}
        )

    def _recall(self, member: Member, memory: dict[str, Any]) -> list[str]:
        desk, locator = self._fleet.desk, member.estimator.locator
        desk.standing = max(desk.standing, memory.get("order", "fly"), key=_STRICTNESS.index)
        if "origin" in memory and locator.frame.kind in (Kind.OWN, Kind.SHARED):
            locator.origin.recall(memory, memory["recent"])
        clocks = memory.get("clocks", {}) if memory.get("recent") else {}
        for channel in member.estimator.channels:  # or a lag would pass for a clock that differs
            if channel.role in clocks:
                channel.timing.recall(*clocks[channel.role])
        if memory.get("recent") and memory.get("used"):
            member.estimator.gauge.recall(*memory["pack"])
        member.availability.taken_out = bool(memory.get("taken_out"))
        if memory.get("out"):
            member.availability.grounded = Reason.read(memory["out"])
        why = member.availability.held
        return [f"{member.view.name} stays out until let_back: {why}"] if why else []

    def close(self) -> None:
        self._writer.shutdown()
