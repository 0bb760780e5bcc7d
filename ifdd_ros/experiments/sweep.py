"""A grid of settings times seeds."""

import itertools
import json
import math
from collections.abc import Iterator, Sequence

import numpy as np

from ifdd_ros.errors import InputError
from ifdd_ros.experiments.runs import Curve, Point
from ifdd_ros.policy.scoring import Estimate
from ifdd_ros.settings import document
from ifdd_ros.settings.schema import canonical

MAX_RUNS = 100_000
Grid = dict[str, list[str]]  # for each setting, its values as `--set` takes them
SUMMARY = ("steps", "runs", "mean_return", "std_error", "mean_steps", "steps_std_error", "features")


def parse_grid(axes: Sequence[str], seeds: int) -> Grid:
    """From texts such as `learner.xi=75,100,150`."""
    grid: Grid = {}
    for axis in axes:
        name, _, text = axis.partition("=")
        key = canonical(name)
        try:
            if not key.startswith(("mission.", "learner.")) or key == "learner.seed":
                raise InputError("a sweep varies mission.* and learner.*, and seeds by --seeds")
            if key in grid:
                raise InputError("is given twice")
            grid[key] = _values(text)
        except InputError as error:
            raise InputError(f"--grid {name}: {error}") from error
    runs = seeds * math.prod(map(len, grid.values()))
    if runs > MAX_RUNS:
        raise InputError(f"--grid: {runs:,} runs are more than the limit of {MAX_RUNS:,}")
    return grid


def _values(text: str) -> list[str]:
    values = document.parse(f"[{text}]")
    if isinstance(values, list) and len(values) == 1 and isinstance(values[0], list):
        values = values[0]  # it came in brackets
    if not isinstance(values, list) or not values:
        raise InputError("expected KEY=A,B,C, such as learner.xi=75,100,150")
    texts = [v if isinstance(v, str) else json.dumps(v) for v in values]
    if len(set(texts)) < len(texts):
        raise InputError("has a value twice")
    return texts


def cells(grid: Grid) -> list[dict[str, str]]:
    return [dict(zip(grid, values, strict=True)) for values in itertools.product(*grid.values())]


def overrides_of(cell: dict[str, str]) -> list[str]:
    return [f"{key}={value}" for key, value in cell.items()]


def summarise(curves: Sequence[Curve]) -> Iterator[dict[str, float]]:
    """For each point, the means over runs, with standard errors. The keys are SUMMARY."""
    for points in zip(*curves, strict=True):
        columns = dict(zip(Point._fields, np.array(points, np.float64).T, strict=True))
        earned, steps = Estimate.of(columns["mean_return"]), Estimate.of(columns["mean_steps"])
        values = points[0].steps, len(points), *earned, *steps, float(columns["features"].mean())
        yield dict(zip(SUMMARY, values, strict=True))
