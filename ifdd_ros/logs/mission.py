"""One mission out of any number of logs: its steps, its chronicle, and what to know about both."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import asdict
from itertools import islice
from statistics import median
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.logs import decisions, reading, snapshots
from ifdd_ros.logs.chronicle import Chronicle, WatchChange
from ifdd_ros.logs.findings import decoded
from ifdd_ros.logs.log import SECOND, Channel, Log, Messages
from ifdd_ros.logs.mapping import Mapped, Mapper
from ifdd_ros.logs.observer import Estimators
from ifdd_ros.logs.parts import plain
from ifdd_ros.logs.presets import MODES, PRESETS, WINDS
from ifdd_ros.logs.scratch import scratch_database
from ifdd_ros.logs.spool import Keep, Spool
from ifdd_ros.logs.steps import Account, Change, Step
from ifdd_ros.logs.telemetry import Player, shadow, silences, tick_period
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import require_site

JOURNAL = "journal"
_OURS = decisions.TOPIC, snapshots.TOPIC, JOURNAL  # What only the server publishes.
_BETWEEN_RECORDINGS = 60 * SECOND  # Where their clocks overlap, as simulated ones do.


@contextmanager
def read_mission(
    logs: Sequence[Log],
    settings: Settings,
    from_telemetry: bool = False,
    rate_hz: float | None = None,
    progress: Callable[[int], None] = lambda _: None,
) -> Iterator[LoggedMission]:
    """Reads the logs once. The server's own word is used if every log has it."""
    mission = settings.mission
    if mission.name in ("pendulum", "blocksworld"):
        raise InputError(f"mission.name: {mission.name} is not flown by aircraft")
    if not settings.posts:
        require_site(settings.zones, settings.aircraft, mission.zone_names, mission.uavs)
    period = tick_period(settings, 1 / rate_hz if rate_hz else None)
    gap = silences(settings, True)[1] + 2 * settings.control.step_seconds
    with scratch_database() as store:
        spool = Spool(store, max(round(period * SECOND), 1), round(gap * SECOND))
        yield LoggedMission(logs, settings, spool, period, from_telemetry, progress)


