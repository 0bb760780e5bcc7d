"""The policy server over real DDS, beside empty rclpy nodes. Names on the line pick the parts."""

import sys
import time

import numpy as np
import psutil
from ros_peers import private_ros, ready, running, simulated

SECONDS = 15


def row(what, ours, floor=""):
    print(f"{what:<58}{ours:>22}{floor:>22}", flush=True)


def settled(process):
    if "serve" in process.args:
        ready(process)
    time.sleep(4)  # discovery
    return psutil.Process(process.pid)


def tick():
    """Every tick decides and learns in the first row; in the second, as flown, few do."""

    def trial(node):
        with running("load", 4, 100), node as process:
            settled(process)
            time.sleep(12)
        result = process.result
        return f"{result['tick_p50_us']:.0f} / {result['tick_p99_us']:.0f}", result

    floor, _ = trial(running("tick", 4, 100))
    for what, step in (("a decision on every tick", 0.01), ("a decision every second", 1)):
        ours, result = trial(
            simulated("serve", "control.rate_hz=100", f"control.step_seconds={step}")
        )
        row(f"tick, 4 UAVs, {what}: p50 / p99 us", ours, floor)
        row("  only the ticks that decide: p99 us", f"{result['deciding_tick_p99_us']:.0f}")
        explaining = f"{result['explain_p99_us']:.0f}"
        row("  and its explanation, after the commands have left: p99 us", explaining)


def lockstep():
    def trial(answerer):
        with answerer, running("pinger", 4, 5000) as pinger:
            while pinger.poll() is None:
                time.sleep(0.5)
        return pinger.result["p50"] * 1e6, pinger.result["p99"] * 1e6

    options = "control.lockstep=true", "control.learning=direct"
    rounds = [
        (
            trial(running("relay", 4)),
            trial(simulated("serve", *options)),
            trial(simulated("serve", *options, "control.recording=")),
        )
        for _ in range(3)
    ]
    floor, *ours = np.median(rounds, axis=0)
    for what, times in zip(("recording", "not recording"), ours, strict=True):
        ratios = "{:.2f}x / {:.2f}x".format(*times / floor)
        figures = ("{:.0f} / {:.0f}".format(*pair) for pair in (times, floor))
        row(f"lockstep, {what}: p50 / p99 us ({ratios})", *figures)


def cpu():
    shares = []
    for listener in (
        simulated("serve", "mission.uavs=32", "control.step_seconds=1"),
        running("relay", 32, "no"),
    ):
        with running("load", 32, 50), listener as process:
            watched = settled(process)
            family = [watched, *watched.children(recursive=True)]  # the recorder is a process
            for member in family:
                member.cpu_percent()
            time.sleep(SECONDS)
            shares.append(sum(member.cpu_percent() for member in family))
    row("32 UAVs x 3 topics x 50 Hz: % of a core", *(f"{share:.1f}" for share in shares))


def flood():
    for topic in ("pose", "health"):
        with running("load", 4, 20) as load, simulated("serve", "control.step_seconds=1") as server:
            watched = settled(server)
            before = watched.memory_info().rss
            with running("flood", topic) as flooder:
                time.sleep(SECONDS)
            grown = (watched.memory_info().rss - before) / 2**20
        missed, gap = server.result["missed_deadlines"], load.result["longest_gap"] * 1e3
        figures = f"{missed} / {gap:.0f} / {grown:.1f}"
        row(f"{topic} at {flooder.result['hz']:,.0f} Hz: missed / goal gap ms / MB", figures)


def start():
    def trial(*words):
        with running("load", 4, 20) as load:
            time.sleep(2)
            began = time.monotonic()
            with running(*words):
                time.sleep(6)
        return load.result["first_goal"] - began

    policy = home / "policy.npz"
    with running("train", "--steps=20000", "--json", f"--out={policy}") as trainer:
        trainer.wait()
    serve = "serve", "--simulated", "--json", f"--policy={policy}", "--set=control.checkpoint="
    trial(*serve)  # warms the cache
    ours = min(trial(*serve) for _ in range(3))  # discovery sometimes adds 3 s
    row("a trained policy's first goal, from process start: s", f"{ours:.2f}")


if __name__ == "__main__":
    row("", "policy server", "empty rclpy node")
    with private_ros() as home:
        for part in (tick, lockstep, cpu, flood, start):
            if part.__name__ in sys.argv or len(sys.argv) == 1:
                part()
