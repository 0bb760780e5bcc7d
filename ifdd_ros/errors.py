"""Faults that the user can mend."""

import importlib
from types import ModuleType


class InputError(ValueError):
    """Bad input. The message is one line that names the cause."""


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or name the command that installs it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise InputError(
            f'{module} is needed ({error}): run `pip install ".[{extra}]"` in the ifdd_ros checkout'
        ) from error
