"""The server at 100 Hz, learning, saving and recording, beside an empty timer: soak.py [SECONDS]"""

import sys
import time

import psutil
from ros_peers import private_ros, ready, running, simulated

SETTINGS = "control.rate_hz=100", "control.step_seconds=1", "control.checkpoint_seconds=5"


def main(seconds):
    memory = []
    with (
        private_ros(),
        simulated("simulate", *SETTINGS) as fleet,
        simulated("serve", *SETTINGS) as server,
    ):
        ready(server)
        with running("timer", 100) as timer:
            for _ in range(10):
                time.sleep(seconds / 10)
                memory.append(psutil.Process(server.pid).memory_info().rss / 2**20)
    for name, result in (("policy server", server.result), ("empty timer", timer.result)):
        print(
            f"{name:<14} {result['missed_deadlines']} deadlines missed in {result['ticks']:,} ticks"
        )
    print("memory, MB    ", *(f"{megabytes:.1f}" for megabytes in memory))
    print(
        "server        ",
        {key: server.result[key] for key in ("steps", "steps_learned", "tick_p99_us")},
    )
    print("fleet         ", {key: fleet.result[key] for key in ("coverage", "crashes")})


if __name__ == "__main__":
    main(float(sys.argv[1]) if sys.argv[1:] else 600)
