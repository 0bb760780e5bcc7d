"""`ifdd-ros evaluate`"""

import argparse
from typing import TYPE_CHECKING

from ifdd_ros.cli import common
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings
from ifdd_ros.settings.learner import MAX_SEED
from ifdd_ros.settings.mission import MissionSettings

if TYPE_CHECKING:
    from ifdd_ros.policy.checkpoint import Checkpoint

MAX_EPISODES = 10**6


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", help="a policy")
    parser.add_argument(
        "--episodes",
        type=common.whole_number(1, MAX_EPISODES),
        help="by default 200, or 400 watches; more if they are short, and fewer if very long",
    )
    parser.add_argument(
        "--seed", type=common.whole_number(0, MAX_SEED), default=0, help="of the luck"
    )
    common.add_settings_arguments(parser, preset=False)
    common.add_json_argument(parser)


def episodes_for(args: argparse.Namespace, mission: MissionSettings) -> int:
    least = min(max(2_000_000 // mission.episode_steps, 5), 200)
    return int(args.episodes or min(max(200_000 // mission.episode_steps, least), 10_000))


def run(args: argparse.Namespace) -> None:
    from ifdd_ros.experiments.evaluate import evaluate
    from ifdd_ros.policy import checkpoint

    loaded = checkpoint.amended(checkpoint.load(args.file), args.overrides)
    settings = checkpoint.continuing(loaded, loaded.settings.overridden(args.overrides))
    if settings.mission.name == "watch":
        _evaluate_watch(args, loaded, settings)
        return
    args.episodes = episodes_for(args, settings.mission)
    with common.progress(args.episodes, "evaluating") as report:
        score = evaluate(settings, loaded.policy, args.episodes, args.seed, report).summary()
    text = f"Return {score['mean_return']:,.6g} ± {score['std_error']:.3g} (standard error)"
    text += f" over {args.episodes} episodes of {score['mean_steps']:,.0f} steps"
    if score["coverage"] is not None:
        share = "people saved" if "people_saved" in score else "steps covered"
        text += f"; {score['coverage']:.1%} of {share}; {score['crashes']} crashes"
    common.emit(args, score, text + ".")


def _evaluate_watch(args: argparse.Namespace, loaded: "Checkpoint", settings: Settings) -> None:
    from ifdd_ros.cli.watch_text import score_table
    from ifdd_ros.experiments.watch_evaluate import score, usual_watches
    from ifdd_ros.policy.watch_policy import same_shape

    if not same_shape(loaded.settings, settings):
        raise InputError(
            "--set: the policy is for other posts or aircraft; compare trains one for these"
        )
    watches = args.episodes or usual_watches(settings)
    with common.progress(2 * watches, "evaluating") as report:
        summary = score(loaded, settings, watches, args.seed, report)["policy"].summary()
    common.emit(args, summary, score_table({"policy" if loaded.policy else "stopwatch": summary}))
