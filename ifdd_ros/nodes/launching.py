"""What the launch files share."""

import signal
import threading
from typing import Any

from launch.actions import OpaqueFunction
from launch.events import Shutdown
from launch.utilities import AsyncSafeSignalManager


def stop_on_sigterm() -> Any:
    """An action after which SIGTERM stops the nodes in order, as Ctrl-C does.

    Left alone, `ros2 launch` dies at once and its nodes fly on as orphans. It offers no public
    way to change that, so with a launch that has other insides this does nothing.
    """

    def install(context: Any) -> None:
        manager = getattr(AsyncSafeSignalManager, "_AsyncSafeSignalManager__current", None)
        if manager and threading.current_thread() is threading.main_thread():
            manager.handle(
                signal.SIGTERM, lambda _: context.emit_event_sync(Shutdown(reason="SIGTERM"))
            )
            signal.signal(signal.SIGTERM, lambda *_: None)  # the manager hears only handled signals

    return OpaqueFunction(function=install)
