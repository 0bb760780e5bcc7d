"""The `mavlink` link beside a bare pymavlink loop: telemetry to command, CPU, and bytes.

Three aircraft hover on one UDP connection, in real time. With IFDD_SITL they are that firmware.
    python benchmarks/mavlink.py [SECONDS]
"""

import os
import select
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import psutil

sys.path[0] = str(Path(__file__).parents[1] / "test")
os.environ["ROS_AUTOMATIC_DISCOVERY_RANGE"] = "LOCALHOST"


def bare(config):
    """Answers each position with that same position, and does nothing else."""
    from ifdd_ros import settings

    os.environ["MAVLINK20"] = "1"
    from pymavlink import mavutil

    line, beat = mavutil.mavlink_connection(settings.load(config).aircraft[0].connection), 0
    while True:
        if at := line.recv_match(type="GLOBAL_POSITION_INT", blocking=True, timeout=1):
            target = at.get_srcSystem(), 1, 5, 0b110111000000, at.lat, at.lon, at.alt / 1e3
            line.mav.set_position_target_global_int_send(0, *target, *(0,) * 8)
        if time.monotonic() - beat > 1:
            beat = time.monotonic()
            line.mav.heartbeat_send(6, 8, 0, 0, 4)


class Stopwatch:
    """Stands between the radio and its socket, and times each position until it is answered."""

    def __init__(self, port):
        from mavlink.vehicles import parser

        self.latencies, self._port, self._waiting, self._asked = [], port, b"", {}
        self._parser, self.close = parser(), port.close

    def wait(self, seconds):
        end = time.monotonic() + seconds
        while select.select([self._port._socket], [], [], max(0, end - time.monotonic()))[0]:
            now, data = time.perf_counter(), self._port.read()
            self._waiting += data
            for message in self._parser.parse_buffer(data) or ():
                if "TARGET" in message.get_type() and message.target_system in self._asked:
                    self.latencies.append(now - self._asked.pop(message.target_system))

    def read(self):
        data, self._waiting = self._waiting, b""
        return data

    def write(self, data):
        for message in self._parser.parse_buffer(data) or ():
            if message.get_type() == "GLOBAL_POSITION_INT":
                self._asked[message.get_srcSystem()] = time.perf_counter()
        self._port.write(data)
        self.wait(0.002)


def measure(field, stopwatch, title, words, seconds):
    with subprocess.Popen([sys.executable, *words], stderr=subprocess.DEVNULL) as child:
        try:
            stopwatch.latencies.clear()
            field.until(lambda: len(stopwatch.latencies) > 45, 29)
            stopwatch.latencies.clear()
            radio, process = field.radio, psutil.Process(child.pid)

            def counts():
                cpu = sum(thread.user_time + thread.system_time for thread in process.threads())
                return time.monotonic(), cpu, radio.bytes_up, radio.bytes_down

            before = counts()
            field.run(seconds)
            wall, cpu, up, down = (b - a for a, b in zip(before, counts(), strict=True))
        finally:
            child.kill()
    cuts = statistics.quantiles(stopwatch.latencies, n=100)
    print(
        f"{title:<24}{1e3 * cuts[49]:>9.1f}{1e3 * cuts[98]:>9.1f}{cpu / wall:>8.1%}"
        f"{up / wall / 3:>9.0f}{down / wall / 3:>9.0f}"
    )


def main(seconds=15.0):
    import rclpy
    from std_msgs.msg import String

    from mavlink.field import NAMES, SITL, Field
    from mavlink.stations import Links

    with tempfile.TemporaryDirectory() as folder:
        field = Field(Path(folder), ["arducopter"] * 3, Links)
        for index, vehicle in enumerate(field.vehicles):
            vehicle.set("COM_OF_LOSS_T" if vehicle.firmware == "px4" else "FS_GCS_TIMEOUT", 30)
            field.station.send(index, "gate")
        field.until(lambda: len(field.judge.on_post) == 3)
        order = String(data=field.station.orders[0].encode())
        field.station.kill_link()
        field.station = None
        rclpy.init()
        node = rclpy.create_node("orders")
        publishers = [node.create_publisher(String, f"{name}/order", 1) for name in NAMES]
        stopwatch = field.radio.port = Stopwatch(field.radio.port)
        offset = time.monotonic() - field.now

        def wait():
            for publisher in publishers:
                publisher.publish(order)
            stopwatch.wait(0.047 if SITL else offset + field.now - time.monotonic())

        field.air.wait, field.air.period = wait, 0.047  # out of step with the link's own tick
        print(f"{'':<24}{'p50, ms':>9}{'p99, ms':>9}{'CPU':>8}{'B/s up':>9}{'down':>9}  (each)")
        config = str(field.config)
        for title, words in {
            "bare pymavlink loop": [__file__, "bare", config],
            "the whole onboard node": ["-m", "ifdd_ros", "onboard", config, *NAMES],
        }.items():
            measure(field, stopwatch, title, words, seconds)
        field.close()


if __name__ == "__main__":
    if sys.argv[1:2] == ["bare"]:
        bare(sys.argv[2])
    main(*map(float, sys.argv[1:]))
