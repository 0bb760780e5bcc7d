"""The markers and the numbers of a real server, against the simulator's own account."""

import json

import pytest

from ifdd_ros.cli.main import main

STEPS = 150


def test_markers_numbers_and_words_match_the_simulated_flight(ros, start, tmp_path, capsys):
    from std_msgs.msg import Float64, String
    from visualization_msgs.msg import Marker, MarkerArray

    options = [
        "--simulated",
        "--json",
        "--set=control.lockstep=true",
        "--set=control.learning=direct",
        f"--set=control.recording={tmp_path / 'bags'}",
        f"--set=simulation.steps={STEPS}",
        "--set=mission.motor_failure=0.2",
        "--set=mission.camera_failure=0.2",
    ]
    server, prefix = start("serve", *options), "/sim/policy_server/"
    names = "reward", "covered", "step_coverage", "decide_ms", "tick_ms"
    numbers = {name: ros.listen(Float64, prefix + name) for name in names}
    heard = ros.listen(String, prefix + "decisions", latched=True)
    frames = ros.listen(MarkerArray, prefix + "markers")
    ros.until(lambda: len(frames) >= 2)  # by then it has seen who listens
    assert "uav1: fuel ?, OUT: nothing has been heard" in [m.text for m in frames[0].markers]
    simulator = start("simulate", *options)
    ros.until(lambda: not simulator.running and len(heard) > STEPS)
    seen = len(frames)
    ros.until(lambda: len(frames) > seen + 1)
    assert server.stop() == 0

    truth, records = json.loads(simulator.stdout), [json.loads(one.data) for one in heard]
    shown = {(m.ns, m.id): m for m in frames[-1].markers if m.action == Marker.ADD}
    assert {marker.header.frame_id for marker in shown.values()} == {"site"}
    centres = {shown["zone names", i].text: shown["zones", i].pose.position for i in range(4)}
    assert [(at.x, at.z) for at in centres.values()] == [(0, 0), (50, 0), (400, 40), (800, 40)]
    for index, craft in enumerate(truth["aircraft"]):
        at, goal = shown["aircraft", index].pose.position, records[-1]["goals"][index]
        assert [at.x, at.y, at.z] == pytest.approx(craft["position"])
        faults = [f"{part} FAILED" for part in ("motor", "camera") if not craft[part]]
        label = ", ".join([f"{craft['name']}: fuel {craft['fuel']}/10", *faults])
        assert shown["labels", index].text == label
        arrow = shown.get(("goals", index))
        assert (arrow.points[1] == centres[goal]) if goal != craft["zone"] else arrow is None
    manned = {c["zone"] for c in truth["aircraft"] if c["camera"] or c["zone"] == "relay"}
    assert (shown["coverage", 0].text == "target covered") == (manned >= {"relay", "target"})

    values = {name: [one.data for one in got] for name, got in numbers.items()}
    assert sum(values["reward"]) == truth["total_reward"]
    assert values["step_coverage"][-1] == pytest.approx(truth["coverage"])
    assert values["covered"] == [float(record["covered"]) for record in records]
    assert all(0 < a < b for a, b in zip(values["decide_ms"], values["tick_ms"], strict=True))

    def run(*words):
        capsys.readouterr()
        assert main([*map(str, words), "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    # The learner that flew is made again from the recording, exploration and all.
    explored = next(record for record in records[50:] if record["source"] == "explore")
    for record in (explored, records[-2]):
        found = run("explain", tmp_path / "bags", "--step", record["step"])
        assert found["commands"] == record["commands"] and record["why"].endswith(found["summary"])
    report = run("report", tmp_path / "bags", "--out", tmp_path / "page.html")
    assert (report["total_reward"], report["coverage"]) == (
        truth["total_reward"],
        truth["coverage"],
    )
    assert "able to watch the target" in (tmp_path / "page.html").read_text()
