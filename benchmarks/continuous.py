"""Coverage by the clock in continuous flight, through the real fleet and onboard code.

continuous.py plan SITE...    each watch, beside what `plan` says of it
continuous.py wrong SITE...   the fleet is told endurances, speeds or turnaround that are 25% out
continuous.py games           PST, under the rule and under trained policies
"""

import argparse
import contextlib
import hashlib
import math
import random
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from policies import load, row

from ifdd_ros import settings as mission_file
from ifdd_ros.experiments.watch_evaluate import score, usual_watches
from ifdd_ros.learning.chance import stream, uniform
from ifdd_ros.policy import checkpoint, watch_training
from ifdd_ros.policy.dispatcher import Dispatcher
from ifdd_ros.settings.simulation import ON

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from fault_missions import Rig

SETTLING = 7200  # seconds of flight that a fleet is given to find out
SITES = [Path(__file__).parents[1] / f"config/{name}.yaml" for name in ("site", "relay", "docks")]
GAMES = "uavs=4", "uavs=3 motor_failure=0.01 camera_failure=0.02", "uavs=8 cameras=2"


def trained(settings, folder):
    path = Path(folder, hashlib.sha256(repr(settings).encode()).hexdigest()[:16] + ".npz")
    if not path.exists():
        checkpoint.save(watch_training.train(settings), path)
    return checkpoint.load(path)


class Luck(random.Random):
    """One of the planning world's generators."""

    def __init__(self, words):
        self._words = words

    def random(self):
        return uniform(self._words)


def share_luck(world, watch):
    """Give a flight the lifetimes and the packs of that watch of `plan`'s."""
    rng, count = stream(0, "evaluation"), len(world.fleet)
    for _ in range(watch + 1):
        words = [[int(uniform(rng) * 2**32) for _ in range(4)] for _ in range(2 * count)]
    world.mission.draw_from([Luck(one) for one in words[::2]])
    for stand, one in zip(world.ground.stands, words[1::2], strict=True):
        stand.random = Luck(one)


def fly(truth, told, policy, seed, args):
    """The simulator's truth, and the coverage after the first two hours."""
    seeded = replace(truth, simulation=replace(truth.simulation, seed=seed))
    retrains = args.retrain or args.run == "wrong"
    with contextlib.closing(Dispatcher(told, policy, retrains)) as dispatcher:
        rig = Rig(seeded, lambda _: dispatcher, args.tick, told)
        share_luck(rig.world, seed)
        coverage, early, adopted = rig.world.truth.coverage, None, 0
        while not rig.world.over and rig.world.time < 3600 * (truth.mission.hours + 1):
            rig.fly(60, lambda: rig.world.over)
            if better := dispatcher.poll(wait=True):  # a real minute is ample for it
                dispatcher.adopt(better)
                adopted += 1
            if early is None and coverage.seconds >= SETTLING:
                early = coverage.share * coverage.seconds, coverage.seconds
    covered, seconds = early or (0, 0)
    late = (coverage.share * coverage.seconds - covered) / (coverage.seconds - seconds)
    return rig.world.status() | {
        "late": late,
        "retrained": adopted,
        "failures": rig.world.mission.count,
        "later_gaps": sum(gap.cause.value != "first_flight" for gap in coverage.gaps),
    }


def spread(values):
    values = [100 * value for value in values]
    error = statistics.stdev(values) / math.sqrt(len(values)) if len(values) > 1 else math.nan
    return f"{statistics.mean(values):.1f} ± {error:.1f}"


def harm(flights):
    closest = min(one["closest_approach_metres"] or math.inf for one in flights)
    lowest = min(one["lowest_landing_charge"] for one in flights)
    return f"{lowest:.1%}", f"{closest:.1f} m", sum(one["crashes"] for one in flights)


