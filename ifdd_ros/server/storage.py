"""What outlives the server: which policy it starts from, and its checkpoint."""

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
from ifdd_ros.fleet.policies import load_for
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.server import suitability
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import AUTO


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


def unwritable(folder: Path) -> Path | None:
    """The folder that keeps `folder` from being made or written in, if one does."""
    folder = folder.absolute()
    there = next(one for one in (folder, *folder.parents) if os.path.exists(one))  # noqa: PTH110
    return None if there.is_dir() and os.access(there, os.W_OK) else there


def memory_folder(namespace: str, saved: Path | None) -> Path:
    """With no home to write in, the aircraft's files lie beside the checkpoint."""
    folder = own_folder(namespace)
    return saved.parent if saved and unwritable(folder) else folder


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
    advice: str = ""  # about the policy


def choose_start(settings: Settings, policy: Path | None, saved: Path | None) -> Start:
    start = _find_start(settings, policy, saved)
    suitability.require_safe(settings, start.checkpoint)
    if start.checkpoint is None or not suitability.is_siteless(start.checkpoint, settings):
        return start
    suited, advice = suitability.suited(start.checkpoint, settings)
    return dataclasses.replace(start, checkpoint=suited, advice=advice)


def _find_start(settings: Settings, policy: Path | None, saved: Path | None) -> Start:
    """The saved checkpoint, if there is no policy or it grew from that policy; else the policy."""
    if saved is not None and not os.path.isfile(saved):  # noqa: PTH113 - it never raises
        saved = None
    if policy is None:
        if saved:
            return Start(load_for(saved, settings), f"resuming {saved}")
        return Start(None, "no policy yet")
    given = load_for(policy, settings)
    if saved and saved.samefile(policy):
        raise InputError(f"control.checkpoint: {saved} is the given policy, and would replace it")
    with contextlib.suppress(InputError):
        if saved and (grown := load_for(saved, settings)).grew_from(given):
            return Start(grown, f"resuming {saved}, grown from {policy}")
    return Start(given, f"starting from {policy}", saved is not None)


class Store:
    """Writes on a thread of its own. A write that fails sets `error`, and the fleet flies on."""

    def __init__(self, path: Path) -> None:
        self.path, self.error, self.saves = path, "", 0
        self._lock = self._claim(path.with_name(f"{path.name}.lock"))
        self._writer = ThreadPoolExecutor(1, "storage")
        self._saving: Future[None] | None = None
        self._saved = time.monotonic(), -1  # when, and after how many steps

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

    def is_due(self, seconds: float, steps: int) -> bool:
        when, saved_steps = self._saved
        return time.monotonic() - when >= seconds and steps != saved_steps and not self.busy

    def save(self, snapshot: Checkpoint, steps: int) -> Future[None]:
        self._saved = time.monotonic(), steps
        self._saving = self._writer.submit(self._write, snapshot)
        return self._saving

    def _write(self, snapshot: Checkpoint) -> None:
        try:
            checkpoint.save(snapshot, self.path)
        except (OSError, InputError) as error:
            self.error = f"cannot save to {self.path}: {error}"
        else:
            self.error, self.saves = "", self.saves + 1

    def close(self) -> None:
        self._writer.shutdown()
        if self._lock:
            self._lock.close()
