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

from ifdd_ros.console import words
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings, from_dict
from ifdd_ros.settings.schema import build
from ifdd_ros.settings.watch import Post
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
        asked = str(change.get("name")), {key: change[key] for key in _KEYS if key in change}
        async with self._turn:
            if self._child is None or self._child.returncode is not None:
                pipe = asyncio.subprocess.PIPE
                self._child = await asyncio.create_subprocess_exec(
                    sys.executable, "-m", __name__, stdin=pipe, stdout=pipe, start_new_session=True
                )
            assert self._child.stdin and self._child.stdout
            question = json.dumps([self._settings.to_dict(), now, *asked])
            self._child.stdin.write(f"{question}\n".encode())
            if answer := await self._child.stdout.readline():
                return str(json.loads(answer))
            await self._child.wait()
        return "No forecast: the planner stopped."

    async def close(self) -> None:
        if self._child and self._child.returncode is None:
            self._child.kill()
            await self._child.wait()


def compare(settings: Settings, posts: Posts, name: str, change: Mapping[str, Any]) -> str:
    """The site is changed as the server would change it, so both refuse the same."""
    from ifdd_ros.fleet.places import Site

    try:
        now = Site(settings).with_posts({key: build(Post, post) for key, post in posts.items()})
        sites = now.with_post(name, change), now
        after, before = (_coverage(json.dumps(site.settings.to_dict())) for site in sites)
    except InputError as error:
        return f"This cannot be flown: {error}"
    return (
        f"Coverage goes from {words.percent(before, 1)} to {words.percent(after, 1)} "
        "of a whole watch, as the stopwatch would fly it."
    )


@functools.lru_cache(maxsize=16)
def _coverage(written: str) -> float:
    from ifdd_ros.experiments.watch_trials import preview

    return float(preview(from_dict(json.loads(written))))


if __name__ == "__main__":
    os.nice(_NICENESS)
    for line in sys.stdin:  # which ends with the console, however that ends
        written, *question = json.loads(line)
        print(json.dumps(compare(from_dict(written), *question)), flush=True)
