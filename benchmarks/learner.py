"""The learner's speed through the CLI and Python: learner.py [RLPY_STEP_US RLPY_P99_US]

The two numbers are RLPy's mean step and the p99 of its last tenth, over 500,000 steps of
Greedy-GQ-iFDD⁺ on PST, timed on this computer. With them, ratios are shown too.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from policies import load, row

from ifdd_ros import Policy
from ifdd_ros.experiments.timing import time_learner
from ifdd_sim.episodes import Episodes


def command(*words, cache=None):
    """Its wall seconds, peak megabytes and output."""
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    line, began = [sys.executable, "-m", "ifdd_ros", *map(str, words)], time.perf_counter()
    child = subprocess.Popen(
        line, env=environment, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    output = child.stdout.read()
    _, status, usage = os.wait4(child.pid, 0)
    assert status == 0, line
    return time.perf_counter() - began, usage.ru_maxrss / 1024, output


def commands(folder, rlpy_step):
    row("Command", "Wall s", "MB", "Learning, µs a step")
    paper, short = ("train", "--preset=paper", "--json"), ("train", "--steps=10000", "--json")
    out, cache = folder / "policy.npz", str(folder / "cache")
    for label, words, where in (
        ("`--help`", ["--help"], None),
        ("`train --steps 10000`, cold cache", [*short, "--out", out], cache),
        ("the same, warm", [*short, "--out", out], cache),
        ("`train --preset paper`, 500,000 steps", [*paper, "--out", out], None),
        ("the same, 5,000,000 steps", [*paper, "--steps=5e6", "--out", out], None),
        ("`train`, 1,000,000 steps", ["train", "--json", "--out", out], None),
        ("`evaluate`, 200 episodes", ["evaluate", out], None),
        ("`compare`", ["compare", out], None),
    ):
        seconds, megabytes, output = command(*words, cache=where)
        pace = ""
        if "--json" in words:
            result = json.loads(output)
            step = result["train_seconds"] / result["steps"] * 1e6
            ratio = rlpy_step and result["steps"] == 500_000
            pace = f"{step:.2f}" + (f" ({rlpy_step / step:.0f}× RLPy)" if ratio else "")
        row(label, f"{seconds:.2f}", megabytes, pace)


def calls(rlpy_p99):
    row("Learner", "First tenth, µs", "Last tenth", "One call, p50", "p99")
    for label, settings, steps in (
        ("paper preset", load("", preset="paper"), 500_000),
        ("default", load(""), 500_000),
        ("default, 32 UAVs", load("uavs=32 cameras=8"), 100_000),
    ):
        timed = time_learner(settings, steps)
        names = "first_tenth_us", "last_tenth_us", "call_p50_us", "call_p99_us"
        cells = [f"{timed[name]:.2f}" for name in names]
        if rlpy_p99 and settings.mission.uavs == 4:
            cells[-1] += f" (1/{rlpy_p99 / timed['call_p99_us']:.0f} of RLPy's)"
        row(label, *cells)


def act(path):
    policy, times = Policy.load(path), []
    world = Episodes(policy.settings.mission, 0)
    for _ in range(5000):
        rows, began = world.rows.tolist(), time.perf_counter()
        chosen = policy.act(rows)
        times.append(time.perf_counter() - began)
        world.step(chosen)
    print("Policy.act: p50 {:.1f} µs, p99 {:.1f} µs".format(*np.percentile(times, (50, 99)) * 1e6))


if __name__ == "__main__":
    step_us, p99_us = map(float, sys.argv[1:] or (0, 0))
    with tempfile.TemporaryDirectory() as scratch:
        for preset in ([], ["--preset=paper"]):  # warms the cache
            command("train", "--steps=1", "--out", Path(scratch, "policy.npz"), *preset)
        commands(Path(scratch), step_us)  # first: a child's peak memory starts from this process's
        calls(p99_us)
        act(Path(scratch, "policy.npz"))
