import dataclasses
import math
from types import SimpleNamespace

import pytest
import yaml

import recordings
from fault_missions import Rig
from ifdd_ros import settings
from ifdd_ros.experiments.train import train
from ifdd_ros.policy import checkpoint, watch_training

NAMES = "kestrel", "merlin", "hobby", "osprey"
FLEET = f"aircraft=[{', '.join(f'{{name: {name}}}' for name in NAMES)}]"
BAD_DAY = [
    *(FLEET, "control={decide_seconds: 60, step_seconds: 60, stale_seconds: 8, cruise_speed: 12}"),
    "simulation={enabled: true, faults: {link_loss: 0.02, dropout: 0.02, weak_pack: 0.02}}",
]
WATCH = """\
mission: {name: watch, hours: 1, hours_between_failures: 1000}
learner: {steps: 1000}
posts:
  saddle: {position: [150, 100, 40], worth: 0}
  the north ridge beyond the saddle: {position: [300, 300, 40], via: saddle, worth: 2}
  gate: {position: [300, -100, 30]}
fence: {polygon: [[-100, -200], [450, -200], [450, 400], [-100, 400]]}
keep_out: [[[130, -80], [170, -80], [170, -30], [130, -30]]]
ground: {turnaround_minutes: 1}
aircraft:
  - &quad {name: kestrel, pad: [0, 0, 0], endurance_minutes: 9, cruise_speed: 10}
  - {<<: *quad, name: merlin, pad: [-12, 0, 0], camera: {topic: null}}
  - {<<: *quad, name: hobby, pad: [0, 12, 0]}
  - {<<: *quad, name: a_very_long_name_for_an_aircraft, pad: [-12, 12, 0]}
simulation:
  enabled: true
  script:
    - {aircraft: kestrel, kind: link_loss, minute: 2, minutes: 2}
    - {aircraft: hobby, kind: lost_thrust, minute: 11}
"""


@pytest.fixture(scope="session")
def trained(tmp_path_factory):
    """A policy for four named aircraft."""
    path = tmp_path_factory.mktemp("trained") / "policy.npz"
    checkpoint.save(train(settings.load(None, [FLEET]), 10_000), path)
    return path


@pytest.fixture(scope="session")
def bad_day(tmp_path_factory, trained):
    """A faulty flight. The policy fails at step 20, and is rolled back to a weaker one at 61."""
    bag, loaded = tmp_path_factory.mktemp("flown") / "bag", checkpoint.load(trained)
    weaker = loaded.policy | {"theta": loaded.policy["theta"] / 2}
    notes = dataclasses.replace(loaded.notes, can_roll_back=True)
    start = dataclasses.replace(loaded, previous=weaker, notes=notes)

    site = settings.load(None, BAD_DAY)
    rig = Rig(site, tick=3.0)
    with recordings.Recording(bag, rig, start) as recording:
        pilot = rig.fleet.mission.decider

        def meddle(decision):
            if decision and decision.step == 19:
                pilot.decide = lambda *_: 1 / 0
            elif decision and decision.step == 20:
                del pilot.decide
            elif decision and decision.step == 60:
                rig.fleet.tally.rolled_back = pilot.rollback()

        rig.watchers.append(meddle)
        rig.fly(math.inf, lambda: len(recording.records) == 110)
    return SimpleNamespace(bag=bag, records=recording.records, settings=site)


@pytest.fixture(scope="session")
def watch(tmp_path_factory):
    """A recorded watch with a relay, a fence, an unmonitored camera and faults, and its policy."""
    folder, site = tmp_path_factory.mktemp("watch"), settings.from_dict(yaml.safe_load(WATCH))
    checkpoint.save(policy := watch_training.train(site), folder / "watch.npz")
    rig = Rig(site)
    with recordings.Recording(folder / "watch", rig, policy, readings=False):
        rig.fly(900)
    return SimpleNamespace(bag=folder / "watch", policy=folder / "watch.npz", world=rig.world)
