"""The `learner` section. A value left empty follows from the mission or the data."""

from dataclasses import dataclass, field
from typing import Literal

from ifdd_ros.settings.schema import limits

MAX_SEED = 2**32 - 1


@dataclass(frozen=True)
class LearnerSettings:
    rule: Literal["greedy_gq", "q_learning", "sarsa"] = "greedy_gq"
    features: Literal["ifdd_plus", "ifdd", "fixed"] = "ifdd_plus"
    seed: int = field(default=0, metadata=limits(0, MAX_SEED))
    guard: bool = True
