"""The papers' figures: choose each line's parameters, then run it on other seeds."""

import math
from collections.abc import Sequence

import numpy as np

from ifdd_ros import settings
from ifdd_ros.experiments.evaluate import Progress
from ifdd_ros.experiments.runs import Curve, Job, Runner
from ifdd_ros.experiments.sweep import cells, overrides_of
from ifdd_ros.learning.arrays import Floats
from ifdd_ros.papers.chosen import CHOSEN
from ifdd_ros.papers.figures import Case, grid_of, search_runs

POINTS = 10
SEARCH_SEED = 1000  # and up; the figures' seeds lie below it
Parameters = dict[Case, dict[str, str]]
Results = dict[Case, list[Curve]]


def scores(case: Case, curves: Sequence[Curve]) -> Floats:
    """A row a run, and a column a point."""
    return np.array([[getattr(point, case.measure) for point in curve] for curve in curves])


def recorded(case: Case) -> dict[str, str]:
    own = dict(zip(grid_of(case), CHOSEN.get(" ".join(case), "").split(), strict=True))
    return (recorded(case.base) if case.base else {}) | own


class Reproduction:
    def __init__(self, runner: Runner, progress: Progress, episodes: int) -> None:
        """`episodes` are flown for each score."""
        self._runner, self._progress, self._episodes = runner, progress, episodes

    def search(self, case: Case) -> dict[str, str]:
        """The point of the grid with the highest mean score over the whole curve.

        After each round the best third of the points stay, and get three times the runs.
        """
        base = self.search(case.base) if case.base else {}
        points, runs = [base | cell for cell in cells(grid_of(case))], search_runs(case)
        while len(points) > 1:
            lines, seeds = (
                [(case, point) for point in points],
                range(SEARCH_SEED, SEARCH_SEED + runs),
            )
            tried = self._run(lines, seeds, "search: " + " ".join(case))
            order = np.argsort([-scores(case, curves).mean() for curves in tried], kind="stable")
            points, runs = [points[i] for i in order[: math.ceil(len(points) / 3)]], 3 * runs
        return points[0]

    def run(self, parameters: Parameters, runs: int) -> Results:
        """Every line gets the same seeds, as in the paper."""
        curves = self._run(list(parameters.items()), range(runs), "figures")
        return dict(zip(parameters, curves, strict=True))

    def _run(
        self, lines: list[tuple[Case, dict[str, str]]], seeds: range, label: str
    ) -> list[list[Curve]]:
        jobs = [job.seeded(seed) for job in (self._job(*line) for line in lines) for seed in seeds]
        with self._progress(len(jobs), label) as report:
            curves = self._runner.curves(jobs, report)
        return [curves[first : first + len(seeds)] for first in range(0, len(jobs), len(seeds))]

    def _job(self, case: Case, point: dict[str, str]) -> Job:
        loaded = settings.load(None, case.overrides + overrides_of(point), "paper")
        return Job(loaded, POINTS, self._episodes)
