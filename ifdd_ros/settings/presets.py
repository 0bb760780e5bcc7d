"""Settings that follow from the mission's name, its rules, or `--preset paper`."""

from typing import Any

Sections = dict[str, dict[str, Any]]

BY_MISSION: dict[str, Sections] = {
    "psm": {"mission": {"uavs": 3}},
}
BY_RULES: dict[str, Sections] = {"text": {"mission": {"fuel_cost": 0}}}


def paper(mission: str) -> Sections:
    """The 2013 paper's algorithm, with none of our additions, at a point of its grids."""
    return {"learner": {"guard": False}}
