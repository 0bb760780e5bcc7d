"""A pack's charge, and how fast it falls."""

import math
from collections import deque

import numpy as np

from ifdd_ros.settings.sources import BatterySource
from ifdd_ros.vehicle.readings import Battery
from ifdd_ros.vehicle.reasons import Code, Reason

ROUNDING = 1e-5  # of charge, which arrives in single precision
_PERCENT = 0.01
_FLOOR_RELEASE = 1.05  # a resting pack recovers some volts, and is still used
_SUDDEN = 0.1  # of a pack, beyond any drain: such a fall must last before it is believed
_STEEPEST = 4.0  # times the usual drain
_VOLTS_A_PACK = 0.06  # the least by which a full pack's voltage is over an empty one's
_NEARLY_FULL_VOLTS = 0.95  # of a full pack's
_RESTING, _TRAILING = 5.0, 10.0  # seconds: for volts to rest, and for a gauge to catch them up
_FLAT_OVER = 0.15  # of a pack, with no change at all in the voltage
_SAMPLES_A_SPAN = 8
_HEED = 0.2  # the least weight of a whole sortie's drain in the typical one
_MISTOLD = 0.12  # a first sortie that is out by more than packs differ shows a wrong endurance
_STUCK_SECONDS, _STUCK_SPANS, _STUCK_CHARGE = 60.0, 1.5, 0.03  # in the air with no change


class _Volts:
    """Judged by the highest voltage of the last `sag_seconds`, so a gust is no empty pack."""

    def __init__(self, source: BatterySource) -> None:
        self.level: float | None = None
        self.below_floor = False
        self.flat = False  # it stayed the same while the pack drained, so it is no measurement
        self.full = 0.0  # the most that a full pack has shown
        self._lowest = self._settles = math.inf  # and when that is next taken afresh
        self._first: Battery | None = None  # since the voltage last changed
        self._source, self._recent = source, deque[tuple[float, float]]()
        self._curve = np.array(sorted(source.voltage_curve or ())).T

    def charge_of(self, reading: Battery, now: float) -> float:
        """The lower of what the gauge and the volts say."""
        charge, volts = 1.0 if reading.charge is None else reading.charge, reading.volts
        if volts is None:
            self.level = None
            return charge
        recent, source, first = self._recent, self._source, self._first
        while recent and recent[-1][1] <= volts:
            recent.pop()
        recent.append((now, volts))
        while now - recent[0][0] > source.sag_seconds:
            recent.popleft()
        self.level = level = recent[0][1]
        if first is None or volts != first.volts:
            self._first, self.flat = Battery(charge, volts), False
        elif first.charge is not None and first.charge - charge > _FLAT_OVER:
            self.flat = True
        if floor := source.voltage_floor:
            self.below_floor = level < floor * (_FLOOR_RELEASE if self.below_floor else 1)
        if len(self._curve):
            charge = min(charge, float(np.interp(level, *self._curve)))
        return min(charge, source.reserve) if self.below_floor else charge

    def rested(self, now: float, on_ground: bool) -> float | None:
        """This pack's lowest since it landed, before this reading. A gauge may trail the volts."""
        if not on_ground or now >= self._settles:
            self._lowest, self._settles = math.inf, math.inf if on_ground else now + _RESTING
        if self.level is None:
            return None
        self._lowest = min(self._lowest, self.level)
        return self._lowest

    def note_rise(self, now: float) -> None:
        self._settles = min(self._settles, now + _TRAILING)

    def agree(self, before: float | None, rise: float, full: bool) -> bool:
        """Whether the voltage has risen from `before` as a fresh pack's would."""
        if before is None or self.level is None:
            return True
        least = max(before * (1 + _VOLTS_A_PACK * rise), full * _NEARLY_FULL_VOLTS * self.full)
        return self.level >= least

    def note_full(self) -> None:
        self.full = max(self.full, self.level or 0.0)


