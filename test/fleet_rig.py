"""A fleet whose every reading is set by the test, with no ROS."""

from types import SimpleNamespace as Fields

import yaml

from ifdd_ros import settings as mission_file
from ifdd_ros.fleet.core import Fleet

CENTRES = {"base": (0, 0, 0), "refuel": (50, 0, 0), "relay": (400, 0, 40), "target": (800, 0, 40)}
ZONES = {
    name: {"position": list(at), "radius": 25 if at[2] else 10} for name, at in CENTRES.items()
}
BETWEEN = (600, 0, 40)  # the relay and the target
RETREAT, LOITER, ADVANCE = 0, 1, 2
TICK = 0.5


def charge(units):
    """The charge at which a pack holds this much fuel, by the default reserve and full."""
    return 0.2 + 0.075 * units


def site(uavs=2, first=None, mission=None, zones=ZONES, **control):
    """A mission file as a dict. `first` is more of the first aircraft's entry."""
    aircraft = [{"name": f"uav{i + 1}"} for i in range(uavs)]
    aircraft[0] |= first or {}
    mission = {"uavs": uavs} | (mission or {})
    return {"mission": mission, "control": control, "zones": zones, "aircraft": aircraft}


def watch(uavs=3, each=None, **sections):
    """A watch's mission file as a dict. `each` is more of every aircraft's entry."""
    one = {"endurance_minutes": 6, "cruise_speed": 10} | (each or {})
    return {
        "mission": {"name": "watch", "hours_between_failures": 1e6},
        "posts": {"gate": {"position": [300, 0, 30]}},
        "ground": {"turnaround_minutes": 0.5},
        "aircraft": [{"name": f"uav{i + 1}", "pad": [0, 10 * i, 0]} | one for i in range(uavs)],
    } | sections


def write(folder, content):
    path = folder / "mission.yaml"
    path.write_text(yaml.safe_dump(content, sort_keys=False))
    return path


def header(seconds, frame_id=""):
    stamp = Fields(sec=int(seconds), nanosec=int(seconds % 1 * 1e9))
    return Fields(stamp=stamp, frame_id=frame_id)


def pose(at, stamp=0):
    return Fields(header=header(stamp), pose=Fields(position=Fields(x=at[0], y=at[1], z=at[2])))


def battery(percentage, **more):
    return Fields(**{"percentage": percentage, "present": True, "voltage": 16.0} | more)


def status(name, level=0, hardware_id="", **values):
    entries = [Fields(key=key, value=value) for key, value in values.items()]
    return Fields(name=name, level=bytes([level]), hardware_id=hardware_id, values=entries)


def health(motor=True, camera=True):
    return Fields(status=[status("motor", 2 * (not motor)), status("camera", 2 * (not camera))])


class Scripted:
    """A pilot that says what the test wants, and keeps what it was taught."""

    def __init__(self, *commands):
        self.commands, self.lessons = commands, []

    def decide(self, rows, flown, lasted):
        if flown is not None:
            self.lessons.append((rows.tolist(), flown))
        return Fields(
            commands=self.commands, reward=0.0, value=0.0, source="policy", terminal=False
        )

    def redirect(self, rows):
        return self.commands

    def taught(self, index=0):
        """The rows that it has learned of one aircraft, but for those of its absence."""
        return [rows[index] for rows, _ in self.lessons if rows[index][0] >= 0]


class Rig:
    """`messages` maps each topic to what is sent on every tick: a message, a function of the
    time, a list of messages, or None for silence."""

    def __init__(self, pilot=None, content=None, **options):
        content = content or site(**{"step_seconds": 20} | options)
        self.settings = mission_file.from_dict(content)
        self.pilot, self.fleet = pilot, Fleet(self.settings, pilot)
        self.now, self.decisions, self.messages = 100.0, [], {}
        for one in self.settings.aircraft:
            self.put(one.name, "base", 10)
            self.messages[f"{one.name}/health"] = health()

    def put(self, name, where=None, fuel=None):
        """As if it had flown there: a pose in `messages` alone would be a leap."""
        if where is not None:
            self.messages[f"{name}/pose"] = pose(CENTRES.get(where, where))
            self.carry(name)
        if fuel is not None:
            share = min(1.0, charge(fuel))
            self.messages[f"{name}/battery"] = battery(share, voltage=14 + 2.8 * share)
        return self

    def carry(self, name):
        locator = self.fleet.estimators[int(name.removeprefix("uav")) - 1].locator
        locator.track.__init__(locator.frame, self.settings.control.stale_seconds / 4)
        return self

    def tick(self):
        self.now += TICK
        for topic, sent in self.messages.items():
            sent = sent(self.now) if callable(sent) else sent
            if sent is not None and topic in self.fleet.topics:
                for message in sent if isinstance(sent, list) else [sent]:
                    self.fleet.receive(topic, message, self.now)
        if decision := self.fleet.tick(self.now):
            self.decisions.append(decision)
        return decision

    def run(self, seconds):
        for _ in range(round(seconds / TICK)):
            self.tick()
        return self

    def next_decision(self):
        for _ in range(10_000):
            if decision := self.tick():
                return decision
        raise AssertionError("no decision")

    def order(self, index=0):
        """The command and the goal's zone."""
        member = self.fleet.members[index]
        return member.command(self.fleet.site), member.view.goal.place

    def seen(self, index=0):
        return self.fleet.snapshot().aircraft[index].seen

    def out(self, index=0):
        """In words; empty while the mission has it."""
        return str(self.fleet.out[index] or "")

    def problem(self, index=0):
        return str(self.fleet.estimates[index].problem or "")
