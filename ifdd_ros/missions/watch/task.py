"""A watch as the learner sees it. Rewards are seconds of full cover."""

import math
from typing import NamedTuple

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import Floats, Ints, State, copy_first, ints
from ifdd_ros.learning.problem import Problem
from ifdd_ros.missions.watch import baseline, features, orders, rules
from ifdd_ros.missions.watch.site import Site
from ifdd_ros.missions.watch.state import ARRIVE, NOW, POST, UNTIL, row, shelf_start, will_serve
from ifdd_ros.settings import Settings
from ifdd_ros.settings.learner import LearnerSettings

_HORIZON = 8  # sorties
# A step's work grows with the options times the readings. Large sites get fewer steps. A lone post
# gets twice as many: they are cheap, and the worth of a spare aloft takes long to find.
_MOST_STEPS, _WORK = 600_000, 300_000_000


class WatchTask(NamedTuple):
    turns: int
    site: Site
    horizon: float  # seconds in which the discount falls to 1/e
    stopwatch: Floats
    times: Floats  # scratch: when each booking starts and ends, in rising order
    changes: Ints  # scratch: for each of those, 1 + the post; negative for an end
    present: Ints  # scratch: aircraft on each post

    def options(self, state: State, incumbent: int, turn: int, out: Ints) -> int:
        return orders.options(self.site, state, out)

    def effort(self, state: State, action: int) -> int:
        return orders.parts_of(action)[2]

    def suggest(self, state: State) -> int:
        return orders.by_stopwatch(self.site, self.stopwatch, state)

    def foresee(self, state: State, action: int, after: State) -> float:
        # No forecast reaches further along the shelf than one pack for each aircraft.
        aircraft = len(self.site.drain)
        copy_first(min(len(state), shelf_start(aircraft) + aircraft), state, after)
        orders.obey(self.site, self.stopwatch, after, action)
        return 0.0

    def toll(self, state: State, action: int) -> float:
        return 0.0

    def promise(self, after: State) -> float:
        return _promise(self, after)


@kernel
def _promise(task: WatchTask, state: State) -> float:
    """The discounted cover that the bookings give, if nothing fails."""
    site, count = task.site, 0
    for i in range(len(site.drain)):
        one = row(i)
        if will_serve(state, one):
            _insert(
                task, count, max(0.0, state[one + ARRIVE] - state[NOW]), int(state[one + POST]) + 1
            )
            _insert(task, count + 1, state[one + UNTIL] - state[NOW], -int(state[one + POST]) - 1)
            count += 2
    total, worth, manned = 0.0, 0.0, 0
    for k in range(count):
        post = abs(task.changes[k]) - 1
        task.present[post] += 1 if task.changes[k] > 0 else -1
        if (task.present[post] > 0) != bool(manned >> post & 1):
            manned ^= 1 << post
            before, worth = worth, rules.worth_watched(site, manned)
            total += (worth - before) * math.exp(-task.times[k] / task.horizon)
    return total * task.horizon


@inlined
def _insert(task: WatchTask, count: int, time: float, change: int) -> None:
    while count > 0 and task.times[count - 1] > time:
        task.times[count], task.changes[count] = task.times[count - 1], task.changes[count - 1]
        count -= 1
    task.times[count], task.changes[count] = time, change


def describe(settings: Settings, site: Site | None = None) -> Problem:
    """With the first stopwatch of the grid; tuning overwrites it."""
    _require_usable(settings.learner)
    site, posts = site or Site.of(settings), list(settings.posts)
    gamma = settings.learner.gamma or math.exp(-1 / (_HORIZON * site.sortie))
    stopwatch, stints = next(baseline.stopwatches(site, settings)), 2 * len(site.drain)
    scratch = np.zeros(stints), ints(stints), ints(len(posts))
    variables = features.variables(site, posts, [one.name for one in settings.aircraft])
    steps = min(_MOST_STEPS, _WORK // ((3 * len(posts) + 2) * len(variables)))
    return Problem(
        task=WatchTask(1, site, -1 / math.log(gamma), stopwatch, *scratch),
        variables=variables,
        blank=rules.blank_state(site),
        actions=orders.ACTIONS,
        options=orders.most_options(site),
        gamma=gamma,
        steps=steps * (2 if len(posts) == 1 else 1),
        foreseeable=True,
        meter=features.Outlook.of(site),
        best_reward=1.0,
    )


def _require_usable(learner: LearnerSettings) -> None:
    if learner.features not in ("ifdd_plus", "ifdd", "fixed"):
        raise InputError("learner.features: a watch takes ifdd_plus, ifdd or fixed")
    if learner.rule == "td":
        raise InputError("learner.rule: td only predicts, and a watch must choose")
    if learner.gamma in (0, 1):
        raise InputError("learner.gamma: on a watch it is a second's discount, between 0 and 1")
    for key, needed in (("guard", True), ("afterstates", True), ("sparsify", False)):
        if getattr(learner, key) != needed:
            raise InputError(f"learner.{key}: a watch needs {str(needed).lower()}")
