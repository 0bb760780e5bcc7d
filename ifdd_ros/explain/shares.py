"""A value, or the difference of two, as shares in words.

Features overlap, so a weight alone can mislead: "at target" may be negative only because "at target
with fuel" is large. So all the features about the same subjects make one share. A subject is
an aircraft, or something else that a mission counts, such as the cameras near the target.
"""

import math
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import NamedTuple

from ifdd_ros.explain.explanation import Share
from ifdd_ros.explain.wording import Flat, Wording, listed
from ifdd_ros.learning.features.ifdd import Conjunctions
from ifdd_ros.learning.features.sets import LENGTH, MEMBERS
from ifdd_ros.learning.protocols import Representation

_START = "the starting value, the same for all commands"
_PART_OF_START = "its part of the starting value, which is the same for all commands"
_KNOCK_ON = "the others that it moves up or down in rank"
_LEARNED = "all that was learned"

Weighted = dict[int, float]  # a value for each of some features
Groups = dict[int, Weighted]  # by the subjects that they concern, a bit for each


class Side(NamedTuple):
    """One action's value, taken apart."""

    start: float
    known: dict[str, float]  # what the mission's rules give
    learned: Weighted
    state: Flat  # which the features describe
    commands: tuple[int, ...]

    @property
    def total(self) -> float:
        return self.start + sum(self.known.values()) + sum(self.learned.values())


class Leaning(NamedTuple):
    alone: bool  # all about one subject, and not a conjunction across several
    features: tuple[int, ...]
    points: float  # for the action of which they hold, over the other one


def on_one_grid(*sides: Side) -> tuple[float, list[Side]]:
    """Rounded in their last few bits, after which no sum or difference of them rounds again."""
    parts = (v for s in sides for v in (s.start, *s.known.values(), *s.learned.values()))
    grid = 4 * math.ulp(sum(map(abs, parts)))

    def snap(value: float) -> float:
        return round(value / grid) * grid

    return grid, [
        Side(
            snap(side.start),
            {words: snap(value) for words, value in side.known.items()},
            {feature: snap(value) for feature, value in side.learned.items()},
            side.state,
            side.commands,
        )
        for side in sides
    ]


