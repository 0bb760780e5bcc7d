"""The watch's learner: watch.py [sites|discovery|random|fleets|speed]...

Coverage is in percent, over 400 fresh watches unless a row says otherwise.
"""

import functools
import json
import math
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

from ifdd_ros.experiments.verdict import Verdict
from ifdd_ros.experiments.watch_evaluate import score, usual_watches
from ifdd_ros.experiments.watch_trials import ceiling_of
from ifdd_ros.learning.loop import Trace
from ifdd_ros.missions.watch.site import Site, full_stay
from ifdd_ros.missions.watch.state import NOW
from ifdd_ros.policy import checkpoint, watch_scoring
from ifdd_ros.policy.agent import GREEDY
from ifdd_ros.policy.watch_policy import WatchAgent
from ifdd_ros.policy.watch_training import train

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from watch_sites import (
    FOLDER,
    REFERENCE,
    by_stopwatch,
    loaded,
    named,
    random_watch,
    ring,
    square_site,
)

SEEDS, WATCHES, FIRST_RANDOM = range(3), 400, 1000
SPECIAL = [{"aircraft": 32, "posts": 16}, {"aircraft": 1, "posts": 1}, {"wind": 8}, {"wind": 8}]


def heading(*cells):
    row(*cells)
    row(*["---"] * len(cells))


def row(*cells):
    shown = (f"{cell:.1f}" if isinstance(cell, float) else str(cell) for cell in cells)
    print("|", " | ".join(shown), "|", flush=True)


def percent(watches):
    return float(100 * watches.coverage.mean())


@functools.cache
def learned(name, seed, features):
    settings = named(name, f"learner.seed={seed}", f"learner.features={features}")
    return score(train(settings), settings, WATCHES)["policy"]


def sites():
    """Gain is over the reference's best less the costs. Net gain takes off our shorter routes."""
    heading(
        *("Site", "Reference stopwatch", "Ours, as it flies", "Costs", "Stopwatch", "Learner"),
        *("Worst seed", "Ceiling", "Gain", "Net gain", "Under reserve"),
    )
    gains = []
    for name, (theirs, best, _) in REFERENCE.items():
        settings = named(name)
        free, costly = (percent(by_stopwatch(settings, square_site(settings, c))) for c in (0, 1))
        stopwatch = percent(by_stopwatch(settings))
        flown = [learned(name, seed, "ifdd_plus") for seed in SEEDS]
        mean = float(np.mean([*map(percent, flown)]))
        gains.append((mean - best + free - costly, mean - best + free - stopwatch))
        short = sum(watches.summary()["under_reserve"] for watches in flown)
        row(
            *(name, theirs, f"{free:.2f}", f"{free - costly:.2f}", stopwatch, f"{mean:.2f}"),
            *(min(map(percent, flown)), 100 * ceiling_of(settings)),
            *(f"{gain:+.2f}" for gain in gains[-1]),
            short,
        )
    print("Mean gain {:+.2f}, and net gain {:+.2f}".format(*np.mean(gains, axis=0)))


def discovery():
    heading("Site", "Stopwatch", "Promise alone", "No discovery", "iFDD⁺")
    for name in REFERENCE:
        settings = named(name)
        unlearned = WatchAgent(settings, Site.of(settings))
        promise = watch_scoring.fly(unlearned, GREEDY, WATCHES, 0, "evaluation")
        kinds = (learned(name, 0, kind) for kind in ("fixed", "ifdd_plus"))
        row(name, percent(by_stopwatch(settings)), percent(promise), *map(percent, kinds))


