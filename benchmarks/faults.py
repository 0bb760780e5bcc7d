"""Seeded missions full of faults: faults.py [MISSIONS [MISSIONS_OVER_DDS [FIRST_SEED]]]"""

import contextlib
import statistics
import sys
from collections import Counter
from multiprocessing import get_context
from pathlib import Path

from ifdd_ros.policy.online import OnlineLearner

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from fault_missions import FAULTS, fault_settings, fleet_on, fly

STEPS = 1000


def mission(seed):
    """Odd seeds fly as real aircraft do; even ones explore from nothing, which is far wilder."""
    settings = fault_settings(seed, f"control.learning={'safe' if seed % 2 else 'direct'}")
    with contextlib.closing(OnlineLearner(settings, None, checks=False)) as pilot:
        return fly(settings, STEPS, pilot)


def in_process(count, first):
    with get_context("spawn").Pool(2) as pool:
        outcomes = pool.map(mission, range(first, first + count), chunksize=1)
    total = {
        key: sum(getattr(o, key) for o in outcomes)
        for key in ("dry", "faults", "decisions", "learned", "operator_calls")
    }
    misread = [(seed, error) for seed, o in enumerate(outcomes, first) for error in o.misread]
    print(f"{count} missions of {STEPS} steps: {total}, bad readings learned: {len(misread)}")
    print(f"lowest charge in the air: {min(o.lowest_charge for o in outcomes):.1%}")
    print(f"worst origin in flight: {max(o.origin_error for o in outcomes):.2f} m out")
    print(f"coverage as flown for real: {statistics.mean(o.coverage for o in outcomes[1::2]):.1%}")
    print("commonest cuts:", sum((o.cuts for o in outcomes), Counter()).most_common(6))
    firsts = [(seed, o.misread[0]) for seed, o in enumerate(outcomes, first) if o.misread]
    print(*firsts, *(f"seed {i} ran dry" for i, o in enumerate(outcomes, first) if o.dry), sep="\n")
    return total["dry"] + len(misread)


def over_dds(count):
    from ros_peers import private_ros, simulated

    dry = 0
    for seed in range(count):
        stack = ("standard", "mavros", "aerostack2")[seed % 3]
        # No operator is here to let an aircraft back, so takeovers are left out.
        faults = FAULTS.replace(", takeover: .003", "")
        options = [faults, f"simulation.seed={seed}", fleet_on(stack)]
        options += ["control.step_seconds=10", "control.rate_hz=2", "simulation.speed=100"]
        options += [f"simulation.steps={STEPS}", "control.recording="]
        with (
            private_ros(),
            simulated("serve", *options) as server,
            simulated("simulate", *options) as fleet,
        ):
            fleet.wait()
        truth, seen = fleet.result, server.result
        print(
            f"over DDS, {stack}: {truth['steps']} steps, {truth['crashes']} ran dry, coverage "
            f"{truth['coverage']:.1%}, {seen['steps_learned']} of {seen['steps']} decisions learned"
        )
        dry += truth["crashes"]
    return dry


if __name__ == "__main__":
    missions, live, first = [*map(int, sys.argv[1:]), *(200, 3, 0)[len(sys.argv) - 1 :]]
    sys.exit(bool((missions and in_process(missions, first)) + over_dds(live)))
