"""A simulated fleet: in continuous flight, or in the mission's own tidy steps."""

import math
from collections import deque
from collections.abc import Sequence
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.settings.site import Aircraft, lay_out, require_site
from ifdd_sim.airframe import SERVICE_STEPS, Airframe, Performance
from ifdd_sim.crew import Crew
from ifdd_sim.faults import Faults
from ifdd_sim.plays import play
from ifdd_sim.telemetry import Message, Telemetry, stamp

_RECENT = 100  # steps of history in the status
_NOISE = 0.004  # of the smallest zone's radius: 4 cm in 10 m


class World:
    """What both kinds of flight share: the site, the aircraft, their radios and the score."""

    def __init__(self, settings: Settings, noise: float = 0.0) -> None:
        mission, control, simulation = settings.mission, settings.control, settings.simulation
        self.seed = settings.learner.seed if simulation.seed is None else simulation.seed
        self.play = play(mission, self.seed)
        self.zone_names = mission.zone_names
        require_site(settings.zones, settings.aircraft, self.zone_names, mission.uavs)
        centres, self._datum = lay_out(settings.zones)
        self.centres = [centres[name] for name in self.zone_names]
        self.radii = [settings.zones[name].radius for name in self.zone_names]
        self.time = self.steps = self.total_reward = self.covered_steps = 0.0
        self.crashes = 0
        self._settings = settings
        self._recent: deque[tuple[bool, list[int | None]]] = deque(maxlen=_RECENT)
        names = [one.name for one in settings.aircraft]
        lanes = settings.onboard.lay_lanes(self.centres, self.radii, names, mission.legs)
        self.fleet = [self._build(*pair) for pair in zip(settings.aircraft, lanes, strict=True)]
        noise *= min(self.radii)
        self.radios = [
            Telemetry(one, craft, self._datum, noise, control.stale_seconds, self.seed)
            for one, craft in zip(settings.aircraft, self.fleet, strict=True)
        ]
        self.topics = {topic: kind for radio in self.radios for topic, kind in radio.types.items()}
        self.topics |= self.play.topics

    def telemetry(self, seconds: float) -> list[Message]:
        """What reaches the ground now, stamped with `seconds`."""
        time = stamp(seconds)
        sent = [message for radio in self.radios for message in radio.send(self.time, time)]
        return self._news() + sent

    def _news(self) -> list[Message]:
        return self.play.news()

    def nearest_zone(self, x: float, y: float) -> int:
        distances = [math.hypot(x - centre[0], y - centre[1]) for centre in self.centres]
        return distances.index(min(distances))

    def status(self) -> dict[str, Any]:
        """The truth, fit for JSON."""
        return {
            "steps": math.floor(self.steps + 1e-9),
            "total_reward": self.total_reward,
            "coverage": self.covered_steps / self.steps if self.steps else 0.0,
            "crashes": self.crashes,
            "aircraft": [self._describe(craft) for craft in self.fleet],
            "recent": list(self._recent),
        } | self.play.status()

    def _remember(self, covered: bool) -> None:
        self._recent.append((covered, [craft.zone for craft in self.fleet]))

    def _describe(self, craft: Airframe) -> dict[str, Any]:
        return {
            "name": craft.name,
            "zone": None if craft.zone is None else self.zone_names[craft.zone],
            "position": craft.position,
            "airborne": craft.airborne,
            "charge": craft.charge,
            "fuel": max(0, min(self._settings.mission.fuel, math.floor(craft.fuel))),
            "motor": craft.motor_ok,
            "camera": craft.camera_ok,
            "faults": sorted(craft.faults),
        }

    def _build(self, aircraft: Aircraft, lane: Point) -> Airframe:
        control, sources = self._settings.control, aircraft.sources()
        battery = sources.battery
        performance = Performance(
            cruise_speed=control.cruise_speed,
            climb_speed=self._settings.onboard.climb(control.cruise_speed),
            step_seconds=control.step_seconds,
            reserve=battery.reserve,
            full=battery.full,
            unit=(battery.full - battery.reserve) / self._settings.mission.fuel,
            curve=tuple(sorted(battery.voltage_curve or ())),
        )
        first, home = (self.centres[zone] for zone in (self.play.pads[0], self.play.home))
        start = first[0] + lane[0], first[1] + lane[1], first[2]
        located = self._datum and sources.fix.topic and sources.position.frame != "geodetic"
        origin = aircraft.origin or ((start[0], start[1], 0.0) if located else (0.0, 0.0, 0.0))
        pad = home[0] + lane[0], home[1] + lane[1], home[2]
        zone = self.play.pads[0]
        return Airframe(
            aircraft.name, performance, start, origin, pad, zone=zone, parked=SERVICE_STEPS
        )


