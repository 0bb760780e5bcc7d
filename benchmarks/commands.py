"""Each offline command and the Python API, as whole processes: commands.py [small|large]...

The small inputs run with an empty compile cache and then a warm one. The large ones are ten times
the work, or missions that nothing was tuned on. Nothing of ours is imported here, since a child's
peak memory starts from this process's.
"""

import os
import shlex
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ACT = """
from ifdd_ros import Policy
policy = Policy.load('small.npz')
for call in range({}):
    policy.act([(0, 10, 1, 1), (2, 6, 1, 0), (3, 2 + call % 7, 1, 1), (1, 10, 1, 1)])
"""
ENVIRONMENT = """
import gymnasium, ifdd_ros.gym
env = gymnasium.make('ifdd_ros/PST-v0', guard=True)
env.reset(seed=0)
for _ in range({}):
    if any(env.step(80)[2:4]):
        env.reset()
"""
LEARNER = """
import gymnasium, ifdd_ros.gym
ifdd_ros.gym.Learner(gymnasium.make('CartPole-v1'), ['learner.keep_best=false']).learn({})
"""
PYTHON = {"Policy.act": ACT, "MissionEnv.step": ENVIRONMENT, "gym.Learner.learn": LEARNER}
SWEEP = "sweep --preset paper --steps 100000 --grid learner.xi=75,150 --seeds"
ODD = "--set 'mission={uavs: 7, fuel: 25, relays: 3, cameras: 2}'"
SITE = shlex.quote(str(Path(__file__).resolve().parents[1] / "config/site.yaml"))
SMALL = (
    "--help",
    f"train {SITE} --set learner.steps=10000 --out watch.npz",
    "evaluate watch.npz",
    "train --steps 10000 --out small.npz",
    "train --preset paper --out paper.npz",
    "train --set mission.name=rescue --steps 50000 --out rescue.npz",
    "evaluate small.npz --episodes 100",
    "compare small.npz --episodes 100",
    f"{SWEEP} 2 --out NEW",
    "reproduce figure2 --quick --out NEW",
    "Policy.act 1",
    *(f"{name} 10000" for name in PYTHON),
)
LARGE = (
    f"train {SITE} --out watch.npz",
    f"plan {SITE}",
    "train --steps 100000 --out small.npz",
    "train --out large.npz",
    "train --preset paper --steps 5000000 --out paper.npz",
    "train --set mission.name=rescue --out rescue.npz",
    f"train {ODD} --out odd.npz",
    "evaluate small.npz --episodes 1000",
    "evaluate paper.npz",
    "evaluate rescue.npz",
    "evaluate odd.npz",
    "compare small.npz --episodes 1000",
    "compare rescue.npz",
    f"{SWEEP} 20 --out NEW",
    *(f"{name} 100000" for name in PYTHON),
)


def measure(line, folder, cache=None):
    """Its CPU seconds, wall seconds and peak megabytes."""
    words = [tempfile.mkdtemp(dir=folder) if w == "NEW" else w for w in shlex.split(line)]
    script = PYTHON.get(words[0])
    words = ["-c", script.format(words[1])] if script else ["-m", "ifdd_ros", *words]
    environment = os.environ | ({"NUMBA_CACHE_DIR": cache} if cache else {})
    with Path(folder, "output").open("w+") as output:
        began = time.perf_counter()
        child = subprocess.Popen(
            [sys.executable, *words], cwd=folder, env=environment, stdout=output, stderr=output
        )
        _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - began
        output.seek(0)
        said = output.read()
    assert status == 0, said
    if "compiling" in said and not cache:
        return measure(line, folder)
    return f"{usage.ru_utime + usage.ru_stime:.2f} | {seconds:.2f} | {usage.ru_maxrss >> 10}"


def label(line):
    return f"`{' '.join(shlex.split(line.replace(SITE, 'site.yaml').partition(' --out')[0]))}`"


def small(folder):
    print("| | Cold: CPU s | Wall s | MB | Warm: CPU s | Wall s | MB |")
    for line in SMALL:
        cache = tempfile.mkdtemp(dir=folder)
        cold, warm = (measure(line, folder, cache) for _ in range(2))
        print(f"| {label(line)} | {cold} | {warm} |", flush=True)


def large(folder):
    print("| Warm | CPU s | Wall s | MB |")
    for line in LARGE:
        print(f"| {label(line)} | {measure(line, folder)} |", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or ("small", "large"):
            {"small": small, "large": large}[name](scratch)
