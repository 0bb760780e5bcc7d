"""Where each aircraft may fly, so that no two meet and none leaves the fence."""

from ifdd_ros.airspace.geometry import Place, Route, route_seconds
from ifdd_ros.airspace.routes import Airspace

__all__ = ["Airspace", "Place", "Route", "route_seconds"]
