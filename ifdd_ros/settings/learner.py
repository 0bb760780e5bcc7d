"""The `learner` section. A value left empty follows from the mission or the data."""

from dataclasses import dataclass, field
from typing import Literal

from ifdd_ros.settings.schema import limits

MAX_SEED = 2**32 - 1
MAX_STEPS = 10**10
MAX_MEMORY_MB = 1024
Features = Literal["ifdd_plus", "ifdd", "fixed", "tabular", "random", "atc", "sdm", "arifdd"]


@dataclass(frozen=True)
class LearnerSettings:
    rule: Literal["greedy_gq", "q_learning", "sarsa", "td"] = "greedy_gq"
    features: Features = "ifdd_plus"
    seed: int = field(default=0, metadata=limits(0, MAX_SEED))
    steps: int | None = field(default=None, metadata=limits(0, MAX_STEPS))  # of `train`
    memory_mb: float = field(default=64.0, metadata=limits(0.1, MAX_MEMORY_MB))

    # The paper's parameters: γ, ε, α₀, N₀, β/α and ξ.
    gamma: float | None = field(default=None, metadata=limits(0, 1))
    epsilon: float = field(default=0.05, metadata=limits(0, 1))
    alpha0: float = field(default=2.0, metadata=limits(0, 10))
    n0: float = field(default=30.0, metadata=limits(1e-3, 1e12))
    beta: float = field(default=1e-6, metadata=limits(0, 100))
    xi: float | None = field(default=None, metadata=limits(0, float("inf")))

    bins: int = field(default=20, metadata=limits(1, 1000))  # of each continuous variable
    split_threshold: float | None = field(default=None, metadata=limits(0, float("inf")))  # ARiFDD
    split_patience: int = field(default=50, metadata=limits(0, MAX_STEPS))  # ATC
    radius: float = field(default=0.3, metadata=limits(0.001, 10))  # SDM: a share of each range

    # Our additions, all of which `--preset paper` switches off.
    guard: bool = True
    symmetry: bool = True
    afterstates: bool = True
    optimism: float = field(default=1.0, metadata=limits(0, 10))
    guidance: float | None = field(default=None, metadata=limits(0, 1))
    handover: float | None = field(default=None, metadata=limits(0, 1))
    decay: Literal["feature", "episode"] = "feature"
    sparsify: bool = False
    ties: Literal["fewest_moves", "random"] = "fewest_moves"
    keep_best: bool = True


# What the weights mean depends on these, so they cannot change once learning has begun.
STRUCTURAL = (
    "features",
    "gamma",
    "symmetry",
    "afterstates",
    "optimism",
    "sparsify",
    "bins",
    "radius",
)
