"""The recorder's child process: writes batches to a rosbag2 folder, within the disk budget."""

from __future__ import annotations

import contextlib
import os
import pickle
import signal
import struct
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import yaml
from mcap.writer import Writer

from ifdd_ros.errors import InputError
from ifdd_ros.files import replacing, sync_folder
from ifdd_ros.logs.log import SECOND, SETTINGS_NOTE
from ifdd_ros.recording.budget import essential_room, room_in, size_of
from ifdd_ros.recording.recorder import RecorderStatus, Topic

FLUSHES_PER_FILE = 9_000  # About an hour. A file's index stays in memory until it is finished.
EPISODE_GAP_STEPS = 4

Batch = Sequence[tuple[int, int, "bytes | str"]]


def string_message(text: str) -> bytes:
    """A std_msgs/String in little-endian CDR."""
    data = text.encode()
    return b"\0\1\0\0" + struct.pack("<I", len(data) + 1) + data + b"\0"


class McapFile:
    """One file of the bag. Each stands alone, with its own definitions and settings."""

    def __init__(self, path: Path, settings: str) -> None:
        self.path = path
        self.flushes = self.count = self.first = self.last = 0
        self._channels: dict[Topic, int] = {}
        self._schemas: dict[str, int] = {}
        self._stream = path.open("xb")
        self._writer = Writer(self._stream)
        self._writer.start(profile="ros2", library="ifdd_ros")
        self._writer.add_metadata(SETTINGS_NOTE, {"settings": settings})
        self.flush()
        sync_folder(path.parent)
        sync_folder(path.parent.parent)

    def add(self, topic: Topic, time_ns: int, data: bytes) -> None:
        if topic not in self._channels:
            if topic.type_name not in self._schemas:
                self._schemas[topic.type_name] = self._writer.register_schema(
                    topic.type_name, "ros2msg", topic.definition.encode()
                )
            self._channels[topic] = self._writer.register_channel(
                topic.name, "cdr", self._schemas[topic.type_name], {"offered_qos_profiles": ""}
            )
        self._writer.add_message(self._channels[topic], time_ns, data, time_ns)
        self.first = min(self.first, time_ns) if self.count else time_ns
        self.last = max(self.last, time_ns)
        self.count += 1

    def flush(self) -> None:
        self._writer.flush()  # type: ignore[no-untyped-call]
        os.fsync(self._stream.fileno())
        self.flushes += 1

    def finish(self) -> None:
        with self._stream:
            self._writer.finish()  # type: ignore[no-untyped-call]
            self.flush()


class BagWriter:
    def __init__(self, bag: Path, budget: int, settings: str, step_ns: int = SECOND) -> None:
        self._step_ns, self._latest, self._shift = max(step_ns, SECOND), 0, 0
        self._bag, self._budget, self._settings = bag, budget, settings
        self._earlier = size_of(bag.parent) - size_of(bag)
        self._topics: list[Topic] = []
        self._counts: Counter[Topic] = Counter()
        self._file: McapFile | None = None
        self._finished: list[dict[str, Any]] = []
        self._dropped = 0
        self._failure = ""

    def write(self, topics: Sequence[Topic], batch: Batch, overflow: int) -> RecorderStatus:
        self._topics += topics
        self._dropped += len(batch)
        size, trouble = 0, "the disk was too slow for some messages" if overflow else ""
        try:
            size = size_of(self._bag)
            if not self._failure:
                trouble = self._write_what_fits(batch, size) or trouble
        except OSError as error:
            self._failure = f"not recording: {self._bag}: {error.strerror}"
        except InputError as error:
            self._failure = f"not recording: {error}"
        trouble = self._failure or trouble
        message = trouble or f"recording to {self._bag}"
        return RecorderStatus(not trouble, message, size, self._dropped + overflow)

    def _write_what_fits(self, batch: Batch, size: int) -> str:
        # Finishing a file appends an index, with an entry for each chunk and topic.
        index = self._file.flushes * (100 + 10 * len(self._topics)) if self._file else 0
        room, cause = room_in(self._bag.parent, self._budget, self._earlier + size + index)
        reserve, trouble = essential_room(self._budget), ""
        for channel, time_ns, payload in batch:
            topic = self._topics[channel]
            data = string_message(payload) if isinstance(payload, str) else payload
            cost = len(data) + 100
            if self._file is None or not self._counts[topic]:
                cost += len(topic.definition) * 2 + len(self._settings)
            if cost > room - (0 if topic.essential else reserve):
                trouble = f"dropping messages: {cause}"
                continue
            if self._file is None:
                name = f"{self._bag.name}_{len(self._finished)}.mcap"
                self._file = McapFile(self._bag / name, self._settings)
            self._file.add(topic, self._rising(time_ns), data)
            self._counts[topic] += 1
            self._dropped -= 1
            room -= cost
        if self._file and batch and room > 0:
            self._file.flush()
            if self._file.flushes >= FLUSHES_PER_FILE:
                self.finish()
        return trouble

    def _rising(self, time_ns: int) -> int:
        """Players sort by time. When a simulated clock restarts, the bag's goes on after a gap."""
        if time_ns + self._shift < self._latest - self._step_ns:
            self._shift = self._latest + EPISODE_GAP_STEPS * self._step_ns - time_ns
        self._latest = max(self._latest, time_ns + self._shift)
        return max(time_ns + self._shift, 0)

    def finish(self) -> None:
        """Finishes the current file, and lists it in the bag's metadata."""
        file, self._file = self._file, None
        if file is None or self._failure:
            return
        file.finish()
        self._finished.append({"path": file.path.name, **_span(file.first, file.last, file.count)})
        first = self._finished[0]["starting_time"]["nanoseconds_since_epoch"]
        information = {
            "version": 5,  # Humble's; every later release reads it.
            "storage_identifier": "mcap",
            **_span(first, file.last, self._counts.total()),
            "topics_with_message_count": [
                {"topic_metadata": _topic_metadata(topic), "message_count": count}
                for topic, count in self._counts.items()
            ],
            "compression_format": "",
            "compression_mode": "",
            "relative_file_paths": [entry["path"] for entry in self._finished],
            "files": self._finished,
        }
        with replacing(self._bag / "metadata.yaml", "w") as stream:
            yaml.safe_dump({"rosbag2_bagfile_information": information}, stream)


def _span(first: int, last: int, count: int) -> dict[str, Any]:
    return {
        "starting_time": {"nanoseconds_since_epoch": first},
        "duration": {"nanoseconds": max(last - first, 0)},
        "message_count": count,
    }


def _topic_metadata(topic: Topic) -> dict[str, str]:
    return {
        "name": topic.name,
        "type": topic.type_name,
        "serialization_format": "cdr",
        "offered_qos_profiles": "",
    }


def main() -> None:
    # A service manager signals every process. Ours ends when the node closes the pipe.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.nice(10)
    os.umask(0o077)  # A recording holds the site's position.
    with contextlib.suppress(EOFError, OSError, InputError, pickle.UnpicklingError):
        writer = BagWriter(*pickle.load(sys.stdin.buffer))
        try:
            status = writer.write((), (), 0)
            while True:
                os.write(sys.stdout.fileno(), pickle.dumps(status))
                topics, flat, overflow = pickle.load(sys.stdin.buffer)
                batch = list(zip(flat[::3], flat[1::3], flat[2::3], strict=True))
                status = writer.write(topics, batch, overflow)
        finally:
            writer.finish()


if __name__ == "__main__":
    main()
