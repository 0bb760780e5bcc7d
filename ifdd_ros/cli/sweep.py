"""`ifdd-ros sweep`"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from ifdd_ros import files, settings
from ifdd_ros.cli import common, tables
from ifdd_ros.errors import InputError
from ifdd_ros.settings.learner import MAX_SEED, MAX_STEPS

_MAX_WORKERS = 256


def configure(parser: argparse.ArgumentParser) -> None:
    number = common.whole_number
    parser.add_argument("config", nargs="?", help="the mission file; by default, the paper's PST")
    parser.add_argument(
        "--grid",
        action="append",
        default=[],
        metavar="KEY=A,B,C",
        help="a setting and its values; every combination is run",
    )
    parser.add_argument("--seeds", type=number(1, MAX_SEED), default=5, help="runs a combination")
    parser.add_argument("--steps", type=number(0, MAX_STEPS), help="steps to learn in each run")
    parser.add_argument("--points", type=number(1, 1000), default=1, help="scores along each run")
    parser.add_argument("--episodes", type=number(1, 10**6), default=30, help="for each score")
    add_runner_arguments(parser)
    common.add_settings_arguments(parser)
    common.add_json_argument(parser)


def add_runner_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--out", required=True, type=files.expanded, help="a folder; runs in it are not repeated"
    )
    add_pool_arguments(parser)


def add_pool_arguments(parser: argparse.ArgumentParser) -> None:
    place = parser.add_mutually_exclusive_group()
    place.add_argument(
        "--workers", type=common.whole_number(1, _MAX_WORKERS), help="by default, one a core"
    )
    place.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster")


def run(args: argparse.Namespace) -> None:
    from ifdd_ros.experiments import sweep
    from ifdd_ros.experiments.runs import Job, Point, Runner

    grid = sweep.parse_grid(args.grid, args.seeds)
    shared = args.overrides + ([] if args.steps is None else [f"learner.steps={args.steps}"])
    cells = sweep.cells(grid)
    jobs: list[Job] = []
    for cell in cells:
        loaded = settings.load(args.config, shared + sweep.overrides_of(cell), args.preset)
        if loaded.mission.name == "watch":
            raise InputError("mission.name: sweep runs the papers' missions; for a watch, use plan")
        job, first = Job(loaded, args.points, args.episodes), loaded.learner.seed
        if first + args.seeds - 1 > MAX_SEED:
            raise InputError(f"--seeds: from learner.seed {first}, they pass {MAX_SEED}")
        jobs += map(job.seeded, range(first, first + args.seeds))
    runner = Runner(args.out, args.workers, args.scheduler)
    with common.progress(len(jobs), "sweeping") as report:
        curves = runner.curves(jobs, report)

    runs = [
        [*cells[i // args.seeds].values(), jobs[i].settings.learner.seed, *point]
        for i, curve in enumerate(curves)
        for point in curve
    ]
    summaries = [
        [cell | row for row in sweep.summarise(curves[i * args.seeds : (i + 1) * args.seeds])]
        for i, cell in enumerate(cells)
    ]
    save_csv(args.out / "runs.csv", [*grid, "seed", *Point._fields], runs)
    rows = [list(row.values()) for summary in summaries for row in summary]
    save_csv(args.out / "summary.csv", [*grid, *sweep.SUMMARY], rows)

    last = [summary[-1] for summary in summaries]
    shown = "mean_return", "std_error", "mean_steps", "features"
    text = tables.table(
        [*grid, *shown], [[*(r[k] for k in grid), *(f"{r[k]:,.6g}" for k in shown)] for r in last]
    )
    text += f"\n{len(jobs):,} runs, {runner.performed:,} of them new. Saved to {args.out}"
    common.emit(args, {"runs": len(jobs), "new_runs": runner.performed, "results": last}, text)


def save_csv(path: Path, header: list[str], rows: Sequence[Sequence[object]]) -> None:
    with files.replacing(path, "w", encoding="utf-8", newline="") as file:
        tables.write_csv(file, header, rows)
