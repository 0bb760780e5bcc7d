"""Recorded flights with faults, and a summary of their logs held against what really happened."""

import math
from collections import defaultdict
from typing import NamedTuple

from fault_missions import Rig
from ifdd_ros import settings as mission_file
from ifdd_ros.coverage import Coverage
from random_sites import random_site
from recordings import EPOCH, Recording

RADIO = "dropout", "link_loss", "delay", "nan", "frozen_pose"
OTHERS = "weak_pack", "pack_swap", "takeover", "failsafe", "refused_arming", "zero_sample"
PARTS = "motor", "camera"
LEAST_SECONDS = 2.0


class Span(NamedTuple):
    name: str
    start: float
    end: float
    kind: str = ""

    def meets(self, other):
        overlap = min(self.end, other.end) - max(self.start, other.start)
        return self.name == other.name and overlap >= -1


def faulty_site(seed):
    """Each kind of fault strikes each aircraft about once in four hours."""
    content = random_site(seed, ("watch", "pst", "rescue")[seed % 3])
    step = content["control"].get("step_seconds", 150)
    content["simulation"]["faults"] = dict.fromkeys((*RADIO, *OTHERS), step / 15_000)
    return mission_file.from_dict(content)


class Truth:
    """What happened in a rig, from its physics and its faults alone.

    `coverage` takes a part that nothing monitors to work. `heard` is the same, but an aircraft
    counts for nothing while a fault hides where it is or how it is: no log could vouch for it.
    """

    def __init__(self, rig):
        self.coverage, self.heard = Coverage(rig.settings, None), Coverage(rig.settings)
        self.outages, self._open = [], {}
        self._stale = rig.settings.control.stale_seconds
        self._hidden = defaultdict(lambda: -math.inf)  # Until when.
        self._sources = [one.sources() for one in rig.settings.aircraft]

    def look(self, world):
        sightings, heard, now = [], [], world.time
        for craft, sources in zip(world.fleet, self._sources, strict=True):
            aloft, clear = craft.body.airborne and not craft.fallen, craft.powered
            motor = craft.motor_ok or not sources.motor.topic
            camera = craft.camera_ok or not sources.camera.topic
            if not craft.faults.keys().isdisjoint(RADIO):
                clear, self._hidden[craft.name] = False, now + self._stale
            sightings.append(one := (craft.body.position, aloft, motor, camera))
            heard.append(one if now > self._hidden[craft.name] else (None, True, motor, camera))
            taken = not craft.faults.keys().isdisjoint(("takeover", "failsafe"))
            for kind, found in {
                "motor": clear and not motor,
                "camera": clear and not camera,
                "link_loss": aloft and "link_loss" in craft.faults,
                "takeover": aloft and clear and taken and sources.mode.topic,
            }.items():
                if found:
                    self._open.setdefault((craft.name, kind), now)
                elif (start := self._open.pop((craft.name, kind), None)) is not None:
                    self.outages.append(Span(craft.name, start, now, kind))
        self.coverage.update(now, sightings)
        self.heard.update(now, heard)
        self._now = now

    def judge(self, summary):
        (flight,) = summary["flights"]
        shift = flight["clock_seconds"] - flight["start_seconds"] - EPOCH

        def spans(key, whose, kind):
            times = ((one, one["start_seconds"], one["end_seconds"]) for one in summary[key])
            return [Span(one[whose], a + shift, b + shift, one[kind]) for one, a, b in times]

        gaps, outages = spans("gaps", "target", "cause"), spans("outages", "aircraft", "code")
        true_gaps = [Span(*gap[:3]) for gap in self.coverage.gaps if gap.seconds > LEAST_SECONDS]
        lasting = [Span(name, at, self._now, kind) for (name, kind), at in self._open.items()]
        least = self._stale + LEAST_SECONDS  # A shorter silence is no outage, by the mission file.
        true_outages = [one for one in (*self.outages, *lasting) if one.end - one.start > least]
        missed = [gap for gap in true_gaps if not any(map(gap.meets, gaps))]
        for true in true_outages:
            alike = [o for o in outages if all((o.kind == p) == (true.kind == p) for p in PARTS)]
            missed += [] if any(map(true.meets, alike)) else [true]
        told, truth = summary["coverage"], self.coverage.share
        return Judgement(
            100 * (told - truth),
            100 * max(told - truth, min(self.heard.share, truth) - told, 0),
            100 * max(truth - summary["coverage_at_most"], 0),
            *(len(true_gaps), len(true_outages), missed),
        )


class Judgement(NamedTuple):
    error: float  # In points of coverage, from the truth.
    untold: float  # Of that, what the hidden stretches cannot account for.
    over_its_most: float  # By which the truth is over the most that the summary allows.
    gaps: int
    outages: int
    missed: list


def fly(bag, settings, seconds, tick=1.0):
    """Records a flight, and gives its truth."""
    rig = Rig(settings, tick=tick)
    truth = Truth(rig)
    rig.watchers.append(lambda _: truth.look(rig.world))
    with Recording(bag, rig):
        rig.fly(seconds)
    return truth
