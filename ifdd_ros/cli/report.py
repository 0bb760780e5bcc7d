"""`ifdd-ros report`"""

from __future__ import annotations

import argparse
import re
import shlex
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
    from ifdd_ros.logs.log import Log
    from ifdd_ros.policy.checkpoint import Checkpoint
    from ifdd_ros.reports.page import Content
    from ifdd_ros.settings import Settings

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
    require("jinja2", extra="plots")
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

    if len(args.logs) > 1 or args.policy:
        raise InputError("name one policy alone, or logs with --policy FILE")
    loaded = checkpoint.load(args.logs[0])
    settings = settings_of_policy(args, loaded)
    _refuse_steps_of_a_watch(args, settings)
    if settings.posts:
        from ifdd_ros.reports import watch

        content = watch.of_policy(loaded, settings, args.episodes, args.seed)
    else:
        from ifdd_ros.reports import steps

        large = settings.mission.uavs > _SMALL_FLEET and not args.episodes
        episodes = _LARGE_EPISODES if large else episodes_for(args, settings.mission)
        content = steps.of_policy(loaded, settings, episodes, args.seed, args.steps)
    episodes = content["numbers"]["episodes"]
    luck = ["--episodes", str(episodes), "--seed", str(args.seed)]
    sets = [word for change in args.overrides for word in ("--set", change)]
    # No other command takes a mission file with a policy.
    same = _command("compare" if episodes > 1 else "evaluate", args.logs[0], *luck, *sets)
    commands = {} if args.config else {"gives the same scores": same}
    return content | {"name": Path(args.logs[0]).name, "commands": commands}


def _of_logs(args: argparse.Namespace) -> Content:
    from ifdd_ros.reports.logged import of_logs

    if args.episodes:
        raise InputError("--episodes is for a policy, and these are logs")
    logs = log_arguments.logs_from(args)
    settings, words = settings_of_log(args, logs), log_arguments.words_of(args)
    _refuse_steps_of_a_watch(args, settings)
    loaded = _policy_beside(args, logs[-1], settings)
    commands = {"gives the same figures": _command("inspect", *words)}
    with log_arguments.mission_from(args, logs, settings) as mission:
        if settings.posts:
            from ifdd_ros.reports import watch

            if more := watch.planned(mission, loaded):
                commands["says what a policy would have covered"] = _command("replay", *words)
        else:
            from ifdd_ros.reports import steps

            more = steps.of_log(mission, loaded, args.steps)
            if mission.from_decisions and len(logs) == 1:
                explain = _command("explain", *words, "--step", str(more["a_step"]))
                commands["tells that step in full"] = explain
        content = of_logs(mission)
    name = logs[0].path.resolve().name + (f" and {len(logs) - 1} more" if len(logs) > 1 else "")
    numbers = content["numbers"] | more.get("numbers", {})
    return content | more | {"name": name, "numbers": numbers, "commands": commands}


def _policy_beside(args: argparse.Namespace, log: Log, settings: Settings) -> Checkpoint | None:
    """The one that was named; else the last that flew, or on a watch the one that was planned."""
    from ifdd_ros.fleet.policies import load_for
    from ifdd_ros.logs.policies import policy_file, start_file

    path = args.policy or (start_file(log) if settings.posts else policy_file(log))
    try:
        return load_for(Path(path), settings) if path else None
    except InputError as error:
        if args.policy:
            raise
        log.lose(f"its policy is unusable: {error}")
        return None


def _refuse_steps_of_a_watch(args: argparse.Namespace, settings: Settings) -> None:
    if settings.posts and args.steps:
        raise InputError("--steps: a watch runs by the clock, and has none")


def _command(*words: str) -> str:
    return shlex.join(["ifdd-ros", *words])
