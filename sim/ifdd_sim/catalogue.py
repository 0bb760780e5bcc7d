"""Each mission's chance, by its name."""

from collections.abc import Callable

from ifdd_ros.learning.arrays import State, ints
from ifdd_ros.learning.chance import stream
from ifdd_ros.learning.loop import Run, restart
from ifdd_ros.learning.protocols import World
from ifdd_ros.settings.mission import MissionSettings
from ifdd_sim.blocksworld import BlocksWorld
from ifdd_sim.pendulum import PendulumWorld
from ifdd_sim.pst import PstWorld
from ifdd_sim.rescue import RescueWorld

_WORLDS: dict[str, Callable[[MissionSettings], World]] = {
    "pst": PstWorld.of,
    "psm": PstWorld.of,
    "rescue": RescueWorld.of,
    "pendulum": PendulumWorld.of,
    "blocksworld": BlocksWorld.of,
}


def start_run(mission: MissionSettings, blank: State, seed: int, purpose: str = "training") -> Run:
    """The start of a first episode. Runs for different purposes never share their luck."""
    world = _WORLDS[mission.name](mission)
    run = Run(world, mission.episode_steps, blank.copy(), stream(seed, purpose), ints(3))
    restart(run)
    return run
