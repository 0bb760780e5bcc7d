"""A mission as arrays with an entry a step, whether it was logged or simulated."""

import itertools
import math
from array import array
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.learning.arrays import Floats, Ints, State
from ifdd_ros.learning.loop import GOES_ON, Trace
from ifdd_ros.logs.steps import Step
from ifdd_ros.missions.catalogue import flyable
from ifdd_ros.missions.pst import rules as pst
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.settings import Settings
from ifdd_ros.settings.mission import PST_NAMES, MissionSettings

MAX_ENTRIES = 32_000_000  # of the states: two million steps of four UAVs
NO_COMMAND = -1
GUARD, FALLBACK, OTHER = "guard", "fallback", "other"
GAUGES = "features", "decide_us", "slowest_tick_us", "missed_deadlines"
_MAX_TEXT = 400
_GUARDS = "the guard", "its fuel is low", "its motor has failed", "it is too empty to leave base"
_FELL_BACK = "the policy failed or was late, and the rule flew"
_TOOK_OVER = "a learned policy took over from the rule"
_COMMANDS = {command: command for command in range(3)}


class Event(NamedTuple):
    index: int  # type: ignore[assignment]
    kind: str
    text: str
    aircraft: str = ""


@dataclass
class Flight:
    mission: MissionSettings
    names: Sequence[str]
    numbers: Ints  # of the steps, as the server counted them
    rows: Ints  # the state as each step began
    commands: Ints  # retreat, loiter, advance or NO_COMMAND, for each aircraft
    covered: State
    rewards: Floats  # NaN for a step that was cut short
    seconds: Floats | None = None  # from the start, if it was flown against a clock
    events: list[Event] = field(default_factory=list)
    whys: Sequence[object] = ()
    gauges: dict[str, Floats] = field(default_factory=dict)  # those of GAUGES that were logged

    def __len__(self) -> int:
        return len(self.numbers)

    @property
    def is_pst(self) -> bool:
        return self.mission.name in PST_NAMES

    @property
    def zones(self) -> Ints:
        return self.rows[:, : len(self.names), pst.ZONE]

    @property
    def fuel(self) -> Ints:
        return self.rows[:, : len(self.names), pst.FUEL]

    @property
    def spare_fuel(self) -> Ints:
        """What would be left after flying home."""
        return self.fuel - steps_home(self.mission)[self.zones]

    def failed(self, part: int) -> State:
        """Whether each aircraft's MOTOR or CAMERA has failed."""
        if not self.is_pst:
            return np.zeros(self.zones.shape, bool)
        return np.asarray((self.rows[:, :, part] == 0) & (self.zones != pst.ABSENT))

    @property
    def sent_home(self) -> State:
        """Whether an aircraft that is out there has just the fuel to get back."""
        out = self.zones > (pst.REFUEL if self.is_pst else pst.BASE)
        return np.asarray(out & (self.spare_fuel <= 0) & (self.commands == pst.RETREAT))


def steps_home(mission: MissionSettings) -> Ints:
    """By zone."""
    if mission.name in PST_NAMES:
        return np.abs(np.arange(len(mission.zone_names)) - pst.REFUEL)
    return Sortie(mission).rules.hops[:, pst.BASE]


def simulated(mission: MissionSettings, names: Sequence[str], episodes: Iterable[Trace]) -> Flight:
    aircraft = flyable(mission)
    trace = Trace(*map(np.concatenate, zip(*episodes, strict=True)))
    rows = np.array([aircraft.rows_of(state) for state in trace.states])
    commands = np.array([aircraft.commands_of(action) for action in trace.actions])
    if isinstance(aircraft, Sortie):
        after = np.array([aircraft.expected(*pair) for pair in zip(rows, commands, strict=True)])
        home = steps_home(mission)
        commands = np.sign(home[after[:, :2, 0]] - home[rows[:, :2, 0]]) + pst.LOITER
        covered = np.array([aircraft.covered(state) for state in rows])
    else:
        covered = aircraft.measures(trace.states, trace.actions)["covered"] > 0
    flight = Flight(mission, names, np.arange(len(rows)), rows, commands, covered, trace.rewards)
    starts = np.flatnonzero(trace.ends[:-1] != GOES_ON) + 1
    flight.events = [Event(index, OTHER, "a new mission begins") for index in starts.tolist()]
    return flight


