"""Arguments and output that the commands share."""

import argparse
import contextlib
import json
import sys
from collections.abc import Callable, Iterator, Mapping

from ifdd_ros import settings


def add_settings_arguments(parser: argparse.ArgumentParser, preset: bool = True) -> None:
    parser.add_argument(
        "--set",
        dest="overrides",
        action="append",
        default=[],
        metavar="KEY=VALUE",
        help="override one setting, such as mission.uavs=5",
    )
    if preset:
        parser.add_argument(
            "--preset",
            choices=["paper"],
            help="the papers' literal algorithm and parameters, with no guard",
        )


def settings_from(args: argparse.Namespace) -> settings.Settings:
    """The mission file `args.config`, if any, under `--preset` and `--set`."""
    return settings.load(args.config, args.overrides, args.preset)


def require_flyable(loaded: settings.Settings) -> None:
    """Refuse what `check` would on the file's contents. The papers' games have no site to check."""
    if loaded.posts or loaded.zones:
        from ifdd_ros.server import suitability

        suitability.require_flyable(loaded)


def add_json_argument(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def emit(args: argparse.Namespace, result: Mapping[str, object], text: str) -> None:
    print(json.dumps(result) if args.json else text)


def whole_number(least: int, most: int) -> Callable[[str], int]:
    """An argument type that also takes 100_000 and 1e5."""

    def parse(text: str) -> int:
        with contextlib.suppress(ValueError):
            number = float(text)
            if number.is_integer() and least <= number <= most:
                return int(number)
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")

    return parse


@contextlib.contextmanager
def progress(total: int | None, label: str) -> Iterator[Callable[[int], None]]:
    """A bar on standard error, if that is a terminal. Call the result with the work just done."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(label, total=total)
        yield lambda done: bar.advance(task, done)
