"""`ifdd-ros reproduce`"""

import argparse
import time

from ifdd_ros.cli import common
from ifdd_ros.cli.sweep import add_runner_arguments, save_csv
from ifdd_ros.errors import InputError, require
from ifdd_ros.settings.schema import canonical, nearest

_RUNS, _QUICK_RUNS, _EPISODES = 30, 5, 10


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "figures", nargs="*", metavar="FIGURE", help="figure2, slides, random or arifdd; else all"
    )
    parser.add_argument("--runs", type=common.whole_number(2, 1000), help=f"a line ({_RUNS})")
    parser.add_argument("--quick", action="store_true", help=f"{_QUICK_RUNS} runs a line")
    parser.add_argument(
        "--episodes",
        type=common.whole_number(1, 10_000),
        default=_EPISODES,
        help=f"a score ({_EPISODES}); the papers flew 1",
    )
    parser.add_argument(
        "--search", action="store_true", help="choose the parameters from their grids afresh"
    )
    add_runner_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    from ifdd_ros.experiments import sweep
    from ifdd_ros.experiments.runs import Runner
    from ifdd_ros.papers import claims, plots
    from ifdd_ros.papers.figures import FIGURES
    from ifdd_ros.papers.reproduce import Reproduction, recorded

    names = list(dict.fromkeys(map(canonical, args.figures))) or list(FIGURES)
    for name in names:
        if name not in FIGURES:
            raise InputError(f"{name}: is not a figure; {nearest(name, FIGURES)}")
    require("matplotlib", extra="plots")  # before the work rather than after it
    began, cpu_began = time.perf_counter(), time.process_time()
    runner = Runner(args.out, args.workers, args.scheduler)
    reproduction = Reproduction(runner, common.progress, args.episodes)
    choose = reproduction.search if args.search else recorded
    parameters = {case: choose(case) for name in names for case in FIGURES[name]}
    results = reproduction.run(parameters, args.runs or (_QUICK_RUNS if args.quick else _RUNS))

    for name in names:
        plots.plot({case: results[case] for case in FIGURES[name]}, args.out / f"{name}.png")
        rows: list[list[object]] = [
            [*case, _spelt(parameters[case]), *(round(v, 4) for v in row.values())]
            for case in FIGURES[name]
            for row in sweep.summarise(results[case])
        ]
        header = ["domain", "rule", "representation", "parameters", *sweep.SUMMARY]
        save_csv(args.out / f"{name}.csv", header, rows)

    judged = list(claims.judge(results))
    seconds, cpu_seconds = time.perf_counter() - began, time.process_time() - cpu_began
    result = {
        "figures": names,
        "runs": sum(map(len, results.values())),
        "new_runs": runner.performed,
        "seconds": seconds,
        "cpu_seconds": cpu_seconds,
        "claims": [claim._asdict() for claim in judged],
    }
    lines = [f"{claim.word:5}  {claim.claim}\n       {claim.measured}" for claim in judged]
    if any(not claim.holds and not claim.refuted for claim in judged):
        lines.append(
            "Where a claim is open, the gap is within two standard errors: try more --runs."
        )
    lines.append(f"{runner.performed:,} new runs in {seconds:.0f} s. Saved to {args.out}")
    common.emit(args, result, "\n".join(lines))


def _spelt(parameters: dict[str, str]) -> str:
    return " ".join(f"{key.removeprefix('learner.')}={value}" for key, value in parameters.items())
