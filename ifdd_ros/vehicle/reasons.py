"""Why an aircraft does what it does, or is out: codes with fields, and their words."""

from collections.abc import Mapping
from enum import Enum
from typing import Any, NamedTuple

from ifdd_ros.vehicle.phase import Fault

OK, WARN, ERROR = 0, 1, 2  # as in a DiagnosticStatus


class Code(Enum):
    """Each has its level and its sentence. Its name in lower case is what JSON holds."""

    # A source
    UNHEARD = ERROR, "nothing has been heard"
    SILENT = ERROR, "{role} on {topic} is silent"
    STALE = ERROR, "{role} on {topic} is stale"
    DELAYED = ERROR, "{role} on {topic} is delayed"
    INVALID = ERROR, "{role} on {topic} is invalid: {error}"
    REJOINING = WARN, "its readings have only just come back"
    MODE_UNREADABLE = ERROR, "the type of {topic} is not installed, so a takeover would go unseen"
    # Its position
    FROZEN = ERROR, "its position is frozen"
    LEAPT = ERROR, "its position leapt {metres:.0f} m, farther than it can fly"
    DISAGREES = ERROR, "its position and its satellite fix disagree"
    NO_FIX = ERROR, "its origin is unknown: {cause}"
    UNPLACED = (
        ERROR,
        "it has no satellite fix and may have rebooted, so its origin is unknown: put it on its "
        "own pad, and order {orders}",
    )
    HEIGHT = (
        ERROR,
        "it reads {metres:+.0f} m of height over its pad: if it stands there, order {orders}",
    )
    TWINS = (
        ERROR,
        "two vehicles share this name or system id, so both land and are held: give each its "
        "own, and order let_back",
    )
    TWO_SENDERS = ERROR, "{topic} has two publishers, so two vehicles may share this name"
    OFF_PAD = ERROR, "it is on the ground away from its pad"
    # Its pack
    STUCK = ERROR, "its battery reading is stuck: it has not changed in flight"
    USED_PACK = (
        ERROR,
        "its charge leapt from {before:.0%} to {after:.0%} but its voltage did not, so the pack "
        "is not fresh: swap it, or order let_back",
    )
    SECOND_PACK = WARN, "a second pack reports on {topic}, and is ignored: see battery.pack"
    FLAT_VOLTAGE = WARN, "its voltage never changes, so it cannot tell a fresh pack from a reboot"
    # Who has it
    PILOT = WARN, "the pilot or a failsafe has it (mode: {mode})"
    TAKEN_OUT = WARN, "the operator took it out"
    ORDERED = OK, "the operator's {order}"
    STOPPING = OK, "the server is stopping"
    # Its flight
    NOT_LAUNCHED = WARN, "it did not launch, so another goes"
    LATE = ERROR, "it is overdue at {place}, so it comes home"
    NOT_HOME = ERROR, "it is overdue at its pad: land it by hand"
    MOTOR = WARN, "its motor has failed"
    CAMERA = WARN, "its camera has failed"
    LOW = OK, "its fuel is low"
    TOO_EMPTY = WARN, "it is too empty to leave {place}"
    OUT_OF_REACH = WARN, "it could not reach {place} and get home"
    GIVES_WAY = OK, "it keeps clear of {other}"
    UNCONFIRMED = OK, "its launch waits for the operator's word"
    # The mission
    WAITING = OK, "waiting for the fleet"
    CHOSEN = OK, "{source}"
    GUARD = OK, "the guard"
    MID_LEG = OK, "it finishes its leg"
    BETWEEN_ZONES = OK, "it is between zones"
    OUTSIDE_ZONES = OK, "it is outside all zones"
    NO_PACK = OK, "it waits for a charged pack"
    NO_PACKS = OK, "the next sortie waits for two full packs at base"
    NOBODY_WAITS = OK, "nobody waits within reach"
    POST_REMOVED = OK, "{place} is no longer a post"
    PLANNED = OK, "{words}"
    # The fleet
    POST_SILENT = WARN, "it follows {topic}, which is silent, so it stays where it was"
    POST_REFUSED = WARN, "it cannot follow {topic}: {cause}"
    STATUS = ERROR, "{words}"  # of the server itself

    def of(self, **fields: Any) -> "Reason":
        return Reason(self, tuple(fields.items()))


_FAULT_LEVELS = {Fault.LAUNCH_FAILED: WARN, Fault.SERVER_SILENT: WARN}


class Reason(NamedTuple):
    code: Code | Fault
    fields: tuple[tuple[str, Any], ...] = ()

    @property
    def level(self) -> int:
        if isinstance(self.code, Fault):
            return _FAULT_LEVELS.get(self.code, ERROR)
        return int(self.code.value[0])

    def __str__(self) -> str:
        if isinstance(self.code, Fault):
            return self.code.text(**dict(self.fields))
        return str(self.code.value[1].format(**dict(self.fields)))

    def record(self) -> dict[str, Any]:
        """As JSON holds it."""
        return {"code": self.code.name.lower(), "text": str(self), **dict(self.fields)}

    @staticmethod
    def read(record: Mapping[str, Any]) -> "Reason":
        name = record["code"].upper()
        fields = tuple(item for item in record.items() if item[0] not in ("code", "text"))
        return Reason(Fault[name] if "detail" in record else Code[name], fields)

    @staticmethod
    def of_fault(fault: Fault, detail: str) -> "Reason":
        return Reason(fault, (("detail", detail),))
