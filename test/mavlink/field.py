"""A flying field: three aircraft behind one radio, a crew, and a judge who sees the truth.

With IFDD_SITL set to three connections, the aircraft are those SITLs and the ground station is
`ifdd-ros fly`. IFDD_SITL_LOGS then names a folder for the tlog, the recording, the truth and
the figures.
"""

import itertools
import json
import math
import os
import re
import socket
import statistics
import struct
import time
from pathlib import Path
from typing import NamedTuple

from ifdd_ros import settings
from ifdd_ros.links.mavlink.check import check
from ifdd_ros.links.mavlink.ports import Address
from ifdd_ros.settings.geodesy import Datum
from mavlink.vehicles import Simulated, Sitl, parser

SITL = os.environ.get("IFDD_SITL", "").split()
NAMES = "uav1", "uav2", "uav3"
POST, RADIUS = (150.0, 10.0, 20.0), 25.0
CRUISE, RESERVE, PACK_SECONDS, SWAP_SECONDS = 8.0, 0.2, 270.0, 20.0


def free_port(kind=socket.SOCK_DGRAM):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def mission(connection, place=(47.397742, 8.545594), pads=None, systems=(1, 2, 3)):
    pads = pads or [(0, 10 * index) for index in range(3)]
    aircraft = [
        {
            "name": name,
            "stack": "mavlink",
            "connection": connection,
            "system_id": system,
            "pad": {"position": [round(east, 2), round(north, 2), 0]},
            "endurance_minutes": PACK_SECONDS * (1 - RESERVE) / 60,
            "cruise_speed": CRUISE,
            "max_airspeed": 15,
        }
        for name, system, (east, north) in zip(NAMES, systems, pads, strict=True)
    ]
    aircraft[0]["pad"] |= {"latitude": place[0], "longitude": place[1]}
    return {
        "mission": {"name": "watch", "hours_between_failures": 100_000, "pack_spread": 0},
        "posts": {"gate": {"position": list(POST), "radius": RADIUS}},
        "ground": {"turnaround_minutes": SWAP_SECONDS / 60},
        "control": {"launch": "auto", "policy": "rule", "checkpoint": None, "recording": None},
        "aircraft": aircraft,
    }


class Landing(NamedTuple):
    aircraft: int
    seconds: float  # in the air
    charge: float
    metres: float  # from its pad


class Judge:
    """Scores the truth, with none of the product's own reckoning."""

    def __init__(self, pads):
        self.landings, self.arrivals, self.gaps, self.speeds = [], [], [], []
        self.closest = math.inf
        self.started = self.gap_since = None
        self.covered = self.now = 0.0
        self.on_post, self.track = set(), []
        self._pads, self._aloft = pads, {}

    def see(self, now, truths):
        seconds, self.now = now - self.now, now
        self.covered += seconds * bool(self.on_post)
        if int(2 * now) != int(2 * (now - seconds)):
            self.track.append((now, truths))
        for index, truth in enumerate(truths):
            self._follow(index, truth)
        for a, b in itertools.combinations(truths, 2):
            if a.airborne or b.airborne:
                self.closest = min(self.closest, math.dist(a.position, b.position))
        there = {
            index
            for index, truth in enumerate(truths)
            if math.dist(truth.position[:2], POST[:2]) <= RADIUS and truth.position[2] > POST[2] - 5
        }
        self.arrivals += [index for index in there - self.on_post if [index] != self.arrivals[-1:]]
        if self.on_post and not there:
            self.gap_since = now
        elif there and self.gap_since:
            self.gaps.append(now - self.gap_since)
            self.gap_since = None
        self.on_post = there

    def _follow(self, index, truth):
        if truth.position[2] > 1 and index not in self._aloft:
            self._aloft[index], self.started = self.now, self.started or self.now
        elif not truth.airborne and index in self._aloft:
            metres = math.dist(truth.position[:2], self._pads[index][:2])
            seconds = self.now - self._aloft.pop(index)
            self.landings.append(Landing(index, seconds, truth.charge, metres))
        if 0.3 * POST[0] < truth.position[0] < 0.7 * POST[0]:
            self.speeds.append(math.hypot(*truth.velocity[:2]))

    @property
    def handovers(self):
        return max(0, len(self.arrivals) - 1)

    def figures(self):
        landings = self.landings
        return {
            "seconds": self.started and self.now - self.started,
            "coverage": self.started and self.covered / (self.now - self.started or 1),
            "handovers": self.handovers,
            "gaps_seconds": self.gaps + ([self.now - self.gap_since] if self.gap_since else []),
            "cruise_speed": statistics.fmean(self.speeds or [0]),
            "closest_metres": self.closest,
            "landings": len(landings),
            "lowest_landing_charge": min((one.charge for one in landings), default=None),
            "farthest_landing_metres": max((one.metres for one in landings), default=None),
            "sortie_seconds": [one.seconds for one in landings],
        }


