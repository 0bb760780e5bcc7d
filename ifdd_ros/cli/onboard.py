"""`ifdd-ros onboard`"""

import argparse

from ifdd_ros.cli import node_arguments
from ifdd_ros.errors import InputError


def configure(parser: argparse.ArgumentParser) -> None:
    node_arguments.add_node_arguments(parser)
    parser.add_argument(
        "name",
        nargs="*",
        help="which of the mission file's aircraft this is; all that share a connection",
    )


def run(args: argparse.Namespace) -> None:
    settings, given = node_arguments.node_settings(args, "onboard", "name")
    names = args.name or str(given.get("name") or "").split()
    if not names:
        known = ", ".join(one.name for one in settings.aircraft)
        raise InputError(f"name: say which aircraft this is, after the mission file: {known}")
    from ifdd_ros.nodes.onboard import fly

    fly(settings, names, node_arguments.ros_arguments(args))
