"""Processes to run beside the policy server: a load, and the floors that it is measured against.

Usage: ros_peers.py ROLE ARGUMENT..., each until SIGTERM, when it prints one JSON object.
PRIORITY=0 in the environment runs the server and its floors as a user with no privileges would.
"""

import json
import math
import os
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus
from geometry_msgs.msg import PoseStamped
from rclpy.node import Node
from rclpy.qos import QoSProfile, qos_profile_sensor_data
from rclpy.serialization import serialize_message
from sensor_msgs.msg import BatteryState
from std_msgs.msg import String

from ifdd_ros import settings
from ifdd_ros.logs.cdr import STAMP
from ifdd_ros.nodes import runtime
from ifdd_ros.nodes.inputs import PollingNode
from ifdd_ros.server.latency import Latency, Window
from ifdd_ros.settings import simulation

INPUTS = {"battery": BatteryState, "pose": PoseStamped, "health": DiagnosticArray}
SHARED = [f"control.priority={os.environ['PRIORITY']}"] if "PRIORITY" in os.environ else []
VARIANTS = 101  # of each noisy message, so that none is ever the same as a recent one


@contextmanager
def private_ros():
    with tempfile.TemporaryDirectory() as home:
        os.environ |= {"ROS_HOME": home, "ROS_DOMAIN_ID": str(1 + os.getpid() % 100)}
        yield Path(home)


@contextmanager
def running(*words):
    """A process whose JSON is in `result` once the block ends. A peer's role, or a command."""
    program = [__file__] if words[0] in ROLES else ["-m", "ifdd_ros"]
    command = [sys.executable, *program, *map(str, words)]
    with tempfile.NamedTemporaryFile() as log:
        process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log)
        process.log = Path(log.name)
        try:
            yield process
        finally:
            process.send_signal(signal.SIGTERM)
            output = process.communicate(timeout=60)[0]
        if process.returncode:
            raise SystemExit(f"{words[0]} failed:\n{process.log.read_text()[-2000:]}")
        process.result = json.loads(output)


def simulated(command, *overrides):
    overrides = *SHARED, *overrides
    return running(command, "--simulated", "--json", *(f"--set={text}" for text in overrides))


def ready(server):
    """Wait until a server has compiled and subscribed."""
    while server.poll() is None and "listening to" not in server.log.read_text():
        time.sleep(0.2)


def names(uavs):
    return [f"uav{i + 1}" for i in range(int(uavs))]


def telemetry(index, variant):
    """The first two aircraft are on station and the rest at base, with a sensor's noise."""
    noise, pose = math.sin(variant), PoseStamped()
    pose.pose.position.x = (800.0, 400.0, 0.0)[min(index, 2)] + noise / 10
    pose.pose.position.z = 40.0 * (index < 2)
    battery = BatteryState(percentage=0.97 + noise / 1000, voltage=16 + noise / 10, present=True)
    health = DiagnosticArray(status=[DiagnosticStatus(name=part) for part in ("motor", "camera")])
    return [serialize_message(message) for message in (battery, pose, health)]


class Sender(Node):
    def __init__(self, uavs, qos):
        super().__init__("sender")
        self.publishers_ = [
            self.create_publisher(kind, f"{name}/{topic}", qos)
            for name in names(uavs)
            for topic, kind in INPUTS.items()
        ]
        self.rounds = [
            [raw for index in range(int(uavs)) for raw in telemetry(index, variant)]
            for variant in range(VARIANTS)
        ]
        self.sent = 0

    def send(self, nanoseconds):
        stamp, self.sent = STAMP.pack(*divmod(nanoseconds, 10**9)), self.sent + 1
        for publisher, raw in zip(self.publishers_, self.rounds[self.sent % VARIANTS], strict=True):
            publisher.publish(raw[:4] + stamp + raw[12:])


class Load(Sender):
    """Telemetry at a steady rate. It notes when the first command comes, and gaps in the goals."""

    def __init__(self, uavs, hz):
        super().__init__(uavs, qos_profile_sensor_data)
        self.first = self.last = None
        self.gap = 0.0
        self.create_timer(1 / float(hz), lambda: self.send(time.time_ns()))
        self.create_subscription(PoseStamped, "uav1/goal", self.hear, 10, raw=True)

    def hear(self, _):
        now = time.monotonic()
        self.first, self.gap, self.last = (
            self.first or now,
            max(self.gap, now - (self.last or now)),
            now,
        )

    def result(self):
        return {"first_goal": self.first, "longest_gap": self.gap, "rounds": self.sent}


class Flood(Node):
    """One topic, as fast as a process can publish it."""

    def __init__(self, topic):
        super().__init__("flood")
        self.publisher = self.create_publisher(
            INPUTS[topic], f"uav1/{topic}", qos_profile_sensor_data
        )
        self.raws = [
            telemetry(0, variant)[list(INPUTS).index(topic)] for variant in range(VARIANTS)
        ]
        self.sent, self.began = 0, time.monotonic()
        self.create_timer(1e-4, self.burst)

    def burst(self):
        stamp = STAMP.pack(*divmod(time.time_ns(), 10**9))
        for raw in self.raws:
            self.publisher.publish(raw[:4] + stamp + raw[12:])
        self.sent += VARIANTS

    def result(self):
        return {"hz": self.sent / (time.monotonic() - self.began)}


