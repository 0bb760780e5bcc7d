"""Listen to the fleet for a few seconds, and publish nothing."""

import time
from collections.abc import Sequence
from pathlib import Path

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.preflight import Finding, check_plan, check_readings
from ifdd_ros.nodes import runtime
from ifdd_ros.nodes.inputs import Inputs, PollingNode, unheard_modes
from ifdd_ros.nodes.tape import Tape
from ifdd_ros.settings import Settings

_POLL_SECONDS = 0.05
_SETTLE_SECONDS = 1.0  # of listening on, once all have spoken


def check(
    settings: Settings, policy: Path | None, seconds: float, ros_args: Sequence[str]
) -> list[Finding]:
    unheard = unheard_modes(settings)
    fleet = Fleet(settings, None, unheard)
    with runtime.ros(settings, ros_args):
        node = PollingNode("preflight")
        try:
            findings = list(check_plan(settings, fleet.site, policy, node.get_namespace()))
            try:
                findings += _listen(node, settings, fleet, seconds) if seconds else []
            except InputError as error:
                findings.append(Finding(True, "topics", str(error)))
            for topic, name in unheard.items():
                published = node.count_publishers(node.resolve_topic_name(topic)) > 0
                text = f"the type of {topic} is not installed, so a takeover would go unseen"
                findings.append(Finding(published, name, text))
            goals = (node.resolve_topic_name(f"{one.name}/goal") for one in fleet.aircraft)
            if taken := next(filter(node.count_publishers, goals), None):
                findings.append(Finding(False, "server", f"something already publishes {taken}"))
        finally:
            node.destroy_node()
    return findings


def _listen(node: PollingNode, settings: Settings, fleet: Fleet, seconds: float) -> list[Finding]:
    inputs = Inputs(node, fleet)
    inputs.subscribe(Tape(settings, None))
    end = time.monotonic() + seconds
    while True:
        hints, now = inputs.search(), time.monotonic()
        inputs.poll(now)
        fleet.watch(now)
        if all(one.heard for one in fleet.aircraft):
            end = min(end, now + _SETTLE_SECONDS)
        if now >= end or runtime.stop.wait(_POLL_SECONDS):
            return list(check_readings(settings, fleet, now, hints))
