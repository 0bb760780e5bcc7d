"""The fleet loses its server: python benchmarks/outages.py [kill | radio] [--kills N]

The simulator, four onboard nodes and the server are real processes, in real time.
kill: the server gets SIGKILL at a random moment, or in the middle of a save, and is restarted.
radio: server and fleet are in network namespaces of their own, joined by a link that drops a
fifth of its frames and is then cut.
Both need root and iproute2.
"""

import argparse
import contextlib
import fcntl
import math
import os
import random
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from ifdd_ros import settings
from ifdd_ros.nodes import runtime
from ifdd_ros.nodes.simulator_watcher import Watcher
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.online import OnlineLearner

MISSION = """
control: {{step_seconds: {step}, checkpoint: {folder}/policy.npz, checkpoint_seconds: 0.1,
          recording: null}}
aircraft:
  - {{name: uav1, stack: standard}}
  - {{name: uav2, stack: standard, origin: [5, 0, 0], shared_frame: true}}
  - {{name: uav3, stack: mavros, shared_frame: true}}
  - {{name: uav4, stack: aerostack2}}
simulation: {{enabled: true, onboard: external, localhost_only: false, namespace: outage{pid}}}
"""
LOSS, CUTS = 0.2, (10, 10, 10, 30)  # the last outlasts a DDS lease, so discovery starts afresh
TUNSETIFF, TAP_WITHOUT_HEADER = 0x400454CA, 0x1002


class Rig:
    """The fleet's processes, and the truth about the fleet."""

    def __init__(self, stack, step):
        self.stack, self.lowest, self.closest = stack, 1.0, math.inf
        self.folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        self.path = self.folder / "mission.yaml"
        text = MISSION.format(step=step, folder=self.folder, pid=os.getpid())
        self.path.write_text(text)
        self.settings = settings.load(self.path)
        OnlineLearner(self.settings, None).close()  # compile now
        self.start("simulate")
        for one in self.settings.aircraft:
            self.start("onboard", one.name)
        stack.enter_context(runtime.ros(self.settings))
        self.watcher = Watcher()
        self.until(lambda: self.watcher.status)

    def start(self, command, *words, prefix=()):
        log = self.folder / f"{command}{''.join(words)}.log"
        with log.open("w") as out:
            line = [*prefix, sys.executable, "-m", "ifdd_ros", command, self.path, *words]
            process = subprocess.Popen(line, stdout=out, stderr=out)
        self.stack.callback(process.wait)
        self.stack.callback(process.terminate)
        return process

    @property
    def fleet(self):
        return self.watcher.status.get("aircraft", [])

    def until(self, condition, patience=120.0):
        """Seconds until the condition holds."""
        began = time.monotonic()

        def done():
            for index, one in enumerate(self.fleet):
                self.lowest = min(self.lowest, one["charge"])
                for other in self.fleet[:index]:
                    self.closest = min(self.closest, math.dist(one["position"], other["position"]))
            if time.monotonic() - began > patience:
                logs = (log.read_text()[-1500:] for log in sorted(self.folder.glob("*.log")))
                sys.exit("\n".join(["timed out", str(self.fleet), *logs]))
            return condition()

        runtime.spin(self.watcher, until=done)
        if runtime.stop.is_set():
            sys.exit("interrupted")
        return time.monotonic() - began

    def wait(self, seconds):
        end = time.monotonic() + seconds
        self.until(lambda: time.monotonic() >= end, seconds + 10)

    def away(self):
        return [one for one in self.fleet if one["position"][0] > 200]

    def on_target(self):
        return any(one["zone"] == "target" for one in self.fleet)

    def report(self, rows):
        rows["aircraft lost"] = self.watcher.status["crashes"]
        rows["lowest charge"] = f"{self.lowest:.0%}"
        rows["closest two aircraft"] = f"{self.closest:.1f} m"
        for name, value in rows.items():
            print(f"  {name:<58}{value}")
        return int(rows["aircraft lost"] > 0)


def spread(seconds):
    return f"{statistics.median(seconds):.1f} s, at worst {max(seconds):.1f} s"


