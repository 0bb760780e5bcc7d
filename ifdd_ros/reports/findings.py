"""What is worth telling of a flight: its gaps, its aircraft, its events and its features."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

import numpy as np

from ifdd_ros.explain.explainer import Explainer
from ifdd_ros.explain.wording import listed
from ifdd_ros.learning.arrays import Ints, State
from ifdd_ros.missions.pst.rules import ABSENT, CAMERA, MOTOR, REFUEL, RELAY
from ifdd_ros.reports.flight import GUARD, Flight


class Gaps(NamedTuple):
    starts: Ints
    lengths: Ints

    @staticmethod
    def of(flight: Flight) -> "Gaps":
        edges = np.flatnonzero(np.diff(flight.covered, prepend=True, append=True))
        return Gaps(edges[::2], edges[1::2] - edges[::2])

    def longest(self, count: int) -> list[tuple[int, int]]:
        order = np.argsort(-self.lengths, kind="stable")[:count]
        return list(zip(self.starts[order].tolist(), self.lengths[order].tolist(), strict=True))


def lacking(flight: Flight, index: int) -> str:
    """Why the target was not covered in this step."""
    if not flight.is_pst:
        return "the relay was out of range"
    zones, names = flight.zones[index], flight.mission.zone_names
    target = len(names) - 1
    empty = [names[zone] for zone in range(target, REFUEL, -1) if zone not in zones]
    causes = [f"nobody at {listed(empty).replace(' and ', ' or ')}"] if empty else []
    if target in zones and not flight.rows[index, zones == target, CAMERA].any():
        causes.insert(0, "the camera at target had failed")
    return ", and ".join(causes) or "the relay did not stay, or its motor had failed"


class Record(NamedTuple):
    """One aircraft's."""

    name: str
    out_there: float  # the share of the steps
    on_target: float
    unavailable: float
    motor_failures: int
    camera_failures: int
    sent_home: int
    least_spare: int | None


def records(flight: Flight) -> list[Record]:
    def onsets(flags: State) -> list[int]:
        heard = (flags[present[:, i], i].astype(int) for i in range(len(flight.names)))
        return [int((np.diff(one, prepend=0) > 0).sum()) for one in heard]

    zones, spare = flight.zones, flight.spare_fuel
    present = zones != ABSENT
    least = [spare[present[:, i], i] for i in range(len(flight.names))]
    columns = (
        flight.names,
        (zones >= (RELAY if flight.is_pst else 1)).mean(0).tolist(),
        (zones == len(flight.mission.zone_names) - 1).mean(0).tolist(),
        (zones == ABSENT).mean(0).tolist(),
        onsets(flight.failed(MOTOR)),
        onsets(flight.failed(CAMERA)),
        onsets(flight.sent_home),
        [int(one.min()) if len(one) else None for one in least],
    )
    return [Record(*row) for row in zip(*columns, strict=True)]


class Tally(NamedTuple):
    kind: str
    text: str
    times: int
    first: int  # its step


def tallies(flight: Flight) -> list[Tally]:
    """Events of one wording together; fallbacks first, then the guard's, then by how many."""
    counts: Counter[tuple[str, str]] = Counter()
    first: dict[tuple[str, str], int] = {}
    for event in flight.events:
        counts[event.kind, event.text] += 1
        first.setdefault((event.kind, event.text), event.index)
    found = [Tally(*key, count, int(flight.numbers[first[key]])) for key, count in counts.items()]
    if sent := sum(record.sent_home for record in records(flight)):
        step = int(flight.numbers[flight.sent_home.any(1).argmax()])
        found.append(Tally(GUARD, "sent home with just the fuel to get there", sent, step))
    return sorted(found, key=lambda tally: (tally.kind, -tally.times))


class Influence(NamedTuple):
    words: str
    lean: float  # its mean part in the margin, when it describes where the commands lead
    share: float  # of the decisions, in which it set the commands apart from the next best
    sway: float  # the size of its part, as a mean over all the decisions


def influences(
    explainer: Explainer, states: Sequence[State], count: int
) -> dict[str, list[Influence]]:
    """The features that most moved the margin over the next best commands, under two titles."""
    leans: dict[tuple[bool, tuple[int, ...]], list[float]] = defaultdict(list)
    for state in states:
        for alone, features, lean in explainer.leanings(state, explainer.agent.step(state)):
            leans[alone, features].append(lean)
    worded: dict[tuple[bool, str], list[float]] = defaultdict(list)
    for (alone, features), found in leans.items():
        worded[alone, explainer.reader.words(features)] += found
    tables: dict[str, list[Influence]] = {}
    for alone, title in ((True, "One thing at a time"), (False, "Conjunctions that it discovered")):
        rows = [
            Influence(
                words, fmean(found), len(found) / len(states), sum(map(abs, found)) / len(states)
            )
            for (kind, words), found in worded.items()
            if kind == alone
        ]
        if rows := [row for row in rows if round(row.sway, 2)]:
            tables[title] = sorted(rows, key=lambda row: -row.sway)[:count]
    return tables
