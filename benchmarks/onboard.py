"""The CPU time of one onboard tick over whole sorties, with each kind of link."""

import sys
import time
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from ifdd_ros.vehicle.phase import Phase
from onboard_rig import AUTO, Rig


def timed(function, spent):
    def call(*arguments):
        start = time.thread_time_ns()
        result = function(*arguments)
        spent.append(time.thread_time_ns() - start)
        return result

    return call


def main():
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
