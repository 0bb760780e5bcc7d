"""`ifdd-ros plan`"""

import argparse
import contextlib
import textwrap
from typing import Any

from ifdd_ros.cli import common
from ifdd_ros.cli.sweep import add_pool_arguments
from ifdd_ros.cli.tables import table
from ifdd_ros.errors import InputError

_LIMITS = {
    "aircraft": "the number of aircraft",
    "packs": "the number of packs",
    "chargers": "the number of chargers",
    "crew": "the crew",
}


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", help="the mission file of a watch")
    parser.add_argument(
        "--want",
        type=_percent,
        metavar="PERCENT",
        help="also find the smallest kit that covers this much",
    )
    add_pool_arguments(parser)
    common.add_settings_arguments(parser, preset=False)
    common.add_json_argument(parser)
    parser.set_defaults(preset=None)


def _percent(text: str) -> float:
    with contextlib.suppress(ValueError):
        percent = float(text.removesuffix("%"))
        if 1 < percent <= 100:
            return percent / 100
    raise argparse.ArgumentTypeError(f"{text!r} is no percentage over 1 and up to 100, such as 99")


def run(args: argparse.Namespace) -> None:
    settings = common.settings_from(args)
    if settings.mission.name != "watch":
        raise InputError(f"mission.name: is {settings.mission.name}, and only a watch is planned")
    from concurrent.futures import ThreadPoolExecutor

    from ifdd_ros.experiments import watch_plan, watch_trials
    from ifdd_ros.experiments.pool import pool_for
    from ifdd_ros.experiments.watch_sizing import Sizing

    common.require_flyable(settings)
    options = watch_plan.options_of(settings)
    runs = None if args.want else 1 + len(options)
    with (
        ThreadPoolExecutor(
            1
        ) as searcher,  # the search goes a run at a time, so it shares the cores
        pool_for(watch_trials.perform, args.workers, args.scheduler) as submit,
        common.progress(runs, "trying kits") as report,
    ):
        search = args.want and searcher.submit(Sizing(settings, args.want, submit, report).search)
        result = watch_plan.plan(settings, options, submit, report)
        if search:
            result["want"] = {"wanted": args.want} | search.result()
    common.emit(args, result, "\n\n".join(_paragraphs(result)))


def _paragraphs(result: dict[str, Any]) -> list[str]:
    from ifdd_ros.cli.watch_text import method
    from ifdd_ros.explain.watch_words import duration

    posts = [f"{n} {p['coverage']:.1%}" for n, p in result["posts"].items() if p["worth"]]
    covers = (
        f"This kit covers {result['coverage']:.1%} of the watch"
        f"{' (' + ', '.join(posts) + ')' if len(posts) > 1 else ''}. A stopwatch covers "
        f"{result['stopwatch']['coverage']:.1%}, and no schedule could beat "
        f"{result['ceiling']:.1%} even with no failures. The first flight out takes "
        f"{duration(result['first_flight_seconds'])}. After it, expect a longest gap of "
        f"{duration(result['longest_gap_seconds'])}, and "
        f"{duration(result['bad_night_gap_seconds'])} on a bad night."
    )
    rows = [
        (
            o["change"],
            f"{o['coverage']:.1%}",
            f"{100 * o['gain']:.1f}",
            round(o["longest_gap_seconds"]),
        )
        for o in result["options"]
    ]
    texts = [covers, _limit(result), *([_wanted(result["want"])] if "want" in result else [])]
    covers, limit, *wanted = (textwrap.fill(text, 100) for text in texts)
    options = table(("With", "covered", "points gained", "longest gap, s"), rows)
    return [covers, limit, options, *wanted, method(result)]


def _limit(result: dict[str, Any]) -> str:
    if result["limit"] != "range":
        return f"What limits it most is {_LIMITS[result['limit']]}."
    if result["transit_share"] >= 0.5:
        share = f"{result['transit_share']:.0%}"
        return f"What limits it most is range: {share} of a sortie goes on the way there and back."
    return "One more of anything adds little. What limits it is range: the time to fly out."


def _wanted(found: dict[str, Any]) -> str:
    from ifdd_ros.explain.watch_words import listing

    if not found["reached"]:
        return f"No kit reaches {100 * found['wanted']:g}%: {found['why']}."
    kit = found["kit"]
    parts = [f"{kit['aircraft']} aircraft ({', '.join(kit['names'])})"]
    for key in filter(kit.__contains__, ("packs", "chargers", "crews")):
        parts.append(f"{kit[key]} {key.removesuffix('s') if kit[key] == 1 else key}")
    return (
        f"The smallest kit for {100 * found['wanted']:g}% is {listing(parts)}. It covers "
        f"{found['coverage']:.1%}."
    )
