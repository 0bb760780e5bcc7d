"""Fault missions on sites that are hard on the fence: dented outlines, up to 5 keep-out areas."""

import argparse
import random
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))

from faults import summarise

import airspace_sites
import random_sites
from fault_missions import FaultMission
from ifdd_ros.errors import InputError


def mission(seed):
    chance = random.Random(f"fence {seed}")
    while True:
        site = airspace_sites.watch(chance, chance.randint(2, 5), chance.randint(1, 3), reach=500)
        site = airspace_sites.fenced(chance, site, chance.choice([None, 120])) | {"control": {}}
        for one in site["aircraft"]:
            one |= {"pad": {"position": one["pad"]}, "endurance_minutes": chance.randint(8, 12)}
        random_sites._blow(site, chance, min(one["cruise_speed"] for one in site["aircraft"]))
        random_sites._equip(site, chance)
        site["simulation"] |= {"enabled": True, "seed": seed}
        try:
            return FaultMission(seed, site)
        except InputError:  # a post is out of reach by the way round
            continue


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("missions", type=int, nargs="?", default=200)
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    args = parser.parse_args()
    sys.exit(summarise([mission(args.first + k).run() for k in range(args.missions)]))
