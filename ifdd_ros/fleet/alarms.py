"""What the operator must know of. An alarm stays until it has ended and been acknowledged."""

import itertools
from collections.abc import Mapping

from ifdd_ros.fleet.snapshot import Alarm
from ifdd_ros.vehicle.reasons import Reason

_MOST_ENDED = 50


class Alarms:
    def __init__(self) -> None:
        self._alarms: dict[tuple[str, object], Alarm] = {}  # by subject and code
        self._ids = itertools.count(1)

    @property
    def all(self) -> tuple[Alarm, ...]:
        """The gravest first."""
        alarms = self._alarms.values()
        return tuple(sorted(alarms, key=lambda alarm: (not alarm.active, -alarm.level, alarm.id)))

    def set(self, subject: str, reasons: Mapping[Reason, int], now: float) -> None:
        """All that is wrong with a subject now, each with its level."""
        alarms, codes = self._alarms, {reason.code for reason in reasons}
        for key, alarm in list(alarms.items()):
            if key[0] == subject and key[1] not in codes:
                alarms[key] = alarm._replace(active=False)
        for reason, level in reasons.items():
            old = alarms.get((subject, reason.code))
            if old and old.active:
                alarm = old._replace(reason=reason, level=level)
            else:
                alarm = Alarm(next(self._ids), subject, level, reason, now, True, False)
            alarms[subject, reason.code] = alarm
        self._drop_finished()

    def acknowledge(self, which: str) -> bool:
        """One alarm by its id, or `all`."""
        keys = [key for key, alarm in self._alarms.items() if which in ("all", str(alarm.id))]
        for key in keys:
            self._alarms[key] = self._alarms[key]._replace(acknowledged=True)
        self._drop_finished()
        return bool(keys) or which == "all"

    def forget(self, subject: str) -> None:
        """Those that have ended need no acknowledging."""
        self._alarms = {k: a for k, a in self._alarms.items() if a.active or a.subject != subject}

    def _drop_finished(self) -> None:
        ended = sorted((a.id, key) for key, a in self._alarms.items() if not a.active)
        for rank, (_, key) in enumerate(reversed(ended)):
            if rank >= _MOST_ENDED or self._alarms[key].acknowledged:
                del self._alarms[key]