class LoggedMission:
    def __init__(
        self,
        logs: Sequence[Log],
        settings: Settings,
        spool: Spool,
        period: float,
        from_telemetry: bool,
        progress: Callable[[int], None],
    ) -> None:
        self.logs, self.settings, self._spool = logs, settings, spool
        self.account = Account()  # Complete once `play` has run to its end.
        self._chronicle: Chronicle | None = None
        fleet_topics = _fleet_topics(settings)
        wanted = _wanted(settings, fleet_topics) | dict.fromkeys(
            _OURS * (not from_telemetry), Keep.ALL
        )
        for log in logs:
            messages = reading.messages(log, progress)
            if len(logs) == 1 and not from_telemetry:
                messages = _until_told(messages, settings.control.lockstep)
            spool.add(log, messages, lambda channel: wanted.get(_tail(channel.name)))
        spool.index()
        self._told = {topic: self._in_every_log(topic) for topic in _OURS}
        self.from_decisions = bool(self._told[decisions.TOPIC]) and not settings.posts
        recordings = self._told[snapshots.TOPIC] or self._told[decisions.TOPIC]
        groups = [[log] for log in self._set_apart(recordings)] if recordings else [list(logs)]
        unread = self._told[snapshots.TOPIC] or (recordings and settings.control.lockstep)
        self._mapped = [Mapper(settings, g, spool).map(fleet_topics) for g in groups if not unread]
        account = None if recordings or settings.posts else self.account
        self._players = [Player(mapped, spool, period, account) for mapped in self._mapped]
        firsts = [*recordings.values(), *(c for mapped in self._mapped for c in mapped.routes)]
        # The papers' steps have always counted from the first of them.
        firsts = list(self._told[decisions.TOPIC].values()) if self.from_decisions else firsts
        self._start = min((spool.span(channel)[0] for channel in firsts), default=None)

    def _in_every_log(self, topic: str) -> dict[Log, Channel]:
        found = {log: c for log in self.logs if (c := _ours_in(log, self._spool, topic))}
        return found if len(found) == len(self.logs) else {}

    def _set_apart(self, recordings: dict[Log, Channel]) -> list[Log]:
        """In order, and each after the end of the last."""
        spool, end = self._spool, -math.inf
        seen: dict[tuple[int, bytes], Log] = {}
        for log, channel in recordings.items():
            if (other := seen.setdefault(next(spool.of(channel)), log)) is not log and (
                log.count == other.count
            ):
                raise InputError(f"{other.path} and {log.path} are the same recording")
        ordered = sorted(recordings, key=lambda log: (log.first or 0) + log.shift)
        for log in ordered:
            first, last = ((time or 0) + log.shift for time in (log.first, log.last))
            spool.moved[log] = round(end + _BETWEEN_RECORDINGS - first) if first <= end else 0
            end = last + spool.moved[log]
        return ordered

    def play(self, timeline: bool = False) -> Iterator[Step | Change]:
        """Each step and, if asked, each change of an aircraft, in order. It can be run once."""
        if self.from_decisions:
            decided = list(self._told[decisions.TOPIC].items())
            events = decisions.play(self.settings, self._spool, decided, self.account, timeline)
        else:
            events = self._observe(timeline)
        before: list[list[int]] = []
        for event in events:
            if self.settings.mission.people and isinstance(event, Step):
                sites = zip(before[2:], event.state[2:], strict=False)
                self.account.people_saved += sum(new[1] for old, new in sites if new[2] > old[2])
                before = event.state
            yield event

    def _observe(self, timeline: bool) -> Iterator[Step | Change]:
        self._chronicle = chronicle = Chronicle(self.settings)
        spool, start = self._spool, self._start or 0
        for player in self._players:
            yield from player.play(start, chronicle, timeline)
        for log, channel in sorted(self._told[snapshots.TOPIC].items(), key=self._began):
            clock = spool.clock_of(channel, start)
            times = (((time - start) / SECOND, payload) for time, payload in spool.of(channel))
            snapshots.play(log, channel, ((t, clock + t, data) for t, data in times), chronicle)

    def _began(self, recording: tuple[Log, Channel]) -> int:
        return self._spool.span(recording[1])[0]

    @property
    def chronicle(self) -> Chronicle | None:
        """Ask after `play`, or in place of it. There is none in lockstep: no place is real."""
        if self.settings.control.lockstep:
            return None
        for _ in self._observe(False) if self._chronicle is None else ():
            pass
        return self._chronicle

    def steps(self) -> Iterator[Step]:
        return (event for event in self.play() if isinstance(event, Step))

    def timeline(self) -> Iterator[Change | WatchChange]:
        if self.settings.posts and (chronicle := self.chronicle):
            return iter(chronicle.changes)
        return (event for event in self.play(timeline=True) if isinstance(event, Change))

    @property
    def journaled(self) -> list[Log]:
        """The recordings of a watch, in order; none unless every log is one."""
        return [log for log, _ in sorted(self._told[JOURNAL].items(), key=self._began)]

    def journal(self, log: Log, topic: str = JOURNAL) -> Iterator[dict[str, Any]]:
        """Every call that the server made on its dispatcher; or its records on another topic."""
        if (channel := self._told[topic].get(log)) is None:
            return iter(())
        return (decisions.json_in(channel, payload) or {} for _, payload in self._spool.of(channel))

    @property
    def start(self) -> float | None:
        """The time on the logs' clock from which steps and changes count."""
        return None if self._start is None else self._start / SECOND

    @property
    def sleeps(self) -> bool:
        """Whether the logs stop while an aircraft stands on its pad."""
        return any(mapped.sleeps for mapped in self._mapped)

    def wind(self) -> tuple[float, float] | None:
        """The median of the autopilots' own estimates, east and north, if they made any."""
        found = []
        for channel in (c for log in self.logs for c in log.channels.values() if c.name in WINDS):
            payloads = self._spool.of(channel) if self._spool.holds(channel) else ()
            with suppress(*decisions.MISSHAPEN):
                messages = decoded(channel, (data for _, data in islice(payloads, 0, None, 10)))
                found += [w for w in map(WINDS[channel.name], messages) if 0 < math.hypot(*w) < 100]
        return (median(w[0] for w in found), median(w[1] for w in found)) if found else None

    def is_reported(self, chance: str) -> bool:
        """Whether the logs would show each failure of a kind, such as motor_failure."""
        part = chance.removesuffix("_failure")
        if not self.from_decisions:
            return all(role != part for mapped in self._mapped for _, role in mapped.unreported)
        sources = (getattr(one.sources(), part, None) for one in self.settings.aircraft)
        return all(source.topic for source in sources if source)

    @property
    def notes(self) -> list[str]:
        """What was assumed, and what the logs lack."""
        mapped: list[Mapped] = [] if self.from_decisions else self._mapped
        notes = [note for player in self._players if mapped for note in player.never_valid()]
        notes += [note for one in mapped for note in one.lacks]
        for log in self.logs:
            rewound = f"{log.path}: its clock goes back; what follows is read as a later flight"
            notes += [*log.notes, *[rewound] * bool(log.rewinds)]
        return [*dict.fromkeys([*notes, *(note for one in mapped for note in one.notes)])]

    def summary(self) -> dict[str, Any]:
        """`coverage` is by the clock wherever positions are real."""
        account, chronicle = self.account, self.chronicle
        share = account.covered / account.transitions if account.transitions else None
        result: dict[str, Any] = {"coverage": share, "longest_gap_seconds": None}
        result["coverage_by"] = "clock" if chronicle else "steps"
        if not self.settings.posts:
            result |= {
                "steps_from": "decisions" if self.from_decisions else "telemetry",
                "steps": account.steps,
                "transitions": account.transitions,
                "inferred": account.inferred,
                "dropped": dict(account.dropped.most_common()),
                "total_reward": account.reward,
                "step_coverage": share,
            }
        if self.settings.mission.people:
            result["people_saved"] = account.people_saved
        return result | (chronicle.summary() if chronicle else {}) | {"notes": self.notes}


