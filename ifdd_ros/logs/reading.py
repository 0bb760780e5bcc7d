"""From the paths that a user names to logs, and from a log to its messages."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.logs import formats
from ifdd_ros.logs.log import MAX_TIME, Log, Messages
from ifdd_ros.settings import Settings, from_dict

METADATA = "metadata.yaml"
MAX_METADATA = 500_000  # Some 700 topics. More would take seconds to parse, and is not compared.
_SEARCH_DEPTH = 4
_SPLIT = re.compile(r"(.*?)(?:_(\d+))?\.(?:mcap|db3)(?:\.zstd?)?", re.I)


def find_logs(path: Path, **options: Any) -> list[Log]:
    """The log at `path`, or all those in a folder. `options` are fields of Log."""
    if path.name == METADATA and path.is_file():
        path = path.parent
    if path.is_file():
        return [Log(path, (path,), **options)]
    if not path.is_dir():
        raise InputError(f"{path}: {'not a regular file' if path.exists() else 'no such file'}")
    logs = [Log(*found, **options) for found in _search(path, _SEARCH_DEPTH, set())]
    if not logs:
        raise InputError(f"{path}: no log in this folder")
    return logs


def _search(folder: Path, depth: int, seen: set[Path]) -> Iterator[tuple[Path, tuple[Path, ...]]]:
    if folder.resolve() in seen:  # By another link, such as `latest`.
        return
    seen.add(folder.resolve())
    entries = sorted((p for p in folder.iterdir() if p.name[0] != "."), key=_in_number_order)
    files = [entry for entry in entries if entry.is_file()]
    bags: dict[str, list[Path]] = {}
    for file in files:
        split = _SPLIT.fullmatch(file.name)
        unpacked_beside = file.suffix in (".zstd", ".zst") and file.with_suffix("") in files
        if (split or formats.kind_of(file) in formats.BAG_KINDS) and not unpacked_beside:
            bags.setdefault(split[1] if split else file.name, []).append(file)
    if folder / METADATA in files and len(bags) <= 1:
        yield folder, tuple(next(iter(bags.values()), ()))
        return
    for parts in bags.values():
        yield (folder if len(bags) == 1 and len(parts) > 1 else parts[0]), tuple(parts)
    for entry in entries:
        if entry.is_dir() and depth:
            yield from _search(entry, depth - 1, seen)
        elif entry.is_file() and not _SPLIT.fullmatch(entry.name):
            kind = formats.kind_of(entry)
            if kind in ("ros1", "ulog", "tlog", "dataflash") or entry.suffix.lower() == ".csv":
                yield entry, (entry,)


def _in_number_order(path: Path) -> list[str]:
    return [part.zfill(20) if part.isdigit() else part for part in re.split(r"(\d+)", path.name)]


def messages(log: Log, progress: Callable[[int], None] = lambda _: None) -> Messages:
    """Reads the log once, in its own order, and fills in its counts, span and damage."""
    for file in log.files:
        log.file, first, last = file, MAX_TIME, -MAX_TIME
        for message in formats.read(log, file):
            time, channel, _ = message
            channel.count += 1
            if not first <= time <= last:
                if not 0 < time < MAX_TIME:
                    if log.reach(time):
                        yield message
                    continue
                first, last = first if first < time else time, last if last > time else time
            yield message
        for time in (first, last) if first <= last else ():
            log.reach(time)
        progress(file.stat().st_size)
    log.file = None
    if log.path.is_dir():
        _check_whole(log)


def recorded_settings(log: Log) -> Settings | None:
    """The settings that one of our own recordings was flown with."""
    peek = Log(log.path, log.files, columns=log.columns)
    if log.files and formats.kind_of(log.files[0]) == "mcap":
        next(messages(peek), None)
    try:
        stored = from_dict(json.loads(peek.settings)) if peek.settings else None
    except (ValueError, RecursionError) as error:
        log.lose(f"its stored settings are unusable: {error}")
        return None
    return stored if stored and (stored.zones or stored.posts) else None


def _check_whole(log: Log) -> None:
    """Compares a bag's folder with its metadata, which is otherwise not needed or trusted."""
    import yaml

    try:
        with (log.path / METADATA).open("rb") as stream:
            text = stream.read(MAX_METADATA)
        if len(text) == MAX_METADATA:
            return
        if len(re.findall(rb"[\[{]", text)) > 5000:  # Nesting takes the parser quadratic time.
            raise ValueError
        information = yaml.load(text, yaml.BaseLoader)["rosbag2_bagfile_information"]
        listed = [Path(name).name for name in information["relative_file_paths"]]
        expected = int(information["message_count"])
    except (OSError, ValueError, TypeError, LookupError, RecursionError, yaml.YAMLError):
        log.lose(f"{METADATA} is missing or unreadable, as when a recording is not closed")
        numbers = {int(m[2]) for f in log.files if (m := _SPLIT.fullmatch(f.name)) and m[2]}
        if numbers and (absent := max(numbers) + 1 - len(numbers)):
            log.lose(f"{absent} of its numbered files are missing")
        return
    present = {file.name.removesuffix(".zstd") for file in log.files}
    for name in listed:
        if name.removesuffix(".zstd") not in present:
            log.lose(f"{name} is missing")
    if log.count < expected:
        log.lose(f"{expected - log.count:,} of the {expected:,} messages in {METADATA} are lost")
