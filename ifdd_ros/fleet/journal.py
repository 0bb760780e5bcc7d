"""Every call that changes a watch's Dispatcher, so that a recording can repeat them exactly."""

from collections import deque
from collections.abc import Sequence
from typing import Any

from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.dispatcher import Dispatcher, Measured, Plan, Status
from ifdd_ros.settings import Settings

_MOST_UNREAD = 1000


class Journal:
    """It stands in front of the Dispatcher. Whoever records takes the `entries` away."""

    def __init__(self, dispatcher: Dispatcher, epoch: float = 0.0) -> None:
        """With an `epoch`, which turns the fleet's clock into the date, reasons tell the time."""
        self.dispatcher, self.epoch = dispatcher, epoch
        self.entries: deque[dict[str, Any]] = deque(maxlen=_MOST_UNREAD)
        self.count = 0

    def update(self, now: float, fleet: Sequence[Status]) -> Plan:
        arguments = (now, fleet, now + self.epoch) if self.epoch else (now, fleet)
        plan = self.dispatcher.update(*arguments)
        self._note("update", arguments, plan=plan.jobs)
        return plan

    def measured(self, measured: Measured) -> None:
        self.dispatcher.measured(measured)
        self._note("measured", (measured,))

    def change_site(self, settings: Settings) -> None:
        self.dispatcher.change_site(settings)
        self._note("change_site", (settings.to_dict(),))

    def adopt(self, checkpoint: Checkpoint, file: str) -> None:
        """`file` is its name in the recording."""
        self.dispatcher.adopt(checkpoint)
        self._note("adopt", (file,))

    def rollback(self) -> bool:
        self._note("rollback", ())
        return bool(self.dispatcher.rollback())

    def fall_back(self, settings: Settings) -> None:
        """A new stopwatch takes the place of a Dispatcher that has failed."""
        self.dispatcher.close()
        self.dispatcher = Dispatcher(settings, retrains=False)
        self._note("fall_back", ())

    def _note(self, call: str, arguments: Sequence[Any], **more: Any) -> None:
        self.entries.append({"n": self.count, "call": call, "args": arguments} | more)
        self.count += 1
