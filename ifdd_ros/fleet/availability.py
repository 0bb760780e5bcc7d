"""Whether the mission may have an aircraft: one reason why not, or none."""

import math

from ifdd_ros.vehicle.estimate import Estimate
from ifdd_ros.vehicle.phase import Fault, Phase
from ifdd_ros.vehicle.reasons import Code, Reason

_LASTING = Fault.FELL, Fault.OVERDUE, Fault.LANDING_UNCONFIRMED  # until somebody has looked at it
_PASSING = None, Fault.SERVER_SILENT, Fault.LAUNCH_FAILED
_SILENCES = Code.UNHEARD, Code.SILENT, Code.STALE
_CAUSES = Fault.LINK_LOST, Fault.BLOCKED  # of a silence, which only its onboard node can see
_REJOINING = Code.REJOINING.of()
_TAKEN_OUT = Code.TAKEN_OUT.of()
_OTHER_SITE = Reason.of_fault(Fault.OTHER_SITE, "")


class Availability:
    """`grounded` and `taken_out` each last until she lets it back, and outlive the server."""

    def __init__(self, digest: str, rejoin_seconds: float, crew_lands: bool) -> None:
        """Where the `crew_lands` aircraft, a takeover over a pad may be only that."""
        self.grounded: Reason | None = None
        self.taken_out = False
        self.flagged: Reason | None = None  # by whoever carries its messages
        self.joined = False  # the mission has had it
        self._digest, self._rejoin_seconds, self._crew_lands = digest, rejoin_seconds, crew_lands
        self._rejoins = -math.inf
        self._was_ours = self._taken_on_pad = False

    def update(
        self, estimate: Estimate, over_pad: bool, now: float, started: bool
    ) -> Reason | None:
        report = estimate.report
        if report or estimate.mode:
            self._watch_control(estimate, over_pad)
        trouble = estimate.problem
        if report:
            if report.site != self._digest:
                trouble = _OTHER_SITE
            elif report.fault and report.fault not in _PASSING:
                fault = Reason.of_fault(report.fault, report.detail)
                self.grounded = self.grounded or (fault if report.fault in _LASTING else None)
                nearer = report.fault in _CAUSES and trouble and trouble.code in _SILENCES
                trouble = fault if nearer else trouble or fault
        if self.flagged and not (estimate.airborne and self.flagged.code is Code.TWO_SENDERS):
            trouble = trouble or self.flagged
        if trouble:  # or a flickering source would start a new step on every tick
            self._rejoins = now + self._rejoin_seconds if started else now
            if trouble.code is Code.TWINS:
                self.grounded = trouble
        return self.held or trouble or (_REJOINING if now < self._rejoins else None)

    @property
    def held(self) -> Reason | None:
        """One that is not ours must not be sent home, so a fault outranks her order."""
        return self.grounded or (_TAKEN_OUT if self.taken_out else None)

    def let_back(self) -> None:
        """Ends what `held` says. To mend a fault is not to end an order."""
        self.taken_out &= self.grounded is not None
        self.grounded = None

    def _watch_control(self, estimate: Estimate, over_pad: bool) -> None:
        """A change of mode is a takeover, unless it turns out to be a landing on a pad."""
        report, mode = estimate.report, estimate.mode
        if report:
            piloted = report.phase is Phase.PILOT
            name = report.detail if report.fault in (None, Fault.SERVER_SILENT) else ""
            disarmed = report.phase is Phase.READY
        else:
            assert mode
            disarmed, name = mode.armed is False, mode.name
            was_flown = not over_pad or (self._was_ours and mode.armed is True)
            piloted = not (mode.ours or disarmed) and was_flown and estimate.position is not None
            self._was_ours = mode.ours and not disarmed
        if estimate.known and not over_pad:
            self._taken_on_pad = False
        if disarmed and self._taken_on_pad:
            self._taken_on_pad = False
            if self.grounded and self.grounded.code is Code.PILOT:
                self.grounded = None
        elif piloted and not (self.grounded and self.grounded.code is Code.PILOT):
            self._taken_on_pad = over_pad and self._crew_lands and not self.grounded
            self.grounded = Code.PILOT.of(mode=name or "unknown")
        elif piloted and name:
            self.grounded = Code.PILOT.of(mode=name)
        elif disarmed and not report and estimate.known and not over_pad:
            self.grounded = self.grounded or Code.OFF_PAD.of()
