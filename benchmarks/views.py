"""What the words and the markers cost. Names on the line pick the parts."""

import os
import statistics
import subprocess
import sys
import time

import numpy as np
from ros_peers import private_ros, ready, running, simulated

from ifdd_ros import settings
from ifdd_ros.experiments.train import train
from ifdd_ros.explain.explainer import Explainer
from ifdd_ros.nodes import runtime
from ifdd_ros.policy import checkpoint, scoring
from ifdd_ros.policy.frozen import Policy

FLEETS = {
    4: [],
    32: ["mission.uavs=32", "mission.relays=2", "mission.cameras=8", "mission.fuel=16"],
}
SECONDS = 14


def row(what, figure, beside=""):
    print(f"{what:<66}{figure:>20}{beside:>20}", flush=True)


def words(home):
    """Processor time, so that a busy machine matters less."""
    row("", "the short form", "choosing")
    for uavs, overrides in FLEETS.items():
        site = settings.load(None, [*overrides, "learner.keep_best=false"])
        learned = train(site, 100_000 if uavs == 4 else 10_000)
        checkpoint.save(learned, home / "policy.npz")
        agent = Policy(learned.settings, learned.policy).agent
        np.save(home / "states.npy", next(scoring.fly(agent, site.mission, 1, 0, "test")).states)
        for off in "01":
            environment = os.environ | {"NUMBA_DISABLE_JIT": off}
            subprocess.run([sys.executable, __file__, "--words", home], env=environment, check=True)


def time_words(home):
    policy, compiled = Policy.load(f"{home}/policy.npz"), os.environ["NUMBA_DISABLE_JIT"] == "0"
    explainer, times = Explainer(policy.agent), []
    for state in np.load(f"{home}/states.npy")[:: 1 if compiled else 25]:
        began, action = time.thread_time(), policy.agent.step(state)
        chosen = time.thread_time()
        explainer.brief(state, action)
        times.append((time.thread_time() - chosen, chosen - began))
    what = f"{len(state) // 4} UAVs, {'with' if compiled else 'without'} Numba: p50 / p99 us"
    spreads = np.percentile(times[1:], (50, 99), axis=0).T * 1e6
    row(what, *(f"{p50:,.0f} / {p99:,.0f}" for p50, p99 in spreads))


def view(home):
    """The real server at 100 Hz, deciding on every tick, with and without a viewer."""
    from rclpy.node import Node
    from rclpy.qos import qos_profile_sensor_data as best_effort
    from std_msgs.msg import Float64
    from visualization_msgs.msg import MarkerArray

    from ifdd_ros.nodes.view import NUMBERS

    def trial(watched):
        options = "control.rate_hz=100", "control.step_seconds=0.01", f"control.checkpoint={policy}"
        checkpoint.save(learned, policy)
        kinds = {"markers": MarkerArray} | dict.fromkeys(NUMBERS, Float64) if watched else {}
        node, heard = Node("viewer"), []
        for name, kind in kinds.items():
            node.create_subscription(
                kind, f"policy_server/{name}", heard.append, best_effort, raw=True
            )
        quiet = "control.check_steps=1e9", "control.levels.decide_ms=[100, 100]"
        with running("load", 4, 100), simulated("serve", *options, *quiet) as server:
            ready(server)
            end = time.monotonic() + SECONDS
            runtime.spin(node, until=lambda: time.monotonic() > end)
        node.destroy_node()
        assert bool(heard) == watched
        return server.result

    learned, policy = train(settings.load(), 20_000), home / "flying.npz"
    with runtime.ros(settings.load(None, [settings.simulation.ON])):
        pairs = [(trial(True), trial(False)) for _ in range(3)]
    row("4 UAVs, a learned decision on every tick; median of 3 runs", "view on", "view off")
    for key in ("ticks", "tick_p50_us", "tick_p99_us", "explain_p99_us", "missed_deadlines"):
        row(key, *(f"{statistics.median(p[side][key] for p in pairs):,.0f}" for side in (0, 1)))


if __name__ == "__main__":
    if sys.argv[1:2] == ["--words"]:
        time_words(sys.argv[2])
    else:
        with private_ros() as home:
            for part in (words, view):
                if part.__name__ in sys.argv or len(sys.argv) == 1:
                    part(home)
