"""Recordings that version 0.1.0 made, and what that version's commands made of them."""

import json
from pathlib import Path

import pytest

from ifdd_ros.policy import checkpoint

RELEASED = Path(__file__).with_name("released")
RESULTS = json.loads((RELEASED / "results.json").read_text())


@pytest.mark.parametrize("name", RESULTS)
def test_a_released_recording_opens_whole_and_teaches_the_same(cli, name, tmp_path):
    bag, then, out = RELEASED / name, RESULTS[name], tmp_path / "out.npz"
    found = cli("inspect", bag)
    assert not found["damaged"]
    assert {key: found[key] for key in then["inspect"]} == then["inspect"]
    found = cli("replay", bag, "--out", out, "--set", "control.rehearse=false")
    assert {key: found[key] for key in then["replay"]} == then["replay"]
    weights = checkpoint.load(out).learner["theta"]
    assert [weights.sum(), (weights**2).sum()] == pytest.approx(then["weights"], rel=1e-12)
