"""Keeps a target under watch with a small UAV fleet, by Greedy-GQ-iFDD⁺."""

from importlib import import_module
from typing import Any

__all__ = ["Policy"]


def __getattr__(name: str) -> Any:
    # Loaded on first use, so that `ifdd-ros --help` imports neither NumPy nor Numba.
    if name == "Policy":
        return import_module("ifdd_ros.policy.frozen").Policy
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
