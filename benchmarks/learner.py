"""The learner's speed within a process: learner.py [RLPY_STEP_US RLPY_P99_US]

The two numbers are RLPy's mean step and the p99 of its last tenth, over 500,000 steps of
Greedy-GQ-iFDD⁺ on PST, timed on this computer. With them, ratios are shown too.
"""

import sys
import time

import numpy as np
from policies import load, row

from ifdd_ros import Policy
from ifdd_ros.experiments.timing import time_learner
from ifdd_ros.experiments.train import train
from ifdd_sim.episodes import Episodes


def steps_and_calls(rlpy_step, rlpy_p99):
    row("CPU µs", "Steps", "Features", "A step", "First tenth", "Last", "One call, p50", "p99")
    for label, settings, steps in (
        ("paper preset", load("", preset="paper"), 500_000),
        ("paper preset", load("", preset="paper"), 5_000_000),
        ("default", load(""), 100_000),
        ("default", load(""), 1_000_000),
        ("default, 32 UAVs", load("uavs=32 cameras=8"), 50_000),
    ):
        timed = time_learner(settings, steps)
        names = "step_us", "first_tenth_us", "last_tenth_us", "call_p50_us", "call_p99_us"
        cells = [f"{timed[name]:.2f}" for name in names]
        if rlpy_step and steps == 500_000:
            cells[0] += f" ({rlpy_step / timed['step_us']:.0f}× RLPy)"
            cells[-1] += f" (1/{rlpy_p99 / timed['call_p99_us']:.0f} of RLPy's)"
        row(label, steps, timed["features"], *cells)


def act():
    trained, times = train(load("", "keep_best=false"), 200_000), []
    policy, world = Policy(trained.settings, trained.policy), Episodes(trained.settings.mission, 0)
    for _ in range(5000):
        rows, began = world.rows.tolist(), time.perf_counter()
        chosen = policy.act(rows)
        times.append(time.perf_counter() - began)
        world.step(chosen)
    print("Policy.act: p50 {:.1f} µs, p99 {:.1f} µs".format(*np.percentile(times, (50, 99)) * 1e6))


if __name__ == "__main__":
    steps_and_calls(*map(float, sys.argv[1:] or (0, 0)))
    act()
