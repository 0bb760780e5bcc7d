"""How long each aircraft takes between every two places, along the routes that it really flies."""

import functools

import numpy as np

from ifdd_ros.airspace import Airspace, Place, route_seconds
from ifdd_ros.learning.arrays import Floats
from ifdd_ros.missions.watch.guard import ground_speed
from ifdd_ros.settings import Settings
from ifdd_ros.settings.watch import Performance

Wind = tuple[float, float]  # m/s to the east and to the north


class Legs:
    def __init__(self, settings: Settings, earlier: Airspace | None = None) -> None:
        """With the `earlier` airspace of a fleet in flight, each aircraft keeps its layer."""
        centres, self._ground = settings.places().posts, settings.ground
        posts = {name: Place(centres[name], post.radius) for name, post in settings.posts.items()}
        self.airspace = air = earlier.with_posts(posts) if earlier else Airspace.of(settings)
        places = [*posts, None]
        self._routes = [
            [[air.route(i, air.station(i, start), goal) for goal in places] for start in places]
            for i in range(len(settings.aircraft))
        ]

    def seconds(self, aircraft: int, able: Performance, wind: Wind | None) -> Floats:
        """By where from and where to. Home is last, and counts take-off and landing."""
        speed = functools.partial(
            ground_speed, cruise=able.cruise, airspeed=able.airspeed, wind=wind
        )
        routes = self._routes[aircraft]
        seconds = np.array([[route_seconds(r, able.climb, speed) for r in row] for row in routes])
        seconds[-1, :-1] += self._ground.takeoff_seconds
        seconds[:-1, -1] += self._ground.landing_seconds
        return seconds
