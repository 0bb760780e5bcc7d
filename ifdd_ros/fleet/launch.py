"""Whether an aircraft may leave the ground, and whether it did."""

import math

from ifdd_ros.settings.site import Launch
from ifdd_ros.vehicle.estimate import Estimate
from ifdd_ros.vehicle.phase import Fault, Phase
from ifdd_ros.vehicle.reasons import Code, Reason

CONFIRM_SECONDS = 300.0  # for which the operator's word holds, and so how early she may give it
_PATIENCE, _ARMING, _CREW = 15.0, 40.0, 90.0  # seconds: if nobody arms it, if we do, if people do
_FIRST_REST, _LONGEST_REST = 60.0, 960.0  # before one that did not launch is tried again


class Launcher:
    def __init__(self, by: Launch, second: float) -> None:
        self.by = by
        self.permitted = False
        self.wanted_since = math.inf
        self.failure: Reason | None = None  # it rests after this, while another goes
        self._second = second
        self._confirmed_until = self._rests_until = -math.inf
        self._since = math.inf  # when it was permitted
        self._rest = _FIRST_REST
        self._was_armed = False

    def confirm(self, now: float) -> None:
        self._confirmed_until = now + CONFIRM_SECONDS

    def withdraw(self) -> None:
        """The operator's word was for a launch that is off."""
        self._confirmed_until = -math.inf

    def awaits_word(self, now: float) -> bool:
        return self.by == "confirm" and now > self._confirmed_until and not self.permitted

    def permit(self, wanted: bool, clear: bool, now: float) -> None:
        """`clear` says that nobody is in its way."""
        if not wanted and self.wanted_since < math.inf:  # each launch needs a word of its own
            self.withdraw()
        self.wanted_since = min(self.wanted_since, now) if wanted else math.inf
        self.permitted = wanted and clear and not self.awaits_word(now)
        self._since = min(self._since, now) if self.permitted else math.inf

    def watch(self, estimate: Estimate, now: float) -> None:
        report, mode = estimate.report, estimate.mode
        armed = bool(mode and mode.ours and mode.armed)
        just_armed, self._was_armed = armed and not self._was_armed, armed
        if just_armed and self.permitted:
            self._since = now
        if self.failure:
            if now >= self._rests_until or (just_armed and self.by == "crew"):
                self.failure = None
        elif report and report.fault is Fault.LAUNCH_FAILED:
            self.fail(Reason.of_fault(report.fault, report.detail), now)
        elif estimate.airborne:
            if not (report and report.phase is Phase.TAKE_OFF):
                self._rest = _FIRST_REST
        elif self.permitted:
            by_hand = self.by == "crew" and mode is not None and not armed
            patience = _CREW if by_hand else _PATIENCE if self.by == "crew" else _ARMING
            if now - self._since > patience * self._second:
                self.fail(Code.NOT_LAUNCHED.of(), now)

    def fail(self, why: Reason, now: float) -> None:
        self.failure, self._rests_until = why, now + self._rest * self._second
        self._rest = min(2 * self._rest, _LONGEST_REST)

    def forgive(self) -> None:
        self.failure, self._rest = None, _FIRST_REST
