"""The server's health as diagnostics: a level, a sentence, and numbers with their limits."""

import dataclasses
import math
import os
import resource
from collections.abc import Iterator
from typing import NamedTuple

from ifdd_ros.fleet.core import Fleet
from ifdd_ros.fleet.describe import alarming
from ifdd_ros.fleet.member import Member
from ifdd_ros.fleet.snapshot import Aircraft, Snapshot
from ifdd_ros.policy.online import Status
from ifdd_ros.server.latency import Latency
from ifdd_ros.server.storage import Store
from ifdd_ros.settings.site import Levels
from ifdd_ros.vehicle.reasons import ERROR, OK, WARN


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


def fleet_reports(fleet: Fleet, levels: Levels) -> Iterator[Report]:
    snapshot = fleet.snapshot()
    yield _fleet_report(snapshot)
    for channel in fleet.mission.channels:
        fault = channel.problem(fleet.now)
        yield Report(channel.topic, ERROR if fault else OK, str(fault or "heard"), {})
    for one, member in zip(snapshot.aircraft, fleet.members, strict=True):
        yield _aircraft_report(fleet, one, member, levels)


def _fleet_report(snapshot: Snapshot) -> Report:
    progress, standing = snapshot.progress, snapshot.standing
    out = [f"{one.name}: {one.reason}" for one in snapshot.aircraft if not one.available]
    values: dict[str, object] = {
        "order": standing,
        "available": len(snapshot.aircraft) - len(out),
        "steps": progress.steps,
        "steps_learned": progress.steps_learned,
    }
    if progress.coverage is not None:
        values["coverage"] = round(progress.coverage, 4)
        values["longest_gap_seconds"] = round(progress.longest_gap_seconds, 1)
    if not progress.started or len(out) == len(snapshot.aircraft):
        return Report("fleet", ERROR, "; ".join(["not ready", *out[:3]]), values)
    if standing != "fly":
        return Report("fleet", WARN, f"the operator ordered {standing}", values)
    return Report("fleet", WARN if out else OK, "; ".join(out[:3]) or "flying", values)


def _aircraft_report(fleet: Fleet, one: Aircraft, member: Member, levels: Levels) -> Report:
    seen, estimator, now = one.seen, member.estimator, fleet.now
    values: dict[str, object] = {
        f"{role}_age_ms": math.inf if age is None else round(age * 1e3, 1)
        for role, age in seen.ages.items()
    }
    zone, drain = seen.zone or "between zones", estimator.gauge.drain
    known = {
        "phase": one.phase.value,
        "zone": zone if seen.position_known and fleet.site.home else None,
        "post": None if fleet.site.home else one.post,
        "charge": seen.charge and round(seen.charge, 3),
        "fuel": seen.fuel,
        "burn_per_step": None if seen.fuel is None else round(drain.recent / drain.usual, 2),
        "spare_seconds": one.spare_seconds,
        "command": one.command,
    }
    values |= {key: value for key, value in known.items() if value is not None}
    troubles = alarming(fleet, member)
    if troubles or not one.available:
        faults = [channel.problem(now) for channel in estimator.channels if not one.available]
        said = dict.fromkeys(filter(None, [member.view.out, *troubles, *faults]))
        level = max([WARN, *(why.level for why in troubles)])
        return Report(one.name, level, "; ".join(map(str, said)), values)
    age, oldest = max(
        (channel.overdue(now), channel.role)
        for channel in estimator.channels
        if now <= channel.expires
    )
    if level := judge(age * 1e3, levels.input_age_ms):
        return Report(one.name, level, f"its {oldest} is old", values)
    remarks = estimator.remarks()
    return Report(
        one.name, WARN if remarks else OK, str(remarks[0] if remarks else one.reason), values
    )
