"""The shapes, against the simulator's truth in continuous flight."""

import math
from pathlib import Path

import pytest
import yaml

import fault_missions
from fleet_rig import Rig, site
from ifdd_ros import settings
from ifdd_ros.fleet.places import Site
from ifdd_ros.server.scene import Scene, fit_rviz

CONFIG = Path(__file__).parents[2] / "config"


def drawn(fleet):
    shapes = list(Scene(fleet.site).shapes(fleet.snapshot()))
    by_key = {shape[:2]: shape for shape in shapes}
    assert len(by_key) == len(shapes)
    return by_key


@pytest.mark.parametrize("name", ["pst", "rescue"])
def test_aircraft_and_goals_are_where_the_simulator_has_them(name):
    flown = settings.load(None, ["simulation.enabled=true", f"mission.name={name}"])
    rig, banners, arrows = fault_missions.Rig(flown).fly(5), set(), set()
    for _ in range(70):
        shapes = drawn(rig.fly(10).fleet)
        banners.add(shapes["coverage", 0].text)
        for index, craft in enumerate(rig.world.fleet):
            assert math.dist(shapes["aircraft", index].at, craft.body.position) < 2
            if goal := shapes.get(("goals", index)):
                arrows.add(goal.points[1])
    assert len(arrows) >= 3 and arrows <= {one.centre for one in rig.fleet.site.places.values()}
    assert "target covered" in banners if name == "pst" else "relay in range" in banners


def test_a_silent_aircraft_is_marked_and_covers_nothing():
    rig = Rig().put("uav1", "target", 6).put("uav2", "relay", 7).run(2)
    shapes = drawn(rig.fleet)
    assert (shapes["coverage", 0].text, shapes["labels", 0].text) == (
        "target covered",
        "uav1: fuel 6/10",
    )
    rig.messages["uav2/pose"] = None
    shapes = drawn(rig.run(4).fleet)
    assert shapes["coverage", 0].text == "target NOT covered"
    assert "OUT: position" in shapes["labels", 1].text and shapes["aircraft", 1].colour[3] < 1


def test_rviz_listens_to_the_markers_and_looks_at_a_site_of_any_size():
    config = yaml.safe_load((CONFIG / "fleet.rviz").read_text())
    names = "base", "refuel", "relay", "target"
    room = {name: {"position": [5, y, y // 2], "radius": 0.4} for y, name in enumerate(names)}
    fit_rviz(config, Site(settings.from_dict(site(zones=room) | {"onboard": {"separation": 0.25}})))
    manager = yaml.safe_load(yaml.safe_dump(config))["Visualization Manager"]
    camera, (grid, markers) = manager["Views"]["Current"], manager["Displays"]
    assert camera["Focal Point"] == {"X": 5, "Y": 1.5, "Z": 0.5} and 3 < camera["Distance"] < 6
    assert camera["Yaw"] == 0 and grid["Cell Size"] == 1  # from the east, across a line northward
    assert markers["Topic"]["Value"] == "policy_server/markers"