class Reader:
    """Of one representation's features."""

    def __init__(self, features: Representation, wording: Wording) -> None:
        self.features, self._wording = features, wording
        self.readable = isinstance(features, Conjunctions) and wording.reads(features.encoder)
        self._conjunctions: Conjunctions = features  # type: ignore[assignment]
        self._read: dict[int, tuple[list[int], set[Hashable]]] = {}

    def words(self, features: Iterable[int], state: Flat | None = None, terse: bool = False) -> str:
        """All that these features ask. With a state in which they hold, aircraft have names."""
        return listed(list(self._phrases(features, state, terse).values()))

    def of_value(self, side: Side, grid: float) -> tuple[Share, ...]:
        shares = [Share(words, value) for words, value in side.known.items()]
        groups = self._groups(side.learned, side.state) if self.readable else {}
        if not self.readable:
            shares.append(Share(_LEARNED, sum(side.learned.values())))
        # Learning starts from an optimistic constant and works down, mostly in the features of
        # single subjects. With an equal part of that constant, these say what each is worth.
        alone = [subjects for subjects in groups if subjects.bit_count() == 1]
        rest = side.start
        for subjects, group in groups.items():
            parts = list(self._parts(group, side.state))
            if subjects in alone and side.start:
                even = round(side.start / len(alone) / grid) * grid
                parts.append(Share(_PART_OF_START, rest if subjects == alone[-1] else even))
                rest -= parts[-1].value
            shares.append(_sum(self.words(group, side.state, True), parts))
        return _ranked([*shares, Share(_START, rest)])

    def of_difference(self, one: Side, other: Side) -> tuple[Share, ...]:
        shares = [Share(self._known(*item), item[1]) for item in _known_changes(one, other)]
        if not self.readable:
            return _ranked([*shares, Share(_LEARNED, _net(one.learned, other.learned))])
        for own, others, knock_on in self._contrasts(one, other):
            parts = [*self._parts(own, one.state)]
            parts += [
                Share(f"{_shunning(-part.value)} {part.words}", -part.value, part.feature)
                for part in self._parts(others, other.state)
            ]
            alike = {f for f in own if own[f] == others.get(f)}
            parts = [part for part in parts if part.feature not in alike]
            share = _sum("", [*parts, Share(_KNOCK_ON, knock_on)])
            words = self._contrast(own, others, one, other, share.value)
            rather = list(self._phrases(others, other.state).values()) if own else []
            if len(rather) == 1 and rather[0] != words:
                words += f", rather than {self._wording.rather(rather[0])}"
            shares.append(Share(words, share.value, None, share.parts))
        return _ranked(shares)

    def strongest(self, one: Side, other: Side) -> tuple[str, float]:
        """The share of the difference that speaks most for `one`. Only it is put into words."""
        words, most = max(_known_changes(one, other), key=lambda item: item[1], default=("", 0.0))
        best = None
        for own, others, knock_on in self._contrasts(one, other) if self.readable else ():
            if (change := _net(own, others) + knock_on) > most:
                best, most = (own, others), change
        return self._contrast(*best, one, other, most) if best else self._known(words, most), most

    def leanings(self, one: Side, other: Side) -> Iterator[Leaning]:
        for own, others, knock_on in self._contrasts(one, other):
            if len(self._read[min(own or others)][1]) > 1:
                yield from (Leaning(False, (f,), value) for f, value in (own | others).items())
            else:
                change = _net(own, others) + knock_on
                sides = (own, change), (others, -change)
                yield from (Leaning(True, tuple(side), points) for side, points in sides if side)

    def _contrasts(self, one: Side, other: Side) -> Iterator[tuple[Weighted, Weighted, float]]:
        """For each set of subjects, its features on each side, less those that cancel.

        An aircraft that enters or leaves a zone shifts the ranks of those in it. That is its doing,
        and comes third.
        """
        own, others = one.learned, other.learned
        if one.state is other.state:  # the papers' form: the same features, with other weights
            own, others = {f: value - others[f] for f, value in own.items()}, {}
        else:
            # An initial feature stays, since its role may pass from one aircraft to another.
            first = self._conjunctions.encoder.size
            own = {f: v for f, v in own.items() if f < first or f not in other.learned}
            others = {f: v for f, v in others.items() if f < first or f not in one.learned}
        left, right = self._groups(own, one.state), self._groups(others, other.state)
        pairs = list(enumerate(zip(one.commands, other.commands, strict=True)))
        mover, knock_on = next((1 << uav for uav, (a, b) in pairs if a != b), 0), 0.0
        if mover in left and mover in right:
            still = [1 << uav for uav, (a, b) in pairs if a == b]
            knock_on = sum(_net(left.pop(key, {}), right.pop(key, {})) for key in still)
        for key in left | right:
            yield left.get(key, {}), right.get(key, {}), knock_on if key == mover else 0.0

    def _contrast(self, own: Weighted, others: Weighted, one: Side, other: Side, by: float) -> str:
        words = self.words(own or others, one.state if own else other.state, True)
        return words if own else f"{_shunning(by)} {words}"

    def _known(self, words: str, change: float) -> str:
        if words in (self._wording.cost, self._wording.toll):
            return f"{'less' if change > 0 else 'more'} {words}"
        return words if change > 0 else f"gives up {words}"

    def _groups(self, learned: Weighted, state: Flat) -> Groups:
        roles = [(self._read.get(feature) or self._look_up(feature))[1] for feature in learned]
        holders = self._wording.holders(self._conjunctions.encoder, state)
        groups: Groups = defaultdict(dict)
        for (feature, value), own in zip(learned.items(), roles, strict=True):
            subjects = 0
            for role in own:
                subjects |= 1 << holders[role]
            groups[subjects][feature] = value
        return groups

    def _look_up(self, feature: int) -> tuple[list[int], set[Hashable]]:
        """Its members, and their roles."""
        row, encoder = self._conjunctions.sets.rows[feature].tolist(), self._conjunctions.encoder
        members = row[MEMBERS : MEMBERS + row[LENGTH]]
        self._read[feature] = members, {self._wording.role(encoder, m) for m in members}
        return self._read[feature]

    def _phrases(
        self, features: Iterable[int], state: Flat | None, terse: bool = True
    ) -> dict[Hashable, str]:
        members = {m for f in features for m in (self._read.get(f) or self._look_up(f))[0]}
        return self._wording.phrases(self._conjunctions.encoder, sorted(members), state, terse)

    def _parts(self, group: Weighted, state: Flat) -> Iterator[Share]:
        return (Share(self.words([f], state), value, f) for f, value in group.items())


def _known_changes(one: Side, other: Side) -> list[tuple[str, float]]:
    return [(words, value - other.known[words]) for words, value in one.known.items()]


def _net(own: Weighted, others: Weighted) -> float:
    return sum(own.values()) - sum(others.values())


def _shunning(change: float) -> str:
    return "avoids" if change > 0 else "gives up"


def _sum(words: str, parts: list[Share]) -> Share:
    return Share(words, sum(part.value for part in parts), None, _ranked(parts))


def _ranked(shares: Iterable[Share]) -> tuple[Share, ...]:
    return tuple(sorted((share for share in shares if share.value), key=lambda s: -abs(s.value)))