def _tail(topic: str) -> str:
    """A topic's last word, leaving out the number of a pack."""
    words = [word for word in plain(topic).split("/") if not word.isdigit()]
    return words[-1] if words else ""


def _fleet_topics(settings: Settings) -> list[str]:
    """Those about the whole mission, not one aircraft."""
    if not settings.mission.people:
        return []
    from ifdd_ros.logs.onlooker import watcher

    fleet = watcher(shadow(settings))
    own = {c.topic for one in fleet.estimators for c in (*one.channels, one.reports)}
    return [topic for topic in fleet.topics if topic not in own]


def _wanted(settings: Settings, fleet_topics: Sequence[str]) -> dict[str, Keep]:
    """What to keep of channels, by their last word: which are mapped is known only afterwards."""
    sources = [
        (role, source.topic)
        for roles in PRESETS.values()
        for role, presets in roles.items()
        for source in presets
    ]
    for aircraft in settings.aircraft:
        sources += [(role, s["topic"]) for role, s in asdict(aircraft.sources()).items()]
    latest = [*(topic for _, topic in sources if topic), *(topic for topic, _ in MODES.values())]
    latest += WINDS if settings.posts else ()
    distinct = [topic for role, topic in sources if topic and role in ("motor", "camera")]
    shared = (t for t, (_, shared) in Estimators(shadow(settings)).topics.items() if shared)
    distinct += [*shared, *fleet_topics, "command", "HEARTBEAT"]
    wanted = dict.fromkeys(map(_tail, latest), Keep.LATEST)
    return wanted | dict.fromkeys(map(_tail, distinct), Keep.DISTINCT)


def _is_ours(channel: Channel, payload: bytes, topic: str) -> bool:
    if _tail(channel.name) != topic or channel.type_name != "std_msgs/msg/String":
        return False
    mark = {decisions.TOPIC: "step", snapshots.TOPIC: "aircraft", JOURNAL: "call"}[topic]
    return mark in (decisions.json_in(channel, payload) or ())


def _until_told(messages: Messages, lockstep: bool) -> Messages:
    """Once the server's own word turns up, a log's readings are not needed. They are most of it."""
    enough = decisions.TOPIC if lockstep else snapshots.TOPIC
    for time, channel, payload in messages:
        yield time, channel, payload
        if channel.count == 1 and _is_ours(channel, payload, enough):
            break
    for message in messages:
        if message[1].name.endswith(_OURS):
            yield message
        else:
            message[1].wanted_at = math.inf


def _ours_in(log: Log, spool: Spool, topic: str) -> Channel | None:
    found = [
        channel
        for channel in log.channels.values()
        if spool.holds(channel) and _is_ours(channel, next(spool.of(channel))[1], topic)
    ]
    if len(found) > 1:
        raise InputError(
            f"{log.path}: both {found[0].name} and {found[1].name} are a server's:"
            " pass --from-telemetry"
        )
    return found[0] if found else None
