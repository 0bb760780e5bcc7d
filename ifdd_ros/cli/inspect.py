"""`ifdd-ros inspect`: what logs hold and, with a mission file, each aircraft's timeline."""

from __future__ import annotations

import argparse
import itertools
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Any, TextIO, cast

from ifdd_ros.cli import log_arguments
from ifdd_ros.cli.common import add_json_argument, emit, progress
from ifdd_ros.cli.tables import printable, table, write_csv
from ifdd_ros.errors import InputError
from ifdd_ros.files import check_output, expanded, replacing
from ifdd_ros.logs.log import Log, date_of

if TYPE_CHECKING:
    from ifdd_ros.settings import Settings

SHOWN_ROWS = 60
JSON_ROWS = 100_000
_SHOWN_REASONS = 8
_TOPICS = ("log", "topic", "type", "messages")
_TIMELINE = ("time", "aircraft", "zone", "fuel", "motor", "camera", "problem")
_WATCH_TIMELINE = ("time", "aircraft", "place", "charge", *_TIMELINE[4:])


def configure(parser: argparse.ArgumentParser) -> None:
    log_arguments.add_log_arguments(parser)
    parser.add_argument(
        "--csv",
        nargs="?",
        const="-",
        metavar="FILE",
        help="write the whole timeline as CSV, or the topics if there is no mission file",
    )
    add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    logs = log_arguments.logs_from(args)
    if args.csv == "-" and args.json:
        raise InputError("--csv and --json cannot share standard output: give --csv a file")
    site = log_arguments.settings_for(args, logs)
    if args.csv not in (None, "-"):
        what, header = ("a timeline", _header(site)) if site else ("a list of topics", _TOPICS)
        target, inputs = expanded(args.csv), log_arguments.files_of(logs)
        check_output(target, f"{what} from inspect", ",".join(header), *inputs)
    result, text = _with_site(args, logs, site) if site else _without_site(args, logs)
    if args.csv == "-":
        for line in (*damage_of(logs), *result["notes"]):
            print(printable(line), file=sys.stderr)
    else:
        emit(
            args,
            _contents(logs) | result,
            "\n\n".join(filter(None, [*map(_describe, logs), *text])),
        )


def _without_site(args: argparse.Namespace, logs: list[Log]) -> tuple[dict[str, Any], list[str]]:
    from ifdd_ros.logs.survey import survey

    with progress(log_arguments.size_of(logs), "reading") as advance:
        found = survey(logs, advance)
    log_arguments.require_messages(logs)
    if args.csv:
        _write(args.csv, _TOPICS, ((str(log.path), *row) for log in logs for row in _topics(log)))
    mapping = (
        found.mapping and f"A mapping to start a mission file from:\n\n{found.mapping.strip()}"
    )
    result = {"notes": found.notes, "suggested": found.aircraft}
    return result, ["\n".join(map(printable, found.notes)), mapping]


def _with_site(
    args: argparse.Namespace, logs: list[Log], site: Settings
) -> tuple[dict[str, Any], list[str]]:
    kept: list[Any] = []
    counter = itertools.count()

    def rows(changes: Iterable[Any]) -> Iterator[Sequence[object]]:
        for change in changes:
            if next(counter) < (JSON_ROWS if args.json else SHOWN_ROWS):
                kept.append(change)
            yield _cells(change, "")

    with log_arguments.mission_from(args, logs, site) as mission:
        if args.csv:
            _write(args.csv, _header(site), rows(mission.timeline()))
        else:
            for _ in rows(mission.timeline()):
                pass
        total = next(counter)
        result: dict[str, Any] = mission.summary() | {"timeline_start": mission.start}
    result |= {"timeline_rows": total, "timeline": [change._asdict() for change in kept]}
    timeline = table(_header(site), ([f"{c.time:.2f}", *_cells(c, "?")[1:]] for c in kept))
    if total > len(kept):
        timeline += f"\n... and {total - len(kept):,} more changes: --csv gives them all"
    notes = "\n".join(map(printable, result["notes"]))
    return result, [timeline if kept else "", *_incidents(result), describe_mission(result), notes]


def _header(site: Settings) -> Sequence[str]:
    return _WATCH_TIMELINE if site.posts else _TIMELINE


def _incidents(summary: dict[str, Any]) -> list[str]:
    """Every gap and every outage."""
    from ifdd_ros.logs.wording import Clock, duration

    clock = Clock(summary.get("flights", ()))

    def rows(key: str, whose: str) -> list[tuple[str, ...]]:
        spans = ((r[whose], r["start_seconds"], r["end_seconds"], r["why"]) for r in summary[key])
        return [(who, clock(a), clock(b), duration(b - a), why) for who, a, b, why in spans]

    return [
        table((title, "from", "to", "lasted", "why"), rows(key, whose))
        for key, title, whose in (
            ("gaps", "gap at", "target"),
            ("outages", "outage of", "aircraft"),
        )
        if summary.get(key)
    ]


