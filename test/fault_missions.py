"""The real fleet and onboard code against the simulator's physics, with no ROS."""

import copy
import math
import random
import tempfile
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

from ifdd_ros import settings as mission_file
from ifdd_ros.fleet import describe
from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.simulated import People, SimulatedFleet
from ifdd_ros.missions.sortie import Sortie
from ifdd_ros.server.memory import Memory
from ifdd_ros.settings.simulation import FAULT_KINDS
from ifdd_sim.ground import Job
from ifdd_sim.world import Flight
from random_sites import random_site

MISSION_SECONDS, LANDING_SECONDS = 360, 400
KNOWN_METRES = 30
GRACE_SECONDS = 5
FALSE_SECONDS = 8  # for which the server may go on saying that a target is covered
STRANDED_SECONDS = 150  # for which a sound aircraft may be out, while people do as they are asked
ENDINGS = {"home": "resume", "hold": "resume", "take_out": "let_back"}
UNFORESEEN = "cliff", "weak_pack", "stuck_gauge", "false_full", "takeover", "failsafe"
# These are no harm in themselves, as some faults leave no choice. Each is worth a look.
DOUBTS = "under reserve", "false cover", "stranded"


class Rig:
    """`world` is the truth. The server and the nodes may be `told` other settings.

    After each `step`, `messages` are those that reached the server, and `watchers` are called.
    """

    def __init__(self, settings, pilot=lambda settings: None, tick=1.0, told=None, look_seconds=10):
        """The crew looks at its list when anything changes, and after `look_seconds`."""
        self.settings, self.tick = told or settings, tick
        self.world = Flight(settings)
        self.simulated = SimulatedFleet(self.world, tick, told)
        self.fleet = Fleet(self.settings, pilot(self.settings))
        self.people = People(self.world, lambda order, name: self.fleet.order(order, name))
        self.decisions, self.messages, self.watchers = [], [], []
        self.replaced = {}  # a topic's message, in place of the simulator's; None silences it
        self._pilot, self._look_seconds = pilot, look_seconds
        self._gist, self._looked = None, -math.inf

    def step(self):
        fleet, world, messages = self.fleet, self.world, self.simulated.advance()
        topics, now = fleet.topics, world.time
        if self.replaced:
            messages = [(t, m) for t, sent in messages if (m := self.replaced.get(t, sent))]
        for topic, message in messages:
            if topic in topics:
                fleet.receive(topic, message, now)
        if decision := fleet.tick(now):
            self.decisions.append(decision)
        for index, order in enumerate(fleet.wire):
            self.simulated.hear(index, order)
        gist = describe.gist(fleet)
        if gist != self._gist or now - self._looked >= self._look_seconds:
            self._gist, self._looked = gist, now
            self.people.read(fleet.snapshot())
        self.messages = messages
        for watcher in self.watchers:
            watcher(decision)

    def restart(self, settings, seconds=0.0):
        """The server is killed, and starts again after a while with this file."""
        with tempfile.TemporaryDirectory() as folder:
            with closing(Memory(Path(folder), self.fleet)) as memory:
                memory.remember()
            for _ in range(math.ceil(seconds / self.tick)):
                self.simulated.advance()
            self.fleet = Fleet(settings, self._pilot(settings))
            with closing(Memory(Path(folder), self.fleet)) as memory:
                memory.recall()
        if settings.posts:  # moves that were made under another file are forgotten
            self.world.truth.coverage.change_site(self.fleet.site.settings)

    def fly(self, seconds, until=lambda: False):
        end = self.world.time + seconds
        while self.world.time < end and not until():
            self.step()
        return self

    @property
    def all_down(self):
        return not any(craft.body.airborne for craft in self.world.fleet)


@dataclass
class Outcome:
    """What a mission came to, by the simulator's truth."""

    seed: int
    mission: str
    faults: list  # (second, aircraft or None, kind, seconds)
    harms: dict = field(default_factory=dict)  # kind -> what first happened
    closest: float = math.inf  # of two that we commanded, as a share of the separation
    worst_error: float = 0.0  # metres from a position that the server gave as known
    lowest_charge: float = 1.0
    sorties: int = 0
    seconds: float = 0.0
    coverage: float = 0.0
    keep_outs: int = 0


