"""The node's side of recording: queue messages, and let another process write them.

Compression and fsync in a thread would still hold the interpreter's lock, and so the control
loop. A child process cannot, and it closes the bag properly even if the server is killed.
"""

from __future__ import annotations

import contextlib
import json
import os
import pickle
import subprocess
import sys
import tempfile
import threading
import time
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

from ifdd_ros.files import expanded
from ifdd_ros.recording.definitions import definition_of, type_name_of

FLUSH_SECONDS = 0.4  # A power cut loses this much, and the time that one fsync takes.
QUEUE_LIMIT = 50_000  # Messages held while the disk stalls; twice as many if they are essential.
CLOSE_SECONDS = 5.0


class Topic(NamedTuple):
    name: str
    type_name: str
    definition: str
    essential: bool


@dataclass(frozen=True)
class RecorderStatus:
    ok: bool
    message: str
    bytes: int = 0
    dropped: int = 0


class Recorder:
    """Records to a new bag under `folder`. Whatever goes wrong shows in `status`, never raises.

    `budget_mb` covers the whole folder, earlier recordings included. Nothing is ever deleted.
    """

    def __init__(self, folder: Path, budget_mb: float, settings: Mapping[str, Any]) -> None:
        self.bag: Path | None = None
        self.status = RecorderStatus(True, "starting")
        self._topics: list[Topic] = []
        # Channel, time and payload, flat: a tuple for each would keep the garbage collector busy.
        self._queue: deque[int | bytes | str] = deque()
        self._overflow = 0
        self._closing = threading.Event()
        self._feeder = threading.Thread(target=self._feed, name="recorder", daemon=True)
        if find_spec("mcap") is None:
            self._stop("the mcap library is missing: pip install mcap")
            return
        try:
            self.bag = _new_bag(expanded(folder))
            self._writer = subprocess.Popen(
                [sys.executable, "-m", "ifdd_ros.recording.bag_writer"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                # Ctrl-C is for the node, which then closes the pipe. A whole new session would do
                # as well, but Linux would schedule that apart, whatever its priority.
                preexec_fn=os.setpgrp,
            )
        except OSError as error:
            self._stop(f"{folder}: {error.strerror}")
            return
        step_ns = round(settings.get("control", {}).get("step_seconds", 1) * 1e9)
        self._opening = (self.bag, int(budget_mb * 1e6), json.dumps(settings), step_ns)
        self._feeder.start()

    def add_topic(self, name: str, message_class: Any, essential: bool = False) -> int:
        """Declares a topic and returns its channel. Essential ones outlast a tight budget."""
        topic = Topic(name, type_name_of(message_class), definition_of(message_class), essential)
        self._topics.append(topic)
        return len(self._topics) - 1

    def write(self, channel: int, time_ns: int, payload: bytes | str) -> None:
        """Queues serialized bytes, or the text of a std_msgs/String."""
        if self._closing.is_set():
            return
        held = len(self._queue) // 3
        if held < QUEUE_LIMIT or (held < 2 * QUEUE_LIMIT and self._topics[channel].essential):
            self._queue.extend((channel, time_ns, payload))
        else:
            self._overflow += 1

    def close(self) -> None:
        """Writes what is queued and finishes the bag, waiting a few seconds at most."""
        self._closing.set()
        if self._feeder.is_alive():
            self._feeder.join(CLOSE_SECONDS)

    def _stop(self, cause: str) -> None:
        self.status = RecorderStatus(False, f"not recording: {cause}", self.status.bytes)
        self._closing.set()

    def _feed(self) -> None:
        # Leaving the block closes the pipe and waits for the writer to finish the bag.
        with contextlib.suppress(OSError), self._writer:
            try:
                self._exchange(self._opening)
                declared, last = 0, False
                while not last:
                    last = self._closing.wait(FLUSH_SECONDS)
                    batch = [self._queue.popleft() for _ in range(len(self._queue))]
                    topics = self._topics[declared:]
                    declared += len(topics)
                    self._exchange((topics, batch, self._overflow))
            except (OSError, EOFError, pickle.PickleError):
                self._stop("the writing process ended")

    def _exchange(self, request: object) -> None:
        assert self._writer.stdin and self._writer.stdout
        self._writer.stdin.write(pickle.dumps(request))
        self._writer.stdin.flush()
        self.status = pickle.load(self._writer.stdout)  # From our own child, not from a file.


def _new_bag(folder: Path) -> Path:
    folder.mkdir(parents=True, exist_ok=True)
    bag = folder / time.strftime("%Y-%m-%d_%H-%M-%S")
    try:
        bag.mkdir(0o700)  # It holds the site's position.
    except FileExistsError:  # A restart within the second, or a board with no clock battery.
        return Path(tempfile.mkdtemp(prefix=f"{bag.name}_", dir=folder))
    return bag
