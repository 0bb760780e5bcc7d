"""The aircraft's topics, on their way into the fleet.

In real time no callback runs for a message. DDS keeps the latest of each topic and the tick takes
it, so the work is the same however fast a topic is published.
"""

import difflib
import re
import time
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from typing import Any

from rclpy.node import Node
from rclpy.qos import DurabilityPolicy, QoSProfile, ReliabilityPolicy

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.inbox import ANY_PLACE, Topic
from ifdd_ros.logs.cdr import AFTER_STAMP, STAMP
from ifdd_ros.nodes.decoding import decoder, is_stamped
from ifdd_ros.nodes.runtime import message_type
from ifdd_ros.server.recording import Recording
from ifdd_ros.settings import Settings
from ifdd_ros.settings.stacks import is_preset
from ifdd_ros.vehicle.reasons import Code

_MOST_ALIKE = 32  # topics compared with a silent one's name; this runs in the loop's thread
_SHARED_DEPTH = 8  # messages a tick, on a topic with several reporters
_PLACES = "sensor_msgs/msg/NavSatFix", "geometry_msgs/msg/PoseStamped"  # that a post may follow
_CLASHES = 3
_BUS_DEPTH = 128  # and on one that all aircraft share
_OUTPUT = re.compile("setpoint|motion_reference|/cmd_|/goal$")  # says where to be, not where it is


class PollingNode(Node):
    """A node whose `polled` subscriptions are hidden from the executor."""

    polled: Collection[Any] = ()

    @property
    def subscriptions(self) -> Iterator[Any]:
        return (one for one in super().subscriptions if one not in self.polled)


def unheard_modes(settings: Settings) -> dict[str, str]:
    """Topic to aircraft, for stacks whose only vendor type is the mode's, where it is missing.

    Such an aircraft can fly with standard messages alone, as long as nobody publishes the topic.
    """
    unheard = {}
    for one in settings.aircraft:
        mode = one.sources().mode
        if one.preset().mode_is_optional and mode.topic and is_preset(one.mode):
            try:
                message_type(mode.type)
            except InputError:
                unheard[mode.topic] = one.name
    return unheard


def require_types(settings: Settings, unheard: Collection[str]) -> None:
    """Before the long work of starting."""
    for one in settings.aircraft:
        for role in ("battery", "position", "motor", "camera"):
            source = getattr(one.sources(), role)
            if source.topic and source.topic not in unheard:
                _kind(source.topic, source.type)


def _kind(topic: str, type_name: str) -> Any:
    try:
        return message_type(type_name)
    except InputError as error:
        raise InputError(f"{topic}: {error}") from None


def _seconds(stamp: bytes) -> float:
    seconds, nanoseconds = STAMP.unpack(stamp)
    return float(seconds + nanoseconds * 1e-9)


@dataclass
class _Input:
    topic: str  # as the mission file names it
    kind: Any
    depth: int
    decode: Callable[[bytes], Any]
    body: int  # where a message starts to differ from a repeat of it
    subscription: Any = None
    take: Any = None
    track: Any = None
    heard: bool = False
    number: int = 0  # that its publisher gave the last message
    clashes: int = 0  # times that this did not rise

    @staticmethod
    def of(topic: str, about: Topic) -> "_Input":
        kind = _kind(topic, about.type)
        depth = 1 if not about.shared else _BUS_DEPTH if topic.startswith("/") else _SHARED_DEPTH
        return _Input(topic, kind, depth, decoder(kind), AFTER_STAMP if is_stamped(kind) else 0)


