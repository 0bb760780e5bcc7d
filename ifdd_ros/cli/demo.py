"""`ifdd-ros demo`: the simulator and the policy server, as the two processes that launch starts."""

import argparse
import contextlib
import ctypes
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ifdd_ros import settings
from ifdd_ros.cli import common
from ifdd_ros.errors import InputError, require
from ifdd_ros.files import expanded
from ifdd_ros.settings import Settings, simulation
from ifdd_ros.settings.learner import MAX_SEED

if TYPE_CHECKING:
    from ifdd_ros.experiments.evaluate import Score

_STEPS, _RESCUE_STEPS = 10_000, 40_000
_RAMP_SECONDS = 12
_SCORED_STEPS = 100_000
_FRAME_SECONDS = 0.1
_START_SECONDS = 180  # longer than a first compile on a slow computer
_STALL_SECONDS = 30
_PR_SET_PDEATHSIG = 1


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("config", nargs="?", help="a mission file; by default, the paper's mission")
    parser.add_argument("--steps", type=common.whole_number(1, 10**9), metavar="N")
    parser.add_argument("--seed", type=common.whole_number(0, MAX_SEED), metavar="S")
    parser.add_argument(
        "--out", type=Path, metavar="FOLDER", help="for the policy, recording and logs"
    )
    common.add_settings_arguments(parser)
    common.add_json_argument(parser)


