"""`inspect` and `report` beside the simulator's truth, on flights with faults of each mission."""

import argparse
import contextlib
import io
import json
import statistics
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from ifdd_ros.cli.main import main

sys.path.insert(0, str(Path(__file__).parents[1] / "test"))
from true_flights import faulty_site, fly

SECONDS = 1200


def run(*words):
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main([*map(str, words), "--json"]) == 0
    return json.loads(output.getvalue())


def judged(seed, folder):
    settings, bag = faulty_site(seed), folder / "bag"
    truth = fly(bag, settings, SECONDS)
    recorded, page = run("inspect", bag), run("report", bag, "--out", folder / "page.html")
    assert all(page[key] == recorded[key] for key in ("coverage", "gaps", "outages"))
    yield (settings.mission.name, "recording"), truth.judge(recorded)
    yield (settings.mission.name, "readings"), truth.judge(run("inspect", bag, "--from-telemetry"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flights", type=int, nargs="?", default=51)
    parser.add_argument("--first", type=int, default=1000, metavar="SEED")
    args, results = parser.parse_args(), defaultdict(list)
    for seed in range(args.first, args.first + args.flights):
        print(f"flight {seed - args.first + 1} of {args.flights}", end="\r", file=sys.stderr)
        with tempfile.TemporaryDirectory() as folder:
            for key, one in judged(seed, Path(folder)):
                results[key].append(one)
                if one.missed or max(one.untold, one.over_its_most) > 0.5:
                    print(f"seed {seed}, {key}: {one}", flush=True)
    print("In points of coverage. Untold is the error that lost telemetry cannot account for.")
    columns = "flights", "median error", "worst error", "worst untold", "gaps", "outages", "missed"
    print(" " * 18 + "".join(f"{name:>14}" for name in columns))
    for key, found in sorted(results.items()):
        errors, untold, _, gaps, outages, missed = zip(*found, strict=True)
        cells = len(found), statistics.median(errors), max(errors, key=abs), max(untold)
        cells += sum(gaps), sum(outages), sum(map(len, missed))
        print(f"{', '.join(key):18}" + "".join(f"{round(cell, 2):>14}" for cell in cells))
    sys.exit(any(one.missed or one.untold > 0.5 for found in results.values() for one in found))
