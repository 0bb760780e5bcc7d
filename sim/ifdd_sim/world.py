"""A simulated fleet: in continuous flight, or in the mission's own steps."""

import math
import random
from collections import deque
from collections.abc import Sequence
from typing import Any

from ifdd_ros.airspace import Airspace
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_sim import kit
from ifdd_sim.craft import Craft, Roughness
from ifdd_sim.faults import Faults
from ifdd_sim.ground import SERVICE_STEPS, Ground
from ifdd_sim.plays import play
from ifdd_sim.telemetry import Message, Telemetry, stamp
from ifdd_sim.truth import Truth

_RECENT = 100  # steps of history in the status


class Steps:
    """A mission of zones and steps, and its score."""

    def __init__(self, settings: Settings, air: Airspace, fleet: Sequence[Craft], seed: int):
        self.play = play(settings.mission, seed, SERVICE_STEPS * settings.control.step_seconds)
        self.places = [air.places[name] for name in settings.mission.zone_names]
        self.count = self.total_reward = 0.0
        self._settings, self._fleet = settings, fleet
        self._units = [kit.fuel_unit(settings, one) for one in settings.aircraft]
        self._reserves = [one.sources().battery.reserve for one in settings.aircraft]
        self._charges = [1.0] * len(fleet)
        self._recent: deque[tuple[bool, list[int | None]]] = deque(maxlen=_RECENT)
        for craft in fleet:
            craft.zone = self.play.pads[0]

    def fuel(self, index: int) -> float:
        return (self._fleet[index].pack.charge - self._reserves[index]) / self._units[index]

    def set_fuel(self, index: int, fuel: float) -> None:
        self._fleet[index].pack.charge = min(1.0, self._reserves[index] + fuel * self._units[index])

    def advance(self, seconds: float) -> None:
        mission, steps = self._settings.mission, seconds / self._settings.control.step_seconds
        for index, craft in enumerate(self._fleet):
            craft.zone = self._locate(craft.body.position, craft.zone)
            if (burnt := self._charges[index] - craft.pack.charge) > 0:
                self.total_reward -= mission.fuel_cost * burnt / self._units[index]
                self.total_reward -= mission.crash_cost * craft.dry
            self._charges[index] = craft.pack.charge
        self.play.tend(self._fleet, steps)
        earning = self.play.reward([craft for craft in self._fleet if not craft.fallen])
        self.total_reward += steps * earning
        if math.floor(self.count + steps) > self.count:
            self.remember(earning > 0)
        self.count += steps

    def remember(self, covered: bool) -> None:
        self._recent.append((covered, [craft.zone for craft in self._fleet]))

    def nearest(self, point: Point) -> int:
        distances = [math.dist(point[:2], place.centre[:2]) for place in self.places]
        return distances.index(min(distances))

    def status(self) -> dict[str, Any]:
        own = {"total_reward": self.total_reward, "recent": list(self._recent)}
        return own | self.play.status()

    def describe(self, index: int) -> dict[str, Any]:
        mission, zone = self._settings.mission, self._fleet[index].zone
        return {
            "zone": None if zone is None else mission.zone_names[zone],
            "fuel": max(0, min(mission.fuel, math.floor(self.fuel(index)))),
        }

    def _locate(self, point: Point, last: int | None) -> int | None:
        for zone in (last or 0, *range(len(self.places))):
            centre, radius = self.places[zone]
            if math.hypot(point[0] - centre[0], point[1] - centre[1]) <= radius:
                return zone
        return None


