"""Who can reach a fleet that we arm: this computer alone, unless SROS 2 is enforced.

ROS's own "localhost only" limits discovery, and still listens on every interface.
"""

import contextlib
import os
import socket
from importlib.metadata import version
from pathlib import Path

from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings

_PROFILE = str(Path(__file__).with_name("loopback.xml"))
_LOOPBACK = {
    "RMW_IMPLEMENTATION": "rmw_fastrtps_cpp",
    "FASTDDS_DEFAULT_PROFILES_FILE": _PROFILE,
    "SKIP_DEFAULT_XML_FILE": "1",
    "ROS_AUTOMATIC_DISCOVERY_RANGE": "SYSTEM_DEFAULT",  # any other adds a transport of its own
}
_OLD_PROFILE = "FASTRTPS_DEFAULT_PROFILES_FILE"  # the only name that Fast DDS 2 reads
_WAYS_IN = (
    "ROS_STATIC_PEERS",
    "ROS_LOCALHOST_ONLY",
    "ROS_DISCOVERY_SERVER",
    "ROS_SUPER_CLIENT",
    "ROS2_EASY_MODE",
    "FASTDDS_ENVIRONMENT_FILE",
    _OLD_PROFILE,
)
CONFINED = (
    "ROS is bound to this computer, since we arm the aircraft. To reach another computer, enforce "
    "SROS 2 or set control.launch to crew"
)


def secured() -> bool:
    """As rcl reads it: spelt in any other way, security is off or optional."""
    variables = os.environ.get("ROS_SECURITY_ENABLE"), os.environ.get("ROS_SECURITY_STRATEGY")
    return variables == ("true", "Enforce")


def must_confine(settings: Settings) -> bool:
    return not secured() and any(
        one.launch(settings.control) != "crew" for one in settings.aircraft
    )


def bind_to_loopback() -> None:
    """For this process and its children. Fast DDS reads its profile only for the first node."""
    for name in _WAYS_IN:
        os.environ.pop(name, None)
    os.environ.update(_LOOPBACK)
    if int(version("rclpy").split(".")[0]) < 9:  # from Kilted on it draws a warning
        os.environ[_OLD_PROFILE] = _PROFILE


def guard(settings: Settings) -> None:
    if must_confine(settings):
        bind_to_loopback()


def require_loopback() -> None:
    """Fast DDS goes on without a profile that it cannot use. Call it when only ROS has sockets."""
    for entry in list(Path("/proc/self/fd").iterdir()):
        with contextlib.suppress(OSError):  # it has been closed since
            if not entry.is_socket():
                continue
            with socket.socket(fileno=os.dup(int(entry.name))) as one:
                if one.family == socket.AF_UNIX or one.type != socket.SOCK_DGRAM:
                    continue
                address, port = one.getsockname()[:2]
                # Fast DDS leaves a socket with no port for each interface, which hears nothing.
                if port and address != "127.0.0.1":
                    raise InputError(
                        f"control.launch: ROS listens on {address} in spite of {_PROFILE}, so "
                        "anyone could arm this aircraft; enforce SROS 2, or set it to crew"
                    )