def beside_the_plan(args):
    """Each flight meets the luck of one planned watch, so that few are enough to tell."""
    counts = "sorties", "failures", "gaps"
    titles = "Site", "`plan`", "Watches", "Those, planned", "Flown", "Difference"
    row(*titles, *(f"{name.title()}, planned / flown" for name in counts), *HARM)
    for path in args.sites:
        settings = mission_file.load(path, [ON, *args.set])
        policy = trained(settings, args.policies)
        plan = score(policy, settings, usual_watches(settings))["policy"]
        those = replace(plan, tally=plan.tally[args.first : args.first + args.watches])
        flights = [fly(settings, settings, policy, seed, args) for seed in args.seeds]
        flown = [one["coverage"] for one in flights]
        means = (statistics.mean(f[key] for f in flights) for key in (*counts[:2], "later_gaps"))
        row(
            *(Path(path).stem, spread(plan.coverage), len(flights), spread(those.coverage)),
            *(spread(flown), spread(flown - those.coverage)),
            *(f"{those.summary()[k]:.1f} / {m:.1f}" for k, m in zip(counts, means, strict=True)),
            *harm(flights),
        )


def mistold(settings, what, factor):
    def wrong(one, able):
        if what == "endurance":
            return replace(one, endurance_minutes=factor * one.endurance_minutes)
        speeds = {"cruise_speed": able.cruise, "climb_speed": able.climb}
        speeds["max_airspeed"] = able.airspeed
        return replace(one, **{key: factor * value for key, value in speeds.items()})

    if what == "turnaround":
        minutes = factor * settings.ground.turnaround_minutes
        return replace(settings, ground=replace(settings.ground, turnaround_minutes=minutes))
    return replace(settings, aircraft=tuple(map(wrong, settings.aircraft, settings.performances())))


def told_wrong(args):
    row("Site", "Told", "Coverage after two hours", "Points from the truth's", "Retrained", *HARM)
    for path in args.sites:
        truth = mission_file.load(path, [ON, *args.set])
        files = {"the truth": truth}
        for what in args.wrong:
            files |= {f"{what} × {f}": mistold(truth, what, f) for f in (0.75, 1.25)}
        best = None
        for name, told in files.items():
            policy = trained(told, args.policies)
            flights = [fly(truth, told, policy, seed, args) for seed in args.seeds]
            late = [one["late"] for one in flights]
            best = best or late
            behind = spread(a - b for a, b in zip(late, best, strict=True))
            retrained = statistics.mean(one["retrained"] for one in flights)
            row(Path(path).stem, name, spread(late), behind, f"{retrained:.1f}", *harm(flights))


def games(args):
    from ifdd_ros.experiments.train import train
    from ifdd_ros.policy.online import OnlineLearner

    def coverage(name, handover, seed):
        settings = load(name, f"seed={seed} handover={handover or 0}").overridden([ON])
        policy = None if handover is None else train(settings, 100_000)
        rig = Rig(settings, lambda _: policy and OnlineLearner(settings, policy, checks=False))
        status = rig.fly(args.steps * settings.control.step_seconds).world.status()
        assert status["crashes"] == 0
        return status["coverage"]

    row("Mission", "Rule", "`handover` 0", "`handover` 0.25")
    for name in GAMES:
        row(name, *(spread(coverage(name, h, s) for s in args.seeds) for h in (None, 0, 0.25)))


HARM = "Lowest landing", "Closest", "Dry"
RUNS = {"plan": beside_the_plan, "wrong": told_wrong, "games": games}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("run", choices=RUNS, nargs="?", default="plan")
    parser.add_argument("sites", nargs="*", default=SITES)
    parser.add_argument("--watches", type=int, default=4)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--tick", type=float, default=2.0, help="seconds; a real one is 0.05")
    parser.add_argument("--steps", type=int, default=200, help="of each game")
    parser.add_argument("--retrain", action="store_true", help="as a server does, if need be")
    parser.add_argument("--wrong", nargs="+", default=["endurance", "speeds", "turnaround"])
    parser.add_argument("--set", action="append", default=[], metavar="KEY=VALUE")
    parser.add_argument("--policies", metavar="FOLDER", help="keep what is trained, for next time")
    arguments = parser.parse_args()
    arguments.seeds = range(arguments.first, arguments.first + arguments.watches)
    with tempfile.TemporaryDirectory() as scratch:
        arguments.policies = arguments.policies or scratch
        RUNS[arguments.run](arguments)
