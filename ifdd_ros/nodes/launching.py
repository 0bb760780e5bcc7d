"""What the launch files share."""

import signal
import threading
from pathlib import Path
from typing import Any

import yaml
from launch.actions import LogInfo, OpaqueFunction
from launch.events import Shutdown
from launch.logging import launch_config
from launch.utilities import AsyncSafeSignalManager
from launch_ros.actions import Node

from ifdd_ros.fleet.places import Site
from ifdd_ros.server.scene import fit_rviz
from ifdd_ros.settings import Settings


def stop_on_sigterm() -> Any:
    """An action after which SIGTERM stops the nodes in order, as Ctrl-C does.

    Left alone, `ros2 launch` dies at once and its nodes fly on as orphans. It offers no public
    way to change that, so with a launch that has other insides this only says so.
    """

    def install(context: Any) -> list[Any]:
        manager = getattr(AsyncSafeSignalManager, "_AsyncSafeSignalManager__current", None)
        if not (manager and threading.current_thread() is threading.main_thread()):
            return [LogInfo(msg="SIGTERM would leave the nodes running: stop this with Ctrl-C")]
        manager.handle(
            signal.SIGTERM, lambda _: context.emit_event_sync(Shutdown(reason="SIGTERM"))
        )
        signal.signal(signal.SIGTERM, lambda *_: None)  # the manager hears only handled signals
        return []

    return OpaqueFunction(function=install)


def rviz(share: Path, settings: Settings, namespace: str = "") -> Any:
    """RViz on the server's markers, with its camera on this site. Closing it stops nothing."""
    config = yaml.safe_load((share / "config/fleet.rviz").read_text("utf-8"))
    fit_rviz(config, Site(settings))
    fitted = Path(launch_config.log_dir, "fleet.rviz")
    fitted.write_text(yaml.safe_dump(config), "utf-8")
    if settings.simulation.enabled:
        settings.simulation.confine(())  # to localhost, where its server is
        namespace = settings.simulation.namespace
    arguments = ["-d", str(fitted)]
    return Node(
        package="rviz2", executable="rviz2", namespace=namespace or None, arguments=arguments
    )
