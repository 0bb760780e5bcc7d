"""One file a flight stack, both directions. A stack's name is its file's."""

import importlib
from collections.abc import Sequence

from ifdd_ros.links.ros import Port, RosLink
from ifdd_ros.links.standard import Republished
from ifdd_ros.settings import Settings, stacks
from ifdd_ros.vehicle.link import Link


def open_link(settings: Settings, index: int, port: Port) -> RosLink:
    """For an aircraft whose stack speaks ROS."""
    module = importlib.import_module(f"{__name__}.{settings.aircraft[index].stack}")
    link: RosLink = module.Link(settings, index, port)
    return link


def open_links(settings: Settings, names: Sequence[str], port: Port) -> dict[str, Link]:
    """Those that are spoken to directly may share a connection, and so are opened together."""
    chosen = {index: one for index, one in enumerate(settings.aircraft) if one.name in names}
    links: dict[str, Link] = {}
    for index, one in chosen.items():
        if one.stack in stacks.NAMES:
            links[one.name] = open_link(settings, index, port)
        elif one.name not in links:
            alike = {other.name: other for other in chosen.values() if other.stack == one.stack}
            module = importlib.import_module(f"{__name__}.{one.stack}")
            for name, link in module.open_links(settings, list(alike)).items():
                links[name] = Republished(link, alike[name], port)
    return links
