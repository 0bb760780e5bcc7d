"""Writing a file so that it is never half there."""

import contextlib
import glob
import os
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ifdd_ros.errors import InputError

_DRAFT_SECONDS = 600


@contextlib.contextmanager
def replacing(path: str | Path, mode: str = "wb", **options: Any) -> Iterator[IO[Any]]:
    """Like `open`, but whatever happens, `path` holds the old file or the new one, whole."""
    path = Path(path).expanduser().resolve()
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not a plain file")
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with draft.open(mode, **options) as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
        sync_folder(path.parent)
        _sweep_drafts(path)
    except OSError as error:
        raise InputError(f"{path}: cannot be written: {error.strerror}") from error
    finally:
        if os.path.isfile(draft):  # noqa: PTH113 - it never raises
            draft.unlink()


def sync_folder(folder: Path) -> None:
    """Without this, a power cut can lose the name of a file that is itself on the disk."""
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)


def _sweep_drafts(path: Path) -> None:
    """Remove what writers that were killed in mid-save have left."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.draft"):
        with contextlib.suppress(OSError):
            if time.time() - draft.stat().st_mtime > _DRAFT_SECONDS:
                draft.unlink()
