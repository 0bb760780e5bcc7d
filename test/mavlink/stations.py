"""The ground's side of a `Field`: the links alone, the fleet without ROS, or `ifdd-ros fly`."""

import json
import math
import os
import signal
import subprocess
import sys
import time

import psutil

from ifdd_ros import links, settings
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.policy.dispatcher import Dispatcher
from ifdd_ros.vehicle.onboard import Onboard
from ifdd_ros.vehicle.wire import Order, Report, digest
from mavlink.field import SITL

_PERIOD = 0.05
_RESTART_SECONDS = 2.0


class Links:
    """Each aircraft's phases on its real link. The test gives the orders."""

    snapshot = None

    def __init__(self, config):
        self.settings = settings.load(config)
        self.names = [one.name for one in self.settings.aircraft]
        self.site = digest(self.settings)
        self.orders = [Order(self.site)] * len(self.names)
        self.reports = [Report(self.site)] * len(self.names)
        self.now = self._links_back = -math.inf
        self._open()

    def _open(self):
        self.links = list(links.open_links(self.settings, self.names, self).values())
        self._nodes = [
            Onboard(self.settings, index, link, _PERIOD) for index, link in enumerate(self.links)
        ]

    def publisher(self, topic, type):
        return lambda message: self._publish(topic, message)

    def _publish(self, topic, message):
        pass

    def nanoseconds(self):
        return round(1e9 * self.now)

    def send(self, index, goal):
        self.orders[index] = Order(self.site, goal, launch=goal is not None)

    def step(self, now):
        self.now = now
        if now < self._links_back:
            return
        if not self._nodes:
            self._open()
        for index, node in enumerate(self._nodes):
            if self.orders[index]:
                node.hear(self.orders[index], now)
            self.reports[index] = node.tick(now)
            self._publish(f"{self.names[index]}/flight", self.reports[index])

    def phase(self, index):
        return self.reports[index].phase

    def kill_link(self):
        self.links[0].direct.connection.close()
        self._nodes, self._links_back = [], self.now + _RESTART_SECONDS

    def close(self):
        for node in self._nodes:
            node.close(self.now)


class InProcess(Links):
    def __init__(self, config):
        super().__init__(config)
        self._fleet, self._server_back, self._shown = None, -math.inf, -math.inf

    def _publish(self, topic, message):
        if self._fleet and topic in self._fleet.topics:
            self._fleet.receive(topic, message, self.now)

    def step(self, now):
        if not self._fleet and now >= self._server_back:
            self._fleet = Fleet(self.settings, Dispatcher(self.settings, retrains=False))
        super().step(now)
        if self._fleet:
            self._fleet.tick(now)
            self.orders = list(self._fleet.wire) or self.orders
            if now - self._shown >= 0.5:
                self._shown, self.snapshot = now, self._fleet.snapshot().record()

    def order(self, order, name):
        self._fleet.order(order, name)

    def kill_server(self):
        self._fleet, self._server_back = None, self.now + 4 * _RESTART_SECONDS
        self.orders = [None] * len(self.names)


class Fly:
    """`ifdd-ros fly`, on a clock that the test publishes."""

    def __init__(self, config, *options):
        import rclpy
        from rclpy.qos import QoSProfile, ReliabilityPolicy
        from rosgraph_msgs.msg import Clock
        from std_msgs.msg import String

        from ifdd_ros.nodes import runtime

        self._config, self.log = config, config.with_name("fly.log")
        words = ["fly", config, *options, "--ros-args", "-p", "use_sim_time:=true"]
        plain = os.environ | {"NUMBA_DISABLE_JIT": "1"}  # the stopwatch is not worth compiling
        with self.log.open("w") as log:
            self.process = subprocess.Popen(self._command(words), stdout=log, stderr=log, env=plain)
        self._context = rclpy.Context()
        runtime.init([], self._context)
        self._node = rclpy.create_node("field", context=self._context)
        self._executor = rclpy.executors.SingleThreadedExecutor(context=self._context)
        self._executor.add_node(self._node)
        self._clock, self._message = self._node.create_publisher(Clock, "/clock", 1), Clock()
        latest = QoSProfile(depth=1, reliability=ReliabilityPolicy.BEST_EFFORT)
        self._phases, self._orders, self.snapshot = {}, [], None
        self._now, self._heard = 0.0, {"order": -math.inf, "flight": -math.inf}
        self._was_whole = False
        self._node.create_subscription(String, "/policy_server/snapshot", self._hear, latest)
        for index, one in enumerate(settings.load(config).aircraft):

            def hear(message, index=index):
                self._phases[index] = Report.decode(message.data).phase
                self._heard["flight"] = self._now

            self._node.create_subscription(String, f"{one.name}/flight", hear, latest)
        self._node.create_subscription(String, f"{one.name}/order", self._hear_order, latest)

    @staticmethod
    def _command(words):
        return [sys.executable, "-m", "ifdd_ros", *map(str, words)]

    def _hear(self, message):
        self.snapshot = json.loads(message.data)

    def _hear_order(self, _):
        self._heard["order"] = self._now

    def step(self, now):
        """The simulator waits for a server or a link that lags, and creeps on if one is gone."""
        clock, self._now = self._message.clock, now
        clock.sec, clock.nanosec = divmod(round(1e9 * now), 10**9)
        self._clock.publish(self._message)
        for _ in range(2):
            self._executor.spin_once(0)
        give_up = time.monotonic() + (20 if self._was_whole else 0.3)
        while not (SITL or self.is_whole or self.has_ended) and time.monotonic() < give_up:
            self._executor.spin_once(0.05)
        self._was_whole = self.is_whole

    def wait_for(self, happened):
        """With the clock stopped, for what takes only the computer's time."""
        give_up = time.monotonic() + 120
        while not happened():
            assert time.monotonic() < give_up, self.log.read_text()
            self._executor.spin_once(0.05)

    @property
    def has_ended(self):
        return self.process.poll() is not None

    @property
    def is_whole(self):
        """The server and the link both keep up."""
        return self._now - min(self._heard.values()) < 0.65

    def phase(self, index):
        return self._phases.get(index)

    def order(self, order, name):
        self._orders.append(subprocess.Popen(self._command(["order", self._config, order, name])))
        return self._orders[-1]

    def part(self, command):
        """The process that runs this command, if one does."""
        children = psutil.Process(self.process.pid).children()
        running = [child for child in children if child.status() != psutil.STATUS_ZOMBIE]
        return next((child for child in running if command in child.cmdline()), None)

    def kill(self, command):
        """Returns once `fly` has started it again."""
        old = self.part(command)
        old.kill()
        self.wait_for(lambda: SITL or self.part(command) not in (None, old))
        self._was_whole, self._heard = False, dict.fromkeys(self._heard, -math.inf)

    def kill_server(self):
        self.kill("serve")

    def kill_link(self):
        self.kill("onboard")

    def interrupt(self):
        self.process.send_signal(signal.SIGINT)

    def close(self):
        parts = psutil.Process(self.process.pid).children() if self.process.poll() is None else []
        self.process.kill()  # its parts then end by themselves
        for process in (self.process, *self._orders):
            process.wait()
        psutil.wait_procs(parts, 10)
        self._executor.shutdown()
        self._node.destroy_node()
        self._context.shutdown()
