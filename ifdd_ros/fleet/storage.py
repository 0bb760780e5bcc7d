"""What outlives the server: its checkpoint, and what a restart in mid-flight must remember."""

import contextlib
import dataclasses
import fcntl
import hashlib
import json
import os
import time
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TextIO

from ifdd_ros.errors import InputError
from ifdd_ros.files import expanded
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import AUTO

MEMORY_SECONDS = 300  # after a longer stop, the aircraft may have been moved and rebooted
_REFRESH_SECONDS = 20  # an SD card should not be written to every second


def own_folder(namespace: str) -> Path:
    ros_home = expanded(os.environ.get("ROS_HOME") or "~/.ros")
    return ros_home / "ifdd_ros" / namespace.strip("/")


def checkpoint_path(settings: Settings, namespace: str) -> Path | None:
    """By default each fleet, mission and learner has a file of its own."""
    path = settings.control.checkpoint
    if path != AUTO:
        return expanded(path) if path else None
    names = [one.name for one in settings.aircraft]
    identity = [
        _changes(settings.mission),
        _changes(settings.learner),
        settings.control.mode,
        names,
    ]
    digest = hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:8]
    return own_folder(namespace) / f"{settings.mission.name}-{digest}.npz"


def _changes(section: Any) -> dict[str, Any]:
    """Only what differs from the defaults, so that a new setting does not rename anyone's file."""
    defaults = dataclasses.asdict(type(section)())
    return {k: v for k, v in dataclasses.asdict(section).items() if v != defaults[k]}


def recording_folder(settings: Settings, namespace: str) -> Path | None:
    folder = settings.control.recording
    if folder == AUTO:
        return own_folder(namespace) / "recordings"
    return expanded(folder) if folder else None


@dataclasses.dataclass(frozen=True)
class Start:
    checkpoint: Checkpoint | None
    description: str
    replaces_other: bool = False  # the file that will be saved to holds something else


def choose_start(settings: Settings, policy: Path | None, saved: Path | None) -> Start:
    """The saved checkpoint, if there is no policy or it grew from that policy; else the policy."""
    if saved is not None and not os.path.isfile(saved):  # noqa: PTH113 - it never raises
        saved = None
    if policy is None:
        start = Start(load_for(saved, settings), f"resuming {saved}") if saved else None
        return _require_safe(start or Start(None, "no policy yet"), settings)
    given = load_for(policy, settings)
    if saved and saved.samefile(policy):
        raise InputError(f"control.checkpoint: {saved} is the given policy, and would replace it")
    with contextlib.suppress(InputError):
        if saved and (grown := load_for(saved, settings)).grew_from(given):
            return _require_safe(Start(grown, f"resuming {saved}, grown from {policy}"), settings)
    return _require_safe(Start(given, f"starting from {policy}", saved is not None), settings)


def load_for(path: Path, settings: Settings) -> Checkpoint:
    loaded = checkpoint.load(path)
    try:
        checkpoint.require_mission(loaded, settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return loaded


def _require_safe(start: Start, settings: Settings) -> Start:
    if settings.simulation.enabled:
        return start
    unguarded_policy = start.checkpoint and not start.checkpoint.settings.learner.guard
    for unsafe, cause in (
        (settings.control.learning == "direct", "control.learning: direct explores"),
        (settings.control.lockstep, "control.lockstep: waits for ever on a silent aircraft"),
        (not settings.learner.guard, "learner.guard: false lets an aircraft run dry"),
        (unguarded_policy, "policy: it was trained with learner.guard off"),
    ):
        if unsafe:
            raise InputError(f"{cause}, so it is refused outside the simulation")
    return start


class Store:
    """Writes on a thread of its own. A write that fails sets `error`, and the fleet flies on."""

    def __init__(self, path: Path) -> None:
        self.path, self.error, self.saves = path, "", 0
        self._memory_path = path.with_name(f"{path.name}.flight")
        self._lock = self._claim(path.with_name(f"{path.name}.lock"))
        self._writer = ThreadPoolExecutor(1, "storage")
        self._saving: Future[None] | None = None
        self._remembered: dict[str, Any] = {}
        self._remembered_at = 0.0

    def _claim(self, path: Path) -> TextIO | None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            lock = path.open("a")
        except OSError as error:
            self.error = f"cannot save to {self.path}: {error.strerror}"
            return None
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            lock.close()
            raise InputError(f"control.checkpoint: another server is using {self.path}") from None
        return lock

    def set_aside(self) -> Path | None:
        """Keep what another policy saved here under a new name."""
        for number in range(1, 1000):
            kept = self.path.with_name(f"{self.path.stem}.{number}{self.path.suffix}")
            if not kept.exists():
                with contextlib.suppress(OSError):
                    return self.path.rename(kept)
        return None

    @property
    def busy(self) -> bool:
        return self._saving is not None and not self._saving.done()

    def save(self, snapshot: Checkpoint) -> Future[None]:
        self._saving = self._writer.submit(self._write, snapshot)
        return self._saving

    def _write(self, snapshot: Checkpoint) -> None:
        try:
            checkpoint.save(snapshot, self.path)
        except (OSError, InputError) as error:
            self.error = f"cannot save to {self.path}: {error}"
        else:
            self.error, self.saves = "", self.saves + 1

    def remember(self, fleet: Fleet, stopping: bool = False) -> None:
        """The operator's orders are kept through a crash; origins through any short stop."""
        memory: dict[str, Any] = {}
        memory["origins"] = {one.name: one.origin for one in fleet.aircraft if one.restarted}
        memory["lost"] = [one.name for one in fleet.aircraft if one.lost]
        if not stopping:
            memory["standing"] = fleet.standing
            memory["out"] = {one.name: one.taken for one in fleet.aircraft if one.taken} | fleet.out
        now = time.monotonic()
        if stopping or memory != self._remembered or now - self._remembered_at > _REFRESH_SECONDS:
            self._remembered, self._remembered_at = memory, now
            self._writer.submit(self._write_memory, json.dumps(memory | {"time": time.time()}))

    def forget(self) -> None:
        self._writer.submit(self._write_memory, "{}")

    def _write_memory(self, text: str) -> None:
        draft = self._memory_path.with_suffix(".draft")
        with contextlib.suppress(OSError):  # the next checkpoint reports a disk that refuses
            draft.write_text(text)
            draft.replace(self._memory_path)

    def recall(self, fleet: Fleet) -> bool:
        """Give `fleet` what the last server knew, if that stopped only just now."""
        with contextlib.suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
            memory = json.loads(self._memory_path.read_text())
            if not 0 <= time.time() - memory["time"] <= MEMORY_SECONDS:
                return False
            origins, out = memory["origins"], memory.get("out", {})
            for one in fleet.aircraft:
                if one.name in origins:
                    east, north, up = map(float, origins[one.name])
                    one.origin = east, north, up
                one.locator.origin.lost = one.reckoned and one.name in memory["lost"]
                if one.name in out:
                    fleet.take_out(one.name, str(out[one.name]))
            if memory.get("standing") in ("hold", "home"):
                fleet.order(memory["standing"])
            return bool(origins or memory["lost"] or out or fleet.standing != "fly")
        return False

    def close(self) -> None:
        self._writer.shutdown()
        if self._lock:
            self._lock.close()