class Inputs:
    def __init__(self, node: PollingNode, fleet: Fleet) -> None:
        self.newest = 0.0  # when the last message came, on the steady clock
        self._node, self._fleet = node, fleet
        self._polled_at = time.monotonic()
        topics = fleet.topics.items()
        self._inputs = [
            _Input.of(topic, about) for topic, about in topics if about.type != ANY_PLACE
        ]

    def subscribe(self, recording: Recording) -> None:
        self._recording = recording
        for one in self._inputs:
            self._subscribe(one, one.topic)

    def _subscribe(self, one: _Input, name: str, callback: Any = None) -> None:
        """Best effort matches every publisher. Only lockstep has callbacks, and loses nothing."""
        reliability = ReliabilityPolicy.RELIABLE if callback else ReliabilityPolicy.BEST_EFFORT
        qos = QoSProfile(depth=one.depth, reliability=reliability)
        if callback and not one.body:  # it comes once a step, perhaps before we listen
            qos.durability = DurabilityPolicy.TRANSIENT_LOCAL
        if one.subscription:
            self._node.destroy_subscription(one.subscription)
        try:
            one.subscription = self._node.create_subscription(
                one.kind, name, callback or (lambda _: None), qos, raw=True
            )
        except Exception as error:  # rclpy has a class for each way to spell a name wrong
            raise InputError(f"topic {name}: {error}") from None
        if not callback:
            one.take = one.subscription.handle.take_message
            self._node.polled = {*self._node.polled, one.subscription}
        if one.track is None:
            one.track = self._recording.track(one.subscription.topic_name, one.kind)

    def poll(self, steady: float, simulated: float | None = None) -> None:
        """Hand the fleet what came since the last call."""
        wall, earliest, self._polled_at = time.time_ns(), self._polled_at, steady
        for one in self._inputs:
            seen = []
            for _ in range(one.depth):
                if (taken := one.take(one.kind, True)) is None:
                    break
                raw, info = taken
                if one.depth > 1:
                    number = info.get("publication_sequence_number") or 0  # Humble has none
                    one.clashes, one.number = one.clashes + (number <= one.number), number
                    if (body := raw[one.body :]) in seen:
                        continue
                    seen.append(body)
                # DDS notes the arrival on the system clock, which may be stepped.
                arrived = steady - (wall - info["received_timestamp"]) * 1e-9
                if not earliest <= arrived <= steady:
                    arrived = steady
                if arrived > self.newest:
                    self.newest = arrived
                self._deliver(one, raw, arrived if simulated is None else simulated)

    def _deliver(self, one: _Input, raw: bytes, now: float) -> None:
        one.heard = True
        self._recording.write(one.track, now, raw)
        self._fleet.receive(one.topic, one.decode(raw), now)

    def subscribe_in_lockstep(
        self, recording: Recording, step: Callable[[float], bool], again: Callable[[], None]
    ) -> None:
        """Call `step` when every topic holds the same new stamp, and `again` on a repeat.

        A topic without stamps is never repeated: each new step waits for its next message.
        """
        self._recording = recording
        self._inputs = [one for one in self._inputs if not self._fleet.topics[one.topic].optional]
        stamped = sum(bool(one.body) for one in self._inputs)
        unstamped: dict[str, tuple[_Input, bytes]] = {}
        heard: dict[str, bytes] = {}  # each topic's stamp, in this round
        taken: dict[str, bytes] = {}  # and the last that the fleet was given
        answered = b""

        def arrived(one: _Input, raw: bytes) -> None:
            """Each is read as it comes, while the others are still on their way."""
            nonlocal answered
            if not one.body:
                unstamped[one.topic] = one, raw
            elif len(stamp := raw[4:AFTER_STAMP]) == STAMP.size:
                heard[one.topic] = stamp
                if taken.get(one.topic) != stamp:
                    taken[one.topic] = stamp
                    self._deliver(one, raw, _seconds(stamp))
            if len(heard) < stamped or len(stamps := set(heard.values())) != 1:
                return
            if (stamp := stamps.pop()) == answered:
                again()
                heard.clear()
            elif stamped + len(unstamped) == len(self._inputs):
                self.newest = time.monotonic()
                for other, text in unstamped.values():
                    self._deliver(other, text, _seconds(stamp))
                answered = stamp if step(_seconds(stamp)) else b""
                heard.clear()
                if answered:
                    unstamped.clear()

        def listener(one: _Input) -> Callable[[bytes], None]:
            return lambda raw: arrived(one, raw)

        for one in self._inputs:
            self._subscribe(one, one.topic, listener(one))

    def search(self) -> dict[str, str]:
        """Follow a silent topic to its versioned name; for the others, say what is there."""
        topics = self._fleet.topics
        silent = [one for one in self._inputs if not (one.heard or topics[one.topic].optional)]
        graph = dict(self._node.get_topic_names_and_types()) if silent else {}
        ours = {one.subscription.topic_name for one in self._inputs}
        others = [name for name in graph if name not in ours and not _OUTPUT.search(name)]
        self._count_senders()
        hints = self._find_followed()
        for one in silent:
            name, wanted = one.subscription.topic_name, self._fleet.topics[one.topic].type
            wanted = wanted if "/msg/" in wanted else wanted.replace("/", "/msg/")
            if publishers := self._node.get_publishers_info_by_topic(name):
                types = {publisher.topic_type for publisher in publishers}
                if wanted not in types:
                    hints[one.topic] = f"it is published as {min(types)}, not {wanted}"
                continue
            versions = [o for o in others if re.fullmatch(rf"{re.escape(name)}_v\d+", o)]
            alike = [other for other in others if wanted in graph[other]]
            own = f"{name}_v{getattr(one.kind, 'MESSAGE_VERSION', 0)}"
            if own in versions and one.subscription in self._node.polled:
                self._subscribe(one, own)
            elif versions:
                hints[one.topic] = f"only {versions[0]} exists, another version of {wanted}"
            elif close := difflib.get_close_matches(name, alike[:_MOST_ALIKE], 1, 0.7):
                hints[one.topic] = f"did you mean {close[0]}?"
        return hints

    def _find_followed(self) -> dict[str, str]:
        """Listen to what a post follows, once its publisher has shown its type."""
        hints, ours = {}, {one.topic for one in self._inputs}
        for topic in self._fleet.topics.keys() - ours:
            if self._fleet.topics[topic].type != ANY_PLACE:
                continue
            try:
                name = self._node.resolve_topic_name(topic)
            except (RuntimeError, ValueError):
                hints[topic] = "this is no name for a topic"
                continue
            types = {one.topic_type for one in self._node.get_publishers_info_by_topic(name)}
            if usable := types.intersection(_PLACES):
                self._inputs.append(_Input.of(topic, Topic(min(usable), False)))
                self._subscribe(self._inputs[-1], topic)
            elif types:
                hints[topic] = f"it is published as {min(types)}, not {' or '.join(_PLACES)}"
        return hints

    def _count_senders(self) -> None:
        """Two vehicles with one name take turns on a topic, so the latest message is not enough."""
        polled = {one.topic: one for one in self._inputs if one.take and one.heard}
        for member in self._fleet.members:
            if one := polled.get(member.estimator.locator.readings.topic):
                name, availability = one.subscription.topic_name, member.availability
                twice, why = self._node.count_publishers(name) > 1, Code.TWO_SENDERS.of(topic=name)
                one.clashes *= twice  # a publisher that was killed is counted for 20 s more
                if availability.flagged in (None, why):
                    availability.flagged = why if one.clashes > _CLASHES else None
                if twice and one.depth == 1:
                    one.depth = _SHARED_DEPTH
                    self._subscribe(one, name)

    def close(self) -> None:
        for one in self._inputs:
            if one.subscription:
                self._node.destroy_subscription(one.subscription)
        self._node.polled = ()