class Flight(World):
    """Continuous flight. Set each airframe's `setpoint`, `advance`, and read `telemetry`."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings, _NOISE)
        self._step = settings.control.step_seconds
        self.faults = Faults(settings.simulation, self._step, self.fleet, self.seed)
        self._crews = [
            Crew(one.stack, self.play.home, self.play.pads, f"{one.name} {self.seed}")
            for one in settings.aircraft
        ]
        self._zones = list(enumerate(zip(self.centres, self.radii, strict=True)))
        self._lowest = min(self.centres[zone][2] for zone in self.play.pads)
        self._burnt = 0.0

    def advance(self, seconds: float) -> None:
        self.time += seconds
        self.faults.update(self.time)
        for craft, crew in zip(self.fleet, self._crews, strict=True):
            zone, was_dry = craft.zone, craft.dry
            on_pad = zone is not None and zone in self.play.pads
            craft.fly(seconds, self.centres[zone or 0][2] if on_pad else self._lowest)
            if craft.airborne:
                craft.zone = self._locate(craft.position)
            crew.tend(craft)
            if craft.dry and not was_dry:
                self.crashes += 1
                self.total_reward -= self._settings.mission.crash_cost
        steps, burnt = seconds / self._step, sum(craft.burnt for craft in self.fleet)
        self.play.tend(self.fleet, steps)
        earning = self.play.reward([craft for craft in self.fleet if not craft.dry])
        self.total_reward += steps * earning - self._settings.mission.fuel_cost * (
            burnt - self._burnt
        )
        self.covered_steps += steps * (earning > 0)
        if math.floor(self.time / self._step) > self.steps:
            self._remember(earning > 0)
        self.steps, self._burnt = self.time / self._step, burnt

    def _locate(self, point: Point) -> int | None:
        for zone, (centre, radius) in self._zones:
            if math.hypot(point[0] - centre[0], point[1] - centre[1]) <= radius:
                return zone
        return None


class Lockstep(World):
    """The mission's own steps, with the chance that offline training meets on the same seed."""

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        if settings.simulation.faults or settings.simulation.script:
            raise InputError("simulation.faults: faults need continuous flight, not lockstep")
        for index, one in enumerate(settings.aircraft):
            sources = one.sources()
            if one.stack != "standard" or {sources.motor.kind, sources.camera.kind} != {
                "diagnostic"
            }:
                raise InputError(f"aircraft[{index}]: lockstep needs the standard stack's topics")
        self._over = False
        self._episode_steps = 0
        self._unsent: list[Message] = []
        aloft = [at[2] for zone, at in enumerate(self.centres) if zone not in self.play.pads]
        self._heights = self.centres[self.play.home][2], min(aloft)
        self._show()

    def _news(self) -> list[Message]:
        """Once a state: with no stamp, a repeat could pass for the next state's."""
        news, self._unsent = self._unsent, []
        return news

    def answer(self, goals: Sequence[Point]) -> None:
        """Take each aircraft's goal, from its own origin, and move on to the next state.

        The last state of an episode is shown too, since it is learned from; its goals go unused.
        """
        if self._over:
            self.play.restart()
            self._over, self._episode_steps = False, 0
        else:
            zones = [
                self.nearest_zone(goal[0] + craft.origin[0], goal[1] + craft.origin[1])
                for goal, craft in zip(goals, self.fleet, strict=True)
            ]
            pairs = zip(goals, self.fleet, strict=True)
            low = [goal[2] + craft.origin[2] < sum(self._heights) / 2 for goal, craft in pairs]
            reward, covered, crashed, self._over = self.play.step(zones, low)
            self.steps, self._episode_steps = self.steps + 1, self._episode_steps + 1
            self.total_reward += reward
            self.covered_steps += covered
            self._remember(covered)
            self.crashes += crashed
        self._show()

    def _show(self) -> None:
        self.time = (1 + self._episode_steps) * self._settings.control.step_seconds  # 0 is "unset"
        self.play.show(self.fleet)
        self._unsent = self.play.news()
        for craft in self.fleet:
            craft.position = x, y, _ = self.centres[craft.zone or 0]
            if craft.airborne == (craft.zone in self.play.pads):  # over a pad, or on a perch
                craft.position = x, y, self._heights[craft.airborne]
