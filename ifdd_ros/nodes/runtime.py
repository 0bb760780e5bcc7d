"""Starting, spinning and stopping a node."""

import contextlib
import importlib
import os
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar

import rclpy
from rclpy.clock import Clock, ClockType  # type: ignore[attr-defined]  # Humble's place
from rclpy.executors import SingleThreadedExecutor
from rclpy.node import Node
from rclpy.signals import SignalHandlerOptions

from ifdd_ros.errors import InputError
from ifdd_ros.files import expanded
from ifdd_ros.nodes import access
from ifdd_ros.settings import Settings

N = TypeVar("N", bound=Node)
stop = threading.Event()  # set by SIGINT and SIGTERM, or by a node whose work is done
leave = threading.Event()  # set by SIGUSR1: bring everyone home, and keep running meanwhile
_SPIN_SECONDS = 0.1


def message_type(name: str, kind: str = "msg") -> Any:
    """The class of `package/msg/Type` or `package/Type`, loaded only when it is asked for."""
    package, *_, last = name.split("/") if "/" in name else ("", name)
    if not (package.isidentifier() and last.isidentifier()):
        raise InputError(f"{name!r} is not a message type, such as sensor_msgs/msg/BatteryState")
    try:
        return getattr(importlib.import_module(f"{package}.{kind}"), last)
    except (ImportError, AttributeError):
        raise InputError(
            f"{name} is not installed: build {package} and source its workspace"
        ) from None


def make_executor(context: Any = None) -> Any:
    """The events executor takes a quarter of the time a message, but Humble lacks it."""
    try:
        from rclpy.experimental.events_executor import EventsExecutor
    except ImportError:
        return SingleThreadedExecutor(context=context)
    return EventsExecutor(context=context)


def steady_clock() -> Any:
    """For timers that must not care when the system's date is set."""
    return Clock(clock_type=ClockType.STEADY_TIME)


def log_arguments() -> list[str]:
    """ROS refuses to start if it cannot write its log file; the console will do."""
    home = os.environ.get("ROS_HOME") or Path(os.environ.get("HOME", "/nonexistent"), ".ros")
    folder = expanded(os.environ.get("ROS_LOG_DIR") or Path(home, "log"))
    with contextlib.suppress(OSError):
        folder.mkdir(parents=True, exist_ok=True)
        probe = folder / f".probe{os.getpid()}"
        try:
            probe.write_bytes(b"\n")
        finally:
            probe.unlink()
        return []
    return ["--ros-args", "--disable-external-lib-logs", "--"]


def init(arguments: Sequence[str], context: Any = None) -> None:
    # A kill can break Fast DDS's shared memory, and leave the next start deaf to this computer.
    os.environ.setdefault("FASTDDS_BUILTIN_TRANSPORTS", "UDPv4")
    try:
        rclpy.init(
            args=["ifdd-ros", *log_arguments(), *arguments],
            context=context,
            signal_handler_options=SignalHandlerOptions.NO,
        )
    except RuntimeError as error:
        raise InputError(f"ROS did not start: {error}") from None


@contextlib.contextmanager
def ros(settings: Settings, ros_args: Sequence[str] = ()) -> Iterator[None]:
    """rclpy, confined if this is a simulation. Signals only set `stop`, to leave time to land."""
    stop.clear()
    numbers = signal.SIGINT, signal.SIGTERM, signal.SIGHUP
    ignored = signal.getsignal(signal.SIGHUP) == signal.SIG_IGN  # as under nohup
    for number in numbers[: 2 if ignored else 3]:
        signal.signal(number, lambda *_: stop.set())
    arguments = settings.simulation.confine(settings.aircraft)
    access.guard(settings)
    init([*arguments, *ros_args])
    try:
        yield
    finally:
        rclpy.try_shutdown()


def schedule(policy: int, priority: int) -> None:
    """Real-time scheduling takes a privilege; without it the loop runs as any thread does."""
    with contextlib.suppress(OSError):
        os.sched_setscheduler(0, policy, os.sched_param(priority))


def spin(node: Node, until: Callable[[], bool] = lambda: False, priority: int = 0) -> None:
    """With a `priority`, other work on this computer cannot hold the loop up."""
    if priority:
        schedule(os.SCHED_FIFO, priority)  # which the executor's timer thread inherits
    executor = make_executor()
    if priority:  # and no later thread or process does
        schedule(os.SCHED_FIFO | os.SCHED_RESET_ON_FORK, priority)
    executor.add_node(node)
    try:
        while not stop.is_set() and not until():
            executor.spin_once(timeout_sec=_SPIN_SECONDS)
    finally:
        executor.remove_node(node)
        executor.shutdown()


def run(
    make_node: Callable[[], N], settings: Settings, ros_args: Sequence[str] = (), priority: int = 0
) -> N:
    """Spin a node until `stop`. Its `destroy_node` may still publish a last word."""
    with ros(settings, ros_args):
        node = make_node()
        try:
            spin(node, priority=priority)
        finally:
            node.destroy_node()
    return node
