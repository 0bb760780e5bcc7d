"""A chronicle's figures in words, the same on a terminal and on a page."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from datetime import datetime, timezone
from typing import Any

from ifdd_ros.logs.log import date_of


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def duration(seconds: float) -> str:
    if seconds < 9.95:
        return f"{round(seconds, 1):g} s"
    minutes, rest = divmod(round(seconds), 60)
    if minutes < 2:
        return f"{seconds:.0f} s"
    if minutes < 60:
        return f"{minutes} min {rest:02} s" if rest else f"{minutes} min"
    hours, minutes = divmod(round(seconds / 60), 60)
    return f"{hours / 24:,.1f} days" if hours >= 72 else f"{hours} h {minutes:02} min"


class Clock:
    """Tells a time of the chronicle: in local time if the log has a date, or from its start."""

    def __init__(self, flights: Sequence[Mapping[str, Any]]) -> None:
        """`flights` are as in a summary."""
        self._flights = flights
        self.dated = bool(flights) and all(date_of(one["clock_seconds"]) for one in flights)
        ends = [self.date(one[key]) for one in flights for key in ("start_seconds", "end_seconds")]
        self._one_day = len({date[:10] for date in ends}) < 2
        self.zone = f"{_local(flights[0]['clock_seconds']):%Z}" if self.dated else ""

    def __call__(self, seconds: float, brief: bool = False) -> str:
        """`brief` is for an axis, where the flight is plain to see."""
        if self.dated:
            return self.date(seconds)[11 if self._one_day or brief else 5 : 19]
        number, flight = self._flight(seconds)
        minutes, rest = divmod(max(round(seconds - flight["start_seconds"]), 0), 60)
        which = f"flight {number}, " if len(self._flights) > 1 and not brief else ""
        return f"{which}{minutes // 60}:{minutes % 60:02}:{rest:02}"

    def _flight(self, seconds: float) -> tuple[int, Mapping[str, Any]]:
        begun = max(sum(one["start_seconds"] <= seconds for one in self._flights), 1)
        return begun, self._flights[begun - 1]

    def date(self, seconds: float) -> str:
        flight = self._flight(seconds)[1]
        clock = round(flight["clock_seconds"] + seconds - flight["start_seconds"])
        return f"{_local(clock):%Y-%m-%d %H:%M:%S}" if self.dated else ""


def _local(seconds: float) -> datetime:
    return datetime.fromtimestamp(seconds, timezone.utc).astimezone()


def subject(summary: Mapping[str, Any]) -> str:
    if "people_saved" in summary:
        return "The relay was in range"
    targets = len(summary.get("coverage_by_post", ()))
    return "The targets were covered" if targets > 1 else "The target was covered"


def verdict(summary: Mapping[str, Any]) -> str:
    if summary["coverage_by"] == "steps":
        if summary["coverage"] is None:
            return "No step was seen whole, so there is no figure for coverage."
        steps = counted(summary["transitions"], "whole step")
        return f"{subject(summary)} in {summary['coverage']:.1%} of {steps}, flown in lockstep."
    if summary["coverage"] is None:
        return "No aircraft is seen to fly, so there is no figure for coverage."
    weighted = ", weighted by worth" * (len(summary["coverage_by_post"]) > 1)
    flights = sum(one["launch_seconds"] is not None for one in summary["flights"])
    span = duration(summary["watched_seconds"]) + f" in {flights:,} flights" * (flights > 1)
    return f"{subject(summary)} for {summary['coverage']:.1%} of {span}, by the clock{weighted}."


def longest_gap(summary: Mapping[str, Any]) -> str:
    if summary["coverage_by"] == "steps" or summary["coverage"] is None:
        return ""
    clock = Clock(summary["flights"])
    later = [gap for gap in summary["gaps"] if gap["cause"] != "first_flight"]
    ends = {one["end_seconds"] for one in summary["flights"]}
    firsts = [gap for gap in summary["gaps"] if gap["cause"] == "first_flight"]
    reached = {gap["target"] for gap in firsts if gap["end_seconds"] not in ends}
    never = [
        t for t, share in summary["coverage_by_post"].items() if not share and t not in reached
    ]
    words = [f"Nobody ever covered {', '.join(never)}."] if never else []
    if later:
        gap = max(later, key=lambda gap: gap["end_seconds"] - gap["start_seconds"])
        where = f" at {gap['target']}" * (len(summary["coverage_by_post"]) > 1)
        words.append(
            f"The longest gap was {duration(summary['longest_gap_seconds'])}{where}, from"
            f" {clock(gap['start_seconds'])} {clock.zone or 'into the log'}: {gap['why']}."
        )
    elif not never:
        words.append("There was no gap after the first flight out.")
    return " ".join(words)


def doubts(summary: Mapping[str, Any]) -> list[str]:
    """What the figure for coverage rests on."""
    found = [
        f"Not monitored: the {part} of {', '.join(names)}, which is taken to have worked."
        for part, names in summary.get("not_monitored", {}).items()
    ]
    if (unseen := summary.get("unseen_gap_seconds", 0)) >= 1:
        found.append(
            f"For {duration(unseen)} of the gaps a position was unknown, so coverage may have been"
            f" as high as {summary['coverage_at_most']:.1%}."
        )
    return found
