"""A snapshot in the operator's words, for the page and for `status`.

A tone is how something is coloured: good, moving, warn, bad or idle.
"""

import math
import time
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from ifdd_ros.fleet.snapshot import Aircraft, Alarm, Post, Snapshot, Task
from ifdd_ros.vehicle.phase import Phase
from ifdd_ros.vehicle.reasons import ERROR, WARN

_SOON_SECONDS = 30
_DATES_BEGIN = 1e9  # a simulated clock starts near 0
_PHASES: dict[str, tuple[str, str, str]] = {
    Phase.UNKNOWN: ("bad", "not heard", "not heard"),
    Phase.READY: ("idle", "ready", "ready for {}"),
    Phase.ARM: ("moving", "launching", "launching for {}"),
    Phase.TAKE_OFF: ("moving", "taking off", "taking off for {}"),
    Phase.CLIMB: ("moving", "climbing", "climbing for {}"),
    Phase.TRANSIT: ("moving", "on its way", "to {}"),
    Phase.ON_POST: ("good", "on post", "on {}"),
    Phase.RETURN: ("moving", "returning", "returning"),
    Phase.LAND: ("moving", "landing", "landing"),
    Phase.DISARM: ("idle", "disarming", "disarming"),
    Phase.SWAP: ("warn", "needs a pack", "needs a pack"),
    Phase.CHARGE: ("warn", "charging", "charging"),
    Phase.PILOT: ("bad", "pilot or failsafe", "pilot or failsafe"),
    Phase.DOWN: ("bad", "down", "down"),
    "repair": ("warn", "in repair", "in repair"),  # these two are only foreseen
    "out": ("idle", "out", "out"),
}
_STANDING = {"home": "Ordered home", "hold": "Ordered to hold"}


class Said(NamedTuple):
    tone: str
    text: str


def span(seconds: float) -> str:
    """1:40, or 1:02:05."""
    minutes, rest = divmod(max(0, round(seconds)), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes > 59 else f"{minutes}:{rest:02}"
    )


def clock(moment: float | None) -> str:
    if moment is None:  # a simulated clock had not been heard yet
        return "at the start"
    if moment < _DATES_BEGIN:
        return f"T+{span(moment)}"
    return time.strftime("%H:%M:%S", time.localtime(moment))


def percent(share: float | None, digits: int = 0) -> str:
    """Rounded down, so that neither a pack nor a watch is made to look whole."""
    if share is None or math.isnan(share):
        return "?"
    return f"{math.floor(share * 100 * 10**digits + 1e-6) / 10**digits:.{digits}f}%"


def countdown(task: Task, now: float) -> Said:
    left = task.due - now
    return Said("warn" if left < _SOON_SECONDS else "idle", span(left) if left >= 1 else "now")


def phase(name: str, post: str | None) -> Said:
    tone, alone, with_post = _PHASES.get(name, ("warn", name, name))
    return Said(tone, with_post.format(post) if post else alone)


def doing(one: Aircraft, now: float) -> Said:
    tone, text = phase(one.phase, one.post)
    if one.leave_at is not None and one.leave_at - now >= 1 and one.phase is Phase.READY:
        text += f" in {span(one.leave_at - now)}"
    if one.taken_out:
        text += ", taken out"
    elif not one.available and one.phase is Phase.READY:
        text = "cannot fly"
    if not one.seen.position_known and one.phase is not Phase.UNKNOWN:
        return Said("bad", f"{text}, position unknown")
    if one.reason.level == ERROR:
        return Said("bad", text)
    return Said("warn" if one.reason.level == WARN and tone != "bad" else tone, text)


def cover(post: Post) -> Said:
    if post.covered is None:
        return Said("idle", "")
    word = "covered" if post.worth else "manned"
    return Said("good", word) if post.covered else Said("bad", f"NOT {word}")


def verdict(snapshot: Snapshot) -> Said:
    if snapshot.mission == "rescue":
        covered = snapshot.progress.covered
        return Said("good", "Relay in range") if covered else Said("bad", "Relay OUT of range")
    targets = [post for post in snapshot.posts if post.worth and post.covered is not None]
    bare = [post.name for post in targets if not post.covered]
    if not bare:
        whole = " and ".join(post.name for post in targets)
        return Said(
            "good", f"{whole if len(targets) <= 2 else f'All {len(targets)} targets'} covered"
        )
    named = " and ".join(bare) if len(bare) <= 2 else f"{len(bare)} of {len(targets)} targets"
    return Said("bad", f"{named} NOT covered")


def cautions(snapshot: Snapshot, about: Mapping[str, Any]) -> list[str]:
    """What changes the meaning of all the rest."""
    said = [
        about["simulated"] and "Simulation",
        about["mode"] == "shadow" and "Shadow mode: it commands nothing",
        not about["active"] and "The server is not active: it commands nothing",
        about["stopping"] and "Stopping: everyone comes home",
        _STANDING.get(snapshot.standing),
    ]
    return [text for text in said if text]


def census(snapshot: Snapshot) -> str:
    places = [
        "unknown" if not seen.position_known else "in the air" if seen.airborne else "on the ground"
        for seen in (one.seen for one in snapshot.aircraft)
    ]
    return " · ".join(f"{places.count(place)} {place}" for place in sorted(set(places)))


def unmonitored(snapshot: Snapshot) -> str:
    """Coverage takes these parts to work."""
    parts = [
        part
        for part in ("camera", "motor")
        if any(getattr(one.seen, part) is None for one in snapshot.aircraft)
    ]
    return f"{' and '.join(parts)} not monitored" if parts else ""


def wind(velocity: tuple[float, float]) -> str:
    east, north = velocity
    speed, bearing = math.hypot(east, north), round(math.degrees(math.atan2(-east, -north))) % 360
    return f"{speed:.0f} m/s from {bearing}°" if speed >= 0.5 else "calm"


def duration(seconds: float) -> str:
    whole = round(seconds)
    return f"{whole} s" if whole < 120 else f"{whole // 60} min {whole % 60} s"


def role(post: Post) -> str:
    relay = post.covered is not None and not post.worth and "relay" not in post.name
    said = [
        "relay" * relay,
        post.via and f"via {post.via}",
        post.follow and f"follows {post.follow}",
    ]
    return ", ".join(filter(None, said))


def gap_so_far(post: Post, now: float) -> str:
    return "" if post.covered or post.gap_since is None else f" for {span(now - post.gap_since)}"


def gravest_first(alarms: Iterable[Alarm]) -> list[Alarm]:
    return sorted(alarms, key=lambda one: (one.acknowledged, not one.active, -one.level, -one.id))


def alarm_state(alarm: Alarm) -> str:
    since = f"since {clock(alarm.since)}" if alarm.active else f"at {clock(alarm.since)}, now over"
    return since + ", acknowledged" * alarm.acknowledged


def age(ages: Mapping[str, float | None], source: str, stale_seconds: float) -> Said:
    if source not in ages:
        return Said("idle", "")
    if (seconds := ages[source]) is None:
        return Said("bad", "never")
    return Said("bad" if seconds > stale_seconds else "idle", f"{seconds:.1f}")
