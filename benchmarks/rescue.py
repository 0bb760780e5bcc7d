"""Rescue's default learner beside the exact optimum and the greedy route.

    python benchmarks/rescue.py [--seeds N] [--graphs N] [--missions N]

The first table is exact: each return is a policy's expectation over all chance.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from fault_missions import Reckless
from ifdd_ros import Policy
from ifdd_ros.experiments.train import Training
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.online import OnlineLearner
from rescue_exact import Exact
from rescue_flights import Flight, faulty, other_mission, rescue

SORTIES = 3000  # through the nodes
STEPS = 110  # of a mission in continuous flight


def offline(label, overrides, seeds):
    settings = rescue(*overrides)
    exact = Exact(settings.mission)
    best, rule = exact.best(), exact.value_of(Policy(settings, {}).act)
    shares, seconds, crashes = [], 0.0, 0
    for seed in range(seeds):
        training = Training(settings.overridden([f"learner.seed={seed}"]))
        training.advance(training.planned_steps)
        trained = training.finish()
        shares.append(exact.value_of(Policy(trained.settings, trained.policy).act) / best)
        seconds, crashes = seconds + training.seconds / seeds, crashes + training.crashes
    print(
        f"{label:<9}{best:>8.2f}{rule / best:>8.1%}{sum(shares) / seeds:>9.1%}{min(shares):>8.1%}"
        f"{seeds:>7}{crashes:>9}{seconds:>9.1f}",
        flush=True,
    )
    return trained


def command(*words):
    return [sys.executable, "-m", "ifdd_ros", *map(str, words), "--json"]


def through_the_nodes(trained, folder):
    exact, name = Exact(trained.settings.mission), "--set=mission.name=rescue"
    demo = json.loads(subprocess.check_output(command("demo", name, "--out", folder / "demo")))
    value = exact.value_of(Policy.load(demo["checkpoint"]).act)
    print(
        f"learning from nothing, {demo['steps']:,} steps: the policy is worth {value:.2f} "
        f"({value / exact.best():.1%}); {demo['crashes']} crashes"
    )
    checkpoint.save(trained, folder / "policy.npz")
    given = "control.lockstep=true", "control.checkpoint=null", "control.recording=null"
    given += f"simulation.steps={10 * SORTIES}", f"simulation.namespace={folder.name}"
    options = [name, "--simulated", *(f"--set={text}" for text in given)]
    serve = command("serve", *options, "--policy", folder / "policy.npz")
    with subprocess.Popen(serve, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as server:
        try:
            said = subprocess.check_output(command("simulate", *options), stderr=subprocess.DEVNULL)
        finally:
            server.terminate()
    flown = json.loads(said)
    mean = flown["total_reward"] / flown["sorties"]
    print(
        f"a trained policy, {flown['sorties']:,} sorties: mean return {mean:.2f} "
        f"({mean / exact.best():.1%}); {flown['crashes']} crashes"
    )


def in_flight(label, missions, pilot_for, faults):
    flights, away = [], 0
    for seed in range(missions):
        overrides = faulty(seed) if faults else [f"simulation.seed={seed}"]
        flights.append(Flight(*overrides, pilot=pilot_for(seed)).steps(STEPS))
        away += not flights[-1].settle()
    status = [flight.world.status() for flight in flights]
    sorties = sum(one["sorties"] for one in status)
    print(
        f"{label:<26}{sum(f.world.faults.count for f in flights):>7}{sorties:>9}"
        f"{sum(one['people_saved'] for one in status) / sorties:>8.2f}"
        f"{sum(one['crashes'] for one in status):>9}{away:>10}"
        f"{min(f.lowest_charge for f in flights):>15.1%}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--graphs", type=int, default=7)
    parser.add_argument("--missions", type=int, default=5)
    args = parser.parse_args()
    print("mission      best  greedy  learned   worst  seeds  crashes  seconds")
    trained = offline("default", [], args.seeds)
    for graph in range(1, args.graphs + 1):
        offline(f"graph {graph}", other_mission(graph), 1)

    print("\nThrough the nodes, in lockstep:")
    with tempfile.TemporaryDirectory(prefix="rescue") as folder:
        through_the_nodes(trained, Path(folder))

    print("\ncontinuous flight          faults  sorties  people  ran dry  not home  lowest charge")
    pilot = OnlineLearner(trained.settings.overridden(["control.learning=off"]), trained)
    in_flight("greedy route", args.missions, lambda _: None, False)
    in_flight("learned policy", args.missions, lambda _: pilot, False)
    in_flight("learned policy, faults", args.missions, lambda _: pilot, True)
    in_flight("random commands, faults", args.missions, partial(Reckless, rescue().mission), True)
    pilot.close()


if __name__ == "__main__":
    main()
