"""The fleet at one moment of a log, whether from the server's snapshots or from readings."""

from __future__ import annotations

from typing import NamedTuple

from ifdd_ros.settings.geodesy import Point

FRESH = 0.1  # Of a pack: a rise that shows a swap.
LOST = "its telemetry was lost"


class Trouble(NamedTuple):
    code: str  # As in a snapshot's reasons.
    text: str

    @staticmethod
    def of(code: str, text: str, located: bool) -> Trouble:
        """A reason names only the first source that is stale, and its battery comes first."""
        return Trouble(code, LOST if code == "stale" and not located else text)


class Standing(NamedTuple):
    """One aircraft. It opens as a `Sighting` does."""

    position: Point | None  # None while it is not known.
    airborne: bool
    motor: bool | None  # None where nothing monitors it.
    camera: bool | None
    charge: float | None
    age: float  # Of its position, in seconds.
    trouble: Trouble | None  # Why it is out, apart from its motor and camera.
    # Only the server knows these:
    why: str = ""  # It has its goal.
    post: str | None = None  # Where it is sent, or booked for.
    leave_at: float | None = None


class Moment(NamedTuple):
    now: float  # Seconds from the start of the logs.
    clock: float  # What the log's own clock showed.
    fleet: list[Standing]