class _Drain:
    """The share of a pack that a second takes of late, but never less than the usual."""

    def __init__(self, typical: float, span: float, learns: bool) -> None:
        """One that `learns` takes each sortie's own drain as the usual one, for better or worse."""
        self.typical = self.usual = self.recent = typical
        self.span, self._learns = span, learns
        self._sorties = 0.0  # a short one counts for less
        self._took_off: tuple[float, float] | None = None  # when, and with what charge
        self._history: deque[tuple[float, float]] = deque(maxlen=2 * _SAMPLES_A_SPAN)

    def follow_sortie(self, charge: float, now: float, on_ground: bool) -> None:
        if not self._learns or (on_ground and self._took_off is None):
            return
        began, had = self._took_off = self._took_off or (now, charge)
        seconds, typical = now - began, self.typical
        doubt = self.span * math.exp(-seconds / (2 * self.span))  # the flight that it is worth
        self.usual = max(typical / 2, (typical * doubt + had - charge) / (doubt + seconds))
        if on_ground:
            mistold = self._sorties < 1 and abs(self.usual / typical - 1) > _MISTOLD
            heed = 1.0 if mistold else max(_HEED, 1 / (self._sorties + 3))
            whole = min(1.0, seconds / (5 * self.span))
            self.typical += (self.usual - typical) * heed * whole
            self._sorties += whole
            self.usual, self._took_off = self.typical, None

    def measure(self, charge: float, now: float, resting: bool) -> None:
        """The worse of the last two spans and the last half span: packs fade at the end."""
        history = self._history
        if history and now - history[-1][0] < self.span / _SAMPLES_A_SPAN:
            return
        history.append((now, charge))
        noise = max(0.2 * self.usual * self.span, 0.01)  # most stacks report whole percents
        drain = self.usual
        for then, had in (history[0], history[max(0, len(history) - 1 - _SAMPLES_A_SPAN // 2)]):
            drain = max(drain, (had - charge - noise) / max(now - then, self.span / 2))
        # Resting on a pad says nothing good about a pack.
        self.recent = max(drain, self.recent) if resting else drain

    def forget(self) -> None:
        self.recent = self.usual
        self._history.clear()


class Gauge:
    """Charge only falls, except on the ground, where a clear rise is a fresh pack."""

    def __init__(
        self,
        source: BatterySource,
        drain: float,
        span: float,
        docked: bool = False,
        learns: bool = False,
    ) -> None:
        """`drain` is the usual one, and is judged over a `span` of seconds."""
        self.charge = math.nan
        self.problem: Reason | None = None
        self.jolted = -math.inf  # when the charge last fell or came back at a stroke
        self.swapped = -math.inf  # when it last leapt to that of another pack
        self.volts, self.drain = _Volts(source), _Drain(drain, span, learns)
        self._source, self._docked = source, docked
        self._last = -math.inf, math.nan  # the time and the charge of the last reading
        self._changed = 0.0  # when the reading last moved, or the aircraft rested
        self._fall: tuple[float, float] | None = None  # when a sudden one began, and from where
        self._suspect: float | None = None  # the volts before a rise that they do not bear out

    def update(self, reading: Battery, now: float, on_ground: bool) -> None:
        """Call it once for each reading."""
        volts_before, (then, last) = self.volts.rested(now, on_ground), self._last
        charge = self.volts.charge_of(reading, now)
        self._last = now, charge
        if math.isnan(self.charge):  # if this one is a glitch, the next may take it back
            self.charge, self._changed = charge, now
            self._fall = (now, 1.0) if charge < _SUDDEN else None
        elif not self._is_jolt(charge, now, now - then):
            if charge <= self.charge:
                self.charge, self._suspect = charge, None
            elif on_ground:
                self._rise(charge, charge - last, volts_before, now - then)
            elif charge - last >= self._source.rebound and self._suspect is None:
                self._suspect = volts_before  # it may have landed and rebooted unseen
        self._watch(charge != last or reading.charge is None or then == -math.inf, now, on_ground)
        full = self.charge + ROUNDING >= self._source.full
        self.drain.follow_sortie(self.charge, now, on_ground)
        self.drain.measure(self.charge, now, on_ground and not full)
        if full and on_ground:
            self.volts.note_full()

    def least(self, now: float) -> float:
        """What it may hold by now in flight: a slow gauge, or one in whole percents, is behind."""
        return self.charge - min(self.drain.recent * max(0.0, now - self._changed), 2 * _PERCENT)

    @property
    def memory(self) -> tuple[float, float | None, float] | None:
        """What the next server must know, to tell a fresh pack from a reboot."""
        volts = self.volts.level if self._suspect is None else self._suspect
        return None if math.isnan(self.charge) else (self.charge, volts, self.volts.full)

    def recall(self, charge: float, volts: float | None, full_volts: float) -> None:
        self.charge, self._last = float(charge), (-math.inf, float(charge))
        self.volts.level, self.volts.full = volts and float(volts), float(full_volts)

    def vouch(self) -> None:
        """The operator's word that the gauge is right."""
        if self._suspect is not None:
            self._renew(self._last[1])
            self.swapped = self._last[0]
        self.problem, self._changed = None, self._last[0]

    def _is_jolt(self, charge: float, now: float, seconds: float) -> bool:
        """A sudden fall is passed over until it has lasted, and undone if the charge comes back."""
        sudden = _SUDDEN + _STEEPEST * self.drain.usual * seconds
        if self._fall is None:
            if self.charge - charge <= sudden or self.volts.below_floor:
                return False
            self._fall = now, self.charge
            return True
        began, before = self._fall
        if self._last[1] - min(self.charge, before) > sudden or before - charge <= sudden:
            self._fall = None
            if charge <= self.charge or charge > before + ROUNDING:
                return False
            self._renew(charge)
        elif self.charge < before:
            return False
        elif now - began >= min(self._source.sag_seconds, self.drain.span / 4):
            self.charge = charge
            self.drain.forget()
        else:
            return True
        self.jolted = now
        return True

    def _rise(self, charge: float, leap: float, volts_before: float | None, seconds: float) -> None:
        source, rise = self._source, charge - self.charge
        full = charge + ROUNDING >= source.full
        rebooted = seconds > 2 * source.sag_seconds + 1
        if leap >= source.rebound and self._suspect is None and (rebooted or not self.volts.flat):
            self._suspect = volts_before
        if self.volts.agree(self._suspect, rise, full):
            if leap >= source.rebound or self._suspect is not None:
                self.swapped = self._last[0]
            if full or self._docked or rise >= source.rebound:
                self._renew(charge)
        elif self.problem is None:
            self.problem = Code.USED_PACK.of(before=self.charge, after=charge)

    def _renew(self, charge: float) -> None:
        self.charge, self._suspect, self._fall = charge, None, None
        self.drain.forget()
        self.volts.note_rise(self._last[0])

    def _watch(self, changed: bool, now: float, on_ground: bool) -> None:
        code = self.problem and self.problem.code
        if (changed and code is Code.STUCK) or (self._suspect is None and code is Code.USED_PACK):
            self.problem = None
        if changed or on_ground:
            self._changed = now
        drain = self.drain
        if now - self._changed > max(
            _STUCK_SECONDS, _STUCK_SPANS * drain.span, _STUCK_CHARGE / drain.typical
        ):
            self.problem = Code.STUCK.of()