class Pinger(Sender):
    """Lockstep telemetry, timed from its first message to the last command and goal."""

    def __init__(self, uavs, rounds):
        super().__init__(uavs, QoSProfile(depth=4))
        self.rounds_wanted, self.times = int(rounds), Window(int(rounds) * 9 // 10)
        self.waiting, self.asked, self.stamp = set(), 0.0, 0
        for name in names(uavs):
            for topic, kind in ((f"{name}/goal", PoseStamped), (f"{name}/command", String)):
                self.create_subscription(kind, topic, self.listener(topic), 4, raw=True)
        self.answers = {one.topic for one in self.subscriptions}
        self.create_timer(0.25, lambda: time.monotonic() - self.asked > 0.2 and self.ask())

    def listener(self, topic):
        return lambda _: self.hear(topic)

    def ask(self):
        self.waiting, self.asked, self.stamp = set(self.answers), time.monotonic(), self.stamp + 1
        self.send(self.stamp * 150 * 10**9)

    def hear(self, topic):
        self.waiting.discard(topic)
        if not self.waiting:
            self.times.add(time.monotonic() - self.asked)
            self.ask()
            if self.times.count >= self.rounds_wanted:
                runtime.stop.set()

    def result(self):
        return self.times.spread()._asdict()


class Relay(Node):
    """The server's topics with nothing between: one answer for each full round of telemetry."""

    def __init__(self, uavs, answers="yes"):
        super().__init__("relay")
        self.heard, self.round = 0, 3 * int(uavs)
        self.answers = [(self.create_publisher(String, "~/decisions", 4), String(data="{}"))]
        for name in names(uavs):
            for topic, kind in INPUTS.items():
                qos = 4 if answers == "yes" else qos_profile_sensor_data
                hear = self.hear if answers == "yes" else lambda _: None
                self.create_subscription(kind, f"{name}/{topic}", hear, qos)
            command = self.create_publisher(String, f"{name}/command", 4)
            goal = self.create_publisher(PoseStamped, f"{name}/goal", 4)
            self.answers[:0] = [(command, String(data="loiter")), (goal, PoseStamped())]
        self.stamp = None

    def hear(self, message):
        stamp = message.header.stamp.sec
        self.heard, self.stamp = self.heard * (stamp == self.stamp) + 1, stamp
        if self.heard == self.round:
            for publisher, answer in self.answers:
                publisher.publish(answer)

    def result(self):
        return {}


class EmptyTimer(Node):
    def __init__(self, hz):
        super().__init__("empty_timer")
        self.latency = Latency(1 / float(hz))
        timer = self.create_timer(1 / float(hz), self.tick, clock=runtime.steady_clock())
        self.latency.start(time.monotonic() + timer.time_until_next_call() * 1e-9)

    def tick(self):
        now = time.monotonic()
        self.latency.add_tick(now, now)

    def result(self):
        return {"ticks": self.latency.tick.count, "missed_deadlines": self.latency.missed}


class EmptyTick(PollingNode):
    """A timer that takes the latest of the server's inputs, unread, and publishes its goals."""

    def __init__(self, uavs, hz):
        super().__init__("empty_tick")
        qos = QoSProfile(depth=1, reliability=qos_profile_sensor_data.reliability)
        self.polled = [
            self.create_subscription(kind, f"{name}/{topic}", print, qos, raw=True)
            for name in names(uavs)
            for topic, kind in INPUTS.items()
        ]
        self.goals = [self.create_publisher(PoseStamped, f"{name}/goal", 1) for name in names(uavs)]
        self.goal, self.times = serialize_message(PoseStamped()), Window()
        self.create_timer(1 / float(hz), self.tick, clock=runtime.steady_clock())

    def tick(self):
        began = time.monotonic()
        for one in self.polled:
            one.handle.take_message(one.msg_type, True)
        for publisher in self.goals:
            publisher.publish(self.goal)
        self.times.add(time.monotonic() - began)

    def result(self):
        return {f"tick_{name}_us": s * 1e6 for name, s in self.times.spread()._asdict().items()}


FLOORS = {"relay": Relay, "timer": EmptyTimer, "tick": EmptyTick}
ROLES = {"load": Load, "flood": Flood, "pinger": Pinger} | FLOORS

if __name__ == "__main__":
    role, *arguments = sys.argv[1:]
    chosen = settings.load(None, [simulation.ON, *SHARED])
    priority = chosen.control.priority * (role in FLOORS)  # like the server
    node = runtime.run(lambda: ROLES[role](*arguments), chosen, priority=priority)
    print(json.dumps(node.result()))
