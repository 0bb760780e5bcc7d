"""`ifdd-ros train`"""

import argparse
import os
from pathlib import Path

from ifdd_ros.cli import common
from ifdd_ros.errors import InputError
from ifdd_ros.settings.learner import MAX_SEED, MAX_STEPS


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", help="the mission file; by default, the paper's PST")
    parser.add_argument("--out", required=True, type=Path, help="where to save the policy")
    parser.add_argument("--steps", type=common.whole_number(0, MAX_STEPS), help="steps to learn")
    parser.add_argument("--seed", type=common.whole_number(0, MAX_SEED))
    parser.add_argument("--resume", metavar="FILE", help="go on from this checkpoint")
    common.add_settings_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    if args.seed is not None:
        args.overrides.append(f"learner.seed={args.seed}")
    settings = common.settings_from(args) if args.config or not args.resume else None
    _check_writable(args.out, args.config)

    from ifdd_ros import checkpoint
    from ifdd_ros.experiments.train import Training
    from ifdd_ros.missions.catalogue import FLYABLE

    start = checkpoint.load(args.resume) if args.resume else None
    if settings is None:
        assert start is not None
        settings = start.settings.overridden(args.overrides)
    training = Training(settings, start)
    steps = training.planned_steps if args.steps is None else args.steps
    interrupted = False
    try:
        with common.progress(steps, "training") as report:
            training.advance(steps, report)
    except KeyboardInterrupt:
        interrupted = True  # what was learned is worth keeping
    trained = training.finish()
    checkpoint.save(trained, args.out)

    features = training.agent.features
    crashes = training.crashes if settings.mission.name in FLYABLE else 0
    kept = next((v for v in trained.notes.curve if v.steps == trained.notes.policy_steps), None)
    result = {
        "steps": training.steps,
        "validation_steps": training.validation_steps,
        "train_seconds": training.seconds,
        "features": features.feature_count(),
        "crashes": crashes,
        "budget_reached": features.is_full(),
        "policy_steps": trained.notes.policy_steps,
        "validated_return": kept.mean_return if kept else None,
    }
    lines = [
        f"Learned from {training.steps:,} steps in {training.seconds:.1f} s: "
        f"{features.feature_count():,} features, {crashes:,} crashes."
    ]
    if features.is_full():
        lines.append("The budget of learner.memory_mb was reached; learning went on within it.")
    if kept:
        lines.append(f"Kept the policy of step {kept.steps:,}: return {kept.mean_return:,.6g}.")
    lines.append(f"Saved to {args.out}" + (", after an interrupt." if interrupted else ""))
    common.emit(args, result, "\n".join(lines))
    return 130 if interrupted else 0


def _check_writable(out: Path, config: str | None) -> None:
    """Before the work rather than after it."""
    if out.is_dir():
        raise InputError(f"--out: {out} is a folder")
    if config and out.exists() and out.samefile(config):
        raise InputError(f"--out: {out} is the mission file")
    folder = next(parent for parent in out.absolute().parents if parent.exists())
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise InputError(f"--out: cannot write in {folder}")
