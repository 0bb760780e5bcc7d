"""The score of a watch, as an operator reads it."""

from collections.abc import Mapping
from typing import Any

from ifdd_ros.cli.tables import table
from ifdd_ros.experiments.verdict import Verdict
from ifdd_ros.explain.watch_words import duration

Summary = Mapping[str, Any]  # as `Watches.summary` gives it


def score_table(scores: Mapping[str, Summary]) -> str:
    """A column a score."""
    first = next(iter(scores.values()))
    targets = [name for name, post in first["posts"].items() if post["worth"]]

    def row(label: str, key: str, style: str, post: str | None = None) -> list[str]:
        values = ((one["posts"][post] if post else one)[key] for one in scores.values())
        return [label, *(style.format(value) for value in values)]

    rows = [row("covered", "coverage", "{:.1%}")]
    if len(targets) > 1:
        rows += [row(f"  {name}", "coverage", "{:.1%}", name) for name in targets]
    rows += [
        row("first flight out, s", "first_flight_seconds", "{:,.0f}"),
        row("longest gap after it, s", "longest_gap_seconds", "{:,.0f}"),
        row("  on a bad night, s", "bad_night_gap_seconds", "{:,.0f}"),
        row("gaps", "gaps", "{:,.1f}"),
        row("sorties", "sorties", "{:,.1f}"),
        row("pack swaps", "swaps", "{:,.1f}"),
        row("failures", "failures", "{:,.1f}"),
        row("lowest charge on landing", "lowest_charge", "{:.0%}"),
        row("landings under the reserve", "under_reserve", "{:,d}"),
    ]
    return f"{table(['', *scores], rows)}\n\n{method(first)}"


def method(score: Summary) -> str:
    return (
        f"Means of {score['episodes']:,} simulated watches of {duration(score['watch_seconds'])}. "
        "A bad night is the worst one in 20."
    )


def verdict_of(subject: str, verdict: Verdict) -> str:
    if verdict == (0, 0):
        return f"{subject} is the stopwatch: nothing that was learned beat it on this site."
    points = f"{100 * verdict.gain:+.1f} ± {100 * verdict.margin:.1f} points of time covered"
    return f"{subject} {verdict.word} the stopwatch: {points} (a 95% interval)."
