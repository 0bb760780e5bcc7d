"""The one verdict on a policy: its gain over the baseline, in episodes with the same luck."""

from typing import NamedTuple

from ifdd_ros.learning.arrays import Floats
from ifdd_ros.policy.scoring import Estimate

INTERVAL = 1.96  # standard errors in a 95% interval


class Verdict(NamedTuple):
    """On a watch it is of coverage, and elsewhere of the net return."""

    gain: float
    std_error: float

    @staticmethod
    def of(policy: Floats, baseline: Floats) -> "Verdict":
        return Verdict(*Estimate.of(policy - baseline))

    @property
    def margin(self) -> float:
        return INTERVAL * self.std_error

    @property
    def word(self) -> str:
        """As in "the policy beats the rule"."""
        if abs(self.gain) <= self.margin:
            return "ties with"
        return "beats" if self.gain > 0 else "LOSES to"
