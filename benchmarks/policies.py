"""How good the default learner's policies are: policies.py [optimum|early|fleets|additions]...

Each figure is over 5 training seeds, each scored on 200 fresh episodes.
"""

import statistics
import sys
import time
from multiprocessing import get_context

from ifdd_ros import settings
from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.experiments.train import Training

SEEDS, EPISODES = range(5), 200
# The best expected return of any crash-free policy, by exact value iteration.
OPTIMA = {
    "uavs=4": 14_609,
    "uavs=3": 11_881,
    "uavs=2": 7_269,
    # These were chosen after the defaults were frozen.
    "uavs=4 fuel=7 motor_failure=0.1 camera_failure=0.03": 11_628,
    "uavs=3 fuel=14 motor_failure=0.02 camera_failure=0.08": 13_048,
    "uavs=3 fuel=8 motor_failure=0.12 camera_failure=0.12": 5_258,
    "uavs=2 fuel=20 motor_failure=0.03 camera_failure=0.03": 10_932,
    "uavs=2 fuel=100 motor_failure=0.01 camera_failure=0.002": 16_056,
}
FLEETS = "uavs=6", "uavs=8 cameras=2", "uavs=16 cameras=4", "uavs=32 cameras=8"
WITHOUT = {
    "nothing (the default)": "",
    "feature discovery": "features=fixed",
    "the guard": "guard=false",
    "symmetry": "symmetry=false",
    "afterstates, and so symmetry": "afterstates=false",
    "optimism": "optimism=0",
    "a step size for each feature": "decay=episode",
    "keeping every match active": "sparsify=true",
    "a threshold that follows the noise": "xi=15",
    "keeping the best policy": "keep_best=false",
}


def load(mission, learner="", preset=None):
    changes = [f"mission.{c}" for c in mission.split()] + [f"learner.{c}" for c in learner.split()]
    return settings.load(None, changes, preset)


def train_and_score(mission, learner, preset, seed):
    training = Training(load(mission, f"{learner} seed={seed}", preset))
    began = time.process_time()
    training.advance(training.planned_steps)
    policy = training.finish().policy
    seconds = time.process_time() - began
    score = evaluate(training.settings, policy, EPISODES, seed).summary()
    return score["mean_return"], training.crashes + score["crashes"], seconds


def over_seeds(pool, mission, learner="", preset=None):
    """The mean and lowest return, all crashes, and the most CPU seconds with validation."""
    results = pool.starmap(train_and_score, [(mission, learner, preset, s) for s in SEEDS], 1)
    returns, crashes, seconds = zip(*results, strict=True)
    return statistics.mean(returns), min(returns), sum(crashes), max(seconds)


def rule_return(mission, seed):
    return evaluate(load(mission), {}, EPISODES, seed)["return"].mean


def row(*cells):
    print(
        "|",
        " | ".join(f"{c:,.0f}" if not isinstance(c, str) else c for c in cells),
        "|",
        flush=True,
    )


def beside_rule(pool, mission, learner="", best=None):
    mean, lowest, crashes, seconds = over_seeds(pool, mission, learner)
    rule = statistics.mean(pool.starmap(rule_return, [(mission, seed) for seed in SEEDS]))
    share = [best, f"{mean / best:.1%} ({lowest / best:.1%})"] if best else []
    row(f"{mission} {learner}".strip(), rule, mean, lowest, *share, crashes, seconds)


def optimum(pool):
    row("Mission", "Rule", "Policy", "Worst seed", "Optimum", "Share (worst)", "Crashes", "CPU s")
    for mission, best in OPTIMA.items():
        beside_rule(pool, mission, best=best)


def early(pool):
    row("Mission", "Rule", "Policy", "Worst seed", "Crashes", "CPU s")
    for steps in (2500, 100_000):
        beside_rule(pool, "uavs=4", f"steps={steps}")


def fleets(pool):
    row("Mission", "Rule", "Policy", "Worst seed", "Crashes", "CPU s")
    for mission in FLEETS:
        beside_rule(pool, mission)


def additions(pool):
    row("Without", "Setting", "4 UAVs", "Crashes", "2 UAVs", "Crashes")
    cases = [(name, change, None) for name, change in WITHOUT.items()]
    for name, change, preset in [*cases, ("all of them", "", "paper")]:
        results = [over_seeds(pool, f"uavs={n}", f"steps=100000 {change}", preset) for n in (4, 2)]
        setting = "`--preset paper`" if preset else change and f"`learner.{change}`"
        row(name, setting, *(cell for result in results for cell in result[::2]))


if __name__ == "__main__":
    tables = {table.__name__: table for table in (optimum, early, fleets, additions)}
    with get_context("spawn").Pool() as workers:
        for chosen in sys.argv[1:] or tables:
            tables[chosen](workers)
