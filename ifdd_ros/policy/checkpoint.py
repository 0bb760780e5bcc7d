"""Checkpoints: one versioned `.npz` file of plain arrays and a JSON header. No pickle."""

import dataclasses
import json
import os
import uuid
import zipfile
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO, Any

import numpy as np

from ifdd_ros import files
from ifdd_ros import settings as settings_module
from ifdd_ros.errors import InputError
from ifdd_ros.learning.arrays import Stored
from ifdd_ros.settings import Settings
from ifdd_ros.settings.learner import MAX_MEMORY_MB, STRUCTURAL, LearnerSettings
from ifdd_ros.settings.mission import CHANCES, PST_NAMES
from ifdd_ros.settings.schema import build, canonical, limits

FORMAT, VERSION = "ifdd_ros checkpoint", 2  # version 1 lacks only the watch
START = "PK\3\4"  # a zip file's first bytes
DIVERGED = "the weights diverged; lower learner.alpha0 or learner.beta"
MAX_BYTES = 2 * MAX_MEMORY_MB * 2**20
_MOST_COMPRESSION = 100  # we write none, but NumPy can
_MAX_HEADER_BYTES = 2**22
_MAX_ANCESTORS = 500
_PARTS = "learner", "policy", "previous", "world"
_COUNT = limits(0, 1e18)


@dataclass(frozen=True)
class Validation:
    steps: int
    mean_return: float
    std_error: float
    features: int


@dataclass(frozen=True)
class Notes:
    """What a checkpoint knows beyond arrays and settings."""

    lineage: tuple[str, ...] = ()  # an id for each checkpoint that it grew from, then its own
    policy_steps: int = field(default=0, metadata=_COUNT)  # when `policy` was taken
    curve: tuple[Validation, ...] = ()
    can_roll_back: bool = False
    promotions: int = field(default=0, metadata=_COUNT)
    # For each mission setting that is a chance: how often it came up in flight, out of how many.
    observed: dict[str, tuple[float, float]] = field(default_factory=dict, metadata=_COUNT)


@dataclass(frozen=True)
class Checkpoint:
    settings: Settings
    learner: Stored  # all that learning needs to go on
    policy: Stored  # what flies; if empty, the mission's rule
    previous: Stored = field(default_factory=dict)  # what flew before that
    world: Stored = field(default_factory=dict)  # where offline training stopped
    notes: Notes = field(default_factory=Notes)

    def grew_from(self, other: "Checkpoint") -> bool:
        return bool(other.notes.lineage) and other.notes.lineage[-1] in self.notes.lineage


def descend(parent: Checkpoint | None) -> Notes:
    """The notes with which a checkpoint that grows from `parent` starts."""
    notes = parent.notes if parent else Notes()
    # Each restart adds an id; the first ones name the policies that an operator was given.
    return dataclasses.replace(notes, lineage=(*notes.lineage[:_MAX_ANCESTORS], uuid.uuid4().hex))


def write(checkpoint: Checkpoint, file: IO[bytes]) -> None:
    header = {"format": FORMAT, "version": VERSION, "settings": checkpoint.settings.to_dict()}
    header["notes"] = dataclasses.asdict(checkpoint.notes)
    arrays: dict[str, Any] = {}
    for part in _PARTS:
        arrays |= {f"{part}/{name}": array for name, array in getattr(checkpoint, part).items()}
    header["arrays"] = list(arrays)  # zip's own list has no checksum
    np.savez(file, header=np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays)


def save(checkpoint: Checkpoint, path: str | Path) -> None:
    """Whatever happens, `path` holds the old file or the new one, whole."""
    if has_diverged(checkpoint.policy):
        raise InputError(f"{path}: not saved: {DIVERGED}")
    with files.replacing(path, private=True) as file:  # it holds the site's position
        write(checkpoint, file)


def has_diverged(stored: Stored) -> bool:
    return not np.isfinite(stored.get("theta", 0.0)).all()


