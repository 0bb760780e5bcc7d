"""The latest reading of one source, and whether it can be believed."""

import math
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from ifdd_ros.fleet.sources import BadReading, WrongScale
from ifdd_ros.settings.sources import HealthSource, Source

T = TypeVar("T")
_DRIFT = 1e-3  # how fast two clocks may part, in seconds a second
_PERIODS = 2.5  # of a slow source, before it is stale: one of its messages may be lost
_PATIENCE = 30  # stale periods after which a steady lag counts as the sender's clock being set


def _header_stamp(message: Any) -> float:
    stamp = message.header.stamp
    seconds: float = stamp.sec + stamp.nanosec * 1e-9
    return seconds


def _px4_stamp(message: Any) -> float:
    return float(message.timestamp * 1e-6)


class Channel(Generic[T]):
    def __init__(
        self, role: str, source: Source, stale_seconds: float, read: Callable[[Any], T | None]
    ) -> None:
        self.role, self.topic, self.type = role, source.topic or "", source.type
        self.stale_seconds = self._least_stale = source.stale_seconds or stale_seconds
        self.slowest_period = 0.0  # up to which its own rate lengthens `stale_seconds`
        self.value: T | None = None  # the last good one
        self.received = -math.inf
        self.expires = -math.inf  # a bad reading expires at once
        self.error = ""
        self.distrusted = False
        self._read = read
        self._stamp_of = _px4_stamp if source.type.startswith("px4_msgs/") else _header_stamp
        self._stamp = self._lagging_since = self._least_offset = math.inf

    def receive(self, message: Any, now: float) -> None:
        try:
            value = self._read(message)
        except BadReading as fault:
            self._refuse(str(fault), now)
            self.distrusted |= isinstance(fault, WrongScale)
        except (AttributeError, TypeError, ValueError, IndexError) as fault:
            self._refuse(f"it cannot be read: {fault}", now)
        else:
            if self.distrusted:
                self.received = now
            elif value is not None:
                if self.slowest_period:
                    period = min(now - self.received, self.slowest_period)
                    self.stale_seconds = max(self._least_stale, _PERIODS * period)
                self.expires = now + self.stale_seconds - self._lag(message, now)
                self.value, self.received, self.error = value, now, ""

    @property
    def heard(self) -> bool:
        return self.received > -math.inf

    def overdue(self, now: float) -> float:
        """Seconds since its last message, less what is allowed for its being a slow source."""
        return now - self.received - (self.stale_seconds - self._least_stale)

    def problem(self, now: float) -> str:
        """Why the reading is unknown, or nothing."""
        if now <= self.expires:
            return ""
        if not self.heard:
            cause = "is silent"
        elif now - self.received > self.stale_seconds / (1 if self.error else 2):
            cause = "is stale"
        else:
            cause = f"is invalid: {self.error}" if self.error else "is delayed"
        return f"{self.role} on {self.topic} {cause}"

    def _refuse(self, error: str, now: float) -> None:
        self.received, self.expires = now, -math.inf
        if not self.distrusted:
            self.error = error

    def _lag(self, message: Any, now: float) -> float:
        """How much longer this message took than the quickest. The clocks need not agree."""
        try:
            stamp = self._stamp_of(message)
        except AttributeError:
            return 0.0
        offset, previous, self._stamp = now - stamp, self._stamp, stamp
        least = self._least_offset + _DRIFT * (now - self.received)
        patience_ended = now - self._lagging_since > _PATIENCE * self.stale_seconds
        if not stamp or stamp < previous or offset < least or (patience_ended and stamp > previous):
            least = offset
        self._least_offset = least
        if offset - least <= self.stale_seconds / 2:
            self._lagging_since = math.inf
        elif now < self._lagging_since:
            self._lagging_since = now
        return offset - least


class Part(Channel[bool]):
    """A part's health. A failure outlasts the next good word, so the worst reporter wins."""

    def __init__(
        self,
        role: str,
        source: HealthSource,
        stale_seconds: float,
        read: Callable[[Any], bool | None],
        hold_seconds: float,
    ) -> None:
        super().__init__(role, source, stale_seconds, read)
        self.by_age = source.kind == "age"
        self._hold_seconds = hold_seconds
        self._failed_until = -math.inf

    def receive(self, message: Any, now: float) -> None:
        super().receive(message, now)
        if self.value is False:
            sent = self.expires - self.stale_seconds
            self._failed_until = max(self._failed_until, sent + self._hold_seconds)

    def works(self, now: float) -> bool:
        if self.by_age:
            return now <= self.expires
        return self.value is not False and now > self._failed_until
