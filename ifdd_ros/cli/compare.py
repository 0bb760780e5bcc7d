"""`ifdd-ros compare`"""

import argparse
import math
from typing import TYPE_CHECKING, Any

from ifdd_ros.cli import common
from ifdd_ros.cli.evaluate import configure, episodes_for
from ifdd_ros.cli.tables import table
from ifdd_ros.errors import InputError
from ifdd_ros.settings import Settings

if TYPE_CHECKING:
    from ifdd_ros.policy.checkpoint import Checkpoint

__all__ = ["configure", "run"]

Results = dict[str, dict[str, Any]]
_SUBJECTS = {"policy": "The policy", "retrained": "A policy retrained for these settings"}
_ON_SITE = "return on this site"
# The heading, the keys of the value and of its standard error, and the format.
_COLUMNS: tuple[tuple[str, str, str, str], ...] = (
    (_ON_SITE, "net_return", "net_return_std_error", ""),
    ("return", "mean_return", "std_error", ""),
    ("steps covered", "step_coverage", "coverage_std_error", ".1%"),
    ("people saved", "people_saved", "people_saved_std_error", ".2f"),
    ("longest gap, steps", "longest_gap", "longest_gap_std_error", ".1f"),
    ("fuel burnt", "fuel_burnt", "fuel_burnt_std_error", ",.1f"),
    ("lowest reserve", "lowest_reserve", "", "d"),
    ("crashes", "crashes", "", "d"),
)


def run(args: argparse.Namespace) -> None:
    from ifdd_ros.policy import checkpoint

    if args.episodes == 1:
        raise InputError("--episodes: a comparison needs 2 or more, to tell a gain from luck")
    stored = checkpoint.load(args.file)
    settings = stored.settings.overridden(args.overrides)
    compare = _of_watch if settings.mission.name == "watch" else _of_game
    results, lines = compare(args, stored, settings)
    if "policy" not in results:
        lines.append("The stored policy was made for another mission, and cannot fly this one.")
    on_top = results.get("policy", results.get("retrained", {})) if settings.posts else {}
    common.emit(args, on_top | results, "\n".join(lines))


def _of_watch(
    args: argparse.Namespace, stored: "Checkpoint", settings: Settings
) -> tuple[Results, list[str]]:
    from ifdd_ros.cli import watch_text
    from ifdd_ros.experiments.compare import compare_watch
    from ifdd_ros.experiments.verdict import Verdict
    from ifdd_ros.experiments.watch_evaluate import usual_watches

    watches = args.episodes or usual_watches(settings)
    scores = compare_watch(stored, settings, watches, args.seed, common.progress)
    results = {name: score.summary() for name, score in scores.items()}
    lines = [watch_text.score_table(results)]
    for name in filter(scores.__contains__, _SUBJECTS):
        verdict = Verdict.of(scores[name].coverage, scores["stopwatch"].coverage)
        results[name] |= {"gain_over_stopwatch": verdict.gain, "gain_std_error": verdict.std_error}
        lines.append(watch_text.verdict_of(_SUBJECTS[name], verdict))
    return results, lines


def _of_game(
    args: argparse.Namespace, stored: "Checkpoint", settings: Settings
) -> tuple[Results, list[str]]:
    from ifdd_ros.experiments.compare import compare
    from ifdd_ros.experiments.verdict import Verdict

    args.episodes = episodes_for(args, settings.mission)
    scores = compare(stored, settings, args.episodes, args.seed, common.progress)
    rule = settings.mission.rule_name
    labels = {"rule": rule, "guard": "guard alone"}
    results: Results = {name: score.summary() for name, score in scores.items()}
    largest = max(abs(result["mean_return"]) for result in results.values()) or 1.0
    digits = f",.{max(3 - math.floor(math.log10(largest)), 0)}f"
    on_site = any(
        r.get("net_return", r["mean_return"]) != r["mean_return"] for r in results.values()
    )
    lines = _table({labels.get(n, n): result for n, result in results.items()}, digits, on_site)
    lines += ["", f"Means of {args.episodes} episodes with the same luck, ± a 95% interval."]
    if on_site:
        lines.append(
            f"The {_ON_SITE} takes off the cover lost while one aircraft relieves another.\n"
            "The other columns count the papers' steps, in which that takes no time."
        )
    for name in filter(scores.__contains__, _SUBJECTS):
        verdict = Verdict.of(*(scores[one].samples["net_return"] for one in (name, "rule")))
        results[name] |= {"gain_over_rule": verdict.gain, "gain_std_error": verdict.std_error}
        lines.append(
            f"{_SUBJECTS[name]} {verdict.word} the {rule} in {_ON_SITE if on_site else 'return'}: "
            f"{verdict.gain:+{digits}} ± {verdict.margin:{digits}}."
        )
    return results, lines


def _table(results: Results, return_format: str, on_site: bool) -> list[str]:
    from ifdd_ros.experiments.verdict import INTERVAL

    first = next(iter(results.values()))
    shown = _COLUMNS[0 if on_site else 1 : None if first["coverage"] is not None else 2]
    columns = [["", *results]]
    for heading, key, error, style in (column for column in shown if column[1] in first):
        cells, style = [heading], style or return_format
        for result in results.values():
            interval = f" ± {INTERVAL * result[error]:{style}}" if error else ""
            cells.append(f"{result[key]:{style}}{interval}")
        columns.append(cells)
    header, *rows = zip(*columns, strict=True)
    return table(header, rows).splitlines()
