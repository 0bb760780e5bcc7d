"""Seeded missions full of faults, on random sites, through the real fleet and onboard code."""

import argparse
import contextlib
import faulthandler
import gc
import statistics
import sys
import traceback
from collections import Counter
from multiprocessing import get_context
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from fault_missions import DOUBTS, FaultMission, Outcome


def mission(seed):
    gc.set_threshold(100_000)
    faulthandler.dump_traceback_later(120)  # a hang in compiled code would say nothing
    try:
        outcome = FaultMission(seed).run()
    except Exception:
        outcome = Outcome(seed, "unknown", [], {"raised": traceback.format_exc(-2)})
    for harm, words in outcome.harms.items():
        print(f"seed {seed}, {outcome.mission}, {harm}: {words}", flush=True)
    return outcome


def tell(seed):
    """One mission, event by event."""
    flown, last = FaultMission(seed), {}
    world = flown.world

    def telling(_):
        while flown.fleet.events:
            print(f"{world.time:6.0f} server: {flown.fleet.events.popleft().text}")
        for craft, radio, member in zip(
            world.fleet, world.radios, flown.fleet.members, strict=True
        ):
            report, goal = radio.report[1], member.view.goal
            state = report.phase.value, report.fault, goal.place, sorted(craft.faults)
            state += craft.autopilot.mode.name, bool(member.dodge)
            if last.get(craft.name) != state:
                last[craft.name] = state
                where = ", ".join(f"{metres:.0f}" for metres in craft.body.position)
                print(
                    f"{world.time:6.0f} {craft.name} ({where}) {craft.pack.charge:.0%} {state[0]} "
                    f"{report.fault.value if report.fault else ''} {state[4]}"
                    f"{' dodges' * state[5]} -> {goal.place} ({goal.reason}) {state[3] or ''}"
                )

    flown.watchers.append(telling)
    print(flown.content, flown.run(), sep="\n")


def summarise(outcomes):
    missions = Counter(one.mission for one in outcomes)
    print(f"{len(outcomes):,} missions ({', '.join(f'{n} {m}' for m, n in missions.items())})")
    print(
        f"{sum(one.seconds for one in outcomes) / 3600:,.0f} hours, "
        f"{sum(one.sorties for one in outcomes):,} sorties, "
        f"{sum(len(one.faults) for one in outcomes):,} faults and orders; "
        f"mean coverage {statistics.mean(one.coverage for one in outcomes):.1%}"
    )
    print(f"lowest charge on landing: {min(one.lowest_charge for one in outcomes):.1%}")
    print(f"closest two that we commanded: {min(one.closest for one in outcomes):.2f} separations")
    print(f"worst position given as known: {max(one.worst_error for one in outcomes):.1f} m out")
    harms = Counter(harm for one in outcomes for harm in one.harms)
    doubts = {doubt: harms.pop(doubt, 0) for doubt in DOUBTS}
    print(f"missions with keep-out areas: {sum(one.keep_outs > 0 for one in outcomes):,}")
    print(f"missions with harm: {dict(harms) or 'none'}; with doubts: {doubts}")
    return bool(harms)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("missions", type=int, nargs="?", default=200)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--tell", type=int, metavar="SEED", help="one mission, event by event")
    args = parser.parse_args()
    if args.tell is not None:
        sys.exit(tell(args.tell))
    seeds = range(args.first, args.first + args.missions)
    outcomes = []
    with get_context("spawn").Pool(args.jobs) as pool, contextlib.suppress(KeyboardInterrupt):
        outcomes.extend(pool.imap(mission, seeds, chunksize=4))  # Ctrl-C sums up those so far
    sys.exit(summarise(outcomes))
