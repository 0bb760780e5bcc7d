"""Coverage by the clock, in continuous flight through the fleet code: 5 seeds of 1,000 steps."""

import statistics
import sys
from multiprocessing import get_context
from pathlib import Path

from policies import SEEDS, load, row

from ifdd_ros.experiments.train import train
from ifdd_ros.policy.online import OnlineLearner
from ifdd_ros.settings import simulation

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from fault_missions import COARSE_TICKS, fly

MISSIONS = "uavs=4", "uavs=3 motor_failure=0.01 camera_failure=0.02", "uavs=8 cameras=2"
HANDOVERS = 0, 0.25


def coverage(mission, handover, seed):
    """Of the rule, if `handover` is None."""
    learner = f"seed={seed} handover={handover or 0}"
    settings = load(mission, learner).overridden([simulation.ON, *COARSE_TICKS])
    pilot = (
        None
        if handover is None
        else OnlineLearner(settings, train(settings, 100_000), checks=False)
    )
    outcome = fly(settings, 1000, pilot, ticks_a_step=20)
    assert outcome.dry == 0
    return outcome.coverage


if __name__ == "__main__":
    row("Mission", "Rule", *(f"`handover` {share}" for share in HANDOVERS))
    with get_context("spawn").Pool() as pool:
        for name in MISSIONS:
            runs = ([(name, share, seed) for seed in SEEDS] for share in (None, *HANDOVERS))
            row(name, *(f"{statistics.mean(pool.starmap(coverage, each)):.1%}" for each in runs))
