"""`ifdd-ros simulate`"""

import argparse

from ifdd_ros.cli import common, node_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    node_arguments.add_node_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    args.simulated = True
    settings, _ = node_arguments.node_settings(args, "simulator")
    from ifdd_ros.nodes.simulator import simulate

    status = simulate(settings, node_arguments.ros_arguments(args))
    del status["recent"]
    text = "{steps:,} steps, reward {total_reward:,.0f}, coverage {coverage:.1%}, {crashes} crashes"
    common.emit(args, status, text.format(**status))
