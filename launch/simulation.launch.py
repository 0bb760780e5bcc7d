"""A simulated fleet and its policy server: ros2 launch ifdd_ros simulation.launch.py"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction, Shutdown
from launch_ros.actions import Node

from ifdd_ros import settings
from ifdd_ros.nodes.launching import rviz, stop_on_sigterm
from launch import LaunchContext, LaunchDescription

ARGUMENTS = {
    "config": (str(Path(__file__).parent.parent / "config/simulation.yaml"), "the mission file"),
    "policy": ("", "a trained policy; with none, the last checkpoint or the rotation rule flies"),
    "mission": ("", "pst, psm or rescue, if not the mission file's"),
    "uavs": ("", "the fleet size, if not the mission file's"),
    "speed": ("", "1 is real time, 50 is that much faster on /clock, and max is lockstep"),
    "seed": ("", "the seed of the simulator and the learner"),
    "steps": ("", "stop after this many steps"),
    "onboard": ("", "external starts an onboard node for each aircraft"),
    "rviz": ("false", "true opens RViz on the fleet"),
}
SETTINGS = {
    "mission": "mission.name={}",
    "uavs": "mission.uavs={}",
    "speed": "simulation.speed={}",
    "seed": "learner.seed={}",
    "steps": "simulation.steps={}",
    "onboard": "simulation.onboard={}",
}


def nodes(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    overrides = [text.format(given[name]) for name, text in SETTINGS.items() if given[name]]
    overrides = [
        text.replace("simulation.speed=max", "control.lockstep=true") for text in overrides
    ]
    loaded = settings.load(given["config"], [*overrides, settings.simulation.ON])

    def node(executable: str, *arguments: str) -> Node:
        options = [word for text in overrides for word in ("--set", text)]
        return Node(
            package="ifdd_ros",
            executable=executable,
            arguments=[given["config"], *arguments, "--simulated", *options],
            output="screen",
            on_exit=Shutdown(),
        )

    external = loaded.aircraft if loaded.simulation.onboard == "external" else ()
    return [
        *([rviz(Path(__file__).parent.parent, loaded)] if given["rviz"].lower() == "true" else []),
        node("simulator"),
        node("policy_server", *(["--policy", given["policy"]] if given["policy"] else [])),
        *(node("onboard", one.name) for one in external),
    ]


def generate_launch_description() -> LaunchDescription:
    declared = [
        DeclareLaunchArgument(name, default_value=default, description=description)
        for name, (default, description) in ARGUMENTS.items()
    ]
    return LaunchDescription([*declared, stop_on_sigterm(), OpaqueFunction(function=nodes)])