def read(file: IO[bytes]) -> Checkpoint:
    if file.read(len(START)) != START.encode():
        raise InputError("is not an ifdd_ros checkpoint")
    if (size := file.seek(0, os.SEEK_END)) > MAX_BYTES:
        raise InputError(f"is larger than the limit of {MAX_BYTES >> 20} MB")
    try:
        with zipfile.ZipFile(file) as archive:
            limit = min(MAX_BYTES, _MOST_COMPRESSION * size)
            if sum(entry.file_size for entry in archive.infolist()) > limit:
                raise InputError(f"unpacks to more than the limit for its size, {limit >> 20} MB")
            header = _header(archive)
            parts: dict[str, Stored] = {part: {} for part in _PARTS}
            for entry in set(header["arrays"]):
                part, _, name = entry.partition("/")
                parts[part][name] = _array(archive, f"{entry}.npy")
        if has_diverged(parts["policy"]) or has_diverged(parts["previous"]):
            raise InputError("is damaged: its policy has weights that are not finite")
        settings, notes = settings_module.from_dict(header["settings"]), header["notes"]
        return Checkpoint(settings, notes=build(Notes, notes, "notes"), **parts)
    except InputError:
        raise
    except Exception as error:  # zipfile, its codecs and NumPy each have errors of their own
        raise InputError(f"is damaged or cut short ({type(error).__name__}: {error})") from error


def _array(archive: zipfile.ZipFile, entry: str) -> Any:
    with archive.open(entry) as member:
        array = np.lib.format.read_array(member, allow_pickle=False)
        if member.read(1):  # reading to the end is what checks the CRC
            raise ValueError(f"{entry} is longer than it says")
    return array


def _header(archive: zipfile.ZipFile) -> Any:
    entry = "header.npy"
    known = entry in archive.namelist() and archive.getinfo(entry).file_size <= _MAX_HEADER_BYTES
    header = json.loads(_array(archive, entry).tobytes()) if known else {}
    if header.get("format") != FORMAT:
        raise InputError("is not an ifdd_ros checkpoint")
    if not 1 <= header["version"] <= VERSION:
        raise InputError(
            f"has format version {header['version']:d}; this release reads up to {VERSION}"
        )
    return header


def load(path: str | Path) -> Checkpoint:
    try:
        with files.expanded(path).open("rb") as file:
            return read(file)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error


def require_mission(checkpoint: Checkpoint, settings: Settings) -> None:
    """Refuse a checkpoint for another mission. Chances and the length of an episode may differ."""
    stored, wanted = vars(checkpoint.settings.mission), vars(settings.mission)
    if stored["name"] == wanted["name"] == "watch":
        return  # the stopwatch flies a site that the policy does not fit
    for key, value in stored.items():
        same_game = key == "name" and value in PST_NAMES and wanted[key] in PST_NAMES
        if key not in (*CHANCES, "episode_steps") and value != wanted[key] and not same_game:
            raise InputError(
                f"the policy is for another mission: its mission.{key} is {value}, "
                f"not {wanted[key]}"
            )


def continuing(checkpoint: Checkpoint, settings: Settings) -> Settings:
    """`settings` with the checkpoint's learner, but for what they change from the defaults."""
    require_mission(checkpoint, settings)
    stored, defaults = checkpoint.settings.learner, vars(LearnerSettings())
    changes = {k: v for k, v in vars(settings.learner).items() if v != defaults[k]}
    return dataclasses.replace(settings, learner=_changed(stored, changes))


def amended(checkpoint: Checkpoint, overrides: Sequence[str]) -> Checkpoint:
    """Under the `learner.` overrides, which unlike a file's settings may restore a default."""
    own = [change for change in overrides if canonical(change).startswith("learner")]
    settings = checkpoint.settings
    learner = _changed(settings.learner, vars(settings.overridden(own).learner))
    return dataclasses.replace(checkpoint, settings=dataclasses.replace(settings, learner=learner))


def _changed(stored: LearnerSettings, changes: dict[str, Any]) -> LearnerSettings:
    wanted = dataclasses.replace(stored, **changes)
    predicts = "td" in (stored.rule, wanted.rule)  # its weights are for V, not for Q
    for key in (*STRUCTURAL, "rule") if predicts else STRUCTURAL:
        if getattr(wanted, key) != getattr(stored, key):
            raise InputError(
                f"learner.{key}: the policy was learned with {getattr(stored, key)}, and that "
                f"cannot change to {changes[key]}"
            )
    return wanted
