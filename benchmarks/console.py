"""The console beside a real server, simulator and browsers. Names on the line pick the parts.

screen   telemetry to screen, and how soon the page says that it has lost touch
tick     the server's tick with no console, and with three browsers open
day      memory over a simulated 24 hours
picture  remakes docs/console.png
"""

import io
import json
import math
import os
import re
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import psutil
import yaml
from geometry_msgs.msg import PoseStamped
from PIL import Image
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from ros_peers import private_ros
from std_msgs.msg import String

from ifdd_ros import settings
from ifdd_ros.nodes import runtime

ROOT = Path(__file__).parents[1]
sys.path.append(str(ROOT / "test"))
from console_rig import Rig, at, chromium, fetch, opened, paused  # noqa: E402

SECONDS = 20
STOPWATCH = "control.learning=off"
PICTURED = """
mission: {name: watch, hours_between_failures: 1000}
control: {launch: auto}
posts:
  north: {position: [250, 520, 60], radius: 60, worth: 2}
  gate: {position: [1150, -30, 50], radius: 60}
fence: {polygon: [[-350, -220], [1400, -220], [1450, 300], [700, 680], [-300, 680]], ceiling: 120}
keep_out: [[[430, -130], [700, -140], [730, 110], [450, 140]]]
ground: {packs: 8, chargers: 3, charge_minutes: 45, turnaround_minutes: 3}
aircraft:
  - &quad {name: uav1, pad: [0, -12, 0], endurance_minutes: 25, cruise_speed: 10}
  - {<<: *quad, name: uav2, pad: [0, 0, 0]}
  - {<<: *quad, name: uav3, pad: [0, 12, 0]}
"""
# For each frame, when it has been painted, and its snapshot.
PAINTED = """() => {
  const draw = show;
  window.painted = [];
  show = (frame) => {
    draw(frame);
    const note = () => painted.push([Date.now() / 1000, frame.stamp.seen]);
    requestAnimationFrame(() => setTimeout(note));
  };
}"""


