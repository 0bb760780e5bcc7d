"""Every benchmark in turn, or those named: run.py [NAME...]. All of them take some hours."""

import subprocess
import sys
from pathlib import Path

SPEED = "learner", "pairings", "commands", "ppo", "server", "soak", "views", "logs"
SPEED += "onboard", "mavlink"
QUALITY = "watch", "policies", "continuous games", "truth", "online", "replay", "rescue"
QUALITY += ("gymnasium_tasks",)
SAFETY = "faults", "fences", "outages"

if __name__ == "__main__":
    failed = []
    for name in sys.argv[1:] or SPEED + QUALITY + SAFETY:
        print(f"\n## {name}\n", flush=True)
        script, *words = name.split()
        if subprocess.call([sys.executable, Path(__file__).with_name(f"{script}.py"), *words]):
            failed.append(name)
    sys.exit(f"failed: {', '.join(failed)}" if failed else 0)
