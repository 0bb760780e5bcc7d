"""`ifdd-ros report`"""

from __future__ import annotations

import argparse
import re
from pathlib import Path
from typing import TYPE_CHECKING

from ifdd_ros.cli import common, log_arguments
from ifdd_ros.cli.evaluate import MAX_EPISODES, episodes_for
from ifdd_ros.cli.policy_arguments import is_policy, settings_of_log, settings_of_policy
from ifdd_ros.cli.tables import printable
from ifdd_ros.errors import InputError, require
from ifdd_ros.files import check_output, expanded, replacing
from ifdd_ros.settings.learner import MAX_SEED

if TYPE_CHECKING:
    from ifdd_ros.reports.page import Content

_SMALL_FLEET, _LARGE_EPISODES = 8, 20  # a large fleet is slow to fly, and its luck evens out
_MAX_CLOSE_UP = 200


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "In place of the logs, name one policy: from train, replay or the server."
    log_arguments.add_log_arguments(parser)
    parser.add_argument("--out", required=True, type=Path, metavar="PAGE", help="the HTML file")
    parser.add_argument("--steps", type=_span, metavar="FIRST:LAST", help="show these close up")
    parser.add_argument("--policy", metavar="FILE", help="with logs: the policy to describe")
    parser.add_argument(
        "--episodes",
        type=common.whole_number(1, MAX_EPISODES),
        help=f"to score a policy on (default: as evaluate; {_LARGE_EPISODES} for a large fleet)",
    )
    parser.add_argument("--seed", type=common.whole_number(0, MAX_SEED), default=0)
    common.add_json_argument(parser)


def _span(text: str) -> range:
    match = re.fullmatch("([0-9]{1,18})[:-]([0-9]{1,18})", text.replace(",", ""))
    if not match or not 0 <= int(match[2]) - int(match[1]) < _MAX_CLOSE_UP:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not 1 to {_MAX_CLOSE_UP} steps, as in 100:140"
        )
    return range(int(match[1]), int(match[2]) + 1)


def run(args: argparse.Namespace) -> None:
    for module in ("matplotlib", "jinja2"):
        require(module, extra="plots")
    from ifdd_ros.reports import page

    args.out = expanded(args.out)
    check_output(args.out, "a web page", page.START)
    content = _of_policy(args) if any(map(is_policy, args.logs)) else _of_logs(args)
    with replacing(args.out) as file:
        size = file.write(page.render(content).encode(errors="replace"))
    result = content["numbers"] | {"page": str(args.out), "bytes": size}
    common.emit(args, result, f"Wrote {printable(args.out)} ({size / 1e3:,.0f} kB).")


def _of_policy(args: argparse.Namespace) -> Content:
    from ifdd_ros.policy import checkpoint
    from ifdd_ros.reports import page

    if len(args.logs) > 1 or args.policy:
        raise InputError("name one policy alone, or logs with --policy FILE")
    loaded = checkpoint.load(args.logs[0])
    settings = settings_of_policy(args, loaded)
    large = settings.mission.uavs > _SMALL_FLEET and not args.episodes
    episodes = _LARGE_EPISODES if large else episodes_for(args, settings.mission)
    name = Path(args.logs[0]).name
    return page.of_policy(name, loaded, settings, episodes, args.seed, args.steps)


def _of_logs(args: argparse.Namespace) -> Content:
    from ifdd_ros.fleet.policies import load_for
    from ifdd_ros.logs.policies import policy_file
    from ifdd_ros.reports import page

    if args.episodes:
        raise InputError("--episodes is for a policy, and these are logs")
    logs = log_arguments.logs_from(args)
    settings = settings_of_log(args, logs)
    path = args.policy or policy_file(logs[-1])
    try:
        loaded = load_for(Path(path), settings) if path else None
    except InputError as error:
        if args.policy:
            raise
        logs[-1].lose(f"its policy is unusable: {error}")
        loaded = None
    name = logs[0].path.resolve().name + (f" and {len(logs) - 1} more" if len(logs) > 1 else "")
    with log_arguments.mission_from(args, logs, settings) as mission:
        return page.of_log(name, mission, loaded, args.steps)
