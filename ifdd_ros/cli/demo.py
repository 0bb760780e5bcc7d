"""`ifdd-ros demo`: the simulator and the policy server, as the two processes that launch starts."""

import argparse
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ifdd_ros import settings
from ifdd_ros.cli import common, console
from ifdd_ros.cli.demo_nodes import Rehearsal
from ifdd_ros.errors import require
from ifdd_ros.settings.learner import MAX_SEED

if TYPE_CHECKING:
    from ifdd_ros.experiments.evaluate import Score

_STEPS, _RESCUE_STEPS = 10_000, 40_000
_RAMP_SECONDS = 12
_SCORED_STEPS = 100_000


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", help="a mission file; by default, the paper's mission")
    length = parser.add_mutually_exclusive_group()
    length.add_argument("--steps", type=common.whole_number(1, 10**9), metavar="N")
    length.add_argument(
        "--minutes", type=common.whole_number(1, 10**6), metavar="N", help="of a watch to fly"
    )
    parser.add_argument("--seed", type=common.whole_number(0, MAX_SEED), metavar="S")
    parser.add_argument(
        "--out", type=Path, metavar="FOLDER", help="for the policy, recording and logs"
    )
    parser.add_argument("--no-console", action="store_true", help="start no web console")
    console.add_page_arguments(parser)
    common.add_settings_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    require("rclpy", extra="ros")
    written = settings.load(args.config, args.overrides, args.preset)
    if written.posts:
        from ifdd_ros.cli.demo_watch import fly_watch

        common.emit(args, *fly_watch(args, written))
    else:
        common.emit(args, *_fly_steps(args, written))


def _fly_steps(args: argparse.Namespace, written: settings.Settings) -> tuple[dict[str, Any], str]:
    """In lockstep, learning from nothing."""
    from ifdd_ros.cli.demo_view import View
    from ifdd_sim.world import Lockstep

    steps = Rehearsal.steps(args, written)
    steps = steps or (_RESCUE_STEPS if written.mission.name == "rescue" else _STEPS)
    ramp = _RAMP_SECONDS * sys.stderr.isatty() * (steps >= _STEPS)
    rehearsal = Rehearsal(
        args,
        Lockstep,
        usual=["control.learning=direct", f"simulation.ramp_seconds={ramp}"],
        needed=["control.lockstep=true", f"simulation.steps={steps}"],
    )
    print("Starting two ROS 2 nodes; a first run also compiles the learner.", file=sys.stderr)

    from ifdd_ros.experiments.evaluate import evaluate
    from ifdd_ros.policy import checkpoint

    chosen = rehearsal.settings
    episodes = max(_SCORED_STEPS // chosen.mission.episode_steps, 100)
    with rehearsal.node("serve") as server, rehearsal.node("simulate") as simulator:
        rule = evaluate(chosen, {}, episodes)
        rehearsal.show(View(chosen.mission, steps, rule["coverage"].mean), [simulator, server])
        flight, timing = simulator.finish(), server.finish()
    policy = rehearsal.checkpoint
    learned = evaluate(chosen, checkpoint.load(policy).policy, episodes)
    result = {key: flight[key] for key in ("steps", "total_reward", "coverage", "crashes")}
    result |= {key: timing[key] for key in ("missed_deadlines", "tick_p99_us", "features")}
    result |= {"policy": learned.summary(), "rule": rule.summary(), "checkpoint": str(policy)}
    return result, _summary(result, learned, rule, chosen.mission.rule_name)


def _summary(result: dict[str, Any], learned: "Score", rule: "Score", rule_name: str) -> str:
    from ifdd_ros.experiments.verdict import Verdict

    returns, digits = learned.samples["return"], int(abs(rule["return"].mean) < 1000)
    own = "longest_gap" if "longest_gap" in learned.samples else "people_saved"

    def row(name: str, score: "Score") -> str:
        mean, error = score["return"]
        return (
            f"  {name:<16}{mean:>9,.{digits}f} ± {error:<5,.{digits}f}"
            f"{score['coverage'].mean:>9.1%}{score[own].mean:>14.1f}{score.summary()['crashes']:>9}"
        )

    lead = Verdict.of(returns, rule.samples["return"])
    return "\n".join(
        [
            f"Flew {result['steps']:,} steps over ROS 2, learning from nothing: "
            f"{result['crashes']} crashes, {result['coverage']:.1%} coverage, "
            f"{result['features']:,} features.",
            f"The server's tick took {result['tick_p99_us'] / 1e3:.2f} ms at p99, and it missed "
            f"{result['missed_deadlines']} deadlines.",
            "",
            f"  {f'{len(returns):,} new missions':<20}return        coverage"
            f"{own.replace('_', ' '):>14}  crashes",
            row("learned policy", learned),
            row(rule_name, rule),
            "",
            f"The learned policy {lead.word} the {rule_name} ({lead.gain:+,.{digits}f} a mission).",
            f"Next: ifdd-ros compare {result['checkpoint']}",
        ]
    )
