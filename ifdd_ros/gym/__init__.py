"""Gymnasium, both ways. Importing this registers our five domains as `ifdd_ros/NAME-v0`."""

from ifdd_ros.errors import require

_register = require("gymnasium", extra="gym").register

from ifdd_ros.gym.environments import MissionEnv  # noqa: E402
from ifdd_ros.gym.learner import Learner  # noqa: E402

__all__ = ["Learner", "MissionEnv"]

for _name in ("PST", "PSM", "Rescue", "Pendulum", "BlocksWorld"):
    _register(
        f"ifdd_ros/{_name}-v0",
        "ifdd_ros.gym:MissionEnv",
        kwargs={"name": _name.lower()},
        # Each of these is a wrapper, which would hide `action_masks`.
        order_enforce=False,
        disable_env_checker=True,
    )
