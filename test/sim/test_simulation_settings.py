"""A simulation stays away from real aircraft and their files."""

import os
from pathlib import Path
from unittest import mock

import pytest

from ifdd_ros import settings
from ifdd_ros.fleet.simulated import SimulatedFleet
from ifdd_ros.settings.simulation import ON
from ifdd_sim.world import Flight

CONFIG = Path(__file__).parents[2] / "config"


@pytest.mark.parametrize("path", sorted(CONFIG.glob("*.yaml")), ids=lambda path: path.name)
def test_every_shipped_mission_file_can_be_simulated(path):
    loaded = settings.load(path, [ON])
    assert SimulatedFleet(Flight(loaded), 1.0).advance()
    assert settings.from_dict(loaded.to_dict()) == loaded


def test_only_a_simulation_has_default_zones():
    assert not settings.load().zones
    assert list(settings.load(None, [ON, "mission.relays=2"]).zones)[2:4] == ["relay1", "relay2"]


def test_absolute_topics_and_other_hosts_are_out_of_reach():
    fleet = "aircraft=[{name: a, namespace: /real, camera: {topic: /diagnostics}}, {name: b}]"
    loaded = settings.load(None, [ON, "mission.uavs=2", fleet])
    outward = {"ROS_AUTOMATIC_DISCOVERY_RANGE": "SUBNET", "ROS_STATIC_PEERS": "aircraft.invalid"}
    with mock.patch.dict(os.environ, outward):
        arguments = loaded.simulation.confine(loaded.aircraft)
        assert os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] == "LOCALHOST"
        assert "ROS_STATIC_PEERS" not in os.environ
    assert {"__ns:=/sim", "/diagnostics:=/sim/diagnostics"} <= set(arguments)
    assert loaded.aircraft[0].topic("setpoint") == "real/setpoint"


def test_a_rehearsal_saves_beside_the_real_checkpoint_and_not_over_it(tmp_path):
    path = tmp_path / "site.yaml"
    site = (CONFIG / "site.yaml").read_text()
    path.write_text(site + "control: {checkpoint: /data/fleet.npz}\n")
    assert settings.load(path).control.checkpoint == "/data/fleet.npz"
    assert settings.load(path, [ON]).control.checkpoint == "/data/fleet.sim.npz"
    assert settings.load(path, [ON, "control.checkpoint=mine.npz"]).control.checkpoint == "mine.npz"
