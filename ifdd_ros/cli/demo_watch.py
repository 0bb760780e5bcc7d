"""The demo of a watch: train, fly it at speed over ROS, and score it beside the stopwatch."""

import argparse
import contextlib
import sys
from collections.abc import Iterator
from typing import Any

from ifdd_ros.cli import console
from ifdd_ros.cli.demo_nodes import Rehearsal
from ifdd_ros.cli.simulate import in_words
from ifdd_ros.experiments.verdict import Verdict
from ifdd_ros.policy import checkpoint, watch_scoring
from ifdd_ros.policy.agent import BY_RULE, GREEDY
from ifdd_ros.policy.readiness import compiling_for_flight
from ifdd_ros.policy.watch_training import WatchTraining
from ifdd_ros.settings import Settings
from ifdd_sim.world import Flight

_SHOWN_SECONDS = 20  # the least that a flight lasts, where somebody may be looking
_FASTEST = 10_000
_WATCHES = 200


def fly_watch(args: argparse.Namespace, written: Settings) -> tuple[dict[str, Any], str]:
    from ifdd_ros.cli.demo_watch_view import WatchView

    steps = Rehearsal.steps(args, written)
    seconds = steps * written.control.step_seconds if steps else 3600 * written.mission.hours
    speed = max(2, seconds / _SHOWN_SECONDS) if sys.stderr.isatty() else _FASTEST
    usual = [f"simulation.speed={min(speed, _FASTEST)}", "simulation.operator=true"]
    needed = ["simulation.onboard=builtin", *([f"simulation.steps={steps}"] if steps else [])]
    if any(one.launch(written.control) == "confirm" for one in written.aircraft):
        usual.append("control.launch=auto")  # at speed, nobody could confirm in time
    rehearsal = Rehearsal(args, Flight, usual, needed)
    trained = rehearsal.folder / "trained.npz"
    with _console(args, rehearsal) as address, rehearsal.node("simulate") as simulator:
        print("Training for this site; a first run also compiles the learner.", file=sys.stderr)
        training = WatchTraining(rehearsal.settings)
        with compiling_for_flight(rehearsal.settings):
            training.advance(training.planned_steps)
            checkpoint.save(kept := training.finish(), trained)
        with rehearsal.node("serve", "--json", f"--policy={trained}") as server:
            agent, seed = training.agent, rehearsal.settings.learner.seed
            stopwatch = watch_scoring.fly(agent, BY_RULE, _WATCHES, seed, "evaluation")
            flyer = (agent.flying(kept.policy), GREEDY) if kept.policy else (agent, BY_RULE)
            learned = watch_scoring.fly(*flyer, _WATCHES, seed, "evaluation")
            print("Flying it: a simulator and the policy server, over ROS 2.", file=sys.stderr)
            view = WatchView(seconds, written.ground.docks, address)
            rehearsal.show(view, [simulator, server])
            flight, timing = simulator.finish(), server.finish()
    result = {key: value for key, value in flight.items() if key not in ("aircraft", "covered")}
    result |= {key: timing[key] for key in ("missed_deadlines", "tick_p99_us")}
    result |= {"policy": learned.summary(), "stopwatch": stopwatch.summary()}
    result["checkpoint"] = str(trained)
    lead = Verdict.of(learned.coverage, stopwatch.coverage)
    return result, _summary(result, lead, rehearsal)


@contextlib.contextmanager
def _console(args: argparse.Namespace, rehearsal: Rehearsal) -> Iterator[str]:
    """Gives its address. The flight goes on without one that cannot start."""
    if args.no_console:
        yield ""
        return
    with rehearsal.node("console", "--simulated", *console.page_words(args)) as child:
        assert child.process.stdout
        address = child.process.stdout.readline().decode().strip()
        print(address or f"No {child.last_words}", file=sys.stderr)
        yield address


def _summary(result: dict[str, Any], lead: Verdict, rehearsal: Rehearsal) -> str:
    def row(name: str, score: dict[str, Any]) -> str:
        return (
            f"  {name:<18}{score['coverage']:>9.1%}{score['longest_gap_seconds']:>12,.0f} s"
            f"{score['sorties']:>10.0f}{score['lowest_charge']:>16.0%}"
        )

    if abs(lead.gain) > lead.margin:
        more = "more" if lead.gain > 0 else "less"
        verdict = f"covers {100 * abs(lead.gain):.1f} points {more} than the stopwatch"
    else:
        verdict = "ties with the stopwatch on this site"
    return "\n".join(
        [
            f"Flew over ROS 2: {in_words(result)}.",
            "",
            f"  {f'{_WATCHES} new watches':<18} coverage   longest gap   sorties   lowest charge",
            row("learner", result["policy"]),
            row("stopwatch", result["stopwatch"]),
            "",
            f"The learner {verdict}.",
            f"Next: ifdd-ros report {rehearsal.folder / 'recording'}",
        ]
    )
