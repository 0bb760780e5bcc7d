"""Whether this computer holds `control.rate_hz`: the real server, against the simulator."""

import json
import os
import tempfile
import time
from pathlib import Path
from typing import Any

from ifdd_ros.cli.demo_nodes import Child
from ifdd_ros.errors import InputError, require
from ifdd_ros.settings import Settings

_TICKS_A_STEP = 10  # far fewer than in flight, so that decisions weigh on the percentiles
_PATIENCE = 300  # seconds beyond the trial's own; a first run compiles
_KIT = (
    "name",
    "pad",
    "endurance_minutes",
    "cruise_speed",
    "climb_speed",
    "max_airspeed",
    "can_watch",
)


def rate_trial(settings: Settings, seconds: float = 10.0) -> dict[str, Any]:
    """The server's summary with `holds` and `verdict`. The simulator shares the computer."""
    require("rclpy", extra="ros")
    control = settings.control
    step = max(_TICKS_A_STEP / control.rate_hz, 0.5)
    with tempfile.TemporaryDirectory() as folder:
        config = Path(folder, "trial.yaml")
        config.write_text(json.dumps(_trial(settings, step, max(1, round(seconds / step)))))
        summary = _fly(config, seconds + _PATIENCE)
    periods = max(1, summary["ticks"] + summary["missed_deadlines"])
    missed, tick_ms = 100 * summary["missed_deadlines"] / periods, summary["tick_p99_us"] / 1e3
    holds = missed <= control.levels.missed_percent[0] and tick_ms < 1e3 / control.rate_hz
    verdict = (
        f"This computer {'holds' if holds else 'does NOT hold'} {control.rate_hz:g} Hz with "
        f"{settings.mission.uavs} UAVs: a tick takes {tick_ms:.2f} ms of its "
        f"{1e3 / control.rate_hz:g} ms at p99, and {missed:.2g}% of deadlines were missed."
    )
    figures = {key: summary[key] for key in ("ticks", "missed_deadlines", "tick_p99_us")}
    return {"holds": holds, "rate_hz": control.rate_hz, "verdict": verdict} | figures


def _trial(settings: Settings, step: float, steps: int) -> dict[str, Any]:
    """The same mission, on standard topics and with files of its own."""
    written, control = settings.to_dict(), settings.control
    trial = {key: written[key] for key in ("mission", "learner")}
    trial["control"] = {"rate_hz": control.rate_hz, "step_seconds": step, "checkpoint_seconds": 2}
    trial["simulation"] = {"enabled": True, "namespace": f"bench{os.getpid()}", "steps": steps}
    if settings.posts:
        site = "posts", "ground", "wind", "onboard", "fence", "keep_out"
        trial |= {key: written[key] for key in site}
        trial["control"]["cruise_speed"] = control.cruise_speed
        trial["aircraft"] = [{key: one[key] for key in _KIT} for one in written["aircraft"]]
    return trial


def _fly(config: Path, patience: float) -> dict[str, Any]:
    environment, end = os.environ | {"ROS_HOME": str(config.parent)}, time.monotonic() + patience
    server, simulator = nodes = [
        Child([command, str(config), "--json"], config.parent, env=environment)
        for command in ("serve", "simulate")
    ]
    try:
        while all(node.process.poll() is None for node in nodes) and time.monotonic() < end:
            time.sleep(0.1)
        summary = server.finish()
        simulator.finish()
    finally:
        for node in nodes:
            node.process.terminate()
    if not summary["steps"]:
        raise InputError(f"the trial did not fly: {server.last_words}")
    return summary