class Failures:
    """On a watch, a motor or a camera fails by the flight hour."""

    def __init__(self, settings: Settings, fleet: Sequence[Craft], seed: int) -> None:
        self._rate = 1 / (3600 * settings.mission.hours_between_failures)
        self._fleet, self._aircraft = fleet, settings.aircraft
        self._parts = random.Random(f"parts {seed}")
        self.count = 0
        self.draw_from([random.Random(f"failures {craft.name} {seed}") for craft in fleet])

    def draw_from(self, randoms: Sequence[random.Random]) -> None:
        """Each aircraft's lifetimes."""
        self._randoms = randoms
        self._left = [one.expovariate(self._rate) for one in randoms]  # seconds of flight

    def advance(self, seconds: float) -> None:
        for index, craft in enumerate(self._fleet):
            if craft.body.airborne and craft.motor_ok and craft.camera_ok:
                self._left[index] -= seconds
                if self._left[index] <= 0:
                    self._left[index] = self._randoms[index].expovariate(self._rate)
                    self.count += 1
                    if self._parts.random() < 0.5 and self._aircraft[index].can_watch:
                        craft.camera_ok = False
                    else:
                        craft.motor_ok = False


class World:
    """What both kinds of flight share: the site, the aircraft and their radios."""

    def __init__(self, settings: Settings) -> None:
        simulation, self.settings = settings.simulation, settings
        self.seed = settings.learner.seed if simulation.seed is None else simulation.seed
        if not (settings.posts or settings.zones):
            raise InputError(f"mission.name: {settings.mission.name} has no site to fly on")
        self.air = Airspace.of(settings)
        self.datum = self.air.datum
        self.ground = Ground(settings, kit.stands(settings, self.air, self.seed))
        self.fleet = [stand.craft for stand in self.ground.stands]
        self.steps = None if settings.posts else Steps(settings, self.air, self.fleet, self.seed)
        self.radios = [
            Telemetry(one, craft, self.datum, settings.control.stale_seconds)
            for one, craft in zip(settings.aircraft, self.fleet, strict=True)
        ]
        self.time = 0.0

    @property
    def topics(self) -> dict[str, str]:
        """The type of each topic that is about the mission, and not an aircraft."""
        return self.steps.play.topics if self.steps else {}

    def telemetry(self, seconds: float) -> list[Message]:
        """What reaches the ground now, stamped with `seconds`."""
        time = stamp(seconds)
        sent = [message for radio in self.radios for message in radio.send(self.time, time)]
        return self._news() + sent

    def _news(self) -> list[Message]:
        return self.steps.play.news() if self.steps else []

    def status(self) -> dict[str, Any]:
        """The truth, fit for JSON."""
        aircraft = [
            {
                "name": stand.craft.name,
                "position": stand.craft.body.position,
                "airborne": stand.craft.body.airborne,
                "charge": stand.craft.pack.charge,
                "motor": stand.craft.motor_ok,
                "camera": stand.craft.camera_ok,
                "faults": sorted(stand.craft.faults),
                "job": stand.job.name.lower(),
            }
            | self.radios[index].reported()
            | (self.steps.describe(index) if self.steps else {})
            for index, stand in enumerate(self.ground.stands)
        ]
        return {"aircraft": aircraft} | (self.steps.status() if self.steps else {})


class Flight(World):
    """Continuous flight. Steer each aircraft's autopilot, `advance`, and read `telemetry`.

    Nothing fails and nothing is counted while it is `waiting` for a server, or for anybody to arm.
    """

    def __init__(self, settings: Settings, waiting: bool = False) -> None:
        super().__init__(settings)
        self.waiting, self.seconds = waiting, 0.0
        step = settings.control.step_seconds
        self.faults = Faults(settings.simulation, step, self.fleet, self.seed)
        self.truth = Truth(settings, self.air, self.fleet)
        self.mission = self.steps or Failures(settings, self.fleet, self.seed)

    @property
    def over(self) -> bool:
        settings, started = self.settings, self.truth.coverage.started
        if last := settings.simulation.steps:
            return self.seconds >= last * settings.control.step_seconds
        length = 3600 * settings.mission.hours
        return bool(settings.posts) and started is not None and self.time - started >= length

    def advance(self, seconds: float) -> None:
        self.time += seconds
        if seconds <= 0:
            return
        self.waiting = self.waiting and not any(craft.autopilot.armed for craft in self.fleet)
        if self.waiting:
            for craft in self.fleet:
                craft.autopilot.fly(seconds)
            return
        self.seconds += seconds
        self.faults.update(self.seconds)
        for craft in self.fleet:
            craft.advance(seconds)
        self.ground.advance(seconds)
        self.mission.advance(seconds)
        self.truth.update(self.time, seconds)

    def status(self) -> dict[str, Any]:
        steps = math.floor(self.seconds / self.settings.control.step_seconds + 1e-9)
        own = {"steps": steps, "elapsed_seconds": self.seconds, "swaps": self.ground.swaps}
        return own | self.truth.status() | super().status()


