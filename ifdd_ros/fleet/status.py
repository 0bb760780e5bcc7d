"""The server's health as diagnostics: a level, a sentence, and numbers with their limits."""

import dataclasses
import math
import os
import resource
from collections.abc import Iterator
from typing import NamedTuple

from ifdd_ros.fleet.aircraft import WAITING_FOR_CREW, Tracker
from ifdd_ros.fleet.latency import Latency
from ifdd_ros.fleet.loop import Fleet
from ifdd_ros.fleet.orders import COMMAND_NAMES, Order
from ifdd_ros.fleet.storage import Store
from ifdd_ros.policy.online import Status
from ifdd_ros.settings.site import Levels

OK, WARN, ERROR = 0, 1, 2


class Report(NamedTuple):
    name: str
    level: int
    message: str
    values: dict[str, object]


def judge(value: float, levels: tuple[float, float]) -> int:
    return ERROR if value > levels[1] else WARN if value > levels[0] else OK


class LatencyJudge:
    """Missed deadlines are judged since the last report, so that an old stall is forgiven."""

    def __init__(self, latency: Latency, levels: Levels) -> None:
        self._latency, self._levels = latency, levels
        self._ticks = self._missed = self._fallbacks = 0

    def report(self, fallbacks: int) -> Report:
        latency, levels = self._latency, self._levels
        values: dict[str, object] = {"ticks": latency.tick.count}
        verdicts = [(OK, "on time")]
        for name in ("tick", "decide", "telemetry_to_command", "jitter"):
            spread = getattr(latency, name).spread()
            values |= {f"{name}_{k}_ms": round(v * 1e3, 4) for k, v in spread._asdict().items()}
            if limits := getattr(levels, f"{name}_ms", None):
                values[f"{name}_warn_ms"], values[f"{name}_error_ms"] = limits
                sentence = f"{name.replace('_', ' ')}: p99 is {spread.p99 * 1e3:.3g} ms"
                verdicts.append((judge(spread.p99 * 1e3, limits), sentence))
        missed, ticks = latency.missed - self._missed, latency.tick.count - self._ticks
        percent = 100 * missed / max(1, missed + ticks)
        verdicts.append((judge(percent, levels.missed_percent), f"{missed} deadlines just missed"))
        if fallbacks > self._fallbacks:
            verdicts.append((ERROR, "a decision was late or failed, and the rule flew instead"))
        self._ticks, self._missed, self._fallbacks = latency.tick.count, latency.missed, fallbacks
        values |= {"missed_deadlines": latency.missed, "fallback_decisions": fallbacks}
        values["real_time_priority"] = os.sched_getparam(0).sched_priority
        return Report("latency", *max(verdicts, key=lambda verdict: verdict[0]), values)


def learner_report(learner: Status, levels: Levels) -> Report:
    memory_mb = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    values: dict[str, object] = dataclasses.asdict(learner) | {"memory_mb": round(memory_mb, 1)}
    if level := judge(memory_mb, levels.memory_mb):
        return Report("learner", level, f"the server has used {memory_mb:.0f} MB", values)
    if learner.budget_reached:
        return Report("learner", WARN, "the feature budget is full; learning goes on", values)
    if not learner.compiled:
        return Report("learner", WARN, "Numba is absent: running as plain Python", values)
    return Report("learner", OK, f"flying: {learner.flying}", values)


def storage_report(store: Store | None, unrecorded: str) -> Report:
    """`unrecorded` is why the recording falls short, if it does."""
    values: dict[str, object] = {"saves": store.saves if store else 0}
    if store and store.error:
        return Report("storage", ERROR, store.error, values)
    return Report("storage", WARN if unrecorded else OK, unrecorded or "in order", values)


def fleet_reports(fleet: Fleet, now: float, levels: Levels) -> Iterator[Report]:
    pairs = zip(fleet.aircraft, fleet.away, strict=True)
    out = [f"{one.name}: {why}" for one, why in pairs if why]
    values: dict[str, object] = {
        "order": fleet.standing,
        "available": len(fleet.aircraft) - len(out),
        "steps": fleet.steps,
        "steps_learned": fleet.learned,
    }
    if not fleet.started or len(out) == len(fleet.aircraft):
        yield Report("fleet", ERROR, "; ".join(["not ready", *out[:3]]), values)
    elif fleet.standing != "fly":
        yield Report("fleet", WARN, f"the operator ordered {fleet.standing}", values)
    else:
        yield Report("fleet", WARN if out else OK, "; ".join(out[:3]) or "flying", values)
    for channel in fleet.channels:
        fault = channel.problem(now)
        yield Report(channel.topic, ERROR if fault else OK, fault or "heard", {})
    for one, why, order in zip(fleet.aircraft, fleet.away, fleet.orders, strict=True):
        yield _aircraft_report(fleet, one, why, order, now, levels)


def _aircraft_report(
    fleet: Fleet, one: Tracker, why: str, order: Order, now: float, levels: Levels
) -> Report:
    ages = {channel.role: (now - channel.received) * 1e3 for channel in one.channels}
    values: dict[str, object] = {f"{role}_age_ms": round(age, 1) for role, age in ages.items()}
    if one.placed:
        values["zone"] = "between zones" if one.zone is None else fleet.site.names[one.zone]
    if not math.isnan(one.charge):
        values |= {"fuel": one.fuel, "burn_per_step": round(one.gauge.burn, 2)}
    if order.command is not None:
        values["command"] = COMMAND_NAMES[order.command]
    faults = [fault for channel in one.channels if (fault := channel.problem(now))]
    if why:
        expected = why == WAITING_FOR_CREW or not (one.problem or one.taken)
        said = dict.fromkeys([why, *faults])
        return Report(one.name, WARN if expected else ERROR, "; ".join(said), values)
    if not (one.motor and one.camera):
        return Report(
            one.name, WARN, f"its {'camera' if one.motor else 'motor'} has failed", values
        )
    age, oldest = max((channel.overdue(now), channel.role) for channel in one.channels)
    level = judge(age * 1e3, levels.input_age_ms)
    return Report(one.name, level, f"its {oldest} is old" if level else order.reason, values)
