"""One aircraft's onboard node: ros2 launch ifdd_ros onboard.launch.py config:=FILE name:=uav1"""

from launch.actions import DeclareLaunchArgument
from launch.substitutions import LaunchConfiguration
from launch_ros.actions import Node

from ifdd_ros.nodes.launching import stop_on_sigterm
from launch import LaunchDescription


def generate_launch_description() -> LaunchDescription:
    node = Node(
        package="ifdd_ros",
        executable="onboard",
        namespace=LaunchConfiguration("namespace"),
        arguments=[LaunchConfiguration("config"), LaunchConfiguration("name")],
        output="screen",
        respawn=True,  # while it is down, nothing would bring the aircraft home
        respawn_delay=1.0,
    )
    return LaunchDescription(
        [
            DeclareLaunchArgument("config", description="the mission file, as the server has it"),
            DeclareLaunchArgument("name", description="which of its aircraft this is"),
            DeclareLaunchArgument("namespace", default_value="", description="the server's"),
            stop_on_sigterm(),
            node,
        ]
    )
