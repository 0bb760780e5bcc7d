"""What the server and an onboard node say to each other: JSON in a std_msgs/String.

Each message holds the whole state and is repeated, so a lost or a stray one is made good by the
next. Neither holds a time, so one that has not changed need not be written or read again.
"""

import hashlib
import json
from typing import Any, NamedTuple

from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.phase import Fault, Phase

ORDER_TOPIC, REPORT_TOPIC = "order", "flight"  # under the aircraft's name
MAX_CHARACTERS = 8192
_AIRSPACE = 1  # raise it when a release lays out the same file in another way
Posts = tuple[tuple[str, float, float, float, float], ...]  # name, east, north, up and radius


class Order(NamedTuple):
    """From the server, on every tick. Places are in the site frame."""

    site: str  # the server's `digest`
    goal: str | None = None  # a post or a zone; None is home, or stay down
    land: bool = False  # perch there; a zone with pads is always landed in
    launch: bool = False  # it may leave the ground
    hold: bool = False  # stop where it is, or stay down
    dodge: Point | None = None  # fly straight there and wait, to keep clear of another
    spare: float | None = None  # seconds until the guard turns it home, once those are few
    origin: Point | None = None  # where its readings count from, as far as the server knows
    posts: Posts | None = None  # all of them, once they differ from the mission file's
    wind: tuple[float, float] | None = None  # as measured: the air's m/s east and north

    def encode(self) -> str:
        return json.dumps(self._asdict())

    @staticmethod
    def decode(text: str) -> "Order":
        """Raises ValueError for anything else."""
        said = _object(text, Order)
        posts = _typed(said["posts"], list, None)
        return Order(
            _typed(said["site"], str),
            _typed(said["goal"], str, None),
            land=_typed(said["land"], bool),
            launch=_typed(said["launch"], bool),
            hold=_typed(said["hold"], bool),
            dodge=_point(said["dodge"]),
            spare=None if said["spare"] is None else _numbers([said["spare"]], 1)[0],
            origin=_point(said["origin"]),
            posts=None if posts is None else tuple(map(_post, posts)),
            wind=None if said["wind"] is None else _numbers(said["wind"], 2),
        )


class Report(NamedTuple):
    """From an onboard node, when it changes and at least twice a second."""

    site: str  # the node's `digest`
    phase: Phase = Phase.UNKNOWN
    goal: str | None = None  # where it flies to, or is; None is home
    holding: bool = False
    fault: Fault | None = None
    detail: str = ""  # the autopilot's own words, or with PILOT its mode
    origin: Point | None = None  # with its height taken on the pad
    unsure: bool = False  # of its position, though a worse fault may be the one named

    def encode(self) -> str:
        return json.dumps(self._asdict())

    @staticmethod
    def decode(text: str) -> "Report":
        """Raises ValueError for anything else."""
        said = _object(text, Report)
        return Report(
            _typed(said["site"], str),
            Phase(said["phase"]),
            _typed(said["goal"], str, None),
            _typed(said["holding"], bool),
            None if said["fault"] is None else Fault(said["fault"]),
            _typed(said["detail"], str),
            _point(said["origin"]),
            _typed(said["unsure"], bool),
        )


def digest(settings: Settings) -> str:
    """Of all that decides where aircraft fly, and who launches them."""
    written = settings.to_dict()
    layout = {
        "airspace": _AIRSPACE,
        "mission": [written["mission"][key] for key in ("name", "edges")],
        "aircraft": [
            [one[key] for key in ("name", "pad", "origin", "cruise_speed", "climb_speed")]
            for one in written["aircraft"]
        ],
        "launch": [one.launch(settings.control) for one in settings.aircraft],
        "speeds": [settings.control.cruise_speed, settings.onboard.climb_speed],
        "lanes": [
            written["onboard"][key]
            for key in ("layer_spacing", "separation", "lanes", "transit_height")
        ],
        "posts": {
            name: [
                post[key]
                for key in ("position", "latitude", "longitude", "height", "radius", "follow")
            ]
            for name, post in written["posts"].items()
        },
        **{key: written.get(key) for key in ("zones", "fence", "keep_out")},
    }
    return hashlib.sha256(json.dumps(layout, sort_keys=True).encode()).hexdigest()[:12]


def _object(text: str, kind: Any) -> dict[str, Any]:
    if len(text) > MAX_CHARACTERS:
        raise ValueError(f"longer than {MAX_CHARACTERS} characters")
    try:
        said = _typed(json.loads(text), dict)
    except RecursionError:
        raise ValueError("nested too deeply") from None
    return {"site": None, **kind._field_defaults, **said}


def _typed(value: Any, kind: type, *others: None) -> Any:
    if not (isinstance(value, kind) or value in others):
        raise ValueError(f"expected {kind.__name__}, not {type(value).__name__}")
    return value


def _numbers(values: Any, count: int) -> Any:
    numbers = tuple(_typed(values, list))
    if len(numbers) != count or not all(
        type(number) in (int, float) and abs(number) < 1e9 for number in numbers
    ):
        raise ValueError(f"expected {count} finite numbers")
    return tuple(map(float, numbers))


def _point(values: Any) -> Any:
    return None if values is None else _numbers(values, 3)


def _post(values: Any) -> Any:
    name, *place = _typed(values, list)
    return _typed(name, str), *_numbers(place, 4)
