"""The server's orders on their way in: checked against the site, and dropped when they are old."""

import functools
import math

from ifdd_ros.airspace import Place
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Point
from ifdd_ros.vehicle.course import Course
from ifdd_ros.vehicle.flight import Task
from ifdd_ros.vehicle.pace import Pace
from ifdd_ros.vehicle.phase import Fault
from ifdd_ros.vehicle.wire import Order, Posts

_FRESH_SECONDS = 1.0  # an older order launches nobody
_SILENCE = Task()
_decode = functools.lru_cache(maxsize=64)(Order.decode)  # most orders repeat the last


def _agree(one: Point | None, other: Point | None) -> bool:
    """One that is being measured moves a little from each order to the next."""
    return math.dist(one[:2], other[:2]) < 1.0 if one and other else one == other


class Inbox:
    def __init__(self, settings: Settings, site: str, course: Course, pace: Pace) -> None:
        self.site = site
        self.order: Order | None = None  # the last that was taken
        self.refusal: tuple[Fault, str] | None = None  # of those since then
        self.origin: Point | None = None  # once two orders in a row agree on it
        self._course, self._filed = course, course.air
        self._pace, self._silence = pace, settings.onboard.silence(settings.control)
        self._repeat = 1 / settings.control.rate_hz
        self._posts: Posts | None = None  # that the course has
        self._task, self._heard = _SILENCE, -math.inf

    @property
    def silence(self) -> float:
        return max(self._silence, 3 * self._pace.period)

    def hear(self, order: Order, now: float) -> None:
        last = self.order
        if order != last:
            if refusal := self._adopt(order):
                self.refusal = refusal
                return
            task = order.goal, order.land, order.launch, order.hold, order.dodge
            self.order, self._task = order, Task(*task, withdrawn=not order.launch, ordered=True)
            self._pace.wind = order.wind or self._pace.wind
        if last and _agree(last.origin, order.origin):
            self.origin = order.origin
        self._heard, self.refusal = now, None

    def hear_text(self, text: str, now: float) -> None:
        try:
            self.hear(_decode(text), now)
        except ValueError as error:
            self.refusal = Fault.BAD_ORDER, f"one cannot be read: {error}"

    def hear_goal(self, point: Point, launch: bool, now: float) -> None:
        """A bare goal in the site frame. It counts only from a server that sends no orders."""
        course = self._course
        if self.order or (self.refusal and self.refusal[0] is Fault.OTHER_SITE):
            return
        if not course.holds(point):
            self.refusal = Fault.BAD_ORDER, "a goal lies far outside the site"
            return
        place = next((name for name in course.air.places if course.covers(point, name, 1.0)), None)
        low = point[2] < course.floor(point) + course.height / 2
        goal = place or (None if low and course.under(point) else (point[0], point[1], 0.0))
        self._task = Task(goal, low, launch, withdrawn=True, ordered=True)
        self._heard, self.refusal = now, None

    def task(self, now: float) -> Task:
        age, order = now - self._heard, self.order
        if not 0 <= age <= self.silence:
            return _SILENCE
        if age <= self._pace.wait(_FRESH_SECONDS) + 2 * self._repeat:
            return self._task
        # Each second flown on may cost another on the way back.
        if order and order.spare is not None and 2 * age > order.spare:
            return _SILENCE
        return self._task._replace(launch=False)

    def _adopt(self, order: Order) -> tuple[Fault, str] | None:
        """Fly by its posts from now on, or say why not."""
        course, air = self._course, self._course.air
        if order.site != self.site:
            return Fault.OTHER_SITE, ""
        if order.posts is None:
            air = self._filed
        elif order.posts != self._posts:
            try:
                air = course.with_posts({n: Place((x, y, z), r) for n, x, y, z, r in order.posts})
            except InputError as error:
                return Fault.BAD_ORDER, str(error)
        if order.goal is not None and order.goal not in air.places:
            return Fault.BAD_ORDER, f"{order.goal[:70]!r} is no place"
        if order.dodge and not course.holds(order.dodge):
            return Fault.BAD_ORDER, "a point lies outside the site"
        course.air, self._posts = air, order.posts
        return None
