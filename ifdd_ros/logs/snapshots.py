"""A recording's `~/snapshot`, which holds the fleet just as the server saw it."""

from __future__ import annotations

import math
from collections.abc import Iterable, Sequence
from typing import Any

from ifdd_ros.coverage import Place
from ifdd_ros.errors import InputError
from ifdd_ros.logs.chronicle import Chronicle
from ifdd_ros.logs.decisions import MISSHAPEN, json_in
from ifdd_ros.logs.log import Channel, Log
from ifdd_ros.logs.moments import Standing, Trouble
from ifdd_ros.logs.outages import SWITCHED_OFF
from ifdd_ros.vehicle.phase import Fault
from ifdd_ros.vehicle.reasons import Code

TOPIC = "snapshot"
_SILENCE_SECONDS = 60.0  # With no snapshot for so long, the server was not flying.
FORESIGHT_SECONDS = 600.0  # Of each forecast that is kept, and so between them.
_LIFTED = 0.5  # Metres.
_MAX_TEXT = 400
_LAYOUT = "name", "position", "radius", "worth", "via"
# The motor and the camera are read from their own flags.
_TROUBLES = {code.name.lower() for code in (*Fault, *(code for code in Code if code.value[0]))}
_TROUBLES -= {"motor", "camera"}


def play(
    log: Log, channel: Channel, messages: Iterable[tuple[float, float, bytes]], into: Chronicle
) -> None:
    """`messages` each have a time for the chronicle, that on the log's clock, and a payload."""
    names = [one.name for one in into.settings.aircraft]
    last, posts, heard = math.nan, None, [False] * len(names)
    foreseen, floors = -math.inf, [-math.inf] * len(names)
    for now, clock, payload in messages:
        try:
            snapshot = json_in(channel, payload) or {}
            time, aircraft = float(snapshot["time"]), snapshot["aircraft"]
            if (flown := [one["name"] for one in aircraft]) != names:
                raise InputError(
                    f"{log.path}: it was flown by {', '.join(flown)[:200]}, and not by"
                    f" {', '.join(names)}: use the mission file that flew it, or --from-telemetry"
                )
            heard = [was or one["available"] for was, one in zip(heard, aircraft, strict=True)]
            for index, one in enumerate(aircraft):
                floors[index] = _settle_take_off(one, floors[index])
            fleet = [_standing(*pair, now - time) for pair in zip(aircraft, heard, strict=True)]
            layout = [[p[key] for key in _LAYOUT] for p in snapshot["posts"]]
            places = _places(layout) if into.settings.posts and layout != posts else None
            forecast = (snapshot.get("outlook") or {}).get("forecast")
            if forecast and now >= foreseen and any(heard):
                _note_forecast(forecast["posts"], now, now - time, into)
                foreseen = now + FORESIGHT_SECONDS
        except InputError:
            raise
        except MISSHAPEN:
            log.lose(f"a message on {channel.name} is not a snapshot")
            continue
        if not 0 <= time - last <= _SILENCE_SECONDS:
            into.end_flight()
        if places:
            into.move_places(places)
        into.add(now, clock, fleet)
        last, posts = time, layout
    into.end_flight()


def _note_forecast(posts: dict[str, Any], now: float, shift: float, into: Chronicle) -> None:
    for name, stretches in posts.items():
        for start, end, covered in stretches:
            start, end = max(start + shift, now), min(end + shift, now + FORESIGHT_SECONDS)
            if start < end:
                into.promised.setdefault(name, []).append((start, end, bool(covered)))


def _places(layout: Sequence[Sequence[Any]]) -> list[Place]:
    vias = {post[0]: post[4] for post in layout}
    places = []
    for name, (east, north, up), radius, worth, via in layout:
        relays: list[str] = []
        while via is not None and len(relays) < len(vias):
            relays, via = [*relays, via], vias[via]
        centre = float(east), float(north), float(up)
        places.append(Place(str(name), centre, float(radius), float(worth), tuple(relays)))
    return places


def _settle_take_off(one: dict[str, Any], floor: float) -> float:
    """The server takes one that spools up to be flying. Gives the height at which it last stood."""
    up = float(one["position"][2]) if one["position"] else floor
    if one["phase"] == "take_off" and up < floor + _LIFTED:
        one["airborne"] = False
        return floor
    return -math.inf if one["airborne"] else up


def _standing(one: dict[str, Any], heard: bool, shift: float) -> Standing:
    """Until an aircraft is first `heard`, it is only waited for."""
    reason, position, leave_at = one["reason"], None, one["leave_at"]
    code, text = str(reason["code"]), str(reason["text"])[:_MAX_TEXT]
    if one["position_known"] and one["position"]:
        east, north, up = one["position"]
        position = float(east), float(north), float(up)
    out = code in _TROUBLES and (heard or code not in ("unheard", "silent", "rejoining"))
    out &= not (code in SWITCHED_OFF and one["phase"] in ("swap", "charge"))
    return Standing(
        position,
        bool(one["airborne"]),
        one["motor"],
        one["camera"],
        None if one["charge"] is None else float(one["charge"]),
        float(one["ages"].get("position") or 0),
        Trouble.of(code, text, position is not None) if out else None,
        "" if code == "chosen" else text,
        one["post"],
        None if leave_at is None else leave_at + shift,
    )