class Radio:
    """The aircraft's end of the connection. It hears all that goes either way."""

    def __init__(self, port, tlog=None):
        self.cut = set()  # the aircraft that are out of range
        self.sent = []  # by the ground, each with when it was `sent` and who was `armed`
        self.watch = lambda command: None  # sees each command before the aircraft does
        self.bytes_up = self.bytes_down = 0
        self.port, self._parser, self._tlog = port, parser(), tlog
        self._epoch = time.time()

    def carry(self, vehicles, now):
        heard = []
        while data := self.port.read():
            self.bytes_up += len(data)
            heard += self._parser.parse_buffer(data) or ()
        armed = [vehicle.truth.armed for vehicle in vehicles] if heard else []
        for message in heard:
            message.sent, message.armed = now, armed
            if message.get_type() == "COMMAND_LONG":
                self.watch(message)
        self.sent += heard
        self._log(heard, now)
        for index, vehicle in enumerate(vehicles):
            said = vehicle.exchange([] if index in self.cut else heard, now)
            if said and index not in self.cut:
                self.bytes_down += len(said)
                self.port.write(said)
                if self._tlog:
                    self._log(self._parser.parse_buffer(said) or (), now)

    def _log(self, messages, now):
        for message in messages if self._tlog else ():
            stamp = struct.pack(">Q", round(1e6 * (self._epoch + now)))
            self._tlog.write(stamp + message.get_msgbuf())

    def to(self, system, kind, since=0.0):
        return [
            message
            for message in self.sent
            if message.get_type() == kind and message.target_system == system
            if message.sent >= since
        ]


