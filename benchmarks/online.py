"""Safe online learning, with exploration off: online.py [steady|recovery]...

The fleet waits for each check, as it does in effect when a step lasts minutes.
"""

import contextlib
import statistics
import sys
from multiprocessing import get_context

from policies import EPISODES, SEEDS, load, row

from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.experiments.train import train
from ifdd_ros.policy.online import OnlineLearner
from ifdd_sim.episodes import Episodes

ASSUMED = "motor_failure=0.001 camera_failure=0.001"
REAL = "motor_failure=0.1 camera_failure=0.1"


def flown_policies(assumed, real, steps, seed):
    """The step at which each policy began to fly and its return, starting with the given one."""
    told = load(assumed, f"seed={seed}")
    world, promotions = Episodes(load(real).mission, seed + 1000), -1
    with contextlib.closing(OnlineLearner(told, train(told))) as pilot:
        choice = pilot.decide(world.rows, None)
        for step in range(steps):
            pilot.await_check()
            if pilot.notes.promotions != promotions:
                promotions = pilot.notes.promotions
                yield step, score(real, pilot.snapshot(), seed)
            _, crashed, truncated = world.step(choice.commands)
            assert not crashed
            choice = pilot.decide(world.rows, choice.commands)
            if truncated:
                world.reset()
                choice = pilot.decide(world.rows, None)
        assert not pilot.status().check.startswith(("failed", "none")), pilot.status().check


def score(mission, stored, seed):
    return evaluate(load(mission), stored.policy, EPISODES, seed)["return"].mean


def hold(seed):
    returns = [value for _, value in flown_policies("", "", 1_000_000, seed)]
    return seed, returns[0], min(returns), returns[-1], len(returns) - 1


def recover(seed):
    right = score(REAL, train(load(REAL, f"seed={seed}")), seed)
    flown = list(flown_policies(ASSUMED, REAL, 1000, seed))
    wrong = flown[0][1]
    half = next((str(step) for step, value in flown if value >= (wrong + right) / 2), "never")
    return seed, right, wrong, flown[-1][1], half


def steady(pool):
    row("Seed", "At the start", "Lowest flown", "After 1,000,000 steps", "Replacements")
    for result in pool.imap(hold, SEEDS):
        row(*result)


def recovery(pool):
    row("Seed", "Trained for the real rates", "For the wrong ones", "After 1,000 steps", "Half by")
    results = pool.map(recover, SEEDS, 1)
    for result in results:
        row(*result)
    right, wrong, after = (statistics.mean(r[i] for r in results) for i in (1, 2, 3))
    print(
        f"The loss was {1 - wrong / right:.1%}; {(after - wrong) / (right - wrong):.0%} came back."
    )


if __name__ == "__main__":
    tables = {table.__name__: table for table in (steady, recovery)}
    with get_context("spawn").Pool() as workers:
        for chosen in sys.argv[1:] or tables:
            tables[chosen](workers)
