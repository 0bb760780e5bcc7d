"""`ifdd-ros replay`: what a policy would have done in logged missions, and what they teach it."""

from __future__ import annotations

import argparse
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ifdd_ros.cli import log_arguments
from ifdd_ros.cli.common import add_json_argument, emit, progress, whole_number
from ifdd_ros.cli.inspect import damage_of, describe_mission
from ifdd_ros.cli.tables import printable, table
from ifdd_ros.errors import InputError
from ifdd_ros.files import check_output, expanded

if TYPE_CHECKING:
    from ifdd_ros.experiments.replay import Outcome
    from ifdd_ros.experiments.transitions import Transitions
    from ifdd_ros.logs.mission import LoggedMission
    from ifdd_ros.policy.checkpoint import Checkpoint
    from ifdd_ros.settings import Settings

SHOWN = 6


def configure(parser: argparse.ArgumentParser) -> None:
    log_arguments.add_log_arguments(parser)
    parser.add_argument("--policy", metavar="FILE", help="start from this policy, not from nothing")
    parser.add_argument(
        "--out", type=Path, metavar="FILE", help="learn, and save here; without it, only compare"
    )
    parser.add_argument(
        "--batch",
        nargs="?",
        const=8,
        type=whole_number(1, 1000),
        metavar="ROUNDS",
        help="learn by LSPI and batch iFDD+, not step by step (default: 8 rounds)",
    )
    add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    from ifdd_ros.logs.policies import is_recorded
    from ifdd_ros.policy import checkpoint

    logs = log_arguments.logs_from(args)
    if args.out:
        args.out = expanded(args.out)
        check_output(args.out, "a policy", checkpoint.START, args.policy)
        if is_recorded(args.out):
            raise InputError(f"{args.out}: this is part of a recording, and is never overwritten")
    settings = log_arguments.settings_for(args, logs)
    if settings is None:
        raise InputError("--config is needed: only our own recordings hold their mission file")
    if settings.posts and args.batch:
        raise InputError("--batch is for PST and Rescue: a watch learns from what is measured")
    if not (settings.posts or args.out) and (args.batch or not args.policy):
        raise InputError("give --out FILE to learn, or --policy FILE alone to compare it")
    start = checkpoint.load(args.policy) if args.policy else None
    if start:
        try:
            start = checkpoint.amended(start, args.overrides)
            settings = checkpoint.continuing(start, settings)
        except InputError as error:
            raise InputError(f"{args.policy}: {error}") from None
    with log_arguments.mission_from(args, logs, settings) as mission:
        if settings.posts:
            from ifdd_ros.cli.replay_watch import replay

            result, sections = replay(args, mission, start)
        else:
            result, sections = _replay_steps(args, mission, start)
    result |= {"damaged": bool(damage_of(logs)), "damage": damage_of(logs)}
    warnings = [*(f"DAMAGED: {line}" for line in result["damage"]), *result["notes"]]
    emit(args, result, "\n\n".join(filter(None, ["\n".join(map(printable, warnings)), *sections])))


def _replay_steps(
    args: argparse.Namespace, mission: LoggedMission, start: Checkpoint | None
) -> tuple[dict[str, Any], list[str]]:
    from ifdd_ros.experiments.replay import judge
    from ifdd_ros.experiments.transitions import Transitions
    from ifdd_ros.policy import checkpoint

    settings = mission.settings
    seen = Transitions(settings, mission.is_reported)
    learned = _learn(args, mission, start, seen)
    result = mission.summary() | {"failure_rates": _failure_rates(settings, seen)}
    if learned:
        outcome = judge(learned, start, seen)
        checkpoint.save(final := outcome.checkpoint, args.out)
        result |= _figures(outcome) | {"method": "batch" if args.batch else "online"}
    else:
        assert start is not None
        final = start
    result["disagreements"] = seen.disagreements(settings, final.policy).summary()
    rule = settings.mission.rule_name
    before = "the policy given" if start and start.policy else f"the {rule}"
    return result, [
        describe_mission(result),
        _describe_rates(result["failure_rates"]),
        _describe_disagreements(result["disagreements"], "policy" if final.policy else rule),
        _describe_outcome(result, args, before) if learned else "",
    ]