def kill(kills):
    chance, saved_steps, opened, resumed, torn, homing = random.Random(0), 0, 0, 0, 0, []
    with contextlib.ExitStack() as stack:
        rig = Rig(stack, step=2)
        saved, log = rig.folder / "policy.npz", rig.folder / "serve.log"
        for round_ in range(kills + 1):
            server = rig.start("serve")
            rig.until(lambda: "saving to" in log.read_text())
            resumed += f"resuming {saved}" in log.read_text()
            if round_ == kills:
                break
            rig.until(lambda: rig.away() and saved.exists())
            rig.wait(chance.uniform(0, 4))
            old, give_up = set(rig.folder.iterdir()), time.monotonic() + 4
            while round_ % 2 and time.monotonic() < give_up:  # until a save's draft appears
                if any(
                    ".npz" in p.name and "flight" not in p.name
                    for p in set(rig.folder.iterdir()) - old
                ):
                    break
            server.kill()
            server.wait()
            torn += any("flight" not in p.name for p in set(rig.folder.iterdir()) - old)
            steps = OnlineLearner(rig.settings, checkpoint.load(saved), checks=False).status().steps
            opened, saved_steps = opened + (steps >= saved_steps), steps
            homing.append(rig.until(lambda: not any(one["airborne"] for one in rig.fleet), 10))
        print(f"kill -9 of the server, {kills} times, with 2 s steps and home after 0.5 s")
        rows = {
            "kills in the middle of a save": torn,
            "checkpoints that opened, and had lost no earlier step": f"{opened} of {kills}",
            "restarts that resumed from it": f"{resumed} of {kills}",
            "steps learned over all the restarts": saved_steps,
            "from the kill until all were on their pads": spread(homing),
        }
        return rig.report(rows) or int(min(opened, resumed) < kills)


class Link(threading.Thread):
    """Two TAP devices and the frames between them, since many kernels lack netem."""

    def __init__(self, ground):
        super().__init__(daemon=True)
        self.loss, self.passed, self.dropped = LOSS, 0, 0
        self._ends = [os.open("/dev/net/tun", os.O_RDWR) for _ in range(2)]
        for index, end in enumerate(self._ends):
            fcntl.ioctl(end, TUNSETIFF, struct.pack("16sH", b"radio%d" % index, TAP_WITHOUT_HEADER))
        ip("link", "set", "radio1", "netns", ground)
        for index, where in enumerate(([], ["-n", ground])):
            ip(*where, "addr", "add", f"10.77.0.{index + 1}/24", "dev", f"radio{index}")
            ip(*where, "link", "set", f"radio{index}", "up")
            ip(*where, "link", "set", "lo", "up")
            ip(*where, "route", "add", "default", "dev", f"radio{index}")
        self.start()

    def run(self):
        chance = random.Random(0)
        while True:
            for end in select.select(self._ends, [], [])[0]:
                frame, lost = os.read(end, 65536), chance.random() < self.loss
                if self.loss < 1:
                    self.passed, self.dropped = self.passed + (not lost), self.dropped + lost
                if not lost:
                    os.write(sum(self._ends) - end, frame)


def ip(*words):
    subprocess.run(["ip", *words], check=True)


def in_namespaces(words):
    """Make two network namespaces, and run this script again in the fleet's.

    They let the nodes discover each other as real ones do, with no way out to a real network.
    """
    fleet, ground = (f"ifdd-{side}-{os.getpid()}" for side in ("fleet", "ground"))
    with contextlib.ExitStack() as stack:
        for name in (fleet, ground):
            ip("netns", "add", name)
            stack.callback(ip, "netns", "delete", name)
        line = ["ip", "netns", "exec", fleet, sys.executable, __file__, *words, "--ground", ground]
        environment = os.environ | {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET"}
        return subprocess.run(line, env=environment, check=False).returncode


def radio(link, ground):
    rows = {}
    with contextlib.ExitStack() as stack:
        rig = Rig(stack, step=20)
        rig.start("serve", prefix=["ip", "netns", "exec", ground])
        rig.until(rig.on_target, 240)
        for number, seconds in enumerate(CUTS, 1):
            rig.wait(20)
            rig.until(rig.on_target, 240)
            link.loss = 1.0
            turned = rig.until(lambda: not rig.on_target(), seconds)
            rig.wait(seconds - turned)
            link.loss = LOSS
            back = rig.until(rig.on_target, 240)
            rows[f"cut {number}, {seconds} s: left the target after; on it again after"] = (
                f"{turned:.1f} s; {back:.0f} s"
            )
        print("A lossy link between two network namespaces, with 20 s steps and home after 5 s")
        frames = link.passed + link.dropped
        rows["frames dropped outside the cuts"] = f"{link.dropped / frames:.1%} of {frames:,}"
        return rig.report(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("only", nargs="?", choices=["kill", "radio"])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--ground", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.ground:
        link = Link(args.ground)
        sys.exit(kill(args.kills) if args.only == "kill" else radio(link, args.ground))
    if os.geteuid():
        print("skipped: network namespaces need root")
        sys.exit(0)
    trials = [args.only] if args.only else ["kill", "radio"]
    sys.exit(max(in_namespaces([trial, f"--kills={args.kills}"]) for trial in trials))
