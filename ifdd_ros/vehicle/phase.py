"""Where an aircraft is in its sortie, and what can go wrong on the way."""

from enum import Enum


class Phase(str, Enum):
    UNKNOWN = "unknown"  # it has not said where it is
    READY = "ready"
    ARM = "arm"  # by us, or waiting for the crew to
    TAKE_OFF = "take_off"
    CLIMB = "climb"
    TRANSIT = "transit"
    ON_POST = "on_post"
    RETURN = "return"
    LAND = "land"
    DISARM = "disarm"
    # The fleet judges packs, so it alone tells these two from READY.
    SWAP = "swap"
    CHARGE = "charge"
    PILOT = "pilot"  # a pilot or a failsafe flies it
    DOWN = "down"  # it fell, or was landed away from its pads


GROUNDED = frozenset({Phase.READY, Phase.ARM, Phase.DISARM, Phase.SWAP, Phase.CHARGE, Phase.DOWN})
FLYING = frozenset(Phase) - GROUNDED - {Phase.UNKNOWN}


class Fault(str, Enum):
    """What an onboard node reports, worst first."""

    FELL = "fell"
    LANDING_UNCONFIRMED = "landing_unconfirmed"
    OFF_PAD = "off_pad"
    OVERDUE = "overdue"  # the detail is the phase
    LINK_LOST = "link_lost"
    NO_POSITION = "no_position"
    OTHER_SITE = "other_site"
    BAD_ORDER = "bad_order"
    LAUNCH_FAILED = "launch_failed"  # the detail is the autopilot's reason
    BLOCKED = "blocked"  # the link will not launch it
    SERVER_SILENT = "server_silent"

    def outranks(self, other: "Fault") -> bool:
        return list(Fault).index(self) < list(Fault).index(other)

    def text(self, detail: str = "") -> str:
        return f"{_WORDS[self]}: {detail}" if detail else _WORDS[self]


_WORDS = {
    Fault.FELL: "it could not hold its height, and is not told to climb again",
    Fault.LANDING_UNCONFIRMED: "its landing is not confirmed, so the crew must land and disarm it",
    Fault.OFF_PAD: "it stands away from its pad, and stays down until it is carried there",
    Fault.OVERDUE: "a phase of its flight is overdue, so it comes down",
    Fault.LINK_LOST: "its autopilot is silent",
    Fault.NO_POSITION: "its position is unknown",
    Fault.OTHER_SITE: (
        "its onboard node and the server have different mission files, so it goes home and stays "
        "down until both are started with the same one"
    ),
    Fault.BAD_ORDER: "its orders are refused",
    Fault.LAUNCH_FAILED: "it did not launch",
    Fault.BLOCKED: "it may not launch",
    Fault.SERVER_SILENT: "the server is silent: home, or stay down",
}