def site(aircraft):
    posts = {
        f"post{i}": {"position": [(300 + 20 * i) * math.cos(i), (300 + 20 * i) * math.sin(i), 30]}
        for i in range(1, aircraft // 2 + 1)
    }
    fleet = [
        {"name": f"uav{i + 1}", "pad": [i % 8 * 14, i // 8 * 14, 0], "endurance_minutes": 25}
        for i in range(aircraft)
    ]
    mission = {"name": "watch", "hours": 48, "hours_between_failures": 10}
    return yaml.safe_dump({"mission": mission, "posts": posts, "aircraft": fleet})


@contextmanager
def flying(mission, *overrides):
    with tempfile.TemporaryDirectory() as folder, Rig(Path(folder), mission, *overrides) as rig:
        rig.page = rig.fly(rig.console(), "--json")
        yield rig


def listen(rig):
    """When each of uav1's positions was sent; and by snapshot, when the one in it was heard."""

    def pose(message):
        sent.append(message.header.stamp.sec + 1e-9 * message.header.stamp.nanosec)

    def snapshot(message):
        record = json.loads(message.data)
        heard[record["sequence"]] = record["time"] - record["aircraft"][0]["ages"]["position"]

    sent, heard, end = [], {}, time.monotonic() + SECONDS
    with runtime.ros(settings.load(str(rig.config), ["simulation.enabled=true"])):
        node = Node("listener")
        node.create_subscription(PoseStamped, "uav1/pose", pose, qos_profile_sensor_data)
        node.create_subscription(
            String, "policy_server/snapshot", snapshot, qos_profile_sensor_data
        )
        runtime.spin(node, lambda: time.monotonic() > end)
        node.destroy_node()
    return np.array(sent), heard


def seconds_to_grey(tab, loss):
    tab.wait_for_selector("body:not(.lost)")
    tab.evaluate("""() => {
      window.greyed = new Promise((done) => new MutationObserver(
        () => document.body.matches(".lost") && done(Date.now() / 1000),
      ).observe(document.body, { attributes: true }));
    }""")
    began = time.time()
    with loss:
        return tab.evaluate("greyed") - began


def screen(browser):
    """From the sending of a position to the first paint of a frame that has it, or a later one."""
    for aircraft in 3, 32:
        with flying(site(aircraft), STOPWATCH, "simulation.telemetry_hz=10") as rig:
            tab = opened(browser, rig.page.operator)
            tab.wait_for_selector(".pin.aircraft .heading", state="attached")
            tab.evaluate(PAINTED)
            sent, heard = listen(rig)
            painted = [(when, heard[n]) for when, n in tab.evaluate("painted") if n in heard]
            shown, newest = np.array(painted).T
            sent = sent[(sent > newest[0]) & (sent < newest[-1])]
            waits = shown[np.searchsorted(newest, sent - 0.001)] - sent  # ages are in whole ms
            p50, p99 = 1000 * np.percentile(waits, [50, 99])
            print(f"{aircraft} aircraft: telemetry to screen p50 {p50:.0f} ms, p99 {p99:.0f} ms")
            for name, process in ("server", rig.server), ("console", rig.page):
                worst = max(seconds_to_grey(tab, paused(process)) for _ in range(3))
                print(f"  a silent {name} is shown within {worst:.2f} s")
            tab.close()


def tick(browser):
    """Each is run twice in turn, to show the noise."""
    for aircraft in 3, 32:
        for browsers in 0, 3, 0, 3:
            with flying(site(aircraft), STOPWATCH) as rig:
                tabs = [opened(browser, rig.page.operator) for _ in range(browsers)]
                if not tabs:
                    rig.page.terminate()
                began = cpu(rig.page) if tabs else 0
                time.sleep(SECONDS)
                share = (cpu(rig.page) - began) / SECONDS if tabs else 0
                rig.server.terminate()
                result = json.load(rig.server.stdout)
                print(
                    f"{aircraft} aircraft, {browsers} browsers: tick p99 "
                    f"{result['tick_p99_us']:.0f} µs, {result['missed_deadlines']} of "
                    f"{result['ticks']} missed; the console takes {share:.0%} of a core"
                )
                for tab in tabs:
                    tab.close()


def cpu(process):
    return sum(psutil.Process(process.pid).cpu_times()[:2])


def day(browser):
    haste = "simulation.speed=1000", "simulation.telemetry_hz=0.25", "control.stale_seconds=20"
    with flying(site(4), STOPWATCH, "simulation.operator=true", *haste) as rig:
        tab = opened(browser, rig.page.operator)
        tools = tab.context.new_cdp_session(tab)
        tools.send("Performance.enable")
        for hour in 2, 4, 8, 12, 16, 20, 24:
            while hours(tab) < hour:
                tab.wait_for_timeout(500)
            tools.send("HeapProfiler.collectGarbage")
            page = {m["name"]: m["value"] for m in tools.send("Performance.getMetrics")["metrics"]}
            print(
                f"hour {hour:2}, snapshot {tab.evaluate('shown.number'):5}: "
                f"console {psutil.Process(rig.page.pid).memory_info().rss / 1e6:.1f} MB; "
                f"page {page['JSHeapUsedSize'] / 1e6:.2f} MB, {page['Nodes']:.0f} nodes, "
                f"{page['JSEventListeners']:.0f} listeners",
                flush=True,
            )


def hours(tab):
    found = re.match(r"T\+(\d+):(\d\d):\d\d", tab.text_content("#summary small"))
    return int(found[1]) + int(found[2]) / 60 if found else 0


def summary(rig):
    return json.loads(fetch(at(rig.page.operator, "frame"))[1])["panels"]["summary"]


def picture(browser):
    """A handover, once the timeline has 40 minutes in it."""
    with flying(PICTURED, STOPWATCH, "simulation.speed=60") as rig:
        while not re.search(r"T\+(4\d|5\d|\d:\d\d):", summary(rig)):
            time.sleep(2)
        tab = opened(browser, rig.page.operator, 1280, 720)
        tab.wait_for_function(
            """() => !document.body.matches(".lost") && byId("tasks").querySelector("li") &&
              siteMap.now.aircraft.some(({ at: [x], route }) => x > 200 && x < 900 && route[2])
              && (show = () => {}) && (performance.now = () => 0)"""
        )
        shot = Image.open(io.BytesIO(tab.screenshot())).convert("RGB")
        shot.quantize(128, Image.Quantize.FASTOCTREE).save(ROOT / "docs/console.png", optimize=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (screen, tick, day, picture)}
    with private_ros(), chromium() as browser:
        for name in sys.argv[1:] or ["screen", "tick", "day"]:
            parts[name](browser)
            print(f"load {os.getloadavg()[0]:.1f}", flush=True)
