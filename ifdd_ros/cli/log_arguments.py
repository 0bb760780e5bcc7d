"""The arguments that name logs, for every command that reads them."""

from __future__ import annotations

import argparse
import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from ifdd_ros import settings
from ifdd_ros.cli.common import add_settings_arguments, progress, settings_from
from ifdd_ros.errors import InputError
from ifdd_ros.files import expanded
from ifdd_ros.settings.schema import nearest

if TYPE_CHECKING:
    from ifdd_ros.logs.log import Log
    from ifdd_ros.logs.mission import LoggedMission


def add_log_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "logs",
        nargs="+",
        metavar="LOG",
        help="a bag, ULog, tlog, DataFlash, CSV or folder; NAME=LOG ties it to an aircraft",
    )
    parser.add_argument("--config", help="the mission file; our own recordings hold theirs")
    add_settings_arguments(parser)
    for flag, metavar, text in (
        (
            "--offset",
            "NAME=SECONDS",
            "add to the clock of an aircraft's log, or of the log at a path",
        ),
        ("--msgs", "FOLDER", "where the .msg files are, for a bag that lacks its definitions"),
        ("--column", "OURS=THEIRS", 'read a CSV column under its own heading: "time (ms)=stamp"'),
    ):
        parser.add_argument(flag, action="append", default=[], metavar=metavar, help=text)
    parser.add_argument(
        "--from-telemetry",
        action="store_true",
        help="work the steps out from the readings, though the log holds the server's decisions",
    )
    parser.add_argument(
        "--rate",
        type=_rate,
        metavar="HZ",
        help="how often to look at the readings (default: often enough for the site, about 1 Hz)",
    )


def words_of(args: argparse.Namespace) -> list[str]:
    """These arguments again, as another command would be given them."""
    lists = {"--set": args.overrides, "--offset": args.offset, "--msgs": args.msgs}
    lists |= {"--column": args.column, "--config": [args.config], "--preset": [args.preset]}
    lists |= {"--rate": [args.rate and f"{args.rate:f}"]}
    options = [word for flag, given in lists.items() for v in given if v for word in (flag, v)]
    return [*args.logs, *options, *["--from-telemetry"] * args.from_telemetry]


def _rate(text: str) -> float:
    if not re.fullmatch(r"\d*\.?\d+", text) or not 0 < float(text) <= 1000:
        raise argparse.ArgumentTypeError(f"{text!r} is not a rate above 0 and up to 1000")
    return float(text)


def logs_from(args: argparse.Namespace) -> list[Log]:
    from ifdd_ros.logs.formats import cells, exports
    from ifdd_ros.logs.reading import find_logs

    folders = tuple(map(expanded, args.msgs))
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"--msgs {folder}: no such folder")
    columns = dict(_pair("--column", text, str.partition) for text in args.column)
    logs: list[Log] = []
    for text in args.logs:
        named = None if Path(text).exists() else re.fullmatch(r"(\w+)=(.+)", text)
        path = expanded(named[2] if named else text)
        logs += find_logs(path, aircraft=named and named[1], definitions=folders, columns=columns)
    logs = exports.gathered(logs)
    for text in args.offset:
        name, value = _pair("--offset", text, str.rpartition)
        moved = [
            log for log in logs if name == log.aircraft or expanded(name) in (log.path, *log.files)
        ]
        if not moved:
            raise InputError(f"--offset {name}: give a log's path, or name one as {name}=LOG")
        for log in moved:
            try:
                log.offset = cells.time(False, 1, cells.tidy(value))
            except ValueError as error:
                raise InputError(f"--offset {text}: {error}") from None
    return logs


def _pair(flag: str, text: str, split: Callable[[str, str], Sequence[str]]) -> tuple[str, str]:
    key, _, value = split(text, "=")
    if not key or not value:
        raise InputError(f"{flag} {text}: expected two parts with = between them")
    return key, value


def settings_for(args: argparse.Namespace, logs: Sequence[Log]) -> settings.Settings | None:
    """The mission file, or else the settings that a recording was flown with."""
    from ifdd_ros.logs.reading import recorded_settings

    recorded = recorded_settings(logs[0])
    if not args.config:
        if args.preset or (args.overrides and not recorded):
            raise InputError(f"{'--preset' if args.preset else '--set'} needs --config")
        return recorded and recorded.overridden(args.overrides)
    loaded = settings_from(args)
    if recorded is None:
        return loaded
    # These were often given on the command line, and the live weights depend on them.
    flown = [f"control.{key}={getattr(recorded.control, key)}" for key in ("learning", "policy")]
    flown.append(f"learner.seed={loaded.learner.seed or recorded.learner.seed}")
    if recorded.simulation.enabled and not ((loaded.zones or loaded.posts) and loaded.aircraft):
        flown.append("simulation.enabled=true")  # The file relies on the simulation's own site.
    return settings.load(args.config, [*flown, *args.overrides], args.preset)


@contextmanager
def mission_from(
    args: argparse.Namespace, logs: Sequence[Log], site: settings.Settings
) -> Iterator[LoggedMission]:
    from ifdd_ros.logs.mission import read_mission

    with ExitStack() as stack:
        with progress(size_of(logs), "reading") as advance:
            reading = read_mission(logs, site, args.from_telemetry, args.rate, advance)
            mission = stack.enter_context(reading)
        require_messages(logs)
        yield mission


def files_of(logs: Sequence[Log]) -> list[Path]:
    return [file for log in logs for file in log.files]


def size_of(logs: Sequence[Log]) -> int:
    return sum(file.stat().st_size for file in files_of(logs))


def require_messages(logs: Sequence[Log]) -> None:
    """An empty log is a fact to report; one of which nothing could be saved is bad input."""
    from ifdd_ros.logs.formats.cells import tidy

    headings = [heading for log in logs for heading in log.headings]
    for ours, theirs in logs[0].columns.items() if headings else ():
        if tidy(theirs) not in map(tidy, headings):
            raise InputError(f"--column {ours}: no column {theirs!r}; {nearest(theirs, headings)}")
    if not any(log.count for log in logs):
        for log in logs:
            if log.damage:
                raise InputError(f"{log.path}: no message can be read: {'; '.join(log.damage)}")
