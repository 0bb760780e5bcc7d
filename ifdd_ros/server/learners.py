"""The two learners as the server needs them: a game's, and a watch's."""

import contextlib
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from ifdd_ros.errors import InputError
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.goals import Decision
from ifdd_ros.fleet.policies import POLICY_FILE
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.online import OnlineLearner, Status
from ifdd_ros.server.clock import Clock
from ifdd_ros.server.step_words import StepWords


class Shelf:
    """Each policy that takes over is kept in the recording, so that `explain` finds what flew."""

    def __init__(self, bag: Path | None) -> None:
        self._bag, self._writer = bag, ThreadPoolExecutor(1, "policies")

    def keep(self, name: str, policy: Checkpoint) -> None:
        if self._bag:
            self._writer.submit(self._write, policy, self._bag / name)

    @staticmethod
    def _write(policy: Checkpoint, path: Path) -> None:
        with contextlib.suppress(InputError, OSError):  # the recorder reports a full disk
            checkpoint.save(policy, path)

    def close(self) -> None:
        self._writer.shutdown()


class Learner(Protocol):
    def words(self, decision: Decision) -> dict[str, Any]:
        """The keys that it adds to a decision's record, once the commands have left."""

    def tend(self) -> None:
        """Once a second, between ticks."""

    def journal(self) -> list[dict[str, Any]]:
        """What has been asked of it since the last call, where the decisions do not show that."""

    def checkpoint(self) -> Checkpoint: ...
    def rollback(self) -> bool: ...
    def status(self) -> Status: ...
    def close(self) -> None: ...


def learner_for(fleet: Fleet, start: Checkpoint | None, clock: Clock, shelf: Shelf) -> Learner:
    """It becomes the fleet's decider."""
    kind = WatchLearner if fleet.site.settings.posts else GameLearner
    return kind(fleet, start, clock, shelf)


class GameLearner:
    def __init__(self, fleet: Fleet, start: Checkpoint | None, clock: Clock, shelf: Shelf) -> None:
        settings = fleet.site.settings
        self._decider = fleet.mission.decider = decider = OnlineLearner(settings, start)
        if clock.steady and settings.control.learning != "off":
            decider.agent.commit_memory()
        self._step_words, self._flyer = StepWords(fleet, decider), decider.flyer
        self._tally, self._shelf = fleet.tally, shelf
        if start:
            shelf.keep("start.npz", decider.snapshot())

    def words(self, decision: Decision) -> dict[str, Any]:
        if (flyer := self._decider.flyer) is not self._flyer:
            self._flyer = flyer
            self._keep(decision.step, flyer.stored if flyer else {})
        return self._step_words.on(decision)

    def _keep(self, step: int, policy: Any) -> None:
        self._shelf.keep(
            POLICY_FILE.format(step=step), Checkpoint(self._decider.settings, {}, policy)
        )

    def tend(self) -> None:
        pass  # it tends its own checks as it decides

    def journal(self) -> list[dict[str, Any]]:
        return []

    def checkpoint(self) -> Checkpoint:
        return self._decider.snapshot()

    def rollback(self) -> bool:
        return self._decider.rollback()

    def status(self) -> Status:
        return self._decider.status()

    def close(self) -> None:
        if self._flyer is None and self._tally.steps:  # the learner flew: keep where it got to
            self._keep(self._tally.steps, self._decider.agent.dump(learning=False))
        self._decider.close()


class WatchLearner:
    def __init__(self, fleet: Fleet, start: Checkpoint | None, clock: Clock, shelf: Shelf) -> None:
        from ifdd_ros.fleet.journal import Journal
        from ifdd_ros.policy.dispatcher import Dispatcher

        settings = fleet.site.settings
        self._dispatcher = Dispatcher(settings, start)  # which is saved, even once it has failed
        if clock.steady and settings.control.learning != "off":
            self._dispatcher.commit_memory()
        self._journal = fleet.mission.decider = Journal(self._dispatcher, clock.epoch)
        self._fleet, self._shelf = fleet, shelf
        if start:
            shelf.keep("start.npz", start)

    def words(self, decision: Decision) -> dict[str, Any]:
        return {"features": self.status().features}

    def tend(self) -> None:
        journal, fleet = self._journal, self._fleet
        if trained := journal.dispatcher.poll():
            name = POLICY_FILE.format(step=fleet.tally.steps)
            self._shelf.keep(name, trained)
            journal.adopt(trained, name)
            fleet.mission.restart()
            fleet.say(False, f"retrained for the watch as it is now: {self.status().check}")

    def journal(self) -> list[dict[str, Any]]:
        entries = self._journal.entries
        return [entries.popleft() for _ in range(len(entries))]

    def checkpoint(self) -> Checkpoint:
        return self._dispatcher.checkpoint()

    def rollback(self) -> bool:
        return self._journal.rollback()

    def status(self) -> Status:
        status: Status = self._journal.dispatcher.status()
        return status

    def close(self) -> None:
        self._journal.dispatcher.close()