def random():
    heading("Seed", "Aircraft", "Posts", "Wind", "Watches", "Stopwatch", "Policy", "Gain", "Short")
    verdicts = []
    for index in reversed(range(30)):
        shape = SPECIAL[index] if index < len(SPECIAL) else {}
        settings = loaded(random_watch(FIRST_RANDOM + index, **shape))
        watches = usual_watches(settings)
        policy, stopwatch = score(train(settings), settings, watches).values()
        verdicts.append(verdict := Verdict.of(policy.coverage, stopwatch.coverage))
        row(
            *(FIRST_RANDOM + index, len(settings.aircraft), len(settings.posts)),
            *(settings.wind.speed, watches, percent(stopwatch), percent(policy)),
            f"{100 * verdict.gain:+.1f} ± {100 * verdict.margin:.1f}",
            policy.summary()["under_reserve"],
        )
    gains = [100 * verdict.gain for verdict in verdicts]
    print(f"Gains from {min(gains):+.2f} to {max(gains):+.1f}, {np.mean(gains):+.1f} on average")


def command(*words):
    """Its JSON, seconds, CPU seconds and peak MB."""
    began = time.perf_counter()
    words = [sys.executable, "-m", "ifdd_ros", *map(str, words), "--json"]
    with subprocess.Popen(words, stdout=subprocess.PIPE) as child:
        result, usage = json.load(child.stdout), os.wait4(child.pid, 0)[2]
    return result, time.perf_counter() - began, sum(usage[:2]), usage.ru_maxrss / 1024


def fleets():
    """HoRR's minimum is N + ⌈N (c + 2g) / (f - 2g)⌉, for N posts that are g away."""
    heading("Posts", "Metres", "HoRR's minimum", "plan --want", "Covered")
    for posts, metres in (1, 1000), (2, 3000), (3, 1000), (4, 2000):
        with tempfile.TemporaryDirectory() as folder:
            content = ring(posts, posts, metres, turnaround_minutes=3, crews=posts)
            (path := Path(folder, "ring.yaml")).write_text(json.dumps(content))
            site = Site.of(loaded(content))
            stay = full_stay(site, 0, 0)
            least = posts + math.ceil(posts * (180 + site.sortie - stay) / stay)
            # All of the watch but the first flight out, and a tenth of a point.
            want = 100 * (1 - site.legs[:, -1, :-1].max() / 8 / 3600) - 0.1
            found = command("plan", path, "--want", want)[0]["want"]
            row(posts, metres, least, found["kit"]["aircraft"], 100 * found["coverage"])


def speed():
    heading("Site", "train, s", "CPU s", "MB", "Choice, p99 µs", "With learning", "plan, s", "MB")
    with tempfile.TemporaryDirectory() as folder:
        out, largest = Path(folder, "policy.npz"), Path(folder, "32-by-16.yaml")
        largest.write_text(json.dumps(random_watch(FIRST_RANDOM, **SPECIAL[0])))
        command("train", FOLDER / "ridge.yaml", "--out", out, "--steps", 10)  # compiles
        for path in [*(FOLDER / f"{n}.yaml" for n in ("docks", "two-fires", "harbour")), largest]:
            costs = command("train", path, "--out", out)[1:]
            planned = ("", "") if path == largest else command("plan", path)[1::2]
            row(path.stem, *costs, *decision_times(checkpoint.load(out)), *planned)


def decision_times(trained):
    agent = WatchAgent(trained.settings, Site.of(trained.settings), trained.learner)
    run = watch_scoring.start_run(agent, trained.settings.mission, 0, "timing")
    agent.run(run, 5000, GREEDY, False, trace := Trace.empty(5000, run.state))
    agent.compile()
    for learns in False, True:
        times, taken, last = [], -1, 0.0
        for state in trace.states:
            began, duration = time.perf_counter(), max(0.0, state[NOW] - last)
            action = agent.step(state, taken=taken, reward=0.8 * duration, duration=duration)
            times.append(time.perf_counter() - began)
            taken, last = action if learns else -1, state[NOW]
        yield round(1e6 * np.percentile(times, 99))


if __name__ == "__main__":
    for part in sys.argv[1:] or ["sites", "discovery", "random", "fleets", "speed"]:
        print(f"\n### {part}\n")
        globals()[part]()
