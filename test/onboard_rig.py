"""One aircraft's onboard logic and link, flying the model airframe. The test plays the server."""

import functools
import itertools
import math

import yaml

from ifdd_ros import links, settings
from ifdd_ros.airspace import Airspace
from ifdd_ros.vehicle.onboard import Onboard
from ifdd_ros.vehicle.wire import Order, digest
from ifdd_sim import kit
from onboard_faces import FACES

WATCH = """
mission: {name: watch}
posts: {gate: {position: [200, 0, 30]}, north: {position: [200, 150, 30]}}
aircraft:
  - &quad {name: uav1, pad: [0, -10, 0], endurance_minutes: 25, cruise_speed: 8}
  - {<<: *quad, name: uav2, pad: [0, 0, 0]}
"""
PST = """
mission: {uavs: 2}
zones:
  base:   {position: [0, 0, 0], radius: 10}
  refuel: {position: [50, 0, 0], radius: 10}
  relay:  {position: [200, 0, 40], radius: 25}
  target: {position: [400, 0, 40], radius: 25}
aircraft: [{name: uav1}, {name: uav2}]
"""
RESCUE = """
mission: {name: rescue, uavs: 2, edges: [[0, 1], [1, 2]], people: [{node: 2, count: 1, chance: 1}]}
simulation: {enabled: true}
"""
ON_EARTH = "aircraft.0.pad={position: [0, -10, 0], latitude: 47.4, longitude: 8.5}"
AUTO = "control.launch=auto"
CALM = "simulation={noise: 0, hold_error: 0, height_drift: 0}"


@functools.cache
def load(site, *overrides):
    loaded = settings.from_dict(yaml.safe_load(site)).overridden(overrides)
    return loaded, Airspace.of(loaded), digest(loaded)


class Rig:
    """`told` is repeated on every tick; while it is None the server is silent."""

    def __init__(self, face="standard", *overrides, site=WATCH, tick=0.5, seed=0, index=0):
        stack, kind = FACES[face]
        if stack == "ardupilot_dds":
            overrides = (ON_EARTH, *overrides)
        if stack != "standard" and not any("origin" in one or one == ON_EARTH for one in overrides):
            overrides = (f"aircraft.{index}.shared_frame=true", *overrides)
        self.settings, self.air, self.site = load(
            site, f"aircraft.{index}.stack={stack}", *overrides
        )
        self.craft = kit.stands(self.settings, self.air, seed)[index].craft
        self.body, self.autopilot = self.craft.body, self.craft.autopilot
        self.autopilot.firmware, origin = kind.firmware, self.autopilot.origin
        self.autopilot.reboot()
        self.autopilot.origin = origin
        self.face, self.index, self.period = kind(self.craft, self.air.datum), index, tick
        self.pad, self.now, self.mute = self.air.pads[index], 0.0, ()
        self.reports, self.track = [], []
        self.restart()
        self.order()

    def restart(self):
        self.link = links.open_link(self.settings, self.index, self.face)
        self.onboard = Onboard(
            self.settings, self.index, self.link, self.period, self.air, self.site
        )

    def order(self, goal=None, **more):
        more = {"launch": goal is not None, "origin": self.autopilot.origin} | more
        self.told = Order(more.pop("site", self.site), goal, **more)
        return self

    def silence(self):
        self.told = None
        return self

    def tick(self):
        self.face.now = self.now
        said = self.face.messages(self.craft.sense())
        for topic in self.link.topics:
            for end in said:
                if topic.endswith(f"/{end}") and not (self.mute is True or end in self.mute):
                    self.link.receive(topic, said[end], self.now)
        if self.told:
            self.onboard.hear(self.told, self.now)
        self.reports.append(self.onboard.tick(self.now))
        self.craft.advance(self.period)
        self.now += self.period
        self.track.append(self.body.position)

    def fly(self, seconds):
        for _ in range(round(seconds / self.period)):
            self.tick()
        return self

    def until(self, wanted, limit=300):
        """Fly until a phase, a fault or a function comes true, and give the seconds taken."""
        start = self.now
        while self.now - start < limit:
            self.tick()
            if wanted() if callable(wanted) else wanted is self.phase or wanted is self.fault:
                return self.now - start
        raise AssertionError(f"no {wanted}: {self.report} at {self.position} after {self.phases}")

    @property
    def report(self):
        return self.reports[-1]

    @property
    def phase(self):
        return self.report.phase

    @property
    def fault(self):
        return self.report.fault

    @property
    def position(self):
        return self.body.position

    @property
    def phases(self):
        return [phase.value for phase, _ in itertools.groupby(r.phase for r in self.reports)]

    @property
    def faults(self):
        return {report.fault for report in self.reports} - {None}

    def forget(self):
        self.reports, self.track = self.reports[-1:], self.track[-1:]
        return self

    def off(self, place=None, landed=False):
        """Metres from its own point at a place."""
        return math.dist(self.position, self.air.station(self.index, place, landed))

    def strayed(self):
        """The most by which it has left what it owns of the airspace."""
        return max(self.air.stray(self.index, point) for point in self.track)
