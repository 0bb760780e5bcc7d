"""The one loop: a learner in a world, for training and for scoring alike."""

from typing import NamedTuple

import numpy as np

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import Floats, Ints, State, copy_first, ints
from ifdd_ros.learning.protocols import NONE, World
from ifdd_ros.learning.step import EPISODES, Behaviour, Learner, step

AGE, TERMINALS, PENDING = range(3)
GOES_ON, TRUNCATED, TERMINAL = range(3)


class Run(NamedTuple):
    """A world and where it stands."""

    world: World
    cap: int  # steps an episode, or its length by the clock
    state: State
    rng: Ints
    counts: Ints  # [the AGE of this episode, TERMINALS reached so far, the PENDING action]
    clock: int = NONE  # the entry of the state that holds the time, if steps differ in length


class Trace(NamedTuple):
    """The first steps of a call to `loop`, as many as it has rows."""

    states: State  # before the step
    actions: Ints
    rewards: Floats
    tolls: Floats  # what the learner takes off them
    ends: Ints  # GOES_ON, TRUNCATED or TERMINAL

    @staticmethod
    def empty(steps: int, state: State) -> "Trace":
        states = np.zeros((steps, len(state)), state.dtype)
        return Trace(states, ints(steps), np.zeros(steps), np.zeros(steps), ints(steps))

    def net_return(self) -> float:
        """What policies are chosen by: the return, less what real flight would lose of it."""
        return float(self.rewards.sum() - self.tolls.sum())

    def part(self, start: int, end: int | None = None) -> "Trace":
        return Trace._make(column[start:end] for column in self)


@inlined
def play(run: Run, action: int) -> tuple[float, int]:
    """One step of the world: its reward, and whether the episode ends."""
    reward, terminal = run.world.advance(run.state, action, run.rng)
    run.counts[AGE] += 1
    run.counts[TERMINALS] += terminal
    return reward, TERMINAL if terminal else TRUNCATED if _time(run) >= run.cap else GOES_ON


@inlined
def _time(run: Run) -> float:
    return float(run.counts[AGE]) if run.clock == NONE else float(run.state[run.clock])


@inlined
def restart(run: Run) -> None:
    run.world.begin(run.state, run.rng)
    run.counts[AGE], run.counts[PENDING] = 0, NONE


def loop(
    learner: Learner, behaviour: Behaviour, run: Run, learn: bool, steps: int, trace: Trace
) -> None:
    """Take `steps` steps. `step` is called in one place, so that it is compiled in just once."""
    i = 0
    while i < steps:
        action, reward, end = run.counts[PENDING], 0.0, GOES_ON
        began = _time(run)
        if action != NONE:  # else an episode starts, and there is only a choice to make
            if i < len(trace.actions):
                copy_first(len(run.state), run.state, trace.states[i])
            reward, end = play(run, action)
            if i < len(trace.actions):
                trace.actions[i], trace.rewards[i], trace.ends[i] = action, reward, end
                trace.tolls[i] = learner.phi.toll[0]
            i += 1
        taken, duration = action if learn else NONE, _time(run) - began
        run.counts[PENDING] = step(
            learner, behaviour, taken, reward, duration, run.state, end == TERMINAL
        )
        if end != GOES_ON:
            restart(run)
            learner.counts[EPISODES] += learn
