"""Persistent Search and Track, as the simulator plays it."""

import random
from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ifdd_ros.missions.pst.rules import BASE, LOITER, REFUEL
from ifdd_ros.settings.mission import MissionSettings
from ifdd_sim.craft import Craft
from ifdd_sim.telemetry import Message

if TYPE_CHECKING:
    from ifdd_ros.missions.pst.rows import PstRows
    from ifdd_sim.episodes import Episodes


class PstPlay:
    pads = (BASE, REFUEL)
    home = REFUEL

    def __init__(self, mission: MissionSettings, seed: int, service: float) -> None:
        self.topics: dict[str, str] = {}
        self._mission, self._seed, self._service = mission, seed, service
        self._random = random.Random(f"parts {seed}")
        self._target = len(mission.zone_names) - 1
        self._relays = set(range(REFUEL + 1, self._target))

    def news(self) -> list[Message]:
        return []

    def status(self) -> dict[str, Any]:
        return {}

    def tend(self, fleet: Sequence[Craft], steps: float) -> None:
        motor_holds = (1 - self._mission.motor_failure) ** steps
        camera_holds = (1 - self._mission.camera_failure) ** steps
        for craft in fleet:
            craft.motor_ok &= self._random.random() < motor_holds
            craft.camera_ok &= self._random.random() < camera_holds
            if craft.zone == BASE and craft.parked >= self._service:
                craft.motor_ok = craft.camera_ok = True

    def reward(self, fleet: Sequence[Craft]) -> float:
        any_motor = self._mission.rules == "reference"
        if not self._relays <= {craft.zone for craft in fleet if any_motor or craft.motor_ok}:
            return 0.0
        cameras = sum(craft.zone == self._target and craft.camera_ok for craft in fleet)
        return self._mission.cover_reward * min(cameras, self._mission.cameras)

    @cached_property
    def _lockstep(self) -> "tuple[Episodes, PstRows]":
        """Built on first use, so that continuous flight never waits for the compiler."""
        from ifdd_ros.missions.pst.rows import PstRows
        from ifdd_sim.episodes import Episodes

        return Episodes(self._mission, self._seed), PstRows(self._mission)

    def show(self, fleet: Sequence[Craft]) -> list[int]:
        rows = self._lockstep[0].rows.tolist()
        for craft, (zone, _, motor, camera) in zip(fleet, rows, strict=True):
            craft.zone, craft.body.airborne = zone, zone not in self.pads
            craft.motor_ok, craft.camera_ok = bool(motor), bool(camera)
        return [row[1] for row in rows]

    def step(self, goals: Sequence[int], low: Sequence[bool]) -> tuple[float, bool, bool, bool]:
        episodes, rules = self._lockstep
        covered, zones = rules.covered(episodes.rows), episodes.rows[:, 0].tolist()
        moves = (max(-1, min(1, goal - zone)) for goal, zone in zip(goals, zones, strict=True))
        reward, crashed, truncated = episodes.step(tuple(LOITER + move for move in moves))
        return reward, covered, crashed, crashed or truncated

    def restart(self) -> None:
        self._lockstep[0].reset()
