"""The CPU time of one onboard tick with each kind of link, and of our geodesy beside pymap3d."""

import sys
import time
import timeit
from pathlib import Path

import pymap3d

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from ifdd_ros.settings.geodesy import Datum
from ifdd_ros.vehicle.phase import Phase
from onboard_rig import AUTO, Rig


def timed(function, spent):
    def call(*arguments):
        start = time.thread_time_ns()
        result = function(*arguments)
        spent.append(time.thread_time_ns() - start)
        return result

    return call


def geodesy():
    datum, origin = Datum(47.4, 8.5), (47.4, 8.5, 0)
    for name, *calls in (
        (
            "a fix",
            lambda: datum.to_site(47.41, 8.51),
            lambda: pymap3d.geodetic2enu(47.41, 8.51, 0, *origin),
        ),
        (
            "a setpoint",
            lambda: datum.to_geodetic(700, 900),
            lambda: pymap3d.enu2geodetic(700, 900, 0, *origin),
        ),
    ):
        ours, theirs = (
            1e3 * min(timeit.repeat(c, timer=time.thread_time, number=1000)) for c in calls
        )
        print(f"{name}: {ours:.1f} µs, and pymap3d {theirs:.1f} µs")


def main():
    geodesy()
    print("link           mean µs  p99 µs  of which the link")
    for face in ("standard", "mavros copter", "px4"):
        rig, ticks, link = Rig(face, AUTO, "posts.gate.position=[800, 0, 40]", tick=0.05), [], []
        rig.onboard.tick = timed(rig.onboard.tick, ticks)
        rig.link.send, rig.link.read = timed(rig.link.send, link), timed(rig.link.read, link)
        for _ in range(2):
            rig.order("gate").until(Phase.ON_POST)
            rig.fly(300).order().until(Phase.READY)
            rig.forget().face.sent.clear()
        mean, slow = sum(ticks) / len(ticks) / 1e3, sorted(ticks)[len(ticks) * 99 // 100] / 1e3
        print(f"{face:14} {mean:7.1f} {slow:7.1f}  {sum(link) / sum(ticks):.0%}")


if __name__ == "__main__":
    main()
