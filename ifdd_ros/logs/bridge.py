"""Hindsight on a short loss of position in the air, such as a radio's dropout."""

from __future__ import annotations

from collections import deque
from collections.abc import Sequence

from ifdd_ros.logs.moments import Moment, Standing

LONGEST_SECONDS = 60.0


class Bridge:
    """An aircraft that is soon found again in the air is taken to have flown straight there.

    Moments are held back for as long as that may still happen.
    """

    def __init__(self) -> None:
        self._held: deque[Moment] = deque()
        self._aloft: dict[int, tuple[float, Standing]] = {}  # As each was last seen, if it flew.

    def add(self, now: float, clock: float, fleet: Sequence[Standing]) -> list[Moment]:
        """Gives the moments that are now settled."""
        held, aloft, unsettled = self._held, self._aloft, now + 1
        for index, one in enumerate(fleet):
            since, last = aloft.pop(index, (now, one))
            if one.position is None:
                if last.position and now - since < LONGEST_SECONDS:
                    aloft[index], unsettled = (since, last), min(unsettled, since)
            elif one.airborne:
                if held and held[-1].fleet[index].position is None and last is not one:
                    self._fill(index, since - last.age, last, now, one)
                aloft[index] = now, one
        held.append(Moment(now, clock, list(fleet)))
        settled = []
        while held and held[0].now <= unsettled:
            settled.append(held.popleft())
        return settled

    def flush(self) -> list[Moment]:
        settled, self._held, self._aloft = list(self._held), deque(), {}
        return settled

    def _fill(self, index: int, start: float, last: Standing, end: float, found: Standing) -> None:
        assert last.position and found.position
        ends = list(zip(last.position, found.position, strict=True))
        for now, _, fleet in self._held:
            if now > start and (one := fleet[index]).position is None:
                x, y, z = (a + (b - a) * (now - start) / (end - start) for a, b in ends)
                # A part that has failed meanwhile may have done so at once.
                motor, camera = one.motor and found.motor, one.camera and found.camera
                fleet[index] = Standing((x, y, z), True, motor, camera, *one[4:])
