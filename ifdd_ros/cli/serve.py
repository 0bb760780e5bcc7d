"""`ifdd-ros serve`"""

import argparse
import json
from pathlib import Path

from ifdd_ros.cli import common, node_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    node_arguments.add_node_arguments(parser)
    parser.add_argument("--policy", metavar="FILE", help="a trained policy; it is never changed")
    parser.add_argument(
        "--no-autostart", action="store_true", help="wait for a lifecycle manager to start it"
    )
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    parameters = "policy", "autostart", "use_sim_time"
    settings, given = node_arguments.node_settings(args, "policy_server", *parameters)
    from ifdd_ros.nodes.policy_server import serve

    policy = args.policy or given.get("policy")
    autostart = not args.no_autostart and str(given.get("autostart", True)).lower() != "false"
    ros_args = node_arguments.ros_arguments(args)
    if given.get("use_sim_time") is True:  # from a block that ROS itself would ignore
        ros_args += ["--ros-args", "-p", "use_sim_time:=true"]
    summary = serve(settings, Path(str(policy)) if policy else None, autostart, ros_args)
    if args.json:
        print(json.dumps(summary))
