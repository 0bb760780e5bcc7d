"""The state of a watch: one flat array, of a header, a row an aircraft, and the shelf of packs.

Times are seconds on the watch's own clock, and charges are shares of a pack.
"""

from ifdd_ros.jit import inlined
from ifdd_ros.learning.arrays import State

NEVER = 1e18
GRANTED = -1.0  # as LINGER: it may have the next pack, whoever else will want it
HOME = -1  # as a post; as an index it picks the last row or column of `Site.legs`

# The header. ASKED is the aircraft whose turn it is to choose. FULL packs lie ready, FLAT ones do
# not, and those need OWED seconds on a charger between them.
NOW, ASKED, FULL, FLAT, OWED, _HEADER = range(6)

(
    PHASE,
    POST,  # where it is, is flying to, or is booked for
    LEAVE,  # when it sets off for there, or when its swap began
    ARRIVE,
    UNTIL,  # when the guard will turn it for home
    CHARGE,
    DRAIN,  # a second
    TIMER,  # when it will have landed, been repaired or had its swap
    BROKEN,
    WAY_BACK,  # its seconds from home as it set off
    ASK,  # when it next chooses
    LINGER,  # until when it stays on as a spare, or lets others have the packs
    WIDTH,
) = range(13)

# Phases. An aircraft that is WAITING lacks a pack or a crew. On a dock, SWAPPING is its least time
# down, and it charges while READY. One that is OUT is not ours to plan with.
READY, FLYING, RETURNING, REPAIRING, WAITING, SWAPPING, OUT = range(7)


@inlined
def row(aircraft: int) -> int:
    """Where its entries begin."""
    return _HEADER + WIDTH * aircraft


@inlined
def shelf_start(aircraft: int) -> int:
    """Where the shelf begins: the seconds that each flat pack needs, in rising order."""
    return _HEADER + WIDTH * aircraft


@inlined
def is_aloft(state: State, one: int) -> bool:
    return bool(state[one + PHASE] == FLYING or state[one + PHASE] == RETURNING)


@inlined
def is_on_post(state: State, one: int) -> bool:
    return bool(state[one + PHASE] == FLYING and state[one + ARRIVE] <= state[NOW])


@inlined
def will_serve(state: State, one: int) -> bool:
    """Whether it has time on a post ahead of it, booked or under way."""
    return bool(state[one + POST] != HOME and state[one + UNTIL] > state[one + ARRIVE])
