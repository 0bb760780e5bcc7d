"""Latitude and longitude to the site's metres, on the plane that touches WGS 84 at a datum."""

import math

Point = tuple[float, float, float]
_EQUATOR = 6378137.0
_ECCENTRICITY_SQUARED = 6.69437999014e-3


def _earth_centred(latitude: float, longitude: float) -> Point:
    phi, lam = math.radians(latitude), math.radians(longitude)
    normal = _EQUATOR / math.sqrt(1 - _ECCENTRICITY_SQUARED * math.sin(phi) ** 2)
    across = normal * math.cos(phi)
    return (
        across * math.cos(lam),
        across * math.sin(lam),
        (normal * (1 - _ECCENTRICITY_SQUARED) * math.sin(phi)),
    )


class Datum:
    """Ties the site frame to the Earth: (`east`, `north`) lies at (`latitude`, `longitude`)."""

    def __init__(
        self, latitude: float, longitude: float, east: float = 0.0, north: float = 0.0
    ) -> None:
        self.latitude, self.longitude = latitude, longitude
        self._offset = east, north
        self._centre = _earth_centred(latitude, longitude)

    def to_site(self, latitude: float, longitude: float) -> tuple[float, float]:
        phi, lam = math.radians(self.latitude), math.radians(self.longitude)
        point = _earth_centred(latitude, longitude)
        x, y, z = (point[axis] - self._centre[axis] for axis in range(3))
        east = math.cos(lam) * y - math.sin(lam) * x
        north = math.cos(phi) * z - math.sin(phi) * (math.cos(lam) * x + math.sin(lam) * y)
        return east + self._offset[0], north + self._offset[1]

    def to_geodetic(self, east: float, north: float) -> tuple[float, float]:
        """The inverse of `to_site`, by iteration: under a millimetre within 20 km."""
        latitude, longitude = self.latitude, self.longitude
        for _ in range(5):
            x, y = self.to_site(latitude, longitude)
            latitude += math.degrees((north - y) / _EQUATOR)
            longitude += math.degrees((east - x) / (_EQUATOR * math.cos(math.radians(latitude))))
        return latitude, (longitude + 180) % 360 - 180