class Lockstep(World):
    """The mission's own steps, with the chance that offline training meets on the same seed."""

    steps: Steps

    def __init__(self, settings: Settings) -> None:
        if settings.posts:
            raise InputError("control.lockstep: a watch has no steps; raise simulation.speed")
        super().__init__(settings)
        if settings.simulation.faults or settings.simulation.script:
            raise InputError("simulation.faults: faults need continuous flight, not lockstep")
        for index, (one, craft) in enumerate(zip(settings.aircraft, self.fleet, strict=True)):
            kinds = {one.sources().motor.kind, one.sources().camera.kind}
            if one.stack != "standard" or kinds != {"diagnostic"}:
                raise InputError(f"aircraft[{index}]: lockstep needs the standard stack's topics")
            craft.sensors.roughness = Roughness(0.0, 0.0, 0.0)
        self._over = False
        self._episode_steps = self._covered = self._crashes = 0
        self._unsent: list[Message] = []
        play, heights = self.steps.play, [place.centre[2] for place in self.steps.places]
        aloft = [height for zone, height in enumerate(heights) if zone not in play.pads]
        self._heights = heights[play.home], min(aloft)
        self._show()

    def _news(self) -> list[Message]:
        """Once a state: with no stamp, a repeat could pass for the next state's."""
        news, self._unsent = self._unsent, []
        return news

    def answer(self, goals: Sequence[Point]) -> None:
        """Take each aircraft's goal, from its own origin, and move on to the next state.

        The last state of an episode is shown too, since it is learned from; its goals go unused.
        """
        steps = self.steps
        if self._over:
            steps.play.restart()
            self._over, self._episode_steps = False, 0
        else:
            origins = (craft.autopilot.origin for craft in self.fleet)
            pairs = zip(goals, origins, strict=True)
            points = [(x + at[0], y + at[1], z + at[2]) for (x, y, z), at in pairs]
            low = [point[2] < sum(self._heights) / 2 for point in points]
            zones = [steps.nearest(point) for point in points]
            reward, covered, crashed, self._over = steps.play.step(zones, low)
            steps.count, self._episode_steps = steps.count + 1, self._episode_steps + 1
            steps.total_reward += reward
            steps.remember(covered)
            self._covered += covered
            self._crashes += crashed
        self._show()

    def status(self) -> dict[str, Any]:
        count = round(self.steps.count)
        coverage = self._covered / count if count else 0.0
        return {"steps": count, "coverage": coverage, "crashes": self._crashes} | super().status()

    def _show(self) -> None:
        steps = self.steps
        self.time = (1 + self._episode_steps) * self.settings.control.step_seconds  # 0 is "unset"
        for index, fuel in enumerate(steps.play.show(self.fleet)):
            steps.set_fuel(index, fuel + 0.5)  # clear of both edges, which single precision blurs
        self._unsent = steps.play.news()
        for craft in self.fleet:
            body = craft.body
            body.position = x, y, _ = steps.places[craft.zone or 0].centre
            if body.airborne == (craft.zone in steps.play.pads):  # over a pad, or on a perch
                body.position = x, y, self._heights[body.airborne]
