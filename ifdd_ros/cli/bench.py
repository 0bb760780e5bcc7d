"""`ifdd-ros bench`"""

import argparse
import importlib.util
from collections.abc import Callable
from typing import Any

from ifdd_ros.cli import common
from ifdd_ros.settings import Settings
from ifdd_ros.settings.learner import MAX_STEPS

_STEPS, _STEPS_UNCOMPILED = 100_000, 500
Timing = tuple[dict[str, float], str]  # figures, and the words that they go into


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", help="the mission file; by default, the paper's PST")
    parser.add_argument("--steps", type=common.whole_number(10, MAX_STEPS), help="steps to time")
    parser.add_argument(
        "--seconds",
        type=common.whole_number(0, 3600),
        default=10,
        help="how long to fly the real server against the simulator; 0 times the learner alone",
    )
    common.add_settings_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> int:
    settings = common.settings_from(args)

    from ifdd_ros import jit
    from ifdd_ros.cli.rate_trial import rate_trial
    from ifdd_ros.fleet.places import FLOWN

    steps = args.steps or ((settings.learner.steps or _STEPS) if jit.ENABLED else _STEPS_UNCOMPILED)
    with common.progress(steps, "timing") as report:
        figures, words = (_time_watch if settings.posts else _time_game)(settings, steps, report)
    result: dict[str, Any] = {"compiled": jit.ENABLED, **figures}
    lines = [words.format(**result)]
    if not jit.ENABLED:
        lines.append("Numba is absent, so this is plain Python.")
    if args.seconds and settings.mission.name in FLOWN:
        if importlib.util.find_spec("rclpy"):
            result |= rate_trial(settings, args.seconds)
        lines.append(result.get("verdict", "ROS is absent, so the control loop was not timed."))
    common.emit(args, result, "\n".join(lines))
    return 0 if result.get("holds", True) else 1


def _time_game(settings: Settings, steps: int, report: Callable[[int], None]) -> Timing:
    from ifdd_ros.experiments.timing import time_learner

    return time_learner(settings, steps, report), (
        "Learning takes {step_us:.2f} µs a step over {steps:,} steps ({first_tenth_us:.2f} in the "
        "first tenth, {last_tenth_us:.2f} in the last), and ends with {features:,} features.\n"
        "One decide-and-learn call from Python takes {call_p50_us:.1f} µs, and {call_p99_us:.1f} "
        "at p99."
    )


def _time_watch(settings: Settings, steps: int, report: Callable[[int], None]) -> Timing:
    from ifdd_ros.policy.watch_training import WatchTraining

    training = WatchTraining(settings)
    training.advance(1)  # which compiles
    began = training.seconds
    training.advance(steps, report)
    figures = {
        "steps": steps,
        "step_us": (training.seconds - began) / steps * 1e6,
        "features": training.agent.features.feature_count(),
    }
    return figures, (
        "Learning takes {step_us:.2f} µs a choice over {steps:,} choices, and ends with "
        "{features:,} features."
    )