def _learn(
    args: argparse.Namespace, mission: LoggedMission, start: Checkpoint | None, seen: Transitions
) -> Checkpoint | None:
    steps, first = mission.steps(), []
    for step in steps:  # So that a log with nothing to teach loads no learner.
        first.append(step)
        if step.flown:
            break
    else:
        dropped = [f"{n:,} dropped: {why}" for why, n in mission.account.dropped.most_common(2)]
        causes = [*dropped, *mission.notes[:3], *damage_of(mission.logs)[:1]]
        if mission.account.steps <= 1:
            seconds = mission.settings.control.step_seconds
            causes.append(f"one takes {seconds:g} s of readings (control.step_seconds)")
        raise InputError(printable(f"no usable step in the logs: {'; '.join(causes)}"))
    from ifdd_ros.experiments.replay import learn_in_batch, learn_online
    from ifdd_ros.learning import batch

    if args.out and not args.batch:
        return learn_online(mission.settings, start, chain(first, steps), seen)
    for step in chain(first, steps):
        seen.add(step)
    if not args.batch:
        return None
    plan = (batch.AS_PUBLISHED if args.preset else batch.Plan())._replace(rounds=args.batch)
    with progress(plan.rounds, "solving") as report:
        return learn_in_batch(mission.settings, start, seen, plan, report)


def _failure_rates(settings: Settings, seen: Transitions) -> dict[str, dict[str, float]]:
    return {
        name: {
            "observed": min(hits / trials, 1.0),
            "failures": int(hits),
            "trials": round(trials),
            "mission": getattr(settings.mission, name),
        }
        for name, (hits, trials) in seen.observed.items()
        if trials
    }


def _figures(outcome: Outcome) -> dict[str, Any]:
    scores = {name: score.summary() for name, score in outcome.scores.items()}
    return {
        "features": len(outcome.checkpoint.learner["theta"]),
        "scores": scores,
        "kept": outcome.kept,
        "improved": outcome.kept != "before",
        "return_before": scores["before"]["mean_return"],
        "return_after": scores[outcome.kept]["mean_return"],
        "at_mission_rates": {k: score["return"].mean for k, score in outcome.by_the_file.items()},
    }


def _describe_rates(rates: dict[str, dict[str, float]]) -> str:
    rows = [
        (name, rate["failures"], rate["trials"], f"{rate['observed']:.4f}", f"{rate['mission']:g}")
        for name, rate in rates.items()
    ]
    header = ("chance a step", "failures", "out of", "observed", "mission file")
    return table(header, rows) if rows else "The logs show no failure rates."


def _describe_disagreements(found: dict[str, Any], who: str) -> str:
    line = f"The {who} disagrees with the log in {found['steps']:,} of {found['compared']:,} steps"
    if not found["steps"]:
        return f"{line}."
    rows = []
    for kind in found["kinds"][:SHOWN]:
        alike = (
            e
            for e in found["examples"]
            if all(e[k] == kind[k] for k in ("zone", "flown", "policy"))
        )
        first = next((f"{e['aircraft']} at {e['time']:.1f} s, fuel {e['fuel']}" for e in alike), "")
        rows.append((*kind.values(), first))
    return f"{line}:\n" + table(("at", "flown", who, "times", "first"), rows)


def _describe_outcome(result: dict[str, Any], args: argparse.Namespace, before: str) -> str:
    from ifdd_ros.experiments.replay import LEAST_TO_PRACTISE

    digits = int(abs(result["return_before"]) < 1000)
    labels = {
        "before": f"before: {before}",
        "log": "from the logged steps alone",
        "practised": "with practice in simulation",
    }
    rows = [
        (
            labels[name],
            f"{s['mean_return']:,.{digits}f}",
            f"{s['std_error']:,.{digits}f}",
            f"{s['coverage']:.1%}",
            s["crashes"],
        )
        for name, s in result["scores"].items()
    ]
    share = "people saved" if "people_saved" in result else "steps covered"
    lines = [table(("simulated at the rates observed", "return", "error", share, "crashes"), rows)]
    poor = result["scores"]["log"]["mean_return"] < result["return_before"]
    if result["transitions"] < LEAST_TO_PRACTISE:
        lines.append(
            f"Practice in simulation starts at {LEAST_TO_PRACTISE} usable steps;"
            " `ifdd-ros train` needs no log."
        )
    elif poor and not args.batch and not args.policy:
        lines.append("A new online learner favours what a log never tried; --batch does not.")
    if result["improved"]:
        old, new = result["at_mission_rates"].values()
        lines.append(f"Saved the policy learned {labels[result['kept']]} to {args.out}.")
        worse = ", which is WORSE: put the observed rates in it" if new < old else ""
        lines.append(
            f"At the mission file's own rates it scores {new:,.0f}, against {old:,.0f}{worse}."
        )
    else:
        lines.append(f"Nothing learned is clearly better, so {args.out} still flies {before}.")
        lines.append("It also holds what was learned, for the next replay to go on from.")
    return "\n".join(lines)
