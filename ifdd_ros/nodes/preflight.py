"""Listen to the fleet for a few seconds, and publish nothing."""

import time
from collections.abc import Collection, Sequence
from pathlib import Path

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.nodes import access, runtime
from ifdd_ros.nodes.inputs import Inputs, PollingNode, unheard_modes
from ifdd_ros.server.preflight import Finding, check_plan, check_readings
from ifdd_ros.server.recording import Recording
from ifdd_ros.settings import Settings
from ifdd_ros.vehicle.reasons import Code
from ifdd_ros.vehicle.wire import REPORT_TOPIC

_POLL_SECONDS = 0.05
_SETTLE_SECONDS = 1.0  # of listening on, once all have spoken
_DISCOVERY_SECONDS = 3.5  # in which a node that is running shows itself


def check(
    settings: Settings, policy: Path | None, seconds: float, ros_args: Sequence[str]
) -> list[Finding]:
    unheard = unheard_modes(settings)
    fleet = Fleet(settings, None, unheard)
    with runtime.ros(settings, ros_args):
        node = PollingNode("preflight")

        def is_published(topic: str) -> bool:
            return bool(node.count_publishers(node.resolve_topic_name(topic)))

        try:
            findings = list(check_plan(fleet, policy, node.get_namespace()))
            direct = [one.name for one in settings.aircraft if one.stack == "mavlink"]
            end = time.monotonic() + min(seconds, _DISCOVERY_SECONDS) * bool(direct)
            while not (linked := any(is_published(f"{name}/{REPORT_TOPIC}") for name in direct)):
                if time.monotonic() >= end or runtime.stop.wait(_POLL_SECONDS):
                    break
            # A node that is running holds the connection, and is heard on the topics instead.
            findings += _ask_autopilots(settings, 0 if linked else seconds) if direct else []
            try:
                findings += (
                    _listen(node, fleet, seconds, () if linked else direct) if seconds else []
                )
            except InputError as error:
                findings.append(Finding(True, "topics", str(error)))
            for topic, name in unheard.items():
                text = str(Code.MODE_UNREADABLE.of(topic=topic))
                findings.append(Finding(is_published(topic), name, text))
            goals = [f"{one.name}/goal" for one in settings.aircraft]
            if taken := next(filter(is_published, goals), None):
                text = f"something already publishes {node.resolve_topic_name(taken)}"
                findings.append(Finding(False, "server", text))
        finally:
            node.destroy_node()
    if access.must_confine(settings):
        findings.append(Finding(False, "control.launch", access.CONFINED))
    return findings


def _ask_autopilots(settings: Settings, seconds: float) -> list[Finding]:
    from ifdd_ros.links.mavlink.check import check as check_autopilots

    return [Finding(*finding) for finding in check_autopilots(settings, seconds)]


def _listen(
    node: PollingNode, fleet: Fleet, seconds: float, skipped: Collection[str]
) -> list[Finding]:
    inputs = Inputs(node, fleet)
    inputs.subscribe(Recording(fleet.site.settings, None))
    wanted = [c for m in fleet.members if m.view.name not in skipped for c in m.estimator.channels]
    end = time.monotonic() + seconds * bool(wanted)
    while True:
        hints, now = inputs.search(), time.monotonic()
        inputs.poll(now)
        fleet.watch(now)
        if all(channel.heard for channel in wanted):
            end = min(end, now + _SETTLE_SECONDS)
        if now >= end or runtime.stop.wait(_POLL_SECONDS):
            return list(check_readings(fleet, hints, skipped))
