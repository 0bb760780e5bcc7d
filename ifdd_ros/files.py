"""Writing a file so that it is never half there, and never in place of something else."""

import contextlib
import glob
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import IO, Any

from ifdd_ros.errors import InputError

_DRAFT_SECONDS = 600
_ROOM_BYTES = 2**20


def expanded(name: str | Path) -> Path:
    """With `~` as the home folder. Unlike `Path.expanduser`, it takes a name such as `~old.npz`."""
    return Path(os.path.expanduser(name))  # noqa: PTH111


def check_output(target: Path, what: str, start: str, *inputs: str | Path | None) -> None:
    """Refuses before the long work. A command replaces only `what` it writes, known by its `start`.

    So a slip such as `inspect --csv a.csv b.csv` cannot cost a log, whatever its format.
    """
    if target.is_dir():
        raise InputError(f"{target}: this is a folder; name a file")
    if target.is_file():
        given = [expanded(name) for name in inputs if name]
        if any(path.exists() and target.samefile(path) for path in given):
            raise InputError(f"{target}: this is an input, and is never overwritten")
        with target.open("rb") as file:
            if file.read(len(start)) not in (b"", start.encode()):
                raise InputError(f"{target}: this is not {what}, and is never overwritten")
    require_room(target)


def require_room(target: Path) -> None:
    """Refuse a file that could not be written, by writing a megabyte where it would go."""
    folder = next(parent for parent in _plain_file(target).parents if parent.exists())
    try:
        with tempfile.TemporaryFile(dir=folder) as trial:
            trial.write(bytes(_ROOM_BYTES))
    except OSError as error:
        raise InputError(f"{target}: cannot be written in {folder}: {error.strerror}") from error


@contextlib.contextmanager
def replacing(
    path: str | Path, mode: str = "wb", private: bool = False, **options: Any
) -> Iterator[IO[Any]]:
    """Like `open`, but whatever happens, `path` holds the old file or the new one, whole.

    A `private` one is for its owner alone, from its first byte.
    """
    path = _plain_file(path)
    draft = path.with_name(f".{path.name}.{os.getpid()}.draft")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        draft.unlink(missing_ok=True)
        draft.touch(0o600 if private else 0o666)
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


def _plain_file(name: str | Path) -> Path:
    path = Path(os.path.realpath(expanded(name)))  # `resolve` raises on a loop of links
    if path.exists() and not path.is_file():
        raise InputError(f"{name}: is not a plain file")
    return path


def _sweep_drafts(path: Path) -> None:
    """Remove what writers that were killed in mid-save have left."""
    for draft in path.parent.glob(f".{glob.escape(path.name)}.*.draft"):
        with contextlib.suppress(OSError):
            if time.time() - draft.stat().st_mtime > _DRAFT_SECONDS:
                draft.unlink()
