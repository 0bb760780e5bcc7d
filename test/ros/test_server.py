"""The policy server as a process, on real topics."""

import json
import math
import os
import resource
import signal
import subprocess
from pathlib import Path

import psutil
import pytest

pytest.importorskip("rclpy")

from diagnostic_msgs.msg import DiagnosticArray, DiagnosticStatus, KeyValue
from geometry_msgs.msg import PoseStamped
from lifecycle_msgs.msg import Transition
from lifecycle_msgs.srv import ChangeState
from rosgraph_msgs.msg import Clock
from std_msgs.msg import String

from fleet_rig import site, watch, write
from ifdd_ros.policy import checkpoint
from ros_fleet import RosFleet, battery, health, pose

ON_STATION = {"uav1": "target", "uav2": "relay"}
OK, WARN, ERROR = DiagnosticStatus.OK, DiagnosticStatus.WARN, DiagnosticStatus.ERROR


@pytest.fixture
def config(tmp_path):
    """Timeouts are long, so that a busy machine never looks like a fault."""

    def config(**options):
        usual = {
            "step_seconds": 0.25,
            "stale_seconds": 30,
            "startup_seconds": 60,
            "recording": None,
        }
        usual |= {"checkpoint": str(tmp_path / "saved.npz"), "decide_seconds": 30, "policy": "rule"}
        return write(tmp_path, site(**usual | options))

    return config


def clean(process):
    return process.popen.returncode == 0 and "Traceback" not in process.stderr


def test_sigterm_sends_everyone_home_saves_and_exits_cleanly(ros, start, config, tmp_path):
    server = start("serve", config(), "--json")
    fleet = RosFleet(ros, ON_STATION)
    decision = fleet.decision(lambda d: d["flown"])
    assert (decision["state"], decision["reward"]) == ([[3, 9, 1, 1], [2, 9, 1, 1]], 18)
    assert {"step", "time", "commands", "values", "reasons"} <= set(decision)
    fleet.await_order("uav1", "loiter", "target")
    server.popen.send_signal(signal.SIGTERM)
    fleet.await_order("uav1", "retreat", "refuel")
    ros.until(lambda: not server.running)
    assert clean(server)
    assert json.loads(server.stdout)["steps_learned"] >= 1
    assert checkpoint.load(tmp_path / "saved.npz").settings.mission.uavs == 2


def test_bad_batteries(ros, start, config):
    start("serve", config(first={"battery": {"scale": 100, "voltage_floor": 14, "sag_seconds": 0}}))
    fleet = RosFleet(ros, ON_STATION)
    fleet.messages["uav1/battery"] = good = battery(86.34)
    for unknown in (battery(-0.01), battery(-1), battery(math.nan), battery(86, present=False)):
        assert fleet.decision(lambda d: d["flown"])["state"][0] == [3, 8, 1, 1]
        fleet.messages["uav1/battery"] = unknown
        assert fleet.decision(lambda d: d["state"][0][0] == -1)["flown"] is None
        fleet.await_order("uav1", "retreat", "refuel")
        fleet.messages["uav1/battery"] = good
    fleet.messages["uav1/battery"] = battery(100, voltage=13.0)
    ros.until(lambda: fleet.values("uav1")["fuel"] == "0")
    fleet.await_order("uav1", "retreat", "refuel")
    fleet.messages |= {"uav1/pose": pose("base"), "uav1/battery": battery(0.9)}
    fleet.await_order("uav1", "loiter", "base")  # nearly empty, so it is not launched

    fleet.messages["uav2/battery"] = battery(86.34)
    fleet.status("uav2", "set aircraft[1].battery.scale")
    fleet.await_order("uav2", "retreat", "refuel")
    fleet.messages["uav2/battery"] = battery(0.9)
    ros.spin(0.3)
    assert fleet.status("uav2", "set aircraft[1].battery.scale").level == ERROR
    assert fleet.decision()["state"][1][0] == -1


def test_faults_and_the_operator_act_in_mid_step(ros, start, config, tmp_path):
    start("serve", config(step_seconds=3000))
    fleet = RosFleet(ros, ON_STATION)
    fleet.await_order("uav1", "loiter", "target")
    for service, command, goal in [
        ("home", "retreat", "refuel"),
        ("hold", "loiter", "target"),
        ("uav1/take_out", "retreat", "refuel"),
        ("uav1/let_back", "loiter", "target"),
    ]:
        assert ros.call(f"/policy_server/{service}").success
        fleet.await_order("uav1", command, goal)
    refusal = ros.call("/policy_server/uav1/found_at_base")
    assert (refusal.success, refusal.message) == (False, "uav1 is in the air")
    fleet.messages |= {"uav1/battery": battery(0.2), "uav2/health": health(motor=2)}
    for name in ON_STATION:
        fleet.await_order(name, "retreat", "refuel")
    assert not any(decision["flown"] for decision in fleet.decisions)
    assert not ros.call("/policy_server/rollback").success
    assert ros.call("/policy_server/save").success
    ros.until((tmp_path / "saved.npz").exists)
    values = {entry.key: float(entry.value) for entry in fleet.status("latency").values}
    assert 0 < values["decide_p50_ms"] <= values["decide_max_ms"] <= values["tick_max_ms"]


