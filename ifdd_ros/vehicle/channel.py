"""The latest reading of one source, and whether it can be believed."""

import math
from collections.abc import Callable
from typing import Any, Generic, TypeVar

from ifdd_ros.settings.sources import HealthSource, Source
from ifdd_ros.vehicle.readings import BadReading, Health, WrongScale
from ifdd_ros.vehicle.reasons import Code, Reason

T = TypeVar("T")
_DRIFT = 1e-3  # how fast two clocks may part, in seconds a second
_OUTAGE_SECONDS = 100.0  # of drift that is allowed for, between two servers
_PERIODS = 2.5  # of a slow source, before it is stale: one of its messages may be lost
_PATIENCE = 30  # stale periods after which a lag that began in a silence is a clock being set


class _Timing:
    """How late one source's messages are, and how long each stays fresh."""

    def __init__(self, source: Source, stale_seconds: float, slowest_period: float) -> None:
        self.stale_seconds = self.least_stale = source.stale_seconds or stale_seconds
        self._slowest_period = 0.0 if source.stale_seconds else slowest_period
        self._in_microseconds = source.type.startswith("px4_msgs/")
        self._stamp = self._doubted_since = self._least_offset = math.inf
        self._lag, self._one_clock = 0.0, False

    def forgive(self) -> None:
        """Its clock is as it now seems."""
        self._least_offset, self._one_clock = math.inf, False

    @property
    def clock(self) -> tuple[float, float]:
        """Its quickest message's offset and its last stamp, which the next server must know."""
        return self._least_offset, self._stamp

    def recall(self, least_offset: float, stamp: float) -> None:
        self._least_offset, self._stamp = float(least_offset), float(stamp)

    def pace(self, period: float) -> None:
        if self._slowest_period:
            self.stale_seconds = max(self.least_stale, _PERIODS * min(period, self._slowest_period))

    def lag(self, message: Any, now: float, period: float) -> float:
        """How much longer this message took than the quickest. The clocks need not agree."""
        try:
            if self._in_microseconds:
                stamp = message.timestamp * 1e-6
            else:
                time = message.header.stamp
                stamp = time.sec + time.nanosec * 1e-9
        except AttributeError:
            return 0.0
        offset, previous, self._stamp = now - stamp, self._stamp, stamp
        least = self._least_offset + _DRIFT * (period if period < math.inf else _OUTAGE_SECONDS)
        step, hole = stamp - previous, self.stale_seconds / 2
        patience_ended = now - self._doubted_since > _PATIENCE * self.stale_seconds
        if not stamp or step < 0 or offset < least or (patience_ended and step > 0):
            least = offset
        # With one clock at both ends, as on /clock, a stamp that runs ahead only came early.
        self._one_clock = (self._one_clock and step >= 0) or (stamp > 0 and abs(offset) < 1e-6)
        self._least_offset = least = max(least, 0.0) if self._one_clock else least
        if offset - least <= hole:
            self._doubted_since = math.inf
        elif period > hole < step and offset - least - self._lag > hole * (
            1 if period < math.inf else _PATIENCE  # after a restart, a short one is surely a lag
        ):
            # Messages were lost as the lag began, so its clock may have been set back unseen.
            self._doubted_since = min(self._doubted_since, now)
        self._lag = max(0.0, offset - least)
        return self._lag


class Channel(Generic[T]):
    def __init__(
        self,
        role: str,
        source: Source,
        stale_seconds: float,
        read: Callable[[Any], T | None],
        slowest_period: float = 0.0,
    ) -> None:
        """A source that is slow by nature, up to `slowest_period`, stays fresh for longer."""
        self.role, self.topic, self.type = role, source.topic or "", source.type
        self.timing = _Timing(source, stale_seconds, slowest_period)
        self.value: T | None = None  # the last good one
        self.received = self.sent = -math.inf  # `sent` is of the last good one, on our clock
        self.expires = -math.inf  # a bad reading expires at once
        self.error = ""
        self.distrusted = False
        self.passed_over = 0  # messages that were about something else
        self._read = read

    def receive(self, message: Any, now: float) -> None:
        try:
            value = self._read(message)
        except BadReading as fault:
            self._refuse(str(fault), now)
            self.distrusted |= isinstance(fault, WrongScale)
        except (AttributeError, TypeError, ValueError, IndexError) as fault:
            self._refuse(f"it cannot be read: {fault}", now)
        else:
            if value is None:
                self.passed_over += 1
            else:
                self.take(value, now, self.timing.lag(message, now, now - self.received))

    def take(self, value: T, now: float, lag: float = 0.0) -> None:
        if not self.distrusted:
            self.timing.pace(now - self.received)
            self.value, self.sent, self.error = value, now - lag, ""
            self.expires = self.sent + self.timing.stale_seconds
        self.received = now

    def fresh(self, now: float) -> T | None:
        return self.value if now <= self.expires else None

    @property
    def heard(self) -> bool:
        return self.received > -math.inf

    def overdue(self, now: float) -> float:
        """Seconds since its last message, less what is allowed for its being a slow source."""
        return now - self.received - (self.timing.stale_seconds - self.timing.least_stale)

    def problem(self, now: float) -> Reason | None:
        """Why the reading is unknown, if it is."""
        if now <= self.expires:
            return None
        if not self.heard:
            code = Code.SILENT
        elif now - self.received > self.timing.stale_seconds / (1 if self.error else 2):
            code = Code.STALE
        elif self.error:
            return Code.INVALID.of(role=self.role, topic=self.topic, error=self.error)
        else:
            code = Code.DELAYED
        return code.of(role=self.role, topic=self.topic)

    def _refuse(self, error: str, now: float) -> None:
        self.received, self.expires = now, -math.inf
        if not self.distrusted:
            self.error = error


class Part(Channel[Health]):
    """A part's health. A failure outlasts the next good word, so the worst reporter wins."""

    def __init__(
        self,
        role: str,
        source: HealthSource,
        stale_seconds: float,
        read: Callable[[Any], Health | None],
        slowest_period: float,
        hold_seconds: float,
    ) -> None:
        super().__init__(role, source, stale_seconds, read, slowest_period)
        self.by_age = source.kind == "age"
        self._hold_seconds = hold_seconds
        self._failed_until = -math.inf

    def take(self, value: Health, now: float, lag: float = 0.0) -> None:
        super().take(value, now, lag)
        if value.ok is False:
            self._failed_until = max(self._failed_until, self.sent + self._hold_seconds)

    def works(self, now: float) -> bool | None:
        if self.by_age:
            return now <= self.expires
        return now > self._failed_until and (self.value is None or self.value.ok)
