"""The check on a file that a command is about to write from logs."""

from __future__ import annotations

import os
from pathlib import Path

from ifdd_ros.errors import InputError


def check_output(target: Path, what: str, start: str, *inputs: str | Path | None) -> None:
    """Refuses before the long work. A command replaces only `what` it writes, known by its `start`.

    So a slip such as `inspect --csv a.csv b.csv` cannot cost a log, whatever its format.
    """
    if target.is_dir():
        raise InputError(f"{target}: this is a folder; name a file")
    if target.is_file():
        if any(name and Path(name).exists() and target.samefile(name) for name in inputs):
            raise InputError(f"{target}: this is an input, and is never overwritten")
        with target.open("rb") as file:
            if file.read(len(start)) not in (b"", start.encode()):
                raise InputError(f"{target}: this is not {what}, and is never overwritten")
    folder = next(parent for parent in target.resolve().parents if parent.exists())
    if not folder.is_dir() or not os.access(folder, os.W_OK):
        raise InputError(f"{target}: cannot be written: {folder} is not a writable folder")
