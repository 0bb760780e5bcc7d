"""`ifdd-ros init`"""

import argparse
import shlex

from ifdd_ros import files, sites
from ifdd_ros.cli import common
from ifdd_ros.cli.tables import printable
from ifdd_ros.errors import InputError
from ifdd_ros.settings.mission import MAX_UAVS
from ifdd_ros.sites.sketch import Degrees, degrees


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "files",
        nargs="+",
        metavar="FILE",
        help="a plan, waypoints, KML, KMZ or GeoJSON; or several",
    )
    parser.add_argument("--out", required=True, metavar="CONFIG", help="the mission file to write")
    parser.add_argument(
        "--aircraft",
        type=common.whole_number(1, MAX_UAVS),
        metavar="N",
        help="how many you have (default: one for each pad in the file, or 3)",
    )
    parser.add_argument(
        "--home",
        nargs=2,
        metavar=("LATITUDE", "LONGITUDE"),
        help="where the pads are, in place of the file's home",
    )
    common.add_json_argument(parser)


def _home(words: list[str] | None) -> Degrees | None:
    try:
        return degrees(*(word.rstrip(",") for word in words)) if words else None
    except InputError as error:
        raise InputError(f"--home: {error}") from error


def run(args: argparse.Namespace) -> int:
    out, home = files.expanded(args.out), _home(args.home)
    if out.exists() and not (out.is_file() and out.stat().st_size == 0):
        raise InputError(f"{args.out}: exists, and is never overwritten; name a new file")
    sketch = sites.read(args.files)
    from ifdd_ros.sites.mission_file import compose

    try:
        draft = compose(sketch, args.aircraft, home)
    except InputError as error:
        raise InputError(f"{', '.join(args.files)}: {error}") from error
    with files.replacing(out, "w", encoding="utf-8") as file:
        file.write(draft.text)
    fence, keep_out = bool(draft.areas.fence), len(draft.areas.keep_out)
    lines = [
        f"Wrote {args.out}. Posts: {', '.join(draft.posts)}. Aircraft: {draft.aircraft}. "
        f"Fence: {'yes' if fence else 'none'}. Keep-out areas: {keep_out}.",
        "It cannot be flown until the first of these is mended:"
        if draft.problem
        else "Left to fill in:",
        *(f"  - {entry}" for entry in draft.to_do),
        f"Then: ifdd-ros plan {shlex.quote(args.out)}",
    ]
    result = {
        "out": args.out,
        "posts": draft.posts,
        "aircraft": draft.aircraft,
        "fence": fence,
        "keep_out": keep_out,
        "to_do": draft.to_do,
        "problem": draft.problem,
    }
    common.emit(args, result, "\n".join(map(printable, lines)))
    return 0
