"""Recordings as the policy server makes them, of simulated flights, with no ROS.

The messages are stored as JSON, which MCAP allows, so that no vendor's definitions are needed.
"""

import json
from contextlib import closing

from mcap.writer import Writer

from ifdd_ros.logs.log import SETTINGS_NOTE
from ifdd_ros.recording.bag_writer import BagWriter
from ifdd_ros.recording.recorder import Topic
from ifdd_ros.server.broadcast import Broadcast
from ifdd_ros.server.clock import Clock
from ifdd_ros.server.latency import Latency
from ifdd_ros.server.learners import Shelf, learner_for

EPOCH = 1_800_000_000
STRING = "std_msgs/msg/String"


def write(bag, settings, records, topic="decisions"):
    """A recording of these records alone."""
    bag.mkdir(exist_ok=True)
    writer = BagWriter(bag, 10**9, json.dumps(settings.to_dict()))
    batch = [(0, round((EPOCH + one["time"]) * 1e9), json.dumps(one)) for one in records]
    writer.write([Topic(f"/policy_server/{topic}", STRING, "string data", True)], batch, 0)
    writer.finish()
    return bag


class Recording:
    """Of a `fault_missions.Rig`, whose pilot becomes the server's own learner."""

    def __init__(self, bag, rig, start=None, readings=True):
        bag.mkdir()
        self.bag, self.rig, self.records = bag, rig, []
        self.file = bag / f"{bag.name}_0.mcap"
        self._stream, self._channels, self._count = self.file.open("wb"), {}, 0
        self._writer = Writer(self._stream)
        self._writer.start()
        self._writer.add_metadata(SETTINGS_NOTE, {"settings": json.dumps(rig.settings.to_dict())})
        self._clock, self._shelf = Clock(rig.settings, True), Shelf(bag)
        self._latency = Latency(1.0)
        self.learner = learner_for(rig.fleet, start, self._clock, self._shelf)
        self._broadcast = Broadcast(rig.fleet, self.learner, self._clock, self._latency, self._send)
        self._readings = readings
        rig.watchers.append(self._after_tick)

    def _send(self, topic, text, publish, record):
        self._add(f"policy_server/{topic}", STRING, {"data": text})
        if topic == "decisions":
            self.records.append(json.loads(text))

    def _add(self, topic, kind, message):
        if topic not in self._channels:
            schema = self._writer.register_schema(kind, "jsonschema", b"{}")
            name = "/" + topic.lstrip("/")
            self._channels[topic] = self._writer.register_channel(name, "json", schema)
        data = json.dumps(message, default=lambda v: v[0] if isinstance(v, bytes) else vars(v))
        time = round((EPOCH + self.rig.world.time) * 1e9)
        self._writer.add_message(self._channels[topic], time, data.encode(), time)
        self._count += 1

    def _after_tick(self, decision):
        fleet = self.rig.fleet
        for topic, message in self.rig.messages if self._readings else ():
            if topic in fleet.topics and fleet.topics[topic].type != STRING:
                self._add(topic, fleet.topics[topic].type, message)
        if decision:
            fleet.tally.decide_seconds = (1 + decision.step % 7) * 1e-4  # The same on any machine.
            self._latency.add_tick(0.0, fleet.tally.decide_seconds, True)
        self._clock.now = self.rig.world.time
        self._broadcast.after_tick(decision)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._broadcast.record()
        with closing(self._shelf), closing(self.learner), self._stream:
            self._writer.finish()
        listed = {"relative_file_paths": [self.file.name], "message_count": self._count}
        (self.bag / "metadata.yaml").write_text(json.dumps({"rosbag2_bagfile_information": listed}))