@pytest.mark.skipif(os.geteuid(), reason="real-time scheduling takes a privilege")
def test_the_loop_alone_runs_in_real_time(ros, start, config, tmp_path):
    if subprocess.run(["chrt", "--fifo", "1", "true"]).returncode:
        pytest.skip("this container forbids real-time scheduling")
    server = start("serve", config(checkpoint_seconds=0.1, recording="auto"))
    fleet = RosFleet(ros, ON_STATION)
    values = {entry.key: entry.value for entry in fleet.status("latency").values}
    assert values["real_time_priority"] == "10"
    ros.until((tmp_path / "saved.npz").exists)  # by a thread that the loop started
    process = psutil.Process(server.popen.pid)
    tasks = [task.id for one in (process, *process.children()) for task in one.threads()]
    urgent = [task for task in tasks if os.sched_getparam(task).sched_priority]
    assert server.popen.pid in urgent and len(urgent) <= 2 < len(tasks)  # and its timer


def test_silent_and_versioned_topics_are_named(ros, start, config):
    position = {"topic": "fmu/out/vehicle_local_position"}
    server = start("serve", config(first={"position": position}))
    fleet = RosFleet(ros, ON_STATION)
    fleet.messages |= {"uav1/fmu/out/vehicle_local_position_v1": pose("base"), "uav2/health": None}
    fleet.messages |= {"uav2/pose": None, "uav2/setpoint": pose("base")}
    assert fleet.status("topics", "only /uav1/fmu/out/vehicle_local_position_v1").level == ERROR
    assert "not ready" in fleet.status("fleet", "uav2/pose is silent").message
    assert "uav2/health is silent" in fleet.status("uav2").message
    ros.until(lambda: "uav2/pose is silent" in server.stderr)
    assert not fleet.decisions and "setpoint" not in server.stderr


def test_two_live_publishers_of_a_pose_ground_it_and_a_silent_one_does_not(ros, start, config):
    start("serve", config(step_seconds=3000))
    fleet = RosFleet(ros, {"uav1": "base", "uav2": "refuel"})
    twin = ros.node.create_publisher(PoseStamped, "/uav1/pose", 1)
    ros.until(lambda: fleet.decisions)
    assert not any("two publishers" in fleet.status("uav1").message for _ in range(3))
    ros.node.create_timer(0.05, lambda: twin.publish(pose("base")))
    assert fleet.status("uav1", "two publishers").level == ERROR
    fleet.await_order("uav1", "loiter", "base")


def test_a_mavros_takeover_and_origins(ros, start, config):
    def heartbeat(mode):
        status = DiagnosticStatus(name="mavros: Heartbeat", hardware_id="uas:///uas1")
        status.values = [KeyValue(key="Mode", value=mode)]
        return DiagnosticArray(status=[status])

    first = {"stack": "mavros", "hardware_id": "uas:///uas1", "origin": [800, 5, 0]}
    first |= {"mode": {"kind": "diagnostic"}, "motor": {"topic": None}, "shared_frame": True}
    server = start("serve", config(first=first))
    fleet = RosFleet(ros, {"uav1": (0, 0, 40), "uav2": "relay"})
    fleet.messages |= {
        "uav1/mavros/battery": battery(0.9),
        "uav1/mavros/local_position/pose": pose((0, 0, 40)),
        "/diagnostics": heartbeat("GUIDED"),
    }
    fleet.await_order("uav1", "loiter", (0, -5, 40))
    fleet.messages["/diagnostics"] = heartbeat("RTL")
    fleet.decision(lambda d: d["commands"][0] is None)
    fleet.messages["/diagnostics"] = heartbeat("GUIDED")
    fleet.decision()
    goals = fleet.goal_count("uav1")
    assert "RTL" in fleet.decision()["reasons"][0]
    assert fleet.goal_count("uav1") == goals
    ros.call("/policy_server/uav1/let_back")
    ros.until(lambda: fleet.goal_count("uav1") > goals)
    server.stop(signal.SIGINT)
    fleet.await_order("uav1", "retreat", (-750, -5, 0))
    assert clean(server)


