"""The report's small plots. One size serves as half a desktop's page and as a phone's whole."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ifdd_ros.learning.arrays import Floats, Ints, State
from ifdd_ros.policy.checkpoint import Validation
from ifdd_ros.reports import style
from ifdd_ros.reports.flight import Flight
from ifdd_ros.reports.style import BLUE, INK, MUTED, SKY, VERMILION

_SIZE = 410, 260
_MOST_BARS = 30


def _axes(across: str, up: str) -> Any:
    axes = style.figure(*_SIZE).add_axes((0.19, 0.19, 0.75, 0.69), xlabel=across, ylabel=up)
    axes.grid(axis="y")
    axes.xaxis.get_major_locator().set_params(nbins=5, integer=True)
    axes.yaxis.get_major_locator().set_params(nbins=5)
    axes.xaxis.set_major_formatter(style.short)
    axes.yaxis.set_major_formatter(style.short)
    return axes


def _done(axes: Any) -> Any:
    if axes.get_legend_handles_labels()[0]:
        options = {"frameon": False, "ncols": 3, "borderpad": 0, "columnspacing": 1}
        axes.legend(loc="lower left", bbox_to_anchor=(-0.15, 1.02), handlelength=1.4, **options)
    return axes.figure


def _whole_numbers(axes: Any) -> None:
    axes.yaxis.get_major_locator().set_params(integer=True, min_n_ticks=1)


def _logarithmic(axes: Any, which: str) -> None:
    axes.set(**{f"{which}scale": "log"})
    axis = getattr(axes, f"{which}axis")
    axis.set_major_formatter(style.short)
    axis.set_minor_locator(type(axis.get_minor_locator())(subs=()))


def _binned(flight: Flight, values: State, reduce: Any, bins: int) -> tuple[State, Floats]:
    """The middle step of each of equal stretches, and `reduce` of its values that are not NaN."""
    parts = np.array_split(np.arange(len(flight)), min(bins, len(flight)))
    known = [(part[len(part) // 2], values[part][~np.isnan(values[part])]) for part in parts]
    known = [(middle, found) for middle, found in known if len(found)]
    return np.array([m for m, _ in known], int), np.array([reduce(found) for _, found in known])


def _by_step(flight: Flight, up: str) -> Any:
    axes, numbers = _axes("step", up), flight.numbers
    axes.set_xlim(0, max(len(flight) - 1, 1))
    axes.xaxis.set_major_formatter(
        lambda x, _: style.short(numbers[int(x)]) if 0 <= x < len(numbers) else ""
    )
    return axes


def gap_lengths(lengths: Ints) -> Any:
    axes = _axes("length of the gap (steps)", "gaps (count)")
    width = -(-int(lengths.max()) // _MOST_BARS)
    counts = np.bincount((lengths - 1) // width)
    axes.bar((np.arange(len(counts)) + 0.5) * width + 0.5, counts, 0.85 * width, color=VERMILION)
    axes.set_xlim(0.2, max(len(counts) * width + 0.8, 4))
    _whole_numbers(axes)
    return _done(axes)


def latency(flight: Flight, gauge: str, up: str, deadline_ms: float) -> Any:
    axes, times = _by_step(flight, up), flight.gauges[gauge] / 1e3
    times = np.where(times > 0, times, np.nan)
    for reduce, colour, label in ((np.max, SKY, "slowest"), (np.median, BLUE, "median")):
        steps, values = _binned(flight, times, reduce, 100)
        axes.plot(steps, values, "-" if len(steps) > 1 else "o", color=colour, label=label, lw=1.5)
    axes.axhline(deadline_ms, color=VERMILION, ls="--", lw=1.5, label="deadline")
    _logarithmic(axes, "y")
    low, high = np.nanmin([*values, deadline_ms]), np.nanmax(np.append(times, deadline_ms))
    axes.set_ylim(10 ** np.floor(np.log10(low)), 10 ** np.ceil(np.log10(high * 1.1)))
    return _done(axes)


def rewards(flight: Flight, rule: str, rule_reward: float) -> Any:
    axes = _by_step(flight, "reward (points a step)")
    bins = min(max(len(flight) // 50, 4), 30)
    steps, means = _binned(flight, flight.rewards, np.mean, bins)
    axes.plot(steps, means, "o-", color=BLUE, markersize=3.5, label="as flown")
    axes.axhline(rule_reward, color=INK, ls="--", lw=1.3, label=f"{rule}, simulated")
    return _done(axes)


def learning_curve(
    curve: Sequence[Validation],
    kept: int,
    rule: str,
    rule_return: float,
    up: str = "return (points a mission)",
    scale: float = 1,
) -> Any:
    axes, rule_return = _by_training(curve, up), scale * rule_return
    points = np.array([(v.steps, v.mean_return, v.std_error) for v in curve])
    steps, means, errors = (points * (1, scale, scale)).T
    axes.fill_between(steps, means - errors, means + errors, color=BLUE, alpha=0.2, lw=0)
    axes.plot(steps, means, "o-", color=BLUE, markersize=4, label="learner")
    axes.axhline(rule_return, color=INK, ls="--", lw=1.3, label=rule)
    if kept in steps:
        ring = {"mfc": "none", "mec": VERMILION, "mew": 2, "markersize": 11}
        axes.plot(kept, means[steps == kept][0], "o", label="kept", clip_on=False, **ring)
    return _done(axes)


def feature_growth(curve: Sequence[Validation]) -> Any:
    axes = _by_training(curve, "features (count)")
    axes.plot(*np.array([(v.steps, v.features) for v in curve]).T, "o-", color=MUTED, markersize=4)
    _whole_numbers(axes)
    return _done(axes)


def features_in_flight(flight: Flight) -> Any:
    axes = _by_step(flight, "features (count)")
    steps, counts = _binned(flight, flight.gauges["features"], np.max, 200)
    axes.plot(steps, counts, "-" if len(steps) > 1 else "o", color=MUTED)
    _whole_numbers(axes)
    return _done(axes)


def _by_training(curve: Sequence[Validation], up: str) -> Any:
    axes = _axes("training (steps)", up)
    if curve[-1].steps >= 40 * curve[0].steps > 0:
        _logarithmic(axes, "x")
    return axes
