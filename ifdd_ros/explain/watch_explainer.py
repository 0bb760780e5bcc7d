"""Why a watch's policy makes a choice: each option's worth, in seconds of cover."""

import dataclasses
import textwrap
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, cast

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.explain import typed
from ifdd_ros.explain.explanation import Share, added_up
from ifdd_ros.explain.watch_words import WatchWords, duration, listing
from ifdd_ros.learning.arrays import Floats, State, ints
from ifdd_ros.learning.features.graded import Graded
from ifdd_ros.learning.features.sets import LENGTH, MEMBERS
from ifdd_ros.learning.protocols import Phi
from ifdd_ros.missions.watch import orders
from ifdd_ros.missions.watch.state import NEVER
from ifdd_ros.policy.watch_policy import WatchAgent

_PROMISE = "the cover that is booked"
_SHOWN_OPTIONS = 4
_WIDTH = 100


@dataclass(frozen=True)
class Choice:
    """`difference` adds up to `margin_seconds`. The stopwatch weighs nothing, and has neither."""

    aircraft: str
    words: str
    others: tuple[Share, ...] = ()  # each other option, and by how many seconds it is better
    next_best_words: str | None = None
    margin_seconds: float | None = None
    difference: tuple[Share, ...] = ()

    def lines(self, in_full: bool, other: str) -> Iterator[str]:
        yield f"{self.words}."
        for option in self.others[: None if in_full else _SHOWN_OPTIONS]:
            yield f"    {option.value:>+8,.0f} s  if {option.words}"
        if self.margin_seconds is not None:
            yield f"  {other}: {self.next_best_words}."
            yield "  What this choice brings beside that one, in seconds:"
            yield from added_up(self.difference, in_full, "margin")


@dataclass(frozen=True)
class WatchExplanation:
    summary: str
    choices: tuple[Choice, ...]
    source: str  # policy or stopwatch

    def to_dict(self) -> dict[str, Any]:
        return dataclasses.asdict(self)

    def __str__(self) -> str:
        return self.text()

    def text(self, in_full: bool = False, other: str = "Next best") -> str:
        weighed = ["\n".join(one.lines(in_full, other)) for one in self.choices if one.others]
        note = "Seconds are of cover on every post, as the policy estimates it."
        if self.source == "stopwatch":
            note = "The stopwatch made these choices. It weighs nothing, so it has no margin."
        opening = textwrap.fill(f"{self.summary}.", _WIDTH)
        return "\n\n".join([opening, *weighed, *([note] if self.choices else [])])


class _Weighed(NamedTuple):
    action: int
    words: str
    readings: Floats
    shares: dict[int, float]  # by reading, then by conjunction; -1 is the promise

    @property
    def value(self) -> float:
        return sum(self.shares.values())


