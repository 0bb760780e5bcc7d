"""The recorder on the fleet's clock, or nothing where recording is off."""

import time
from pathlib import Path
from typing import Any

from ifdd_ros.logs.recorder import Recorder
from ifdd_ros.settings import Settings


class Tape:
    def __init__(self, settings: Settings, folder: Path | None, steady: bool = True) -> None:
        """`steady` times are recorded from the date at the start; simulated ones as they are."""
        budget = settings.control.recording_budget_mb
        self.recorder = Recorder(folder, budget, settings.to_dict()) if folder else None
        self.epoch = time.time() - time.monotonic() if steady else 0.0

    def track(self, topic: str, kind: Any, essential: bool = False) -> Any:
        return self.recorder.add_topic(topic, kind, essential) if self.recorder else None

    def write(self, track: Any, now: float, payload: bytes | str) -> None:
        if self.recorder:
            self.recorder.write(track, round((now + self.epoch) * 1e9), payload)

    def close(self) -> None:
        if self.recorder:
            self.recorder.close()
