"""The shelf of packs. The fullest are charged first, and only full ones are fitted."""

from ifdd_ros.jit import inlined, kernel
from ifdd_ros.learning.arrays import State
from ifdd_ros.missions.watch.site import AMPLE, Site
from ifdd_ros.missions.watch.state import FLAT, FULL, OWED, shelf_start

_INSTANT = 1e-6  # seconds; what rounding may leave of a finished charge


@inlined
def shelf(site: Site) -> int:
    return shelf_start(len(site.drain))


@inlined
def recharge_seconds(site: Site, aircraft: int, charge: float) -> float:
    return float(max(0.0, 1 - charge) / (1 - site.reserve[aircraft]) * site.ground.charge)


@inlined
def has_full(site: Site, state: State) -> bool:
    return bool(site.ground.spares == AMPLE or state[FULL] > 0)


@inlined
def charged_at_once(site: Site) -> bool:
    """Whether a pack comes out on landing, for a charger that would stand idle, or at the swap."""
    return site.ground.spares < site.ground.chargers


@kernel
def hand_in(site: Site, state: State, seconds: float) -> None:
    """Put on the shelf a pack that needs this long."""
    needs, place = state[shelf(site) :], int(state[FLAT])
    if site.ground.spares == AMPLE or place == len(needs):
        return
    if seconds <= _INSTANT:  # it was full
        state[FULL] += 1
        return
    while place > 0 and needs[place - 1] > seconds:
        needs[place] = needs[place - 1]
        place -= 1
    needs[place] = seconds
    state[FLAT] += 1
    state[OWED] += seconds


@kernel
def take_out(site: Site, state: State) -> None:
    """A full pack goes into an aircraft. A real crew may find one sooner than we reckoned."""
    if state[FULL] == 0 and state[FLAT] > 0:
        _finish_first(site, state)
    state[FULL] = max(0.0, state[FULL] - 1)


@kernel
def charge_for(site: Site, state: State, seconds: float) -> None:
    needs = state[shelf(site) :]
    while state[FLAT] > 0:
        spent, busy = min(seconds, needs[0]), min(int(state[FLAT]), site.ground.chargers)
        for pack in range(busy):
            needs[pack] -= spent
        state[OWED] -= busy * spent
        seconds -= spent
        if needs[0] > _INSTANT:
            return
        _finish_first(site, state)


@inlined
def _finish_first(site: Site, state: State) -> None:
    needs = state[shelf(site) :]
    state[FULL] += 1
    state[FLAT] -= 1
    state[OWED] -= needs[0]
    for pack in range(int(state[FLAT])):
        needs[pack] = needs[pack + 1]
