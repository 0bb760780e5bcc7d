"""A node's ROS parameters, read before it starts, since the mission file says where it runs."""

import dataclasses
import difflib
import json
import os
from collections.abc import Sequence
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from typing import Any

from rclpy.context import Context
from rclpy.node import Node

from ifdd_ros.errors import InputError
from ifdd_ros.nodes import runtime
from ifdd_ros.settings import Settings

_FLAGS = {"-p", "--param", "--params-file"}
_SECTIONS = tuple(f"{section.name}." for section in dataclasses.fields(Settings))


def read(node_name: str, ros_args: Sequence[str], known: Sequence[str]) -> dict[str, Any]:
    """The `known` parameters that are set. Those such as `control.rate_hz` join `overrides`."""
    given = {}
    if _FLAGS & set(ros_args):  # a process's first node fixes who can reach all its later ones
        with ProcessPoolExecutor(1, get_context("fork")) as apart:
            given = apart.submit(_ask_ros, node_name, ros_args).result()
    written = given.pop("overrides", None) or []
    overrides = [text for text in ([written] if isinstance(written, str) else written) if text]
    for name, value in given.items():
        if name.startswith(_SECTIONS):
            overrides.append(f"{name}={json.dumps(value, default=list)}")
        elif name not in known and (close := difflib.get_close_matches(name, known, 1, 0.75)):
            raise InputError(f"parameter {name}: unknown; did you mean {close[0]}?")
    return {name: given[name] for name in known if given.get(name, "") != ""} | {
        "overrides": overrides
    }


def _ask_ros(node_name: str, ros_args: Sequence[str]) -> dict[str, Any]:
    """ROS ignores a block under the bare node name once there is a namespace, so ask twice."""
    context = Context()
    values: dict[str, Any] = {}
    os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "OFF"
    runtime.init(ros_args, context)
    try:
        for remap in (["--ros-args", "-r", "__ns:=/"], None):
            node = Node(
                node_name,
                context=context,
                cli_args=remap,
                enable_rosout=False,
                start_parameter_services=False,
                automatically_declare_parameters_from_overrides=True,
            )
            values |= {name: p.value for name, p in node.get_parameters_by_prefix("").items()}
            node.destroy_node()
    finally:
        context.shutdown()
    return values