def logged(settings: Settings, steps: Iterable[Step]) -> Flight:
    """Beyond its step, state and reward, a record is somebody's JSON: it may hold anything."""
    mission, names = settings.mission, [one.name for one in settings.aircraft]
    entries, commands, covered, numbers = array("h"), array("b"), array("b"), array("q")
    seconds, rewards, gauges = array("d"), array("d"), array("d")
    events: list[Event] = []
    last: dict[str, Any] = {}
    whys, unknown = [], [NO_COMMAND] * len(names)
    for index, step in enumerate(steps):
        record = step.record
        entries.extend(itertools.chain.from_iterable(step.state))
        if len(entries) > MAX_ENTRIES:
            raise InputError(f"a report holds up to {index:,} steps of this fleet: give fewer logs")
        numbers.append(record["step"])
        seconds.append(step.time)
        covered.append(bool(record.get("covered")))
        rewards.append((record.get("reward") or 0.0) if step.flown else math.nan)
        whys.append(record.get("why"))
        try:
            given = [_COMMANDS.get(command, NO_COMMAND) for command in record["commands"]]
        except (KeyError, TypeError):
            given = unknown
        commands.extend(given if len(given) == len(names) else unknown)
        if step.inferred and index and mission.name in PST_NAMES:  # show what was flown
            commands[-2 * len(names) : -len(names)] = array("b", step.flown or unknown)
        try:
            timing = record["timing"]
            gauges.fromlist([record["features"], *[timing[name] for name in GAUGES[1:]]])
        except (KeyError, TypeError, OverflowError):
            gauges.fromlist([math.nan] * len(GAUGES))
        if not step.flown or record.get("reasons") != last.get("reasons") or record.get("rollback"):
            events += _events(index, names, record, last)
        elif record.get("source") == FALLBACK:
            events.append(Event(index, FALLBACK, _FELL_BACK))
        last = record
    if not numbers:
        raise InputError("the logs hold no step of a mission: `ifdd-ros inspect` says why")
    if settings.control.learning == "direct":  # such a learner consults the rule now and then
        events = [event for event in events if event.text != _TOOK_OVER]
    columns = np.array(gauges).reshape(-1, len(GAUGES)).T
    columns[~((columns >= 0) & (columns < 1e15))] = math.nan
    return Flight(
        mission=mission,
        names=names,
        numbers=np.array(numbers),
        rows=np.array(entries).reshape(len(numbers), len(step.state), -1),
        commands=np.array(commands).reshape(-1, len(names)),
        covered=np.array(covered, bool),
        rewards=np.append(rewards[1:], math.nan),  # a record holds that of the step before
        seconds=None if settings.control.lockstep else np.array(seconds),
        events=events,
        whys=whys,
        gauges={name: c for name, c in zip(GAUGES, columns, strict=True) if not np.isnan(c).all()},
    )


def _events(
    index: int, names: Sequence[str], record: dict[str, Any], last: dict[str, Any]
) -> Iterable[Event]:
    source, cut = record.get("source"), record.get("cut")
    if source == FALLBACK:
        yield Event(index, FALLBACK, _FELL_BACK)
    if record.get("rollback"):
        yield Event(index, OTHER, "the operator rolled the policy back")
    elif source == "policy" and last.get("source") == "rule":
        yield Event(index, OTHER, _TOOK_OVER)
    told = []
    before = [*last.get("reasons", ()), *[None] * len(names)]
    for name, reason, earlier in zip(names, record.get("reasons", ()), before, strict=False):
        if reason != source and (reason != earlier or reason == "the guard"):
            text = "the guard changed its command" if reason == "the guard" else str(reason)
            kind = GUARD if reason in _GUARDS else OTHER
            yield Event(index, kind, text[:_MAX_TEXT], name)
        told.append(f"{name}: {reason}")
    cause = str(cut).removeprefix("interrupted: ")
    if cut and index and cause not in told and (cause != cut or cut != last.get("cut")):
        name, _, text = cause.partition(": ")
        name, text = (name, text) if name in names else ("", cause)
        text = "a new mission begins" if text == "the first step" else text
        yield Event(index, OTHER, text[:_MAX_TEXT], name)
