"""The recorder on the fleet's clock, or nothing where recording is off."""

from pathlib import Path
from typing import Any

from ifdd_ros.recording.recorder import Recorder
from ifdd_ros.settings import Settings


class Recording:
    def __init__(self, settings: Settings, folder: Path | None, epoch: float = 0.0) -> None:
        budget = settings.control.recording_budget_mb
        self._recorder = Recorder(folder, budget, settings.to_dict()) if folder else None
        self.bag = self._recorder.bag if self._recorder else None
        self._epoch = epoch

    @property
    def shortfall(self) -> str:
        """Why the recording is not whole, if it is not."""
        recorder = self._recorder
        return recorder.status.message if recorder and not recorder.status.ok else ""

    def track(self, topic: str, kind: Any, essential: bool = False) -> Any:
        return self._recorder.add_topic(topic, kind, essential) if self._recorder else None

    def write(self, track: Any, now: float, payload: bytes | str) -> None:
        if self._recorder:
            self._recorder.write(track, round((now + self._epoch) * 1e9), payload)

    def close(self) -> None:
        if self._recorder:
            self._recorder.close()
