"""A whole policy server, with its learner and its files, flying the simulator with no ROS."""

import json
import time
from collections import defaultdict, deque

from fault_missions import Rig
from ifdd_ros.server.clock import Clock
from ifdd_ros.server.server import Server


class Served(Rig):
    """`sent` has the last few messages of each of its topics, and `reports` its diagnostics."""

    def __init__(self, settings, policy=None, tick=1.0, report_seconds=10):
        super().__init__(settings, tick=tick)
        self.server = Server(settings, policy, "/", Clock(settings, use_sim_time=True))
        self.fleet, self.sent = self.server.fleet, defaultdict(lambda: deque(maxlen=100))
        self.reports, self._report_seconds = {}, report_seconds
        self.server.connect(self)
        self.watchers.append(self._after_tick)

    def _after_tick(self, decision):
        server = self.server
        server.clock.hear(self.world.time, time.monotonic())
        server.broadcast.after_tick(decision)
        if self.world.time % self._report_seconds < self.tick:
            self.reports = {report.name: report for report in server.report({}, True)}

    def send(self, topic, text, publish, record):
        self.sent[topic].append(text)

    def last(self, topic):
        return json.loads(self.sent[topic][-1])

    def send_orders(self, decided):
        pass

    def log(self, warning, text):
        pass

    def close(self):
        self.server.stand_down()
        assert not self.server.close()