class FaultMission(Rig):
    """A random site, a few faults and orders at random times, and a judge on every tick."""

    def __init__(self, seed, content=None, faults=None):
        self.content = content = content or random_site(seed)
        self.chance = chance = random.Random(f"faults {seed}")
        settings = mission_file.from_dict(content)
        super().__init__(settings, lambda told: pilot_for(told, seed))
        for link in self.simulated.links:  # a modeless stack may ignore the feed-forward
            link.feeds_velocity = content["aircraft"][0].get("stack") != "standard" or seed % 3 > 0
        if faults is None:
            faults = draw_faults(settings, chance)
            for craft in self.world.fleet if settings.posts else ():  # for an early handover
                craft.pack.charge = chance.uniform(0.62, 0.9)
        self.outcome = Outcome(
            seed, settings.mission.name, faults, keep_outs=len(settings.keep_out)
        )
        self._due = sorted(faults, key=lambda fault: -fault[0])
        self._grounding = {}  # each order that forbids a launch -> (aircraft or None, since)
        self._standing = [True] * len(settings.aircraft)
        self._cut = [-math.inf] * len(settings.aircraft)  # when each last could not hear
        self._since = {}  # each doubt that must last to count -> when it began

    def run(self, seconds=MISSION_SECONDS):
        world, outcome = self.world, self.outcome
        self.fly(seconds)
        self._due.clear()
        self._order("home")
        self.fly(LANDING_SECONDS, lambda: self.all_down)
        truth, closest = world.truth, world.truth.approaches.commanded
        outcome.closest = closest.metres / world.air.separation
        for harm, found in {
            "dry": [craft.name for craft in world.fleet if craft.dry] or truth.dry,
            "too close": outcome.closest < 1 and closest,
            "fence": truth.breaches,
            "still up": [craft.name for craft in world.fleet if craft.body.airborne],
        }.items():
            if found:
                outcome.harms.setdefault(harm, str(found))
        outcome.lowest_charge, outcome.sorties = truth.lowest_landing, truth.sorties
        outcome.seconds, outcome.coverage = world.time, truth.coverage.share or 0.0
        return outcome

    def step(self):
        while self._due and self._due[-1][0] <= self.world.time:
            self._inflict(*self._due.pop()[1:])
        super().step()
        now, outcome = self.world.time, self.outcome
        for index, estimate in enumerate(self.fleet.estimates):
            craft = self.world.fleet[index]
            if estimate.known:
                error = math.dist(estimate.position, craft.body.position)
                outcome.worst_error = max(outcome.worst_error, error)
                if error > KNOWN_METRES:
                    self._harm("misplaced", craft, f"by {error:.0f} m")
            if "link_loss" in craft.faults:
                self._cut[index] = now
            standing = not craft.body.airborne
            if self._standing[index] and not standing and craft.commanded:
                self._judge_launch(index, craft)
            elif standing and not self._standing[index]:
                self._judge_landing(index, craft)
            self._standing[index] = standing
            if craft.dry:
                self._harm("dry", craft, "")
            self._judge_absence(index, craft)
        self._judge_cover()

    def _lasts(self, key, holds, seconds):
        if not holds:
            self._since.pop(key, None)
        return holds and self.world.time - self._since.setdefault(key, self.world.time) > seconds

    def _judge_landing(self, index, craft):
        ailing = any(fault[1] == index and fault[2] in UNFORESEEN for fault in self.outcome.faults)
        reserve = self.fleet.members[index].view.pack.reserve
        if craft.pack.charge < reserve and not ailing:
            self._harm("under reserve", craft, f"with {craft.pack.charge:.1%}")

    def _judge_absence(self, index, craft):
        out = self.fleet.members[index].view.out
        idle = out and self.world.ground.stands[index].job is Job.NONE and not craft.faults
        wanted = idle and craft.name not in self._grounding and self._right_file
        if self._lasts(index, wanted, STRANDED_SECONDS):
            self._harm("stranded", craft, str(out))

    def _judge_cover(self):
        said, truth = self.fleet.coverage.covered, self.world.truth.coverage.covered
        false = said != truth and any(said[name] > truth[name] for name in truth)
        false = false and self.world.truth.coverage.started is not None
        if self._lasts("cover", false and self._monitored, FALSE_SECONDS):
            self.outcome.harms.setdefault("false cover", f"at {self.world.time:.0f} s")

    @property
    def _right_file(self):
        return self.fleet.site.filed.settings is self.settings

    @property
    def _monitored(self):
        pairs = zip(self.fleet.estimates, self.world.fleet, strict=True)
        return all(estimate.camera is not None or craft.camera_ok for estimate, craft in pairs)

    def _judge_launch(self, index, craft):
        """An order needs a moment to arrive, and motors that are spooling up a moment to stop."""
        since = min(
            (at for name, at in self._grounding.values() if name in (None, craft.name)),
            default=math.inf,
        )
        heard = since if self._cut[index] < since else since + 5
        on_perch = self.outcome.mission == "rescue" and craft.zone != 0
        if self.world.time > heard + GRACE_SECONDS and not on_perch:  # from which home is a flight
            self._harm("launched", craft, f"against {sorted(self._grounding)}")

    def _harm(self, kind, craft, detail):
        said = f"{craft.name} at {self.world.time:.0f} s {detail} {sorted(craft.faults)}"
        self.outcome.harms.setdefault(kind, said)

    def _order(self, order, name=None):
        answer = self.fleet.order(order, name)
        if "took it out" in answer.text:  # her first word went to a fault
            answer = self.fleet.order(order, name)
        if not answer.accepted:
            return
        if order in ("home", "hold", "take_out"):
            self._grounding.setdefault(name or "all", (name, self.world.time))
        else:
            self._grounding.pop(name or "all", None)

    def _later(self, seconds, *fault):
        self._due.append((self.world.time + seconds, *fault))
        self._due.sort(key=lambda fault: -fault[0])

    def _inflict(self, index, kind, seconds):
        world = self.world
        craft = world.fleet[index]
        if kind in FAULT_KINDS:
            world.faults.start(craft, kind, world.seconds + seconds)
        elif kind in ENDINGS or kind in ENDINGS.values():
            self._order(kind, craft.name if kind in ("take_out", "let_back") else None)
            if kind in ENDINGS:
                self._later(seconds, index, ENDINGS[kind], 0)
        elif kind == "restart":
            self.restart(self.settings, seconds / 10)
        elif kind == "edit":  # and the operator puts the file right again
            self.restart(mission_file.from_dict(edited(self.content, self.chance)), 3)
            self._later(seconds, index, "restart", 30)
        elif kind == "move_post":
            name = self.chance.choice(list(self.settings.posts))
            east, north, up = self.fleet.site.places[name].centre
            east, north = (value + self.chance.uniform(-150, 150) for value in (east, north))
            if self.fleet.order("post", name, position=[east, north, up]).accepted:
                world.truth.coverage.move(name, (east, north, up))


