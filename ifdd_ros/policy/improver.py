"""The check that stands between what is learned in flight and what flies.

It runs as a process of its own at the lowest priority, so that it can never hold up a tick.
"""

import contextlib
import dataclasses
import io
import os
import subprocess
import sys
from collections.abc import Callable, Mapping

from ifdd_ros.learning.arrays import Floats, Stored
from ifdd_ros.policy import checkpoint, scoring
from ifdd_ros.policy.agent import Agent
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.frozen import Policy
from ifdd_ros.policy.scoring import Estimate
from ifdd_ros.settings import Settings
from ifdd_sim.catalogue import start_run

_PRIOR_TRIALS = 50  # the mission file's rates count for as much as this many observations
_LONGEST_STRETCH = 1.5  # steps
_STANDARD_ERRORS = 3.0  # by which a candidate must win
_REHEARSAL_SHARE = 0.25  # of a whole training run
_REHEARSAL_VISITS = 100  # × N₀: older evidence than this is discounted, so that weights can move


def count_failures(
    observed: dict[str, tuple[float, float]], trials: Mapping[str, tuple[int, int]], steps: float
) -> None:
    """Add what a stretch of `steps` showed. Cut steps count too, since faults are what cuts them.

    Over a longer gap, a part may have failed and been mended unseen.
    """
    if not 0 < steps <= _LONGEST_STRETCH:
        return
    for name, (hits, parts) in trials.items():
        old_hits, old_trials = observed.get(name, (0.0, 0.0))
        observed[name] = old_hits + hits, old_trials + steps * parts


def as_observed(settings: Settings, observed: Mapping[str, tuple[float, float]]) -> Settings:
    """The settings with the chances seen in flight."""
    rates = {
        name: (hits + _PRIOR_TRIALS * getattr(settings.mission, name))
        / (max(trials, hits) + _PRIOR_TRIALS)
        for name, (hits, trials) in observed.items()
    }
    return dataclasses.replace(settings, mission=dataclasses.replace(settings.mission, **rates))


def takes_over(candidate: Floats, flying: Floats) -> bool:
    """Whether it clearly beats what flies, by their net returns in episodes with the same luck."""
    gain = Estimate.of(candidate - flying)
    return gain.mean > _STANDARD_ERRORS * gain.std_error


def better_policy(snapshot: Checkpoint) -> Stored | None:
    """A policy that beats the one in the air, in simulation with the rates observed, if any does.

    The candidates are the online learner's weights, the rule, and the flown policy after some
    practice in that simulation.
    """
    settings = as_observed(snapshot.settings, snapshot.notes.observed)
    seed = int(snapshot.learner["counts"][0])  # fresh luck at each check
    candidates = [snapshot.learner, {}]
    if settings.control.rehearse:
        candidates.append(rehearsed(settings, snapshot.policy or snapshot.learner, seed))

    def score(stored: Stored, purpose: str, share: int) -> Floats:
        policy, episodes = Policy(settings, stored), scoring.validation_episodes(settings.mission)
        return scoring.returns(
            policy.agent, settings.mission, share * episodes, seed, purpose, policy.behaviour
        )

    best = max(candidates, key=lambda stored: float(score(stored, "heats", 1).mean()))
    if takes_over(score(best, "final", 2), score(snapshot.policy, "final", 2)):
        return Agent(settings, best).dump(learning=False) if best else {}
    return None


def rehearsed(settings: Settings, stored: Stored, seed: int) -> Stored:
    agent = Agent(settings, stored)
    visits = agent.learner.weights.visits
    visits.clip(max=_REHEARSAL_VISITS * settings.learner.n0, out=visits)
    run = start_run(settings.mission, agent.problem.blank, seed, "rehearsal")
    agent.run(run, int(_REHEARSAL_SHARE * agent.problem.steps), agent.exploring, learn=True)
    return agent.dump(learning=False)


class Improver:
    """Runs a module that calls `answer` in a child process.

    `check` blocks; `stop` ends it from any thread.
    """

    def __init__(self, module: str = __name__) -> None:
        self._module = module
        self._child: subprocess.Popen[bytes] | None = None
        self._stopped = False

    def check(self, snapshot: Checkpoint) -> Checkpoint | None:
        question = io.BytesIO()
        checkpoint.write(snapshot, question)
        pipe = subprocess.PIPE
        # Not in a session of its own: Linux would schedule that apart, whatever its priority.
        command = [sys.executable, "-m", self._module]
        self._child = child = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        with contextlib.suppress(OSError):
            os.setpriority(os.PRIO_PROCESS, child.pid, 19)
        if self._stopped:
            child.kill()
        answer, complaint = child.communicate(question.getvalue())
        if child.returncode:
            last_line = complaint.decode(errors="replace").strip().rpartition("\n")[2]
            raise ChildProcessError(last_line or f"exit code {child.returncode}")
        return checkpoint.read(io.BytesIO(answer)) if answer else None

    def stop(self) -> None:
        self._stopped = True
        if self._child:
            self._child.kill()


def answer(improve: Callable[[Checkpoint], Checkpoint | None]) -> None:
    """The child's side of `Improver.check`."""
    if found := improve(checkpoint.read(io.BytesIO(sys.stdin.buffer.read()))):
        reply = io.BytesIO()
        checkpoint.write(found, reply)
        sys.stdout.buffer.write(reply.getvalue())


def _improve(asked: Checkpoint) -> Checkpoint | None:
    found = better_policy(asked)
    return None if found is None else Checkpoint(asked.settings, {}, found)


if __name__ == "__main__":
    answer(_improve)
