"""Recordings as the policy server makes them, of simulated flights, with no ROS."""

import json
from contextlib import closing

import fault_missions
from ifdd_ros.fleet.commentary import Commentary
from ifdd_ros.fleet.latency import Latency
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.online import OnlineLearner
from ifdd_ros.recording.bag_writer import BagWriter
from ifdd_ros.recording.recorder import Topic

EPOCH = 1_800_000_000


def write(bag, settings, records):
    bag.mkdir(exist_ok=True)
    writer = BagWriter(bag, 10**9, json.dumps(settings.to_dict()))
    topic = Topic("/policy_server/decisions", "std_msgs/msg/String", "string data", True)
    batch = [(0, round((EPOCH + one["time"]) * 1e9), json.dumps(one)) for one in records]
    writer.write([topic], batch, 0)
    writer.finish()
    return bag


def fly(bag, settings, steps, start=None, meddle=lambda pilot, step: None):
    """Gives the records. `meddle` is called after each decision."""
    bag.mkdir()
    if start:
        checkpoint.save(start, bag / "start.npz")
    records, latency, made = [], Latency(1.0), []

    def watch(fleet, world, decision):
        if not made:
            made.append(Commentary(fleet, pilot, latency, bag))
        if decision:
            fleet.decide_seconds = (1 + decision.step % 7) * 1e-4  # The same on any machine.
            latency.add_tick(0.0, fleet.decide_seconds)
            records.append(decision.record() | made[0].on(decision))
            meddle(pilot, decision.step)

    with closing(OnlineLearner(settings, start, checks=False)) as pilot:
        fault_missions.fly(settings, steps, pilot, watch=watch)
        made[0].close()
    write(bag, settings, records)
    return records