class Field:
    """`station` makes the ground station from the mission file's path.

    Given the `site` of another field, it is the simulator that flies there.
    """

    def __init__(self, folder, firmwares, station, changes=None, site=None):
        port, logs, real = free_port(), os.environ.get("IFDD_SITL_LOGS"), SITL and not site
        self._logs = real and logs and Path(logs)
        if self._logs:
            self._logs.mkdir(exist_ok=True)
        self.config = (self._logs or folder) / "site.yaml"
        self.site = self._start_sitl() if real else site or ()
        written = mission(f"udpin:127.0.0.1:{port}", *self.site)
        if self._logs:
            written["control"]["recording"] = str(self._logs.resolve() / "recording")
        for section, values in (changes or {}).items():
            written[section] = written.get(section, {}) | values
        self.config.write_text(json.dumps(written, indent=1))
        self.settings = settings.load(self.config)
        if not real:
            self.air = Simulated(self.settings, firmwares, 0.05 if site else 0.2)
            self.air.warm_up()
        self.vehicles = self.air.vehicles
        self.systems = [one.system_id for one in self.settings.aircraft]
        self._tlog = self._logs and (self._logs / "watch.tlog").open("wb")
        self.radio = Radio(Address("udpout", "127.0.0.1", port).open(), self._tlog)
        self.judge = Judge(self.settings.places().pads)
        self.said = {name: [] for name in NAMES}  # each reason, alarm and task, as it appeared
        self._standing = set()
        self.station = self._read = self.figures = None
        self._prepare()
        self.station = station(self.config)

    def _start_sitl(self):
        self.air = Sitl(SITL, PACK_SECONDS, SWAP_SECONDS)
        vehicles = self.air.vehicles
        datum = Datum(*vehicles[0].place[:2])
        for vehicle in vehicles:
            vehicle.datum = datum
        pads = [vehicle.truth.position[:2] for vehicle in vehicles]
        systems = [vehicle.system for vehicle in vehicles]
        return vehicles[0].place, pads, systems

    def _prepare(self):
        """Do what `check` asks, until it is content."""
        self.asked = {}
        for _ in range(12):
            findings = check(self.settings, 15, self.step)
            for _, name, text in findings:
                if advice := re.search(r"set (\w+) to (\S+)$", text):
                    self.asked[advice[1]] = float(advice[2])
                    self.vehicles[NAMES.index(name)].set(advice[1], float(advice[2]))
            if not any(blocking for blocking, _, _ in findings):
                return
        raise AssertionError(f"check is not content: {findings}")

    @property
    def now(self):
        return self.air.now

    def step(self):
        self.air.advance()
        now = self.air.now
        self.radio.carry(self.vehicles, now)
        self.judge.see(now, [vehicle.truth for vehicle in self.vehicles])
        if self.station:
            self.station.step(now)
            if (snapshot := self.station.snapshot) is not self._read:
                self._read = snapshot
                self._listen(snapshot)
        return now

    def _listen(self, snapshot):
        texts = [(one["name"], one["reason"]["text"]) for one in snapshot["aircraft"]]
        texts += [(one["subject"], one["reason"]["text"]) for one in snapshot["alarms"]]
        texts += [(task["aircraft"], task["text"]) for task in snapshot["tasks"]]
        texts += [(one["name"], f"[{one['phase']}]") for one in snapshot["aircraft"]]
        for name, text in dict.fromkeys(texts):
            if (name, text) not in self._standing:
                self.said.setdefault(name, []).append(text)
                print(f"{self.now:7.1f} {name}: {text}", flush=True)
        self._standing = set(texts)

    def until(self, happened, seconds=600):
        """Gives what `happened` gave."""
        end = self.now + seconds
        while not (outcome := happened()):
            assert self.step() < end, f"not within {seconds} s"
        return outcome

    def unhurried(self, happened):
        """No faster than real time, for what takes the computer's time and needs the clock too."""
        return self.until(lambda: happened() or time.sleep(self.air.period))

    def run(self, seconds):
        end = self.now + seconds
        self.until(lambda: self.now >= end, seconds + 5)

    def phase(self, index):
        return self.station.phase(index)

    def first_in(self, phase):
        """Wait for an aircraft to be in this phase, and give its index."""
        return self.until(lambda: [i for i in range(3) if self.phase(i) == phase])[0]

    def was_said(self, index, pattern):
        return any(re.search(pattern, text) for text in self.said[NAMES[index]])

    def close(self):
        if self.station:
            self.station.close()
        self.air.close()
        self.radio.port.close()
        if self._logs:
            self._tlog.close()
            rows = ["seconds,aircraft,east,north,up,armed,charge"] + [
                f"{now:.2f},{name},{x:.2f},{y:.2f},{z:.2f},{armed:d},{charge:.2f}"
                for now, truths in self.judge.track
                for name, ((x, y, z), _, armed, charge) in zip(NAMES, truths, strict=True)
            ]
            (self._logs / "truth.csv").write_text("\n".join(rows))
            seconds = self.now or 1
            figures = (self.figures or self.judge.figures()) | {
                "check_asked": self.asked,
                "bytes_a_second": [self.radio.bytes_up / seconds, self.radio.bytes_down / seconds],
                "said": self.said,
            }
            (self._logs / "figures.json").write_text(json.dumps(figures, indent=1))
