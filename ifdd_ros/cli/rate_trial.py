"""Whether this computer holds `control.rate_hz`: the real server, against the simulator."""

import dataclasses
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from ifdd_ros.errors import InputError, require
from ifdd_ros.settings import Settings

_TICKS_A_STEP = 10  # far fewer than in flight, so that decisions weigh on the percentiles
_PATIENCE = 300  # seconds beyond the trial's own; a first run compiles


def rate_trial(settings: Settings, seconds: float = 10.0) -> dict[str, Any]:
    """The server's summary with `holds` and `verdict`. The simulator shares the computer."""
    require("rclpy", extra="ros")
    control = settings.control
    step = max(_TICKS_A_STEP / control.rate_hz, 0.5)
    with tempfile.TemporaryDirectory() as folder:
        trial = {
            "mission": dataclasses.asdict(settings.mission),
            "learner": dataclasses.asdict(settings.learner),
            "control": {"rate_hz": control.rate_hz, "step_seconds": step, "checkpoint_seconds": 2},
            "simulation": {"enabled": True, "namespace": f"bench{os.getpid()}"},
        }
        config = Path(folder, "trial.yaml")
        config.write_text(json.dumps(trial))
        summary = _fly(config, max(1, round(seconds / step)), seconds + _PATIENCE)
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


def _fly(config: Path, steps: int, patience: float) -> Any:
    command = [sys.executable, "-m", "ifdd_ros"]
    environment = os.environ | {"ROS_HOME": str(config.parent)}
    with subprocess.Popen(
        [*command, "serve", config, "--json"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        env=environment,
        text=True,
    ) as server:
        try:
            assert server.stderr
            said = []
            for line in server.stderr:
                said.append(line)
                if "listening to" in line:
                    subprocess.run(
                        [*command, "simulate", config, f"--set=simulation.steps={steps}"],
                        capture_output=True,
                        env=environment,
                        timeout=patience,
                    )
                    break
        finally:
            server.terminate()
        output, rest = server.communicate()
    if server.returncode or not json.loads(output)["steps"]:
        raise InputError(f"the trial did not fly: {''.join(said[-1:])} {rest[-300:]}")
    return json.loads(output)
