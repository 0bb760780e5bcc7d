"""Each mission by its name."""

from collections.abc import Callable

from ifdd_ros.errors import InputError
from ifdd_ros.learning.problem import Problem
from ifdd_ros.missions import blocksworld, pendulum
from ifdd_ros.missions.flyable import Flyable
from ifdd_ros.missions.pst import task as pst_task
from ifdd_ros.missions.pst.rows import PstRows
from ifdd_ros.missions.rescue import task as rescue_task
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.settings.learner import LearnerSettings
from ifdd_ros.settings.mission import MissionSettings

_PROBLEMS: dict[str, Callable[[MissionSettings, LearnerSettings], Problem]] = {
    "pst": pst_task.describe,
    "psm": pst_task.describe,
    "rescue": rescue_task.describe,
    "pendulum": pendulum.describe,
    "blocksworld": blocksworld.describe,
}
FLYABLE: dict[str, Callable[[MissionSettings], Flyable]] = {
    "pst": PstRows,
    "psm": PstRows,
    "rescue": Sortie,
}


def problem_of(mission: MissionSettings, learner: LearnerSettings) -> Problem:
    if mission.name == "watch":
        raise InputError("mission.name: this works on the papers' missions, and not on a watch")
    return _PROBLEMS[mission.name](mission, learner)


def flyable(mission: MissionSettings) -> Flyable:
    if mission.name not in FLYABLE:
        raise InputError(f"mission.name: {mission.name} has no aircraft to fly")
    return FLYABLE[mission.name](mission)
