"""The policy server for a real fleet: ros2 launch ifdd_ros policy_server.launch.py config:=FILE"""

from pathlib import Path

from launch.actions import DeclareLaunchArgument, OpaqueFunction
from launch_ros.actions import Node

from ifdd_ros import settings
from ifdd_ros.nodes.launching import rviz, stop_on_sigterm
from launch import LaunchContext, LaunchDescription

SETTINGS = {"uavs": "mission.uavs", "seed": "learner.seed", "mode": "control.mode"}


def server(context: LaunchContext) -> list[Node]:
    given = context.launch_configurations
    arguments = [given["config"]]
    if given["policy"]:
        arguments += ["--policy", given["policy"]]
    for name, key in SETTINGS.items():
        if given[name]:
            arguments += ["--set", f"{key}={given[name]}"]
    if given["autostart"].lower() == "false":
        arguments.append("--no-autostart")
    node = Node(
        package="ifdd_ros",
        executable="policy_server",
        namespace=given["namespace"] or None,
        arguments=arguments,
        parameters=[{"use_sim_time": True}] if given["use_sim_time"].lower() == "true" else None,
        output="screen",
    )
    if given["rviz"].lower() != "true":
        return [node]
    overrides = [f"{key}={given[name]}" for name, key in SETTINGS.items() if given[name]]
    site = settings.load(given["config"], overrides)
    return [rviz(Path(__file__).parent.parent, site, given["namespace"]), node]


def generate_launch_description() -> LaunchDescription:
    optional = {
        "policy": ("", "a trained policy; with none, the checkpoint or the rotation rule flies"),
        "uavs": ("", "the fleet size, if not the mission file's"),
        "seed": ("", "the learner's seed"),
        "mode": ("", "command, or shadow to publish no command"),
        "namespace": ("", "the namespace of the server and of the aircraft's topics"),
        "autostart": ("true", "false waits for a lifecycle manager"),
        "use_sim_time": ("false", "follow /clock"),
        "rviz": ("false", "true opens RViz on the fleet"),
    }
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", description="the mission file"),
            *(
                DeclareLaunchArgument(name, default_value=default, description=description)
                for name, (default, description) in optional.items()
            ),
            stop_on_sigterm(),
            OpaqueFunction(function=server),
        ]
    )
