"""`ifdd-ros replay` for a watch: what the logs measure, and what our policy would have covered."""

import argparse
import shlex
from collections.abc import Sequence
from typing import Any

from ifdd_ros.cli import watch_text
from ifdd_ros.cli.common import progress
from ifdd_ros.cli.inspect import describe_mission
from ifdd_ros.cli.tables import printable, table
from ifdd_ros.errors import InputError
from ifdd_ros.experiments import replay_watch
from ifdd_ros.experiments.watch_evaluate import score, usual_watches
from ifdd_ros.files import expanded
from ifdd_ros.logs import measuring
from ifdd_ros.logs.chronicle import Chronicle
from ifdd_ros.logs.mission import LoggedMission
from ifdd_ros.logs.wording import counted, duration
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.watch_policy import same_shape
from ifdd_ros.policy.watch_training import WatchTraining
from ifdd_ros.settings import Settings

Result = dict[str, Any]


def replay(
    args: argparse.Namespace, mission: LoggedMission, given: Checkpoint | None
) -> tuple[Result, list[str]]:
    result, chronicle = mission.summary(), mission.chronicle
    if not (chronicle and result["coverage"] is not None):
        causes = "; ".join(mission.notes[:3]) or "no aircraft leaves the ground"
        raise InputError(printable(f"no sortie in the logs: {causes}"))
    measures = measuring.measure(mission, chronicle)
    edits = measuring.edits(mission.settings, measures)
    result |= {"measured": [row._asdict() for row in measures], "edits": edits}
    text = [describe_mission(result), _describe_measures(measures, edits)]
    repeats = [replay_watch.repeat(mission, log) for log in mission.journaled]
    held = None
    if repeats:
        result["repeated"] = [{"calls": one.calls, "trouble": one.trouble} for one in repeats]
        result["exact"] = not any(one.trouble for one in repeats)
        text.append("\n".join(map(_describe_repeat, repeats)))
        if replay_watch.began_from(mission.journaled[0], args.policy and expanded(args.policy)):
            held = repeats[-1].checkpoint
    if held and args.out:
        checkpoint.save(held, args.out)
    try:
        flown = mission.settings.overridden(edits)
        policy, trained = _policy_for(flown, held or given, learns=bool(args.out) and not held)
        result["would_have"] = _would_have(policy, flown, chronicle)
    except InputError as error:
        if args.out and not held:
            raise InputError(f"as measured, this watch cannot be flown: {error}") from None
        result["would_have"] = None
        return result, [*text, f"As measured, this watch cannot be planned: {error}"]
    text.append(_describe_day(result, trained))
    if args.out and held:
        text.append(f"Saved the server's own checkpoint, as it stood at the end, to {args.out}.")
    elif args.out:
        checkpoint.save(policy, args.out)
        what = "a policy" if policy.policy else "the tuned stopwatch, which no policy beat,"
        text.append(f"Saved {what} to {args.out}" + ": fly it with those edits." * bool(edits))
    return result, text


def _policy_for(flown: Settings, start: Checkpoint | None, learns: bool) -> tuple[Checkpoint, bool]:
    """And whether it was trained here. One that cannot fly this kit is no use to compare."""
    if start and start.world and same_shape(start.settings, flown) and not learns:
        return start, False
    training = WatchTraining(flown, start)
    with progress(training.planned_steps, "training for the kit as measured") as report:
        training.advance(training.planned_steps, report)
    return training.finish(), True


def _would_have(policy: Checkpoint, flown: Settings, chronicle: Chronicle) -> Result:
    day = replay_watch.as_long_as(flown, chronicle)
    if shown := measuring.failures(chronicle):
        day = replay_watch.failing(day, *shown)
    watches = usual_watches(day)
    with progress(2 * watches, "flying that day again") as report:
        scores = {
            name: one.summary() for name, one in score(policy, day, watches, 0, report).items()
        }
    return scores["policy"] | {"stopwatch": scores["stopwatch"]}


def _describe_measures(measures: Sequence[measuring.Measure], edits: Sequence[str]) -> str:
    if not measures:
        return "The sorties are too short to measure anything."
    rows = [(row.what, *row.cells(), row.basis) for row in measures]
    lines = [table(("", "mission file", "flown", "edit", "from"), rows)]
    if all(row.key != "wind.speed" for row in measures):
        lines.append("No wind slowed a leg, and no autopilot estimated one.")
    if edits:
        lines.append("Make those edits in the mission file, or give any command:")
        lines.append("  " + shlex.join(word for edit in edits for word in ("--set", edit)))
    else:
        lines.append("The mission file needs no edit.")
    return "\n".join(lines)


def _describe_repeat(repeat: replay_watch.Repeat) -> str:
    calls = f"{counted(repeat.calls, 'call')} on the server's dispatcher"
    if repeat.trouble:
        return printable(f"The recording replays exactly for only {calls}: {repeat.trouble}.")
    return f"The recording replays bit for bit: {calls} gave the plans that were flown."


def _describe_day(result: Result, trained: bool) -> str:
    ours, stopwatch = result["would_have"], result["would_have"]["stopwatch"]
    who = "a policy trained for the kit as measured" if trained else "the policy"
    return (
        f"On that day {who} would have covered {ours['coverage']:.1%}, and the stopwatch"
        f" {stopwatch['coverage']:.1%}; {result['coverage']:.1%} was flown, with a longest gap of"
        f" {duration(result['longest_gap_seconds'])}.\n"
        + watch_text.score_table({"policy": ours, "stopwatch": stopwatch})
        + "\nThey have the measured kit and wind, and the day's rate of failures where it shows."
    )
