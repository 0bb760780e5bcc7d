"""`ifdd-ros explain`"""

from __future__ import annotations

import argparse
import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ifdd_ros.cli import common, log_arguments
from ifdd_ros.cli.policy_arguments import is_policy, settings_of_log, settings_of_policy
from ifdd_ros.cli.tables import printable
from ifdd_ros.errors import InputError

if TYPE_CHECKING:
    from ifdd_ros.explain.explanation import Explanation
    from ifdd_ros.explain.watch_explainer import WatchExplanation

_MAX_STATE = 10_000  # characters
_EXAMPLES = """examples:
  ifdd-ros explain watch.npz --state north,60 pad,100 pad,25 absent packs=1
  ifdd-ros explain policy.npz --state target,3 relay,6,no-camera refuel,10 absent
  ifdd-ros explain rescue.npz --state node4,7 node2,8,perched saved=node2
  ifdd-ros explain RECORDING --step 120 --instead uav2=loiter"""


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog, parser.formatter_class = _EXAMPLES, argparse.RawDescriptionHelpFormatter
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument(
        "--state",
        nargs="+",
        metavar="AIRCRAFT",
        help="with a policy in place of LOG: [NAME=]PLACE,PERCENT for each on a watch; else "
        "[NAME=]ZONE,FUEL[,FLAG], or rows as JSON",
    )
    which.add_argument("--step", type=common.whole_number(0, 2**53), help="of a log")
    parser.add_argument(
        "--instead",
        nargs="+",
        default=[],
        metavar="NAME=COMMAND",
        help="why not this? It is weighed in place of the next best",
    )
    parser.add_argument(
        "--policy", metavar="FILE", help="with --step: what this one would have done"
    )
    parser.add_argument("--all", action="store_true", help="list every feature, however small")
    log_arguments.add_log_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    instead = dict(text.partition("=")[::2] for text in args.instead)
    if len(instead) < len(args.instead) or not all(instead.values()):
        raise InputError("--instead: give NAME=COMMAND, once for each aircraft that changes")
    found = (_of_state(args, instead), {}, []) if args.state else _of_step(args, instead)
    explanation, recorded, opening = found
    text = explanation.text(args.all, "Instead" if instead else "Next best")
    result = explanation.to_dict() | ({"recorded": recorded} if recorded else {})
    common.emit(args, result, "\n".join([*opening, text]))


def _of_state(args: argparse.Namespace, instead: dict[str, str]) -> Explanation | WatchExplanation:
    from ifdd_ros.explain.explainer import wording_of
    from ifdd_ros.policy import checkpoint
    from ifdd_ros.policy.frozen import Policy
    from ifdd_ros.policy.watch_frozen import WatchPolicy

    if len(args.logs) > 1 or args.policy:
        raise InputError("--state goes with one policy, named first; a log takes --step")
    loaded = checkpoint.load(args.logs[0])
    settings, text = settings_of_policy(args, loaded), " ".join(args.state).strip()
    if len(text) > _MAX_STATE:
        raise InputError(f"--state: over the limit of {_MAX_STATE:,} characters")
    if settings.posts:
        policy = WatchPolicy(loaded, settings)
        places, full_packs = policy.parse(args.state)
        return policy.explain(places, instead, full_packs)
    if text.startswith(("[", "(")):
        try:
            rows = json.loads(text.replace("(", "[").replace(")", "]"))
        except (ValueError, RecursionError) as error:
            raise InputError(f"--state: its rows are not JSON: {error}") from None
    else:
        rows = wording_of(settings).parse(",".join(map(str.strip, text.split(","))).split())
    return Policy(settings, loaded.policy).explain(rows, instead)


def _of_step(
    args: argparse.Namespace, instead: dict[str, str]
) -> tuple[Explanation | WatchExplanation, dict[str, Any], list[str]]:
    from ifdd_ros.experiments import watch_hindsight
    from ifdd_ros.experiments.hindsight import explain_step
    from ifdd_ros.fleet.policies import load_for
    from ifdd_ros.policy.frozen import Policy

    if any(map(is_policy, args.logs)):
        raise InputError("--step goes with a log; a policy takes --state")
    logs = log_arguments.logs_from(args)
    settings = settings_of_log(args, logs)
    if settings.posts:
        if args.policy:
            raise InputError("--policy: on a watch, replay says what another policy would cover")
        with log_arguments.mission_from(args, logs, settings) as mission:
            record, told = watch_hindsight.explain_step(mission, args.step, instead)
        return told, record, [f"Step {args.step:,}", ""]
    loaded = load_for(Path(args.policy), settings) if args.policy else None
    with log_arguments.mission_from(args, logs, settings) as mission:
        if mission.from_decisions and len(logs) > 1:
            raise InputError(f"these are {len(logs)} recordings: name one, such as {logs[-1].path}")
        given = Policy(loaded.settings, loaded.policy) if loaded else None
        step, explanation = explain_step(mission, args.step, given, instead)
    record, lines = step.record, [f"Step {args.step:,}"]
    if mission.from_decisions:
        goals = record.get("goals") if isinstance(record.get("goals"), list) else []
        sent = zip(settings.aircraft, goals or [], strict=False)
        verb = "Chosen, in shadow mode" if settings.control.mode == "shadow" else "Sent"
        lines[0] += f". {verb}: " + ", ".join(
            f"{one.name} to {goal or 'no zone'}" for one, goal in sent
        )
        lines += [f"Said at the time: {record['why']}"] if "why" in record else []
    if "plan" in record:
        lines.append("The policy was shown less fuel than was read, or fewer aircraft, for safety.")
    if loaded:
        lines.append(f"Below is what {args.policy} would have done.")
    return explanation, record, [*(textwrap.fill(printable(line), 100) for line in lines), ""]