class WatchExplainer:
    """It runs uncompiled, on the agent's scratch arrays."""

    def __init__(self, agent: WatchAgent, words: WatchWords, wall: float | None = None) -> None:
        """With `wall`, the seconds since 1970, times are given by the local clock."""
        self._agent, self._words, self._features = agent, words, cast(Graded, agent.features)
        self._variables, self._wall = agent.problem.variables, wall

    def explain(
        self,
        made: Sequence[tuple[State, int]],
        end: State,
        by_policy: bool,
        instead: Mapping[str, str] | None = None,
    ) -> WatchExplanation:
        """Of choices that were `made` in turn, each a state and an action, and led to `end`."""
        names, choices = self._words.aircraft, []
        asked = {
            names[typed.pick(name, names, "aircraft of this fleet")]: aim
            for name, aim in (instead or {}).items()
        }
        for state, action in made:
            name = names[orders.parts_of(action)[0]]
            if by_policy:
                choices.append(self._choice(state, action, asked.pop(name, None)))
            else:
                choices.append(Choice(name, self._weigh(state, action).words))
        if asked:
            cause = "has nothing to choose now" if by_policy else "follows the stopwatch"
            raise InputError(f"--instead: {next(iter(asked))} {cause}")
        said = [one.words for one in choices] or ["Nobody has a new choice to make"]
        summary = "; ".join(filter(None, [*said, self._words.waiting(end)]))
        return WatchExplanation(summary, tuple(choices), "policy" if by_policy else "stopwatch")

    def _choice(self, state: State, action: int, instead: str | None) -> Choice:
        """`instead` is a post, `home` or `wait`, to weigh in place of the next best."""
        allowed = ints(self._agent.problem.options + 1)
        count = orders.options(self._agent.task.site, state, allowed)
        own = self._weigh(state, action)
        rivals = (self._weigh(state, one) for one in allowed[:count].tolist() if one != action)
        others = sorted(rivals, key=lambda one: -one.value)
        name = self._words.aircraft[orders.parts_of(action)[0]]
        shown = tuple(Share(one.words, one.value - own.value) for one in others)
        if instead is not None:
            others = self._matching(others, name, instead)
        if not others:
            return Choice(name, own.words)
        difference = tuple(self._difference(own, others[0]))
        return Choice(
            name, own.words, shown, others[0].words, own.value - others[0].value, difference
        )

    def _matching(self, others: Sequence[_Weighed], name: str, instead: str) -> list[_Weighed]:
        aims = [*self._words.posts, "home", "wait"]
        wanted = typed.pick(instead, aims, "post, and not home or wait")

        def aim(action: int) -> int | None:
            _, post, verb = orders.parts_of(action)
            plain = {orders.GO_HOME: len(aims) - 2, orders.WAIT: len(aims) - 1}
            return post if verb <= orders.AT_ONCE else plain.get(verb)

        if matching := [one for one in others if aim(one.action) == wanted]:
            return matching
        raise InputError(
            f"--instead {name}={instead}: that is no other option: it is what {name} does, or the "
            "guard rules it out, or it would add no time on the post"
        )

    def _weigh(self, state: State, action: int) -> _Weighed:
        task, features, after = self._agent.task, self._features, state.copy()
        phi, theta = Phi.empty(features.most_active + 1), self._agent.learner.weights.theta
        task.foresee(state, action, after)
        features.activate(after, phi)
        shares: Counter[int] = Counter()
        shares[-1] = task.promise(after)  # type: ignore[assignment]
        for feature, share in zip(phi.ids[: phi.length[0]].tolist(), phi.values, strict=False):
            reading = int(np.searchsorted(features.first_ids, feature, "right")) - 1
            if reading >= 0:  # single bins, which come first, have no weight
                key = reading if reading < len(self._variables) else feature
                shares[key] += float(theta[feature, 0] * share)  # type: ignore[assignment]
        words = self._words.choice(after, action, self._wall)
        return _Weighed(action, words, features.readings.copy(), dict(shares))

    def _difference(self, own: _Weighed, other: _Weighed) -> list[Share]:
        shares = []
        for key in own.shares.keys() | other.shares.keys():
            if seconds := own.shares.get(key, 0.0) - other.shares.get(key, 0.0):
                if key < 0:
                    words = _PROMISE
                elif key < len(self._variables):
                    name = self._variables[key].name
                    words = _contrast(name, own.readings[key], other.readings[key])
                else:
                    words = ("" if key in own.shares else "avoids this: ") + self.conjunction(key)
                shares.append(Share(words, seconds, key if key >= len(self._variables) else None))
        return sorted(shares, key=lambda share: (-abs(share.value), share.words))

    def conjunction(self, feature: int) -> str:
        """A discovered feature, in words."""
        row = self._features.conjunctions.sets.rows[feature]
        firsts = np.cumsum([0, *(one.bins for one in self._variables)])
        phrases = []
        for member in row[MEMBERS : MEMBERS + row[LENGTH]]:
            reading = int(np.searchsorted(firsts, member, "right")) - 1
            one, index = self._variables[reading], member - firsts[reading]
            edges = np.linspace(one.low, one.high, one.bins + 1)
            unit = 60 if edges[1] - edges[0] > 120 else 1  # rough, where the bins are wide
            low, high = unit * np.round(edges[index:][:2] / unit)
            near, far = map(_time, sorted((abs(low), abs(high))))
            span = f"under {far}" if low * high == 0 else f"{near} to {far}"
            endless = index == one.bins - 1 or (index == 0 and low < 0)
            phrases.append(f"{_signed(one.name, low)} {f'over {near}' if endless else span}")
        return listing(phrases)


def _signed(name: str, seconds: float) -> str:
    """The start of a sentence that the size of this reading completes."""
    if seconds >= 0:
        return name
    return name.replace(" is late by", " is early by").replace(" outlasts ", " falls short of ")


def _contrast(name: str, own: float, other: float) -> str:
    first, second = _signed(name, own), _signed(name, other)
    rather = "not" if first == second else f"where else {second}"
    return f"{first} {_time(own)}, {rather} {_time(other)}"


def _time(seconds: float) -> str:
    return duration(abs(seconds)) if seconds < NEVER / 2 else "ever"
