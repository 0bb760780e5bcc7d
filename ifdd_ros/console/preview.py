"""What moving or adding a post would do to coverage.

The planner runs in a child process, since compiling or planning here would freeze every page.
"""

import asyncio
import functools
import json
import os
import sys
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from ifdd_ros import settings as mission_file
from ifdd_ros.console import words
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings
from ifdd_ros.vehicle.wire import digest

if TYPE_CHECKING:
    from ifdd_ros.nodes.client import Heard

_KEYS = "position", "radius", "worth", "via"
_NICENESS = 10
Posts = dict[str, dict[str, Any]]


class Previewer:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._child: asyncio.subprocess.Process | None = None
        self._turn = asyncio.Lock()

    async def say(self, heard: "Heard | None", change: Mapping[str, Any]) -> str:
        """`change` is the order `post`."""
        if heard is None or heard.snapshot.mission != "watch":
            return "No forecast: only a running watch has posts."
        if heard.record["site"] != digest(self._settings):
            return "No forecast: the console and the server have different mission files."
        now = {one.name: {key: getattr(one, key) for key in _KEYS} for one in heard.snapshot.posts}
        name = str(change.get("name"))
        then = now | {name: now.get(name, {}) | {k: change[k] for k in _KEYS if k in change}}
        async with self._turn:
            if self._child is None or self._child.returncode is not None:
                pipe = asyncio.subprocess.PIPE
                self._child = await asyncio.create_subprocess_exec(
                    sys.executable, "-m", __name__, stdin=pipe, stdout=pipe, start_new_session=True
                )
            assert self._child.stdin and self._child.stdout
            question = json.dumps([self._settings.to_dict(), now, then])
            self._child.stdin.write(f"{question}\n".encode())
            if answer := await self._child.stdout.readline():
                return str(json.loads(answer))
            await self._child.wait()
        return "No forecast: the planner stopped."

    async def close(self) -> None:
        if self._child and self._child.returncode is None:
            self._child.kill()
            await self._child.wait()


def compare(settings: Settings, now: Posts, then: Posts) -> str:
    try:
        after, before = (_coverage(json.dumps(_written(settings, posts))) for posts in (then, now))
    except InputError as error:
        return f"This cannot be flown: {error}"
    return (
        f"Planned coverage goes from {words.percent(before, 1)} to {words.percent(after, 1)} "
        "of a whole watch."
    )


def _written(settings: Settings, posts: Posts) -> dict[str, Any]:
    """The mission file with these posts. Its pads tie down the frame, which posts may have done."""
    pads, _, datum = settings.places()
    written: dict[str, Any] = settings.to_dict() | {"posts": posts}
    for one, pad in zip(written["aircraft"], pads, strict=True):
        latitude, longitude = datum.to_geodetic(*pad[:2]) if datum else (None, None)
        one["pad"] = {"position": pad, "latitude": latitude, "longitude": longitude}
    return written


@functools.lru_cache(maxsize=16)
def _coverage(written: str) -> float:
    from ifdd_ros.experiments.watch_plan import preview

    return float(preview(mission_file.from_dict(json.loads(written))))


if __name__ == "__main__":
    os.nice(_NICENESS)
    for line in sys.stdin:  # which ends with the console, however that ends
        written, now, then = json.loads(line)
        print(json.dumps(compare(mission_file.from_dict(written), now, then)), flush=True)
