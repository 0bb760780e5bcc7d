"""Arguments of the commands that are ROS nodes, which may also come as ROS parameters."""

import argparse
from typing import Any

from ifdd_ros import settings
from ifdd_ros.cli import common
from ifdd_ros.errors import InputError, require
from ifdd_ros.settings import simulation


def add_node_arguments(parser: argparse.ArgumentParser, config_needed: bool = False) -> None:
    parser.add_argument("config", nargs=None if config_needed else "?", help="the mission file")
    common.add_settings_arguments(parser)
    parser.add_argument(
        "--simulated",
        action="store_true",
        help="work with the simulator: on localhost, in its namespace",
    )
    parser.add_argument(
        "--ros-args", nargs=argparse.REMAINDER, default=[], help="the rest of the line is for ROS"
    )


def ros_arguments(args: argparse.Namespace) -> list[str]:
    return ["--ros-args", *args.ros_args] if args.ros_args else []


def node_settings(
    args: argparse.Namespace, node_name: str, *more: str
) -> tuple[settings.Settings, dict[str, Any]]:
    """The settings, and any of the parameters `more`. The command line outranks parameters."""
    require("rclpy", extra="ros")
    from ifdd_ros.nodes import parameters

    given = parameters.read(node_name, ros_arguments(args), ["config", "overrides", *more])
    overrides = [*given["overrides"], *args.overrides, *([simulation.ON] * args.simulated)]
    config = args.config or given.get("config")
    loaded = settings.load(config and str(config), overrides, args.preset)
    if not config and not loaded.simulation.enabled:
        raise InputError("config: give a mission file, as an argument or as the ROS parameter")
    return loaded, given