def test_shadow_decides_in_a_namespace_with_its_parameters(ros, start, config, tmp_path):
    parameters = {"config": str(config()), "control": {"mode": "shadow", "step_seconds": 1}}
    (tmp_path / "p.yaml").write_text(json.dumps({"policy_server": {"ros__parameters": parameters}}))
    server = start(
        "serve", "--ros-args", "-r", "__ns:=/north", "--params-file", tmp_path / "p.yaml"
    )
    fleet = RosFleet(ros, ON_STATION, "/north")
    assert fleet.decision(lambda d: d["flown"])["commands"] == [1, 1]
    assert '"step_seconds": 1.0' in server.stderr
    assert ros.node.count_publishers("/north/uav1/goal") == 0
    assert ros.node.count_publishers("/north/uav1/command") == 0


def test_simulated_time_that_is_absent_paused_and_rewound(ros, start, config):
    start("serve", config(step_seconds=10), "--ros-args", "-p", "use_sim_time:=true")
    fleet, clock, now = RosFleet(ros, ON_STATION), Clock(), [100]
    publisher = ros.node.create_publisher(Clock, "/clock", 10)

    def tick():
        clock.clock.sec = now[0] = now[0] + 1
        publisher.publish(clock)

    assert fleet.status("clock", "/clock is silent").level == WARN
    assert not fleet.decisions
    timer = ros.node.create_timer(0.03, tick)
    fleet.decision(lambda d: d["flown"])
    timer.cancel()
    fleet.status("clock", "paused")
    steps = len(fleet.decisions)
    ros.spin(0.5)
    assert len(fleet.decisions) == steps
    now[0] = 0
    timer.reset()
    assert fleet.decision()["cut"] == "the first step"


def test_a_stepped_system_clock_changes_nothing(ros, start, config, tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import signal, time\n"
        "real, jump = time.time_ns, [0]\n"
        "time.time_ns = lambda: real() + jump[0]\n"
        "time.time = lambda: time.time_ns() / 1e9\n"
        "signal.signal(signal.SIGUSR2, lambda *_: jump.insert(0, -2 * jump[0] or 10**13))\n"
    )
    path = os.pathsep.join(filter(None, [str(tmp_path), os.environ.get("PYTHONPATH")]))
    server = start("serve", config(), env=os.environ | {"PYTHONPATH": path})
    fleet = RosFleet(ros, ON_STATION)
    for _ in range(2):
        fleet.decision(lambda d: d["flown"])
        server.popen.send_signal(signal.SIGUSR2)
    fleet.decision(lambda d: d["flown"])
    assert {d["cut"] for d in fleet.decisions} <= {"the first step", "the step overran", None}
    assert 0 < fleet.decisions[-1]["time"] - fleet.decisions[0]["time"] < 600


def test_a_lifecycle_manager_starts_and_stops_it(ros, start, config):
    def change(number):
        request = ChangeState.Request(transition=Transition(id=number))
        return ros.call("/policy_server/change_state", ChangeState, request).success

    server = start("serve", config(), "--no-autostart")
    fleet = RosFleet(ros, ON_STATION)
    assert not change(Transition.TRANSITION_ACTIVATE)
    for _ in range(2):
        assert change(Transition.TRANSITION_CONFIGURE)
        assert change(Transition.TRANSITION_ACTIVATE)
        fleet.await_order("uav1", "loiter", "target")
        assert change(Transition.TRANSITION_DEACTIVATE)
        fleet.await_order("uav1", "retreat", "refuel")
        assert change(Transition.TRANSITION_CLEANUP)
    assert "resuming" in server.stderr
    server.stop()
    assert clean(server)


def test_a_watch_launches_follows_a_topic_and_takes_orders(ros, start, tmp_path):
    control = {"stale_seconds": 30, "startup_seconds": 60, "learning": "off"}
    posts = {"gate": {"position": [300, 0, 30], "follow": "/truck"}}
    server = start("serve", write(tmp_path, watch(1, posts=posts, control=control)))
    fleet = RosFleet(ros, {"uav1": (0, 0, 0)})
    fleet.messages["uav1/battery"] = battery(1.0)

    def await_goal(command, east, north):
        ros.until(lambda: fleet.order("uav1")[0] == command and fleet.order("uav1")[1])
        ros.until(lambda: math.dist(fleet.order("uav1")[1][:2], (east, north)) < 25)

    await_goal("advance", 300, 0)
    assert "uav1 leaves" in ros.until(lambda: fleet.decisions)[0]["why"]
    fleet.messages["/truck"] = pose((200, 250, 0))
    await_goal("advance", 200, 250)
    orders = ros.node.create_publisher(String, "/policy_server/orders", 10)
    text = json.dumps({"order": "take-out", "name": "uav1", "id": "once"})
    ros.node.create_timer(0.1, lambda: orders.publish(String(data=text)))
    await_goal("loiter", 0, 0)
    assert server.stop() == 0 and server.stderr.count("ordered take_out") == 1
    (bag,) = (tmp_path / "ros/ifdd_ros/recordings").iterdir()
    assert bag.stat().st_mode & 0o077 == 0


