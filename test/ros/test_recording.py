"""A live run, recorded by the server and replayed with no ROS."""

import json

import numpy as np

from ifdd_ros import settings
from ifdd_ros.cli.main import main
from ifdd_ros.experiments.train import train
from ifdd_ros.policy import checkpoint


def test_replaying_a_live_run_gives_its_features_and_weights(start, tmp_path, capsys):
    (tmp_path / "site.yaml").write_text(
        "mission: {episode_steps: 100}\nsimulation: {steps: 250}\ncontrol:\n  lockstep: true\n"
        f"  checkpoint: {tmp_path}/live.npz\n  recording: {tmp_path}/bags\n"
    )
    checkpoint.save(train(settings.load(), 2500), tmp_path / "given.npz")
    policy = ("--policy", tmp_path / "given.npz")
    server = start("serve", tmp_path / "site.yaml", "--simulated", *policy)
    assert start("simulate", tmp_path / "site.yaml").popen.wait(120) == 0
    assert server.stop() == 0
    (bag,) = tmp_path.glob("bags*/*")
    live = checkpoint.load(next(tmp_path.glob("live*.npz")))
    for source in ((), ("--from-telemetry",)):
        words = ["replay", bag, "--policy", bag / "start.npz", "--out", tmp_path / "again.npz"]
        assert main([*map(str, words), *source, "--set", "control.rehearse=false", "--json"]) == 0
        found = json.loads(capsys.readouterr().out)
        assert (found["transitions"], found["damaged"]) == (250, False)
        again = checkpoint.load(tmp_path / "again.npz")
        for name in ("theta", "omega", "features.members"):
            assert np.array_equal(again.learner[name], live.learner[name])
