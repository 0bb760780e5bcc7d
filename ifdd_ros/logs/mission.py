"""One mission out of any number of logs: its steps, its timeline, and what to know about both."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict

from ifdd_ros.errors import InputError
from ifdd_ros.logs import decisions, reading
from ifdd_ros.logs.log import SECOND, Channel, Log, Messages
from ifdd_ros.logs.mapping import Mapped, Mapper
from ifdd_ros.logs.parts import plain
from ifdd_ros.logs.presets import PRESETS
from ifdd_ros.logs.scratch import scratch_database
from ifdd_ros.logs.spool import Keep, Spool
from ifdd_ros.logs.steps import Account, Change, Step
from ifdd_ros.logs.telemetry import GAP_STEPS, Player, tick_period, watcher
from ifdd_ros.settings import Settings


@contextmanager
def read_mission(
    logs: Sequence[Log],
    settings: Settings,
    from_telemetry: bool = False,
    rate_hz: float | None = None,
    progress: Callable[[int], None] = lambda _: None,
) -> Iterator[LoggedMission]:
    """Reads the logs once. The server's decisions are used if every log has them."""
    watcher(settings)  # A site that cannot be flown is refused before any long read.
    period = tick_period(settings, 1 / rate_hz if rate_hz else None)
    gap = (GAP_STEPS + 2) * settings.control.step_seconds + settings.control.stale_seconds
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
        self.logs, self.settings = logs, settings
        self.account = Account()  # Complete once `play` has run to its end.
        self._people_saved = 0
        fleet = watcher(settings)
        self._wanted = _wanted(settings, {name: t.shared for name, t in fleet.topics.items()})
        if not from_telemetry:
            self._wanted[decisions.TOPIC] = Keep.ALL
        for log in logs:
            messages, alone = reading.messages(log, progress), len(logs) == 1 and not from_telemetry
            spool.add(log, _once_decided(messages) if alone else messages, self._keep)
        spool.index()
        decided = [(log, c) for log in logs if (c := _decisions_in(log, spool))]
        self.from_decisions = len(decided) == len(logs)
        self._player: Player | decisions.Decisions
        if self.from_decisions:
            self._mapped = Mapped(settings)
            self._player = decisions.Decisions(settings, spool, decided)
            self._check_distinct(spool, decided)
        else:
            own = {channel.topic for one in fleet.aircraft for channel in one.channels}
            self._mapped = Mapper(settings, logs, spool).map([*(fleet.topics.keys() - own)])
            owners = {channel: log for log in logs for channel in log.channels.values()}
            self._player = Player(self._mapped, spool, period, owners)

    def _keep(self, channel: Channel) -> Keep | None:
        return self._wanted.get(_tail(channel.name))

    @staticmethod
    def _check_distinct(spool: Spool, decided: Sequence[tuple[Log, Channel]]) -> None:
        seen: dict[tuple[int, bytes], Log] = {}
        for log, channel in decided:
            if (other := seen.setdefault(next(spool.of(channel)), log)) is not log:
                raise InputError(f"{other.path} and {log.path} are the same recording")

    def play(self, timeline: bool = False) -> Iterator[Step | Change]:
        """Each step and, if asked, each change of an aircraft, in order. It can be run once."""
        events = self._player.play(self.account, timeline)
        return self._counting_people(events) if self.settings.mission.people else events

    def _counting_people(self, events: Iterator[Step | Change]) -> Iterator[Step | Change]:
        """Rescue's, in usable steps or not."""
        before: list[list[int]] = []
        for event in events:
            if isinstance(event, Step):
                sites = zip(before[2:], event.state[2:], strict=False)
                self._people_saved += sum(new[1] for old, new in sites if new[2] > old[2])
                before = event.state
            yield event

    def steps(self) -> Iterator[Step]:
        return (event for event in self.play() if isinstance(event, Step))

    def timeline(self) -> Iterator[Change]:
        return (event for event in self.play(timeline=True) if isinstance(event, Change))

    @property
    def start(self) -> float | None:
        """The time on the logs' clock from which steps and changes count."""
        return None if self._player.start is None else self._player.start / SECOND

    def is_reported(self, chance: str) -> bool:
        """Whether the logs would show each failure of a kind, such as motor_failure."""
        part = chance.removesuffix("_failure")
        flown_by = self.settings.aircraft if self.from_decisions else ()
        unwatched = any(
            s.topic is None for a in flown_by if (s := getattr(a.sources(), part, None))
        )
        return not unwatched and all(role != part for _, role in self._mapped.unreported)

    @property
    def notes(self) -> list[str]:
        """What was assumed, and what the logs lack."""
        invalid = self._player.never_valid() if isinstance(self._player, Player) else []
        rewound = [
            f"{log.path}: its clock goes back; what follows is read as a later flight"
            for log in self.logs
            if log.rewinds
        ]
        return [*dict.fromkeys([*invalid, *self._mapped.lacks, *rewound, *self._mapped.notes])]

    def summary(self) -> dict[str, object]:
        account = self.account
        return {
            "steps_from": "decisions" if self.from_decisions else "telemetry",
            "steps": account.steps,
            "transitions": account.transitions,
            "inferred": account.inferred,
            "dropped": dict(account.dropped.most_common()),
            "total_reward": account.reward,
            "coverage": account.covered / account.transitions if account.transitions else None,
            "notes": self.notes,
        } | ({"people_saved": self._people_saved} if self.settings.mission.people else {})


def _tail(topic: str) -> str:
    """A topic's last word, leaving out the number of a pack."""
    words = [word for word in plain(topic).split("/") if not word.isdigit()]
    return words[-1] if words else ""


def _wanted(settings: Settings, topics: dict[str, bool]) -> dict[str, Keep]:
    """What to keep of channels, by their last word: which are mapped is known only afterwards."""
    sources = [
        (role, source.topic)
        for roles in PRESETS.values()
        for role, presets in roles.items()
        for source in presets
    ]
    for aircraft in settings.aircraft:
        sources += [(role, s["topic"]) for role, s in asdict(aircraft.sources()).items()]
    wanted = {_tail(topic): Keep.LATEST for topic in (*topics, *(t for _, t in sources if t))}
    distinct = [topic for role, topic in sources if topic and role in ("motor", "camera")]
    distinct += [topic for topic, shared in topics.items() if shared]
    return wanted | dict.fromkeys(map(_tail, [*distinct, "command"]), Keep.DISTINCT)


def _is_decision(channel: Channel, payload: bytes) -> bool:
    named = _tail(channel.name) == decisions.TOPIC and channel.type_name == "std_msgs/msg/String"
    return named and bool(decisions.parse(channel, payload))


def _once_decided(messages: Messages) -> Messages:
    """After a log's first decision its readings are not needed, and they are most of it."""
    for time, channel, payload in messages:
        yield time, channel, payload
        if channel.count == 1 and _is_decision(channel, payload):
            break
    yield from (message for message in messages if decisions.TOPIC in message[1].name)


def _decisions_in(log: Log, spool: Spool) -> Channel | None:
    found = [
        channel
        for channel in log.channels.values()
        if spool.holds(channel) and _is_decision(channel, next(spool.of(channel))[1])
    ]
    if len(found) > 1:
        raise InputError(
            f"{log.path}: both {found[0].name} and {found[1].name} hold decisions:"
            " pass --from-telemetry"
        )
    return found[0] if found else None
