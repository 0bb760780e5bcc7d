"""The server's memory and CPU over a long watch, as it learns and saves: long_watch.py [HOURS]

It flies the simulator in one process, with no ROS, and prints a row for each tenth of the watch.
"""

import os
import sys
import tempfile
import time
from contextlib import closing
from pathlib import Path

import psutil
from policies import row

from ifdd_ros import settings

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from fleet_rig import watch
from server_rig import Served

TICK = 4.0  # seconds
COARSE = "control.stale_seconds=10", "onboard.silence_seconds=20", "learner.steps=20000"


def main(hours=80.0):
    content = watch(2, {"endurance_minutes": 25})
    content["mission"]["hours_between_failures"] = 10
    chosen = settings.from_dict(content).overridden([*COARSE, "control.recording="])
    with tempfile.TemporaryDirectory() as home:
        os.environ["ROS_HOME"] = home
        with closing(Served(chosen, None, TICK, 60)) as rig:
            row("Hours", "MB", "CPU ms a tick", "Choices", "Coverage", "Dry")
            for tenth in range(1, 11):
                began = time.thread_time()
                rig.fly(360 * hours).decisions.clear()
                milliseconds = (time.thread_time() - began) * 1e3 * TICK / (360 * hours)
                megabytes = psutil.Process().memory_info().rss / 2**20
                truth, choices = rig.world.truth, rig.server.learner.status().steps
                figures = f"{megabytes:.1f}", f"{milliseconds:.2f}", choices
                row(f"{hours * tenth / 10:g}", *figures, f"{truth.coverage.share:.1%}", truth.dry)


if __name__ == "__main__":
    main(*map(float, sys.argv[1:2]))
