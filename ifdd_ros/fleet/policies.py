"""Policies on disk, as the server and those who read its recordings both know them."""

from pathlib import Path

from ifdd_ros.errors import InputError
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.settings import Settings

POLICY_FILE = "policy-{step}.npz"  # in a recording: what flew from that step on


def load_for(path: Path, settings: Settings) -> Checkpoint:
    loaded = checkpoint.load(path)
    try:
        checkpoint.require_mission(loaded, settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    return loaded
