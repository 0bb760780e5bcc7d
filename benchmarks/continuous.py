"""Coverage by the clock in continuous flight, through the real fleet and onboard code.

continuous.py plan SITE...    each watch, beside what `plan` says of it
continuous.py wrong SITE...   the fleet is told endurances, speeds or turnaround that are 25% out
continuous.py games           PST, under the rule and under trained policies
"""

import argparse
import contextlib
import hashlib
import math
import statistics
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

from policies import load, row

from ifdd_ros import settings as mission_file
from ifdd_ros.policy import checkpoint, watch_scoring, watch_training
from ifdd_ros.policy.agent import BY_RULE, GREEDY
from ifdd_ros.policy.dispatcher import Dispatcher
from ifdd_ros.settings.simulation import ON

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from fault_missions import Rig

SETTLING = 7200  # seconds of flight that a fleet is given to find out
GAMES = "uavs=4", "uavs=3 motor_failure=0.01 camera_failure=0.02", "uavs=8 cameras=2"


def trained(settings, folder):
    path = Path(folder, hashlib.sha256(repr(settings).encode()).hexdigest()[:16] + ".npz")
    if not path.exists():
        checkpoint.save(watch_training.train(settings), path)
    return checkpoint.load(path)


def planned(policy):
    dispatcher = Dispatcher(policy.settings, policy, retrains=False)
    agent = dispatcher._command.flyer
    return watch_scoring.fly(agent, GREEDY if policy.policy else BY_RULE, 400, 0, "evaluation")


def fly(truth, told, policy, seed, retrains):
    """The simulator's truth, and the coverage after the first two hours."""
    seeded = replace(truth, simulation=replace(truth.simulation, seed=seed))
    with contextlib.closing(Dispatcher(told, policy, retrains)) as dispatcher:
        rig = Rig(seeded, lambda _: dispatcher, told=told)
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
    row("Site", "`plan`", "Flown", "Watches", "Later gaps, planned", "Flown", "Failures", *HARM)
    for path in args.sites:
        settings = mission_file.load(path, [ON, *args.set])
        policy = trained(settings, args.policies)
        plan = planned(policy)
        flights = [fly(settings, settings, policy, seed, args.retrain) for seed in args.seeds]
        row(
            *(Path(path).stem, spread(plan.coverage), spread(one["coverage"] for one in flights)),
            *(len(flights), f"{plan.summary()['gaps']:.1f}"),
            *(
                f"{statistics.mean(f[key] for f in flights):.1f}"
                for key in ("later_gaps", "failures")
            ),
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
            flights = [fly(truth, told, policy, seed, True) for seed in args.seeds]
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
    parser.add_argument("run", choices=RUNS)
    parser.add_argument("sites", nargs="*")
    parser.add_argument("--watches", type=int, default=4)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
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
