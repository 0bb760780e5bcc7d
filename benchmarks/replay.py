"""What replay learns from 5,000 logged steps of the rotation rule, with no commands in the log.

A `handover` above 0, the default for a site, gives up some return for coverage by the clock.
"""

import contextlib
import io
import json
import sys
import tempfile
from pathlib import Path

from ifdd_ros.cli.main import main
from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.policy import checkpoint

sys.path.append(str(Path(__file__).parents[1] / "test"))
from flight_logs import readings, rule_flight, write_csv

STEPS, SEEDS, EPISODES = 5000, 5, 100


def replay(folder, *options):
    """Returns on fresh episodes: the rule, the logged steps alone, and the policy handed back."""
    words = ["replay", folder / "log.csv", "--config", folder / "site.yaml", *options]
    with contextlib.redirect_stdout(io.StringIO()) as output:
        assert main([*map(str, words), "--out", str(folder / "out.npz"), "--json"]) == 0
    assert json.loads(output.getvalue())["inferred"] == STEPS
    saved = checkpoint.load(folder / "out.npz")
    policies = {}, saved.learner, saved.policy
    return [evaluate(saved.settings, p, EPISODES, seed=1000)["return"].mean for p in policies]


if __name__ == "__main__":
    columns = (
        "log",
        "handover",
        "rule",
        "online alone",
        "online saved",
        "batch alone",
        "batch saved",
    )
    print("".join(f"{name:>14}" for name in columns))
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        for seed, handover in [*((seed, 0) for seed in range(SEEDS)), (0, 0.25)]:
            site = f"{{simulation: {{enabled: true}}, learner: {{handover: {handover}}}}}"
            (folder / "site.yaml").write_text(site)
            write_csv(folder / "log.csv", readings(rule_flight(4, STEPS, seed), 4, 150))
            returns = *replay(folder), *replay(folder, "--batch")[1:]
            cells = "".join(f"{value:>14,.0f}" for value in returns)
            print(f"{seed:>14}{handover:>14}{cells}", flush=True)
