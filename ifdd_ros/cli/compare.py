"""`ifdd-ros compare`"""

import argparse
import math
from typing import Any

from ifdd_ros.cli import common
from ifdd_ros.cli.evaluate import configure, episodes_for
from ifdd_ros.cli.tables import table
from ifdd_ros.errors import InputError

__all__ = ["configure", "run"]

_INTERVAL = 1.96  # standard errors in a 95% interval
# The heading, the keys of the value and of its standard error, and the format.
_COLUMNS: tuple[tuple[str, str, str, str], ...] = (
    ("return", "mean_return", "std_error", ""),
    ("less handovers", "net_return", "net_return_std_error", ""),
    ("coverage", "coverage", "coverage_std_error", ".1%"),
    ("people saved", "people_saved", "people_saved_std_error", ".2f"),
    ("longest gap", "longest_gap", "longest_gap_std_error", ".1f"),
    ("fuel burnt", "fuel_burnt", "fuel_burnt_std_error", ",.1f"),
    ("lowest reserve", "lowest_reserve", "", "d"),
    ("crashes", "crashes", "", "d"),
)


def run(args: argparse.Namespace) -> None:
    from ifdd_ros.experiments.compare import compare
    from ifdd_ros.policy import checkpoint
    from ifdd_ros.policy.scoring import Estimate

    if args.episodes == 1:
        raise InputError("--episodes: a comparison needs 2 or more, to tell a gain from luck")
    stored = checkpoint.load(args.file)
    settings = stored.settings.overridden(args.overrides)
    args.episodes = episodes_for(args, settings.mission)
    scores = compare(stored, settings, args.episodes, args.seed, common.progress)
    rule = settings.mission.rule_name
    labels = {"rule": rule, "guard": "guard alone"}
    results: dict[str, dict[str, Any]] = {name: score.summary() for name, score in scores.items()}
    largest = max(abs(result["mean_return"]) for result in results.values()) or 1.0
    digits = f",.{max(3 - math.floor(math.log10(largest)), 0)}f"
    lines = _table({labels.get(name, name): result for name, result in results.items()}, digits)
    lines += ["", f"Means of {args.episodes} episodes with the same luck, ± a 95% interval."]
    for name in filter(scores.__contains__, ("policy", "retrained")):
        gain = Estimate.of(
            scores[name].samples["net_return"] - scores["rule"].samples["net_return"]
        )
        results[name] |= {"gain_over_rule": gain.mean, "gain_std_error": gain.std_error}
        margin = _INTERVAL * gain.std_error
        verdict = "beats" if gain.mean > margin else "LOSES to" if gain.mean < -margin else "ties"
        subject = "The policy" if name == "policy" else "A policy retrained for these settings"
        lines.append(f"{subject} {verdict} the {rule}: {gain.mean:+{digits}} ± {margin:{digits}}.")
    if "policy" not in scores:
        lines.append("The stored policy was made for another mission, and cannot fly this one.")
    common.emit(args, results, "\n".join(lines))


def _table(results: dict[str, dict[str, Any]], return_format: str) -> list[str]:
    first = next(iter(results.values()))
    shown = _COLUMNS if first["coverage"] is not None else _COLUMNS[:1]
    if all(result.get("net_return") == result["mean_return"] for result in results.values()):
        shown = shown[:1] + shown[2:]
    columns = [["", *results]]
    for heading, key, error, style in (column for column in shown if column[1] in first):
        cells, style = [heading], style or return_format
        for result in results.values():
            interval = f" ± {_INTERVAL * result[error]:{style}}" if error else ""
            cells.append(f"{result[key]:{style}}{interval}")
        columns.append(cells)
    header, *rows = zip(*columns, strict=True)
    return table(header, rows).splitlines()
