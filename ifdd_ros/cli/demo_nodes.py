"""A demo's processes, its folder, and the live picture of them."""

import argparse
import contextlib
import json
import math
import os
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, Protocol

from ifdd_ros import settings
from ifdd_ros.cli import children
from ifdd_ros.errors import InputError
from ifdd_ros.files import expanded
from ifdd_ros.settings import Settings, simulation

_FRAME_SECONDS = 0.1
_START_SECONDS = 400  # longer than a first compile on a slow computer
_STALL_SECONDS = 30


class Picture(Protocol):
    def note(self, status: Mapping[str, Any]) -> None: ...

    def render(
        self, status: Mapping[str, Any], server: Mapping[str, str], size: tuple[int, int]
    ) -> Any: ...


class Child:
    def __init__(self, words: Sequence[str], folder: Path, **options: Any) -> None:
        self._command, self.log = words[0], folder / f"{words[0]}.log"
        with self.log.open("w") as log:
            self.process = children.start(words, stdout=subprocess.PIPE, stderr=log, **options)

    @property
    def last_words(self) -> str:
        last = ["it said nothing", *self.log.read_text().splitlines()][-1]
        return f"{self._command}: {last.removeprefix('ifdd-ros: ')} ({self.log})"

    def finish(self) -> dict[str, Any]:
        """Stop it, and give the object that it prints."""
        self.process.terminate()
        printed, _ = self.process.communicate()
        if self.process.returncode:
            raise InputError(self.last_words)
        result: dict[str, Any] = json.loads(printed.splitlines()[-1])
        return result


class Rehearsal:
    def __init__(
        self,
        args: argparse.Namespace,
        world: Callable[[Settings], object],
        usual: Sequence[str],
        needed: Sequence[str],
    ) -> None:
        """The user's settings lie between the `usual` ones and those that are `needed`."""
        seed = [] if args.seed is None else [f"learner.seed={args.seed}"]
        overrides = [f"simulation.namespace=demo{os.getpid()}", *usual, *args.overrides, *seed]
        overrides += [simulation.ON, *needed]
        self.settings = settings.load(args.config, overrides, args.preset)
        world(self.settings)  # refuses what cannot be flown, before anything is started
        self.folder = _new_folder(args.out)
        self.checkpoint = self.folder / "policy.npz"
        files = {"checkpoint": self.checkpoint, "recording": self.folder / "recording"}
        for key, path in files.items():
            overrides.append(f"control.{key}={json.dumps(str(path), ensure_ascii=False)}")
        self._words = [word for text in overrides for word in ("--set", text)]
        self._words += ["--preset", args.preset] if args.preset else []
        self._words += ["--", args.config] if args.config else []

    @staticmethod
    def steps(args: argparse.Namespace, written: Settings) -> int | None:
        """How many the user asked to fly."""
        minutes, step = args.minutes or 0, written.control.step_seconds
        return int(args.steps or math.ceil(60 * minutes / step)) or None

    @contextlib.contextmanager
    def node(self, command: str, *options: str) -> Iterator[Child]:
        """With no `options`, it ends by printing JSON."""
        child = Child([command, *(options or ["--json"]), *self._words], self.folder)
        with child.process:
            try:
                yield child
            finally:
                child.process.terminate()

    def show(self, picture: Picture, nodes: Sequence[Child]) -> None:
        """Until a node ends or the user has seen enough."""
        from rich.console import Console
        from rich.live import Live

        from ifdd_ros.nodes import runtime
        from ifdd_ros.nodes.simulator_watcher import Watcher

        screen = Console(stderr=True)
        live = Live(
            console=screen, auto_refresh=False, redirect_stdout=False, redirect_stderr=False
        )
        flown, moved_at, drawn_at = 0.0, time.monotonic(), 0.0

        def draw() -> None:
            if watcher.status and screen.is_terminal:
                picture.note(watcher.status)
                panel = picture.render(watcher.status, watcher.server, screen.size)
                live.update(panel, refresh=True)

        def ended() -> bool:
            nonlocal flown, moved_at, drawn_at
            now, status = time.monotonic(), watcher.status
            if (reached := status.get("elapsed_seconds", status.get("steps", 0))) > flown:
                flown, moved_at = reached, now
            if now - moved_at > (_STALL_SECONDS if flown else _START_SECONDS):
                cause = "have stopped" if flown else "do not hear each other on localhost"
                raise InputError(f"the two nodes {cause}; their logs are in {self.folder}")
            if now - drawn_at >= _FRAME_SECONDS:
                drawn_at = now
                draw()
            return any(node.process.poll() is not None for node in nodes)

        with runtime.ros(self.settings), live:
            watcher = Watcher()
            try:
                runtime.spin(watcher, until=ended)
                draw()
            finally:
                watcher.destroy_node()
        if runtime.stop.is_set() and not flown:
            raise KeyboardInterrupt


def _new_folder(out: Path | None) -> Path:
    if out is None:
        return Path(tempfile.mkdtemp(prefix="ifdd-demo-"))
    out = expanded(out).resolve()
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise InputError(f"--out: {out} is not empty, and the demo starts from nothing")
    return out
