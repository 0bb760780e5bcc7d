"""`ifdd-ros fly`: the server, the links and the console, kept running until all are down."""

import argparse
import contextlib
import math
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from ifdd_ros.cli import children, console, node_arguments
from ifdd_ros.errors import InputError
from ifdd_ros.files import expanded
from ifdd_ros.settings import Settings

if TYPE_CHECKING:
    from ifdd_ros.nodes.flights import Flights

_BAD_INPUT = 2  # an exit code that no restart would mend
_STEADY_SECONDS = 10.0  # one that has run for this long is restarted at once
_LONGEST_PAUSE = 8.0
_HUNG_SECONDS = 10.0  # with no report from a link that has made some
_SETTLE_SECONDS = 2.0  # for which all must be down: a launch may have been on its way
_STOP_SECONDS = 30.0
_INTERRUPTS = 3  # Ctrl-Cs that leave the aircraft to their autopilots


def configure(parser: argparse.ArgumentParser) -> None:
    node_arguments.add_node_arguments(parser)
    parser.add_argument("--policy", metavar="FILE", help="a trained policy; it is never changed")
    parser.add_argument("--no-console", action="store_true", help="start no web console")
    console.add_page_arguments(parser)


def run(args: argparse.Namespace) -> int:
    if not args.config:
        raise InputError("config: give a mission file")
    with tempfile.TemporaryDirectory(prefix="ifdd-fly-") as folder:
        settings, _ = node_arguments.node_settings(args, "fly")
        # Whatever is restarted must fly the same site, however the file has been edited since.
        config = Path(folder, Path(args.config).name)
        config.write_bytes(expanded(args.config).read_bytes())
        return _fly(settings, _parts(args, settings, config), node_arguments.ros_arguments(args))


class _Part:
    """One of the processes, which is started again whenever it ends."""

    def __init__(self, title: str, words: Sequence[str], aircraft: Sequence[str] = ()) -> None:
        self.title, self.aircraft, self._words = title, aircraft, words
        self.process: subprocess.Popen[bytes] | None = None
        self.refused = False
        self.started = self._due = -math.inf
        self._pause = 0.0

    def keep_running(self, now: float) -> None:
        if self.process and (code := self.process.poll()) is not None:
            self.process, self.refused = None, code == _BAD_INPUT
            brief = now - self.started < _STEADY_SECONDS
            self._pause = min(_LONGEST_PAUSE, 2 * self._pause or 0.5) if brief else 0.0
            self._due = now + self._pause
            how = f"was killed by signal {-code}" if code < 0 else f"ended with code {code}"
            _say(f"{self.title} " + ("cannot run." if self.refused else f"{how}; restarting it."))
        if not (self.process or self.refused) and now >= self._due:
            self.process, self.started = children.start(self._words), now

    def signal(self, number: int) -> None:
        if self.process:
            self.process.send_signal(number)

    def wait(self) -> None:
        if self.process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                self.process.wait(_STOP_SECONDS)
            self.process.kill()
            self.process.wait()


def _parts(args: argparse.Namespace, settings: Settings, config: Path) -> list[_Part]:
    """The server, then the links, then the console."""
    from ifdd_ros.links.mavlink import open_links
    from ifdd_ros.links.mavlink.fleet import by_connection

    if not open_links(settings, [one.name for one in settings.aircraft]):
        raise InputError("aircraft: none has stack mavlink, so start `serve` and `onboard` instead")
    shared = [word for text in args.overrides for word in ("--set", text)]
    shared += ["--preset", args.preset] if args.preset else []
    shared += ["--simulated"] * args.simulated + node_arguments.ros_arguments(args)
    policy = [f"--policy={args.policy}"] if args.policy else []
    parts = [_Part("The server", ["serve", str(config), *policy, *shared])]
    for group in by_connection(settings).values():
        names = [settings.aircraft[index].name for index in group]
        words = ["onboard", str(config), *names, *shared]
        parts.append(_Part(f"The link to {', '.join(names)}", words, names))
    if not args.no_console:
        args.keys = args.keys or str(config.parent / "console.keys")  # a restart keeps the address
        words = ["console", str(config), *console.page_words(args), *shared]
        parts.append(_Part("The console", words))
    return parts


def _fly(settings: Settings, parts: list[_Part], ros_args: Sequence[str]) -> int:
    from ifdd_ros.nodes import access, runtime
    from ifdd_ros.nodes.flights import Flights

    access.bind_to_loopback()
    server = parts[0]
    vital = [server, *(part for part in parts if part.aircraft)]
    if others := [one.name for one in settings.aircraft if one.stack != "mavlink"]:
        _say(f"Start `onboard` for {', '.join(others)} on this computer: no other can reach it.")
    with runtime.ros(settings, ros_args):
        flights = Flights(one.name for one in settings.aircraft)
        try:
            runtime.spin(flights, lambda: _tend(parts, flights) or any(p.refused for p in vital))
            server.signal(signal.SIGUSR1)
            landed = _see_them_down(parts[1:], flights)
        finally:
            for part in parts:
                part.signal(signal.SIGTERM)
            for part in parts:
                part.wait()
            flights.destroy_node()
    return _BAD_INPUT if any(part.refused for part in vital) else 0 if landed else 1


def _tend(parts: Sequence[_Part], flights: "Flights") -> bool:
    now = time.monotonic()
    may_pause = flights.get_parameter("use_sim_time").value
    for part in parts:
        part.keep_running(now)
        heard = max((flights.heard.get(name, -math.inf) for name in part.aircraft), default=-1)
        if part.started < heard < now - _HUNG_SECONDS and part.process and not may_pause:
            _say(f"{part.title} has not answered for {_HUNG_SECONDS:g} s.")
            part.signal(signal.SIGKILL)
            part.process.wait()
    return False


def _see_them_down(parts: Sequence[_Part], flights: "Flights") -> bool:
    """Whether all came down. With no server, each link brings its aircraft home by itself."""
    from ifdd_ros.nodes import runtime

    last_up, said = time.monotonic(), ""

    def all_down() -> bool:
        nonlocal last_up, said
        _tend(parts, flights)
        doing = ", ".join(
            f"{name} ({report.fault.text() if report.fault else report.phase.value})"
            for name, report in sorted(flights.up.items())
        )
        if doing and doing != said:
            _say(f"Bringing everyone home. Waiting for {doing}.")
        said, now = doing, time.monotonic()
        last_up = now if doing else last_up
        return now - last_up > _SETTLE_SECONDS

    for left in range(_INTERRUPTS - 1, 0, -1):
        runtime.stop.clear()
        runtime.spin(flights, all_down)
        if not (runtime.stop.is_set() and (flights.up or left > 1)):
            _say("Everyone is down." if flights.heard else "No aircraft was heard.")
            return True
        if left > 1 and flights.up:
            _say("Not all are down. Press Ctrl-C once more to leave them to their autopilots.")
    _say(f"Left {', '.join(sorted(flights.up))} to the autopilot's own way home.")
    return False


def _say(text: str) -> None:
    with contextlib.suppress(OSError):  # a closed terminal must not stop the landing
        print(text, file=sys.stderr, flush=True)
