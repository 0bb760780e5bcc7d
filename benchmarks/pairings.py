"""The time of a learning step for every domain and representation: python benchmarks/pairings.py

With --peer COMMAND, iFDD is also timed in RLPy. The command is given DOMAIN RULE FEATURES STEPS
SEED --xi X --alpha0 A --n0 N, and prints a JSON object with `us_per_step`.
"""

import argparse
import json
import subprocess
import time

from ifdd_ros import settings
from ifdd_ros.cli.tables import table
from ifdd_ros.experiments.sweep import overrides_of
from ifdd_ros.papers.figures import SLIDE_DOMAINS, Case
from ifdd_ros.papers.reproduce import recorded
from ifdd_ros.policy.agent import Agent
from ifdd_sim.catalogue import start_run

DOMAINS = (*SLIDE_DOMAINS, "pst")
FEATURES = "ifdd_plus", "ifdd", "fixed", "tabular", "random", "atc", "sdm", "arifdd"
IN_RLPY = "pendulum", "blocksworld", "psm", "pst"


def load(domain, features):
    """Greedy-GQ under the paper preset, with the parameters of the slides' figures."""
    like = Case("psm" if domain == "pst" else domain, "sarsa", features)
    point = {} if features == "ifdd_plus" else recorded(like)
    overrides = Case(domain, "greedy_gq", features).overrides + overrides_of(point)
    return settings.load(None, overrides, "paper")


def microseconds(loaded, steps):
    """CPU time a step, with the simulator, from nothing learned: the best of three runs."""
    times = []
    for _ in range(3):
        agent = Agent(loaded)
        run = start_run(loaded.mission, agent.problem.blank, 0)
        agent.run(run, 0, agent.exploring, learn=True)
        began = time.process_time()
        agent.run(run, steps, agent.exploring, learn=True)
        times.append(time.process_time() - began)
    return min(times) / steps * 1e6


def peer_microseconds(command, loaded, steps):
    learner = loaded.learner
    words = [command, loaded.mission.name, learner.rule, learner.features, steps, 1]
    words += "--xi", learner.xi, "--alpha0", learner.alpha0, "--n0", learner.n0
    output = subprocess.run(list(map(str, words)), check=True, capture_output=True).stdout
    return json.loads(output)["us_per_step"]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--steps", type=int, default=100_000)
    parser.add_argument("--peer", metavar="COMMAND")
    parser.add_argument("--peer-steps", type=int, default=20_000, help="for both, when compared")
    parser.add_argument("--peer-only", action="store_true", help="skip the table of all pairings")
    args = parser.parse_args()
    if not args.peer_only:
        rows = [
            [kind, *(f"{microseconds(load(d, kind), args.steps):.2f}" for d in DOMAINS)]
            for kind in FEATURES
        ]
        print(table(["µs a step", *DOMAINS], rows))
    if args.peer:
        rows = []
        for loaded in (load(domain, kind) for domain in IN_RLPY for kind in FEATURES[:2]):
            ours = microseconds(loaded, args.peer_steps)
            theirs = peer_microseconds(args.peer, loaded, args.peer_steps)
            figures = f"{ours:.2f}", f"{theirs:.0f}", f"{theirs / ours:.0f}"
            rows.append([loaded.mission.name, loaded.learner.features, *figures])
        print(table(["domain", "features", "ours, µs", "RLPy, µs", "times as fast"], rows))


if __name__ == "__main__":
    main()
