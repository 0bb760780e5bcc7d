"""`ifdd-ros console`"""

import argparse
import ipaddress
import os
import socket
import sys
from typing import TYPE_CHECKING
from urllib.parse import urlencode

from ifdd_ros.cli import common, node_arguments
from ifdd_ros.errors import InputError, require
from ifdd_ros.files import expanded
from ifdd_ros.settings import Settings
from ifdd_ros.settings.site import Pad, Zone

if TYPE_CHECKING:
    import ssl

PORT = 8470
_PAGE_OPTIONS = "port", "host", "tiles", "keys", "certificate"
_NICENESS = 5


def add_page_arguments(parser: argparse.ArgumentParser) -> None:
    page = parser.add_argument_group("the console")
    page.add_argument(
        "--port",
        type=common.whole_number(0, 65535),
        metavar="N",
        help=f"by default {PORT}, or a free one if that is taken",
    )
    page.add_argument(
        "--host",
        metavar="ADDRESS",
        help="this computer's address on the crew's network (default: 127.0.0.1, itself alone)",
    )
    page.add_argument(
        "--tiles", metavar="PATH", help="an MBTiles file, or a folder of ZOOM/X/Y.png"
    )
    page.add_argument(
        "--keys", metavar="FILE", help="keep the keys here, so that addresses outlast a restart"
    )
    page.add_argument(
        "--certificate", metavar="FILE", help="serve HTTPS with this PEM certificate and its key"
    )


def page_words(args: argparse.Namespace) -> list[str]:
    """The options of `add_page_arguments`, for a command that starts the console."""
    given = {name: getattr(args, name) for name in _PAGE_OPTIONS}
    return [f"--{name}={value}" for name, value in given.items() if value is not None]


def configure(parser: argparse.ArgumentParser) -> None:
    node_arguments.add_node_arguments(parser)
    add_page_arguments(parser)


def run(args: argparse.Namespace) -> None:
    settings, _ = node_arguments.node_settings(args, "console")
    for module in ("aiohttp", "jinja2", "segno", "xstatic.pkg.leaflet"):
        require(module, extra="console")
    import asyncio

    from ifdd_ros.console.access import Keys
    from ifdd_ros.console.app import Console
    from ifdd_ros.console.tiles import open_tiles
    from ifdd_ros.nodes.client import connect

    tiles = open_tiles(expanded(args.tiles)) if args.tiles else None
    if tiles and not any(place.latitude is not None for place in _places(settings)):
        raise InputError("--tiles: the mission file has no latitude and longitude to lay them by")
    keys = Keys.kept_in(expanded(args.keys)) if args.keys else Keys.new()
    tls = _tls(args.certificate) if args.certificate else None
    os.nice(_NICENESS)  # on a busy computer, the server goes first
    with (
        _listen(args.host or "127.0.0.1", args.port) as listener,
        connect(settings, node_arguments.ros_arguments(args)) as client,
    ):
        console = Console(client, settings, keys, tiles)
        asyncio.run(console.serve(listener, tls, lambda: _announce(listener, bool(tls), *keys)))


def _places(settings: Settings) -> list[Zone | Pad]:
    pads = [one.pad for one in settings.aircraft if one.pad]
    return [*settings.zones.values(), *settings.posts.values(), *pads]


def _tls(certificate: str) -> "ssl.SSLContext":
    import ssl

    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    try:
        context.load_cert_chain(expanded(certificate))
    except OSError as error:
        raise InputError(
            f"--certificate: {certificate} must hold a PEM certificate and its key ({error})"
        ) from None
    return context


def _listen(host: str, port: int | None) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    for number in (PORT, 0) if port is None else (port,):
        try:
            return socket.create_server((host, number), family=family)
        except (OSError, TypeError) as error:
            cause = error
    raise InputError(f"--host and --port: cannot listen on {host}, port {port or PORT}: {cause}")


def _announce(listener: socket.socket, secure: bool, operator: str, guest: str) -> None:
    host, port = listener.getsockname()[:2]
    address = ipaddress.ip_address(host)
    name = f"[{host}]" if address.version == 6 else host
    name = socket.gethostname() if address.is_unspecified else name
    for who, key in ("Console", operator), ("Guests, who only look", guest):
        print(f"{who}: http{'s' * secure}://{name}:{port}/?{urlencode({'key': key})}", flush=True)
    if not (address.is_loopback or secure):
        warning = "Whoever can read this network's traffic can read the keys: see --certificate."
        print(warning, file=sys.stderr)