def _cells(change: Sequence[object], unknown: str) -> list[object]:
    words = {True: "ok", False: "failed"}
    cells = [words[c] if isinstance(c, bool) else c for c in change]
    return [unknown if cell is None else cell for cell in cells]


def _write(target: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    if target == "-":
        write_csv(sys.stdout, header, rows)
    else:
        with replacing(target, "w", encoding="utf-8", errors="replace", newline="") as stream:
            write_csv(cast("TextIO", stream), header, rows)


def damage_of(logs: Sequence[Log]) -> list[str]:
    return [f"{log.path}: {line}" for log in logs for line in log.damage]


def describe_mission(summary: dict[str, Any]) -> str:
    from ifdd_ros.logs import wording

    lines = [wording.verdict(summary), wording.longest_gap(summary), *wording.doubts(summary)]
    if len(shares := summary.get("coverage_by_post", {})) > 1:
        lines[1:1] = [f"  {share:7.1%}  {name}" for name, share in shares.items()]
    if "sorties" in summary:
        counts = ((len(summary[f"{noun}s"]), noun) for noun in ("sortie", "gap", "outage"))
        lines.append(", ".join(itertools.starmap(wording.counted, counts)) + ".")
    text = "\n".join(map(printable, filter(None, lines)))
    return f"{text}\n{_describe_steps(summary)}" if "steps" in summary else text


def _describe_steps(summary: dict[str, Any]) -> str:
    used, inferred = summary["transitions"], summary["inferred"]
    source = "the server's decisions" if summary["steps_from"] == "decisions" else "the readings"
    lines = [f"In the papers' terms, {summary['steps']:,} steps, from {source}: {used:,} usable"]
    if "people_saved" in summary:
        lines[0] += f"; {summary['people_saved']:,} people saved"
    elif used:
        lines[0] += f", with the target covered in {summary['step_coverage']:.1%} of them"
    if inferred:
        lines.append(f"  {inferred:>7,}  of those have commands inferred from movement")
    dropped = Counter(summary["dropped"]).most_common()
    if len(rest := dropped[_SHOWN_REASONS:]) > 1:
        others = f"for {len(rest)} other reasons, which --json lists", sum(n for _, n in rest)
        dropped[_SHOWN_REASONS:] = [others]
    lines += [f"  {count:>7,}  dropped: {printable(why)}" for why, count in dropped]
    return "\n".join(lines)


def _topics(log: Log) -> list[tuple[str, str, int]]:
    vehicles = {channel.instance for channel in log.channels.values()}
    alone = log.kind == "tlog" and len(vehicles) == 1
    return sorted(
        (c.name if alone else c.full_name, c.type_name, c.count)
        for c in log.channels.values()
        if c.count or log.kind != "ulog"
    )


def _span(log: Log) -> tuple[float | None, float | None]:
    if log.first is None or log.last is None:
        return None, None
    return (log.first + log.shift) / 1e9, (log.last - log.first) / 1e9


def _contents(logs: Sequence[Log]) -> dict[str, Any]:
    topics: Counter[str] = Counter()
    for channel in (channel for log in logs for channel in log.channels.values()):
        topics[channel.name] += channel.count
    spans = [
        (start, start + seconds)
        for start, seconds in map(_span, logs)
        if start is not None and seconds is not None
    ]
    return {
        "messages": topics.total(),
        "topics": dict(sorted(topics.items())),
        "start": min(spans)[0] if spans else None,
        "seconds": round(max(end for _, end in spans) - min(spans)[0], 6) if spans else None,
        "damaged": any(log.damage for log in logs),
        "damage": damage_of(logs),
        "logs": [
            {"path": str(log.path), "kind": log.kind, "messages": log.count}
            | dict(zip(("start", "seconds"), _span(log), strict=True))
            for log in logs
        ],
    }


def _describe(log: Log) -> str:
    start, seconds = _span(log)
    files = f" in {len(log.files)} files" if len(log.files) > 1 else ""
    line = f"{printable(log.path)}: {log.kind}{files}, "
    line += f"{log.count:,} messages" if log.count else "it holds no messages"
    if start is not None:
        since = date_of(start) or f"{start:.3f} s on its own clock"
        line += f" over {seconds:,.3f} s from {since}"
    lines = [line, *(f"DAMAGED: {printable(damage)}" for damage in log.damage)]
    rows = _topics(log)
    if log.kind in ("ulog", "tlog", "dataflash"):  # A type says nothing that the name does not.
        return "\n".join([*lines, table(("topic", "messages"), (row[::2] for row in rows))])
    return "\n".join([*lines, table(_TOPICS[1:], rows)] if rows else lines)
