"""`ifdd-ros train`"""

import argparse
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from ifdd_ros import files
from ifdd_ros.cli import common
from ifdd_ros.errors import InputError
from ifdd_ros.settings.learner import MAX_SEED, MAX_STEPS

if TYPE_CHECKING:
    from ifdd_ros.experiments.train import Training
    from ifdd_ros.policy.checkpoint import Checkpoint
    from ifdd_ros.policy.watch_training import WatchTraining


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", help="the mission file; by default, the paper's PST")
    parser.add_argument(
        "--out", required=True, type=files.expanded, help="where to save the policy"
    )
    parser.add_argument("--steps", type=common.whole_number(0, MAX_STEPS), help="steps to learn")
    parser.add_argument("--seed", type=common.whole_number(0, MAX_SEED), help="by default 0")
    parser.add_argument(
        "--resume", metavar="FILE", type=files.expanded, help="go on from this checkpoint"
    )
    common.add_settings_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    from ifdd_ros.policy.readiness import compiling_for_flight

    training = _prepare(args)
    steps = training.planned_steps if args.steps is None else args.steps
    out, interrupted = args.out, False
    try:
        with compiling_for_flight(training.settings), common.progress(steps, "training") as report:
            training.advance(steps, report)
            trained = training.finish()
    except KeyboardInterrupt:
        # What was learned is worth keeping, but not in place of a finished policy.
        trained, interrupted = training.finish(), True
        if out.exists() and not (args.resume and out.samefile(args.resume)):
            out = out.with_suffix(f".interrupted{out.suffix}")
    _save(trained, out)
    features = training.agent.features
    result = {
        "steps": training.steps,
        "train_seconds": training.seconds,
        "features": features.feature_count(),
        "budget_reached": features.is_full(),
        "policy_steps": trained.notes.policy_steps,
    }
    if trained.settings.mission.name == "watch":
        more, lines = _of_watch(cast("WatchTraining", training), trained)
    else:
        more, lines = _of_game(cast("Training", training), trained)
    if features.is_full():
        lines.append("The budget of learner.memory_mb was reached; learning went on within it.")
    lines.append(f"Saved to {out}" + ", after an interrupt." * interrupted)
    common.emit(args, result | more, "\n".join(lines))
    return 130 if interrupted else 0


def _prepare(args: argparse.Namespace) -> "Training | WatchTraining":
    from ifdd_ros.experiments.train import Training
    from ifdd_ros.policy import checkpoint
    from ifdd_ros.policy.watch_training import WatchTraining

    if args.seed is not None:
        args.overrides.append(f"learner.seed={args.seed}")
    files.check_output(args.out, "a policy", checkpoint.START, args.config)
    start = (
        checkpoint.amended(checkpoint.load(args.resume), args.overrides) if args.resume else None
    )
    if start is None or args.config:
        settings = common.settings_from(args)
    elif args.preset:
        raise InputError("--preset: a policy holds the settings that it was learned with")
    else:
        settings = start.settings.overridden(args.overrides)
    common.require_flyable(settings)
    return (WatchTraining if settings.mission.name == "watch" else Training)(settings, start)


def _save(trained: "Checkpoint", out: Path) -> None:
    """A disk that has filled up meanwhile must not cost the work."""
    from ifdd_ros.policy import checkpoint

    try:
        checkpoint.save(trained, out)
    except InputError as error:
        if not isinstance(error.__cause__, OSError):
            raise
        spare = Path(tempfile.mkdtemp(prefix="ifdd_ros-"), out.name)
        checkpoint.save(trained, spare)
        raise InputError(f"{error}; saved to {spare} instead") from error


def _of_game(training: "Training", trained: "Checkpoint") -> tuple[dict[str, Any], list[str]]:
    from ifdd_ros.policy.checkpoint import DIVERGED

    kept = next((v for v in trained.notes.curve if v.steps == trained.notes.policy_steps), None)
    result = {
        "validation_steps": training.validation_steps,
        "crashes": training.crashes,
        "diverged": training.diverged,
        "validated_return": kept.mean_return if kept else None,
    }
    lines = [
        f"Learned from {training.steps:,} steps in {training.seconds:.1f} s: "
        f"{training.agent.features.feature_count():,} features, {training.crashes:,} crashes."
    ]
    if kept:
        lines.append(f"Kept the policy of step {kept.steps:,}: return {kept.mean_return:,.6g}.")
    if training.diverged:
        lines.append(f"After that {DIVERGED}.")
    return result, lines


def _of_watch(training: "WatchTraining", trained: "Checkpoint") -> tuple[dict[str, Any], list[str]]:
    from ifdd_ros.cli import watch_text
    from ifdd_ros.experiments.verdict import Verdict
    from ifdd_ros.experiments.watch_evaluate import score, usual_watches

    policy, stopwatch = score(trained, trained.settings, usual_watches(trained.settings)).values()
    scores = {"policy": policy.summary(), "stopwatch": stopwatch.summary()}
    flies = "policy" if trained.policy else "stopwatch"
    lines = [
        f"Learned from {training.steps:,} choices in {training.seconds:.1f} s.\n",
        watch_text.score_table(scores),
        watch_text.verdict_of("The policy", Verdict.of(policy.coverage, stopwatch.coverage)),
    ]
    return scores["policy"] | {"stopwatch": scores["stopwatch"], "flies": flies}, lines
