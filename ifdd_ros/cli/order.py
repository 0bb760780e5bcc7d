"""`ifdd-ros order`"""

import argparse
import math
from typing import Any

from ifdd_ros.cli import common, node_arguments, status
from ifdd_ros.cli.tables import printable
from ifdd_ros.errors import InputError
from ifdd_ros.settings.schema import nearest

# What each order names, and what it does.
ORDERS = {
    "home": ("", "everyone lands and stays down, until resume"),
    "hold": ("", "everyone stays where they are, while their charge allows"),
    "resume": ("", "ends home or hold"),
    "launch": ("an aircraft", "confirms its launch, or with no name the next that is due"),
    "take-out": ("an aircraft", "it lands and stays down, and the others cover for it"),
    "let-back": ("an aircraft", "it rejoins"),
    "found-at-pad": ("an aircraft", "it stands on its own pad, on a watch"),
    "found-at-base": ("an aircraft", "the same at base, for PST and Rescue"),
    "found-at-refuel": ("an aircraft", "the same at refuel"),
    "post": ("a post", "moves, changes or adds it"),
    "remove-post": ("a post", "stops watching it"),
    "acknowledge": ("an alarm's number, or all", "you have seen it"),
    "save": ("", "writes the checkpoint"),
    "rollback": ("", "the previous policy flies"),
}
_NUMBERS = "latitude", "longitude", "height", "radius", "worth"
_NAMES = "via", "follow"


def configure(parser: argparse.ArgumentParser) -> None:
    status.configure(parser, config_needed=True)
    parser.add_argument("order", metavar="ORDER", help="one of the orders below")
    parser.add_argument("name", nargs="?", metavar="NAME", help="what it is for")
    post = parser.add_argument_group("for a post, as in the mission file; what is left out stays")
    post.add_argument("--position", nargs=3, type=_number, metavar=("EAST", "NORTH", "UP"))
    for name in _NUMBERS:
        post.add_argument(f"--{name}", type=_number, metavar="N")
    post.add_argument("--via", metavar="POST", help="'' for none")
    post.add_argument("--follow", metavar="TOPIC", help="'' for none")
    parser.formatter_class = argparse.RawDescriptionHelpFormatter
    parser.epilog = "orders:\n" + "\n".join(
        f"  {order + ' NAME' * bool(named):<22}{does}" for order, (named, does) in ORDERS.items()
    )


def run(args: argparse.Namespace) -> int:
    fields = _fields(args)
    settings, _ = node_arguments.node_settings(args, "order")
    from ifdd_ros.nodes.client import connect

    with connect(settings, node_arguments.ros_arguments(args)) as client:
        simulated = client.find(args.seconds).record["simulated"]
        answer = client.order(fields | {"by": "the command line"}, args.seconds)
    if answer is None:
        raise InputError(f"the server did not say whether it took {args.order}: run status")
    verdict = ("Taken" if answer.accepted else "Refused") + " by the simulation" * simulated
    result = answer._asdict() | {"simulated": simulated}
    common.emit(args, result, printable(f"{verdict}: {answer.text}"))
    return 0 if answer.accepted else 1


def _number(text: str) -> float:
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    raise argparse.ArgumentTypeError(f"{text!r} is not a number, such as 12.5")


def _fields(args: argparse.Namespace) -> dict[str, Any]:
    order = args.order.lower().replace("_", "-")
    if order not in ORDERS:
        raise InputError(f"{args.order[:70]!r} is no order; {nearest(order, ORDERS)}")
    named = ORDERS[order][0]
    if named and not args.name and order != "launch":
        raise InputError(f"{order}: name {named}")
    if args.name and not named:
        hint = "; take-out brings one aircraft home" * (order == "home")
        raise InputError(f"{order}: is for the whole fleet, and takes no name{hint}")
    given = {key: getattr(args, key) for key in ("position", *_NUMBERS, *_NAMES)}
    place = {
        key: None if value == "" else value for key, value in given.items() if value is not None
    }
    if place and order != "post":
        raise InputError(f"--{next(iter(place))}: goes only with the order post")
    if order == "post" and not place:
        raise InputError("post: give --position, or --latitude, --longitude and --height")
    return {"order": order.replace("-", "_"), "name": args.name, **place}
