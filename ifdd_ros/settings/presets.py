"""Settings that follow from the mission's name, its rules, or `--preset paper`."""

from typing import Any

from ifdd_ros.settings import rescue

Sections = dict[str, dict[str, Any]]

BY_MISSION: dict[str, Sections] = {
    "psm": {"mission": {"uavs": 3}},
    "pendulum": {
        "mission": {"episode_steps": 3000},
        "learner": {"decay": "episode", "alpha0": 1, "n0": 100, "epsilon": 0.05},
    },
    "blocksworld": {
        "learner": {"decay": "episode", "alpha0": 0.1, "n0": 100, "xi": 0.05, "sparsify": True}
    },
    # Its values are smooth and its luck is rough, so steps stay small for long and are averaged.
    "watch": {
        "learner": {"alpha0": 1, "n0": 100_000, "epsilon": 0.05, "optimism": 0.7, "memory_mb": 8}
    },
    # Ten steps leave no time to stumble on a good route, and optimism needs γ < 1.
    "rescue": {"mission": rescue.DEFAULTS, "learner": {"epsilon": 0.2, "guidance": 0.4, "n0": 150}},
}
BY_RULES: dict[str, Sections] = {"text": {"mission": {"fuel_cost": 0}}}

_LITERAL = {
    "epsilon": 0.1,
    "beta": 1e-6,
    "guard": False,
    "symmetry": False,
    "afterstates": False,
    "optimism": 0,
    "guidance": 0,
    "handover": 0,
    "decay": "episode",
    "sparsify": True,
    "ties": "random",
    "keep_best": False,
    "memory_mb": 128,
}
_GRID_POINTS: Sections = {
    "pendulum": {"gamma": 0.95, "xi": 0.1, "alpha0": 1, "n0": 100, "steps": 100_000},
    "blocksworld": {"gamma": 1, "xi": 0.05, "alpha0": 0.1, "n0": 100, "steps": 100_000},
    "pst": {"gamma": 0.9, "xi": 100, "alpha0": 1, "n0": 1000, "steps": 500_000},
    "psm": {"gamma": 0.9, "xi": 100, "alpha0": 1, "n0": 1000, "steps": 100_000},
    "rescue": {"gamma": 1, "xi": 100, "alpha0": 1, "n0": 1000, "steps": 100_000},
}


def paper(mission: str) -> Sections:
    """The 2013 paper's algorithm, with none of our additions, at a point of its grids."""
    return {"learner": _LITERAL | _GRID_POINTS.get(mission, _GRID_POINTS["pst"])}