def draw_faults(settings, chance):
    kinds = [*FAULT_KINDS, *ENDINGS, "restart", "restart", "edit"]
    kinds += ["move_post"] * bool(settings.posts)
    return sorted(
        (
            round(chance.uniform(0, 0.8 * MISSION_SECONDS)),
            chance.randrange(len(settings.aircraft)),
            chance.choice(kinds),
            round(chance.choice((chance.uniform(3, 30), chance.uniform(30, 240)))),
        )
        for _ in range(chance.randint(3, 7))
    )


def edited(content, chance):
    """A place is moved, in the server's file alone."""
    content = copy.deepcopy(content)
    place = list((content.get("posts") or content["zones"]).values())[-1]
    place["position"][2] += chance.randint(5, 15)
    return content


def pilot_for(settings, seed):
    """On a watch, the stopwatch. In a game, the rule or a pilot that knows no guard."""
    if settings.posts:
        from ifdd_ros.policy.dispatcher import Dispatcher

        return Dispatcher(settings, retrains=False)
    return Reckless(settings.mission, seed) if seed // 4 % 2 else None


class Reckless:
    """It flies mostly away from home, and perches anywhere."""

    def __init__(self, mission, seed):
        self._chance, self._count = random.Random(seed), mission.uavs
        self._sortie = Sortie(mission) if mission.edges else None

    def decide(self, rows, flown, lasted):
        commands = self.redirect(rows)
        return SimpleNamespace(commands=commands, reward=0, value=0, source="test", terminal=False)

    def redirect(self, rows):
        return tuple(self._command(rows, uav) for uav in range(self._count))

    def _command(self, rows, uav):
        commands = list(self._sortie.command_names(rows, uav)) if self._sortie else [0, 1, 2]
        return max(commands) if self._chance.random() < 0.6 else self._chance.choice(commands)
