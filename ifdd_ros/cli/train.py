"""`ifdd-ros train`"""

import argparse
import tempfile
from pathlib import Path
from typing import TYPE_CHECKING

from ifdd_ros import files
from ifdd_ros.cli import common
from ifdd_ros.errors import InputError
from ifdd_ros.settings.learner import MAX_SEED, MAX_STEPS

if TYPE_CHECKING:
    from ifdd_ros.experiments.train import Training
    from ifdd_ros.policy.checkpoint import Checkpoint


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
    training = _prepare(args)
    steps = training.planned_steps if args.steps is None else args.steps
    out, interrupted = args.out, False
    try:
        with common.progress(steps, "training") as report:
            training.advance(steps, report)
            trained = training.finish()
    except KeyboardInterrupt:
        # What was learned is worth keeping, but not in place of a finished policy.
        trained, interrupted = training.finish(), True
        if out.exists() and not (args.resume and out.samefile(args.resume)):
            out = out.with_suffix(f".interrupted{out.suffix}")
    _save(trained, out)
    _tell(args, training, trained, f"Saved to {out}" + ", after an interrupt." * interrupted)
    return 130 if interrupted else 0


def _prepare(args: argparse.Namespace) -> "Training":
    from ifdd_ros.experiments.train import Training
    from ifdd_ros.policy import checkpoint

    if args.seed is not None:
        args.overrides.append(f"learner.seed={args.seed}")
    files.check_output(args.out, "a policy", checkpoint.START, args.config)
    if not args.resume:
        return Training(common.settings_from(args))
    start = checkpoint.amended(checkpoint.load(args.resume), args.overrides)
    if args.config:
        return Training(common.settings_from(args), start)
    if args.preset:
        raise InputError("--preset: a policy holds the settings that it was learned with")
    return Training(start.settings.overridden(args.overrides), start)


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


def _tell(args: argparse.Namespace, training: "Training", trained: "Checkpoint", end: str) -> None:
    from ifdd_ros.policy.checkpoint import DIVERGED

    features = training.agent.features
    kept = next((v for v in trained.notes.curve if v.steps == trained.notes.policy_steps), None)
    result = {
        "steps": training.steps,
        "validation_steps": training.validation_steps,
        "train_seconds": training.seconds,
        "features": features.feature_count(),
        "crashes": training.crashes,
        "budget_reached": features.is_full(),
        "diverged": training.diverged,
        "policy_steps": trained.notes.policy_steps,
        "validated_return": kept.mean_return if kept else None,
    }
    lines = [
        f"Learned from {training.steps:,} steps in {training.seconds:.1f} s: "
        f"{features.feature_count():,} features, {training.crashes:,} crashes."
    ]
    if features.is_full():
        lines.append("The budget of learner.memory_mb was reached; learning went on within it.")
    if kept:
        lines.append(f"Kept the policy of step {kept.steps:,}: return {kept.mean_return:,.6g}.")
    if training.diverged:
        lines.append(f"After that {DIVERGED}.")
    common.emit(args, result, "\n".join([*lines, end]))
