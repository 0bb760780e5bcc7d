"""The `mavlink` aircraft of a mission file, and the connections that they share."""

import os

from ifdd_ros.errors import InputError
from ifdd_ros.links.mavlink.ports import Address
from ifdd_ros.settings import Settings


def by_connection(settings: Settings, simulated: bool = False) -> dict[Address, list[int]]:
    """The indices of the aircraft on each. A simulation never reaches the file's connections."""
    groups: dict[Address, list[int]] = {}
    for index, one in enumerate(settings.aircraft):
        if one.stack != "mavlink":
            continue
        try:
            address = Address.parse(one.connection or "")
        except InputError as error:
            raise InputError(f"aircraft[{index}].connection: {error}") from None
        if one.origin is not None:
            raise InputError(f"aircraft[{index}].origin: leave it out, since mavlink has a fix")
        for other in (settings.aircraft[i] for i in groups.get(address, ())):
            if None in (one.system_id, other.system_id) or one.system_id == other.system_id:
                raise InputError(
                    f"aircraft[{index}].system_id: {one.name} shares {address} with "
                    f"{other.name}, so each needs a system_id of its own"
                )
        groups.setdefault(address, []).append(index)
    if not (simulated or settings.simulation.enabled):
        return groups
    prefix = f"ifdd_ros/{os.environ.get('ROS_DOMAIN_ID', '0')}/{settings.simulation.namespace}"
    return {Address("local", f"{prefix}/{group[0]}"): group for group in groups.values()}
