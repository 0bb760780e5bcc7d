"""For the commands that take either a policy or logs."""

from __future__ import annotations

import argparse
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ifdd_ros import files
from ifdd_ros.cli import common, log_arguments
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings

if TYPE_CHECKING:
    from ifdd_ros.logs.log import Log
    from ifdd_ros.policy.checkpoint import Checkpoint


def is_policy(name: str | Path) -> bool:
    """By its first bytes, since names mislead."""
    from ifdd_ros.policy.checkpoint import START

    path = files.expanded(name)
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(START)) == START.encode()


def settings_of_policy(args: argparse.Namespace, loaded: Checkpoint) -> Settings:
    """Its own, or the mission file's, which names the aircraft."""
    from ifdd_ros.policy import checkpoint

    if args.preset:
        raise InputError("--preset: a policy holds the settings that it was learned with")
    loaded = checkpoint.amended(loaded, args.overrides)
    given = (
        common.settings_from(args) if args.config else loaded.settings.overridden(args.overrides)
    )
    return checkpoint.continuing(loaded, given)


def settings_of_log(args: argparse.Namespace, logs: Sequence[Log]) -> Settings:
    if settings := log_arguments.settings_for(args, logs):
        return settings
    raise InputError(
        f"{logs[0].path}: is no policy and no recording of ours, so --config is needed"
    )