def test_a_second_server_for_the_fleet_leaves_and_a_restart_remembers(ros, start, config, tmp_path):
    path = config()
    first = start("serve", path)
    fleet = RosFleet(ros, ON_STATION)
    fleet.await_order("uav1", "loiter", "target")
    same_file, other_file = start("serve", path), start("serve", path, "--set=control.checkpoint=")
    ros.until(lambda: not same_file.running and not other_file.running)
    assert (same_file.popen.returncode, other_file.popen.returncode) == (2, 2)
    assert "another server is using" in same_file.stderr
    assert "another policy server already publishes /uav1/goal" in other_file.stderr
    assert fleet.decision()["goals"] == ["target", "relay"]

    ros.call("/policy_server/home")
    memory = tmp_path / "ros/ifdd_ros/aircraft/uav2.json"
    ros.until(lambda: memory.exists() and '"home"' in memory.read_text())
    first.stop(signal.SIGKILL)
    start("serve", config(step_seconds=0.3))
    assert fleet.decision(lambda d: d["step"] == 0)["goals"] == ["refuel", "refuel"]


def test_it_flies_with_a_full_disk_and_no_home(ros, start, config, tmp_path):
    (tmp_path / "file").touch()
    cache = os.environ.get("XDG_CACHE_HOME") or str(Path.home() / ".cache")  # or it would compile
    environment = os.environ | {
        "XDG_CACHE_HOME": cache,
        "HOME": str(tmp_path / "file"),
        "ROS_HOME": "",
    }
    path = config(checkpoint_seconds=0.1, recording="auto")
    server = start("serve", path, env=environment)
    fleet = RosFleet(ros, ON_STATION)
    fleet.decision(lambda d: d["flown"])
    assert fleet.status("storage").level == WARN  # it cannot record
    ros.until((tmp_path / "saved.npz").exists)
    resource.prlimit(server.popen.pid, resource.RLIMIT_FSIZE, (100, 100))
    assert fleet.status("storage", "cannot save").level == ERROR
    fleet.decision(lambda d: d["flown"])
    assert server.stop() == 0
    checkpoint.load(tmp_path / "saved.npz")


@pytest.mark.bulk
def test_bench_flies_a_watch_on_standard_topics(start, tmp_path):
    content = watch(1, {"stack": "px4"})
    content["mission"]["hours"] = 0.2
    bench = start("bench", write(tmp_path, content), "--steps=10", "--seconds=1", "--json")
    assert bench.popen.wait(300) in (0, 1)  # whether it holds its rate is no test's business
    found = json.loads(bench.stdout)
    assert found["ticks"] > 0 < found["step_us"] and "20 Hz with 1 UAV" in found["verdict"]


def test_check_names_each_fault_and_passes_a_sound_fleet(ros, start, config):
    path = config(step_seconds=150)
    fleet = RosFleet(ros, {"uav1": "base", "uav2": "refuel"})
    sound = start("check", path, "--seconds=60")
    ros.until(lambda: not sound.running)
    assert (sound.popen.returncode, sound.stdout.splitlines()[-1]) == (0, "Ready to fly.")
    fleet.messages |= {
        "uav1/battery": battery(86),
        "uav2/pose": pose((0, 70, 0)),
    }
    check = start("check", path, "--json", "--seconds=60", "--set=control.cruise_speed=2.5")
    ros.until(lambda: not check.running)
    said = " ".join(f["text"] for f in json.loads(check.stdout)["findings"] if f["blocking"])
    for words in ("battery.scale", "outside all zones", "too far"):
        assert words in said
    assert check.popen.returncode == 1


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--set=control.learning=direct"], "control.learning: direct"),
        (["--preset=paper"], "refused outside the simulation"),
        (["--set=aircraft.0.stack=px4"], "px4_msgs/msg/BatteryStatus is not installed"),
        (["--ros-args", "-p", "polcy:=x"], "did you mean policy?"),
    ],
)
def test_bad_input_exits_with_one_line(start, config, words, cause):
    server = start("serve", config(), *words)
    assert server.popen.wait(180) == 2
    assert cause in server.stderr
    assert len(server.stderr.splitlines()) == 1