def run(args: argparse.Namespace) -> None:
    require("rclpy", extra="ros")
    from ifdd_sim.world import Lockstep

    if args.steps is None:
        mission = settings.load(args.config, args.overrides, args.preset).mission
        args.steps = _RESCUE_STEPS if mission.name == "rescue" else _STEPS
    overrides = _overrides(args)
    chosen = settings.load(args.config, overrides, args.preset)
    print("Starting two ROS 2 nodes; a first run also compiles the learner.", file=sys.stderr)
    Lockstep(chosen)  # refuses what cannot be flown, before anything is started
    folder = _new_folder(args.out)
    policy = folder / "policy.npz"
    files = {"checkpoint": policy, "recording": folder / "recording"}
    overrides += [
        f"control.{key}={json.dumps(str(path), ensure_ascii=False)}" for key, path in files.items()
    ]
    words = [word for text in overrides for word in ("--set", text)]
    words += [*(["--preset", args.preset] if args.preset else []), "--json"]
    words += ["--", args.config] if args.config else []

    from ifdd_ros.experiments.evaluate import evaluate
    from ifdd_ros.policy import checkpoint

    episodes = max(_SCORED_STEPS // chosen.mission.episode_steps, 100)
    with _node("serve", words, folder) as server, _node("simulate", words, folder) as simulator:
        rule = evaluate(chosen, {}, episodes)
        _watch(chosen, [simulator, server], rule["coverage"].mean)
        flight, timing = simulator.finish(), server.finish()
    learned = evaluate(chosen, checkpoint.load(policy).policy, episodes)
    result = {key: flight[key] for key in ("steps", "total_reward", "coverage", "crashes")}
    result |= {key: timing[key] for key in ("missed_deadlines", "tick_p99_us", "features")}
    result |= {"policy": learned.summary(), "rule": rule.summary(), "checkpoint": str(policy)}
    common.emit(args, result, _summary(result, learned, rule, chosen.mission.rule_name))


def _overrides(args: argparse.Namespace) -> list[str]:
    """The user's, between the demo's defaults and what it cannot do without."""
    return [
        "control.learning=direct",
        f"simulation.namespace=demo{os.getpid()}",
        f"simulation.ramp_seconds={_RAMP_SECONDS * sys.stderr.isatty() * (args.steps >= _STEPS)}",
        *args.overrides,
        *([] if args.seed is None else [f"learner.seed={args.seed}"]),
        simulation.ON,
        "control.lockstep=true",
        f"simulation.steps={args.steps}",
    ]


def _new_folder(out: Path | None) -> Path:
    if out is None:
        return Path(tempfile.mkdtemp(prefix="ifdd-demo-"))
    out = expanded(out).resolve()
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise InputError(f"--out: {out} is not empty, and the demo starts from nothing")
    return out


class _Node:
    def __init__(self, command: str, words: Sequence[str], folder: Path) -> None:
        self._command, self.log = command, folder / f"{command}.log"
        prctl = ctypes.CDLL(None).prctl
        with self.log.open("w") as log:
            # In a session of its own, Ctrl-C reaches it only through us; if we are killed, it ends.
            self.process = subprocess.Popen(
                [sys.executable, "-m", "ifdd_ros", command, *words],
                stdout=subprocess.PIPE,
                stderr=log,
                start_new_session=True,
                preexec_fn=lambda: prctl(_PR_SET_PDEATHSIG, signal.SIGTERM),
            )

    def finish(self) -> dict[str, Any]:
        """Stop it, and give the object that it prints."""
        self.process.terminate()
        printed, _ = self.process.communicate()
        if self.process.returncode:
            last = ["it said nothing", *self.log.read_text().splitlines()][-1]
            raise InputError(f"{self._command}: {last.removeprefix('ifdd-ros: ')} ({self.log})")
        result: dict[str, Any] = json.loads(printed.splitlines()[-1])
        return result


@contextlib.contextmanager
def _node(command: str, words: Sequence[str], folder: Path) -> Iterator[_Node]:
    node = _Node(command, words, folder)
    with node.process:
        try:
            yield node
        finally:
            node.process.terminate()


def _watch(chosen: Settings, nodes: Sequence[_Node], rule_coverage: float) -> None:
    """Show the flight until a node ends or the user has seen enough."""
    from rich.console import Console
    from rich.live import Live

    from ifdd_ros.cli.demo_view import View
    from ifdd_ros.nodes import runtime
    from ifdd_ros.nodes.simulator_watcher import Watcher

    mission, console = chosen.mission, Console(stderr=True)
    view = View(mission, chosen.simulation.steps or 0, rule_coverage)
    steps, moved_at, drawn_at = 0, time.monotonic(), 0.0
    live = Live(console=console, auto_refresh=False, redirect_stdout=False, redirect_stderr=False)

    def draw() -> None:
        if watcher.status and console.is_terminal:
            view.note(watcher.status)
            live.update(view.render(watcher.status, watcher.server, console.size), refresh=True)

    def ended() -> bool:
        nonlocal steps, moved_at, drawn_at
        now = time.monotonic()
        if watcher.status.get("steps", 0) > steps:
            steps, moved_at = watcher.status["steps"], now
        if now - moved_at > (_STALL_SECONDS if steps else _START_SECONDS):
            cause = f"stopped at step {steps}" if steps else "do not hear each other on localhost"
            raise InputError(f"the two nodes {cause}; their logs are in {nodes[0].log.parent}")
        if now - drawn_at >= _FRAME_SECONDS:
            drawn_at = now
            draw()
        return any(node.process.poll() is not None for node in nodes)

    with runtime.ros(chosen), live:
        watcher = Watcher()
        try:
            runtime.spin(watcher, until=ended)
            draw()
        finally:
            watcher.destroy_node()
    if runtime.stop.is_set() and not steps:
        raise KeyboardInterrupt


def _summary(result: dict[str, Any], learned: "Score", rule: "Score", rule_name: str) -> str:
    from ifdd_ros.policy.scoring import Estimate

    returns, digits = learned.samples["return"], int(abs(rule["return"].mean) < 1000)
    own = "longest_gap" if "longest_gap" in learned.samples else "people_saved"

    def row(name: str, score: "Score") -> str:
        mean, error = score["return"]
        return (
            f"  {name:<16}{mean:>9,.{digits}f} ± {error:<5,.{digits}f}"
            f"{score['coverage'].mean:>9.1%}{score[own].mean:>14.1f}{score.summary()['crashes']:>9}"
        )

    lead, lead_error = Estimate.of(returns - rule.samples["return"])  # they met the same luck
    clear = abs(lead) > 2 * lead_error
    verdict = ("beats" if lead > 0 else "is behind") if clear else "is level with"
    return "\n".join(
        [
            f"Flew {result['steps']:,} steps over ROS 2, learning from nothing: "
            f"{result['crashes']} crashes, {result['coverage']:.1%} coverage, "
            f"{result['features']:,} features.",
            f"The server's tick took {result['tick_p99_us'] / 1e3:.2f} ms at p99, and it missed "
            f"{result['missed_deadlines']} deadlines.",
            "",
            f"  {f'{len(returns):,} new missions':<20}return        coverage"
            f"{own.replace('_', ' '):>14}  crashes",
            row("learned policy", learned),
            row(rule_name, rule),
            "",
            f"The learned policy {verdict} the {rule_name} ({lead:+,.{digits}f} a mission).",
            f"Next: ifdd-ros compare {result['checkpoint']}",
        ]
    )
