"""Answering a MAVLink aircraft's position as it comes, and not half a tick later.

rclpy cannot wait on a socket. So a thread does only that, and the node's own loop does the rest.
"""

import os
import threading
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING

from rclpy.node import Node

from ifdd_ros.nodes import runtime

if TYPE_CHECKING:
    from ifdd_ros.links.mavlink.connection import Connection
    from ifdd_ros.links.mavlink.link import MavlinkLink

_WAIT_SECONDS = 0.2  # after which it looks again, as a port may have been reopened
_REST_SECONDS = 0.002  # so that an autopilot that streams everything cannot take the loop over


def answer_at_once(
    node: Node,
    ticks: Mapping["MavlinkLink", Callable[[float], None]],
    now: Callable[[], float],
    priority: int,
) -> None:
    def listen(connection: "Connection") -> None:
        done = threading.Event()

        def answer() -> None:
            connection.poll(at := now())
            for link, tick in ticks.items():
                if link.connection is connection and link.has_new_position:
                    tick(at)
            done.set()

        if priority:  # or the loop could be left waiting for this thread's share of the GIL
            runtime.schedule(os.SCHED_FIFO, priority)
        while not runtime.stop.is_set():
            if connection.wait(_WAIT_SECONDS) and (executor := node.executor):
                done.clear()
                executor.create_task(answer)
                done.wait()
            time.sleep(_REST_SECONDS)

    for connection in {link.connection for link in ticks}:
        threading.Thread(target=listen, args=(connection,), daemon=True).start()
