"""ArduCopter and PX4, spoken to directly."""

from collections.abc import Collection
from typing import TYPE_CHECKING

from ifdd_ros.errors import InputError, require
from ifdd_ros.links.mavlink.fleet import by_connection
from ifdd_ros.settings import Settings
from ifdd_ros.settings.geodesy import Datum

if TYPE_CHECKING:
    from ifdd_ros.links.mavlink.link import MavlinkLink


def open_links(
    settings: Settings, names: Collection[str], passive: bool = False
) -> dict[str, "MavlinkLink"]:
    """A link for each `mavlink` aircraft among `names`. Each connects at its first `read`.

    A `passive` link asks for streams and parameters, and commands nothing.
    """
    require("pymavlink", extra="mavlink")
    from ifdd_ros.airspace import Airspace
    from ifdd_ros.links.mavlink.audit import Needs
    from ifdd_ros.links.mavlink.connection import BYSTANDER, GROUND_STATION, Connection
    from ifdd_ros.links.mavlink.link import MavlinkLink, Terms

    air, control, links = Airspace.of(settings), settings.control, {}
    system = BYSTANDER if passive or control.mode == "shadow" else GROUND_STATION
    for address, group in by_connection(settings).items():
        sharing = [settings.aircraft[index].name for index in group]
        if not any(name in names for name in sharing):
            continue
        if not all(name in names for name in sharing):
            raise InputError(f"name: {' '.join(sharing)} share {address}, so name them all")
        datum = require_datum(settings, air.datum, group[0])
        if address.kind == "serial":
            require("serial", extra="mavlink")
        connection = Connection(address, system)
        for index in group:
            one, pad = settings.aircraft[index], air.pads[index]
            cruise, climb = _speeds(settings, index)
            needs = Needs(one.battery.reserve, cruise, climb, air.level(index, pad[:2]) - pad[2])
            by_crew, by_volts = one.launch(control) == "crew", one.battery.field is None
            terms = Terms(one.system_id, needs, datum, pad[2], by_crew, by_volts)
            links[one.name] = MavlinkLink(connection, terms)
    return links


def require_datum(settings: Settings, datum: Datum | None, index: int) -> Datum:
    if datum is None:
        raise InputError(
            f"aircraft[{index}].stack: mavlink flies by latitude and longitude, so give those, "
            f"beside its position, for one {'pad' if settings.posts else 'zone'}"
        )
    return datum


def _speeds(settings: Settings, index: int) -> tuple[float, float]:
    """How fast an aircraft cruises and climbs."""
    if settings.posts:
        able = settings.performances()[index]
        return able.cruise, able.climb
    return settings.control.cruise_speed, settings.onboard.climb(settings.control.cruise_speed)
