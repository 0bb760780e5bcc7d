"""`ifdd-ros simulate`"""

import argparse
from typing import Any

from ifdd_ros.cli import common, node_arguments


def configure(parser: argparse.ArgumentParser) -> None:
    node_arguments.add_node_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    args.simulated = True
    settings, _ = node_arguments.node_settings(args, "simulator")
    from ifdd_ros.nodes.simulator import simulate

    status = simulate(settings, node_arguments.ros_arguments(args))
    status.pop("recent", None)
    common.emit(args, status, in_words(status))


def in_words(status: dict[str, Any]) -> str:
    """The simulator's status, in a line."""
    if "total_reward" in status:
        parts = ["{steps:,} steps, reward {total_reward:,.0f}, coverage {coverage:.1%}"]
    else:
        parts = [
            f"{status['seconds'] / 3600:.1f} hours",
            "{sorties} sorties, coverage {coverage:.1%}",
        ]
        parts += ["longest gap {longest_gap_seconds:.0f} s"]
    parts += ["{crashes} crashes"]
    if status.get("closest_approach_metres") is not None:
        parts += ["closest approach {closest_approach_metres:.1f} m"]
    if status.get("fence_breaches"):
        parts += ["{fence_breaches} breaches of the fence"]
    return ", ".join(parts).format(**status)
