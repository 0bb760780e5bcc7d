"""`ifdd-ros status`"""

import argparse
from collections.abc import Iterator
from typing import TYPE_CHECKING

from ifdd_ros.cli import common, node_arguments
from ifdd_ros.cli.tables import printable, table
from ifdd_ros.console import timeline, words

if TYPE_CHECKING:
    from ifdd_ros.nodes.client import Heard


def configure(parser: argparse.ArgumentParser, config_needed: bool = False) -> None:
    node_arguments.add_node_arguments(parser, config_needed)
    parser.add_argument(
        "--seconds",
        type=common.whole_number(1, 600),
        default=10,
        help="how long to wait for the server (default: 10)",
    )
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    settings, _ = node_arguments.node_settings(args, "status")
    from ifdd_ros.nodes.client import connect

    with connect(settings, node_arguments.ros_arguments(args)) as client:
        heard = client.find(args.seconds, outlook=True)
    common.emit(args, heard.record | {"outlook": heard.outlook}, "\n\n".join(_paragraphs(heard)))


def _paragraphs(heard: "Heard") -> Iterator[str]:
    snapshot = heard.snapshot
    now, progress = snapshot.time, snapshot.progress
    said = words.cautions(snapshot, heard.record)
    said.append(f"{words.verdict(snapshot).text} at {words.clock(now)}")
    if progress.coverage is not None:
        doubt = words.unmonitored(snapshot)
        said.append(
            f"Coverage so far {words.percent(progress.coverage, 1)}{f' ({doubt})' * bool(doubt)}, "
            f"longest gap {words.duration(progress.longest_gap_seconds)}"
        )
    coming = timeline.coming_gap(snapshot, timeline.foreseen(snapshot, heard.outlook))
    yield printable(f"{'. '.join(said)}. {coming.text}".strip())
    if snapshot.alarms:
        yield table(
            ["alarm", "when", "what"],
            (
                (one.id, words.alarm_state(one), f"{one.subject}: {one.reason}")
                for one in words.gravest_first(snapshot.alarms)
            ),
        )
    tasks = sorted(snapshot.tasks, key=lambda task: task.due)
    rows = [(words.countdown(task, now).text, task.text) for task in tasks]
    yield table(["due", "the crew"], rows) if rows else "The crew has nothing to do for now."
    yield table(
        ["aircraft", "charge", "doing", "why"],
        (
            (one.name, words.percent(one.seen.charge), words.doing(one, now).text, one.reason)
            for one in snapshot.aircraft
        ),
    )
    yield table(
        ["post" if snapshot.mission == "watch" else "zone", "now", ""],
        (
            (post.name, words.cover(post).text + words.gap_so_far(post, now), words.role(post))
            for post in snapshot.posts
            if post.covered is not None or snapshot.mission != "watch"
        ),
    )
