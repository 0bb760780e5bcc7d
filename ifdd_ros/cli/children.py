"""Other `ifdd-ros` commands, run as processes of their own."""

import ctypes
import signal
import subprocess
import sys
from collections.abc import Sequence
from typing import Any

_PR_SET_PDEATHSIG = 1


def start(words: Sequence[str], **streams: Any) -> "subprocess.Popen[bytes]":
    """In a session of its own, Ctrl-C reaches it only through us. If we are killed, it ends."""
    prctl = ctypes.CDLL(None).prctl
    return subprocess.Popen(
        [sys.executable, "-m", "ifdd_ros", *words],
        stdin=subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
        **streams,
    )
