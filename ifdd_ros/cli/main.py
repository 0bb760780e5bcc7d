"""The `ifdd-ros` command."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence
from typing import NoReturn

from ifdd_ros.cli.tables import printable
from ifdd_ros.errors import InputError

COMMANDS = {
    "demo": "fly a simulated fleet over ROS 2, learning from nothing",
    "init": "make a mission file from a QGroundControl plan, waypoints, KML or GeoJSON",
    "plan": "say what this kit covers, what limits it, and what to add",
    "train": "train a policy offline",
    "evaluate": "score a policy on its mission",
    "compare": "score a policy beside the stopwatch, or the mission's own rule",
    "check": "preflight: name whatever would stop this fleet from flying",
    "fly": "run the policy server, the MAVLink aircraft's nodes and the console",
    "status": "show the running fleet, and what the crew should do next",
    "order": "give the running fleet an order, such as home",
    "console": "serve the live map, plan and orders as a web page",
    "serve": "run the policy server",
    "onboard": "run one aircraft's onboard node",
    "simulate": "run the simulator node",
    "inspect": "show what a log holds",
    "replay": "learn from logged missions",
    "explain": "say why a policy gives its commands, in a state or a step of a recording",
    "report": "write one HTML page about a recording or a policy",
    "sweep": "run a grid of settings and seeds, here or on a Dask cluster",
    "reproduce": "redraw the papers' figures, and test their claims",
    "bench": "time the learner, and tell whether this computer holds the control rate",
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message} (see `{self.prog} --help`)")


def main(argv: Sequence[str] | None = None) -> int:
    """Run one command and give its exit code."""
    for name in ("stdout", "stderr"):
        if getattr(sys, name) is None:  # closed, as some service managers leave it
            setattr(sys, name, io.StringIO())
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _parse(list(sys.argv[1:] if argv is None else argv))
        code = int(args.run(args) or 0)
        sys.stdout.flush()
    except BrokenPipeError:  # the reader, such as `head`, has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    except (InputError, OSError) as error:
        return _refuse(str(error))
    except MemoryError as error:
        return _refuse(f"out of memory: {error}")
    except KeyboardInterrupt:
        return 130
    return code


def _refuse(cause: str) -> int:
    print("ifdd-ros:", printable(" ".join(cause.splitlines())), file=sys.stderr)
    return 2


def _parse(words: list[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="ifdd-ros", description="Keep a target under watch with a small UAV fleet."
    )
    commands = parser.add_subparsers(metavar="COMMAND", required=True)
    for name, summary in COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=summary)
        if words[:1] == [name]:
            module = importlib.import_module(f"ifdd_ros.cli.{name}")
            module.configure(command)
            command.set_defaults(run=module.run)
    return parser.parse_args(words or ["--help"])
