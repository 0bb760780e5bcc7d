import dataclasses
from types import SimpleNamespace

import pytest

import recordings
from fault_missions import fault_settings
from ifdd_ros import settings
from ifdd_ros.experiments.train import train
from ifdd_ros.policy import checkpoint

NAMES = "kestrel", "merlin", "hobby", "osprey"
FLEET = f"aircraft=[{', '.join(f'{{name: {name}}}' for name in NAMES)}]"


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

    def meddle(pilot, step):
        if step == 19:
            pilot.decide = lambda *_: 1 / 0
        elif step == 20:
            del pilot.decide
        elif step == 60:
            assert pilot.rollback()

    site = fault_settings(0, FLEET, "control.decide_seconds=60")
    records = recordings.fly(bag, site, 110, start, meddle)
    return SimpleNamespace(bag=bag, records=records, settings=site)
