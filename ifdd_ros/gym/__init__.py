"""Gymnasium, both ways. Importing this registers our five domains as `ifdd_ros/NAME-v0`."""

import gymnasium

from ifdd_ros.gym.environments import MissionEnv
from ifdd_ros.gym.learner import Learner

__all__ = ["Learner", "MissionEnv"]

for _name in ("PST", "PSM", "Rescue", "Pendulum", "BlocksWorld"):
    gymnasium.register(
        f"ifdd_ros/{_name}-v0", "ifdd_ros.gym:MissionEnv", kwargs={"name": _name.lower()}
    )
