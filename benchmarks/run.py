"""Every benchmark in turn, or those named: run.py [NAME...]. All of them take about two hours."""

import subprocess
import sys
from pathlib import Path

SPEED = "learner", "pairings", "commands", "ppo", "server", "soak", "views", "logs"
QUALITY = "watch", "policies", "continuous", "online", "replay", "rescue", "gymnasium_tasks"
SAFETY = "faults", "outages"

if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or SPEED + QUALITY + SAFETY:
        print(f"\n## {name}\n", flush=True)
        if subprocess.call([sys.executable, Path(__file__).with_name(f"{name}.py")]):
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
