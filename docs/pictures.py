"""Draws the README's pictures beside this file: python docs/pictures.py [mission] [learning]"""

import io
import sys
import textwrap
from pathlib import Path

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import FancyBboxPatch, Patch
from PIL import Image

from ifdd_ros import Policy, settings
from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.experiments.train import Training, train
from ifdd_ros.missions.pst.rules import ADVANCE, LOITER, RETREAT
from ifdd_ros.policy import scoring
from ifdd_ros.reports import flight, style, timeline
from ifdd_ros.reports.style import BLUE, GREEN, INK, MUTED, STONE, VERMILION

WIDTH = 860
BEST_POSSIBLE = 14_609  # four UAVs under the reference rules, by dynamic programming
SEEDS, EPISODES = range(5), 20
STEPS = 600, 1200, 2500, 5000, 10_000, 20_000, 50_000, 100_000
MARKERS = {"▲": "^", "▽": "v", "▼": "v", "✖": "X", "○": "o", "▬": "_", "▮": "s"}


def save(name, *figures):
    """One above the other, in few enough colours to be small."""
    parts = []
    for figure in figures:
        figure.savefig(raw := io.BytesIO(), format="png", dpi=108, facecolor="white")
        parts.append(np.array(Image.open(raw).convert("RGB")))
    path = Path(__file__).with_name(name)
    Image.fromarray(np.vstack(parts)).quantize(128, Image.Quantize.FASTOCTREE).save(
        path, optimize=True
    )
    print(f"{path.name}: {path.stat().st_size / 1e3:.0f} kB")


def mission():
    """The first handover of a simulated mission that was no close call."""
    learned = train(settings.load(), 100_000)
    policy, rules = Policy(learned.settings, learned.policy), learned.settings.mission
    names = [f"uav{i + 1}" for i in range(rules.uavs)]
    flown = flight.simulated(rules, names, scoring.fly(policy.agent, rules, 1, 0, "evaluation"))
    leaving = ((flown.zones == 3) & (flown.commands == RETREAT)).any(1)
    coming = ((flown.zones == 2) & (flown.commands == ADVANCE)).any(1)
    handovers = np.flatnonzero(leaving & coming & flown.covered).tolist()
    step = next(i for i in handovers if i >= 10 and policy.explain(flown.rows[i]).margin > 3)
    span = range(max(step - 20, 0), max(step - 20, 0) + 44)
    lanes = timeline.close_up(flown, span, WIDTH)
    lanes.axes[0].axvspan(step, step + 1, fill=False, edgecolor=INK, lw=1.6, zorder=5)
    why = policy.explain(flown.rows[step]).summary
    save("mission.png", _moment(flown, step, why), lanes, _legend(timeline.legend(flown, [span])))


def _moment(flown, step, why):
    card = 36 + 33 * np.bincount(flown.zones[step]).max()
    figure = style.figure(WIDTH, card + 112)
    axes = figure.add_axes((0, 0, 1, 1), xlim=(0, WIDTH), ylim=(card + 112, 0))
    axes.axis("off")
    axes.text(14, 24, f"Step {step}: a handover at the target", size=16, weight="bold", color=INK)
    keys = timeline.zone_keys(flown)[0]
    for zone, key in enumerate(keys):
        left = 22 + 211 * zone
        box = FancyBboxPatch((left, 46), 183, card, "round,pad=6", fc=key.colour, alpha=0.16, lw=0)
        axes.add_patch(box)
        axes.plot((left, left + 183), (72, 72), color=key.colour, lw=4)
        axes.text(left, 63, key.words, size=14, color=INK, weight="bold")
        for place, uav in enumerate(np.flatnonzero(flown.zones[step] == zone)):
            y, (_, fuel, motor, camera) = 94 + 33 * place, flown.rows[step, uav]
            fault = "motor failed" if not motor else "camera failed" * (not camera)
            command = flown.commands[step, uav]
            axes.text(left, y, flown.names[uav], size=13, color=INK, va="center")
            axes.barh(y, 50, 10, left + 40, color="white", edgecolor=STONE, lw=0.6)
            axes.barh(y, 5 * fuel, 10, left + 40, color=key.colour)
            axes.text(left + 40, y + 17, fault, size=10, color=VERMILION)
            order = {RETREAT: "← retreat", LOITER: "loiter", ADVANCE: "advance →"}[command]
            axes.text(left + 183, y, order, size=13, color=INK, ha="right", va="center")
    axes.text(14, card + 68, "Why:", size=13, color=INK, weight="bold", va="top")
    axes.text(58, card + 68, textwrap.fill(why, 110), size=13, color=MUTED, va="top")
    return figure


def _legend(keys):
    def handle(key):
        face = "white" if key.glyph in "▽○" else key.colour
        drawn = {"marker": MARKERS[key.glyph], "mfc": face, "mec": key.colour, "mew": 1.3}
        return Line2D([], [], ls="", label=key.words, **drawn)

    figure = style.figure(WIDTH, 48)
    handles = [handle(k) if k.glyph else Patch(color=k.colour, label=k.words) for k in keys]
    figure.legend(handles=handles, loc="upper center", ncols=6, frameon=False, handlelength=1)
    return figure


def learning():
    """The latest weights of each run, scored on missions that it did not learn from."""
    figure = style.figure(WIDTH, 380)
    axes = figure.add_axes((0.1, 0.14, 0.68, 0.76), xscale="log", ylim=(-600, 15_600))
    rule = evaluate(settings.load(), {}, 200)["return"].mean
    labels = [("rotation rule", rule, INK), ("best possible", BEST_POSSIBLE, GREEN)]
    for _, level, colour in labels:
        axes.axhline(level, color=colour, ls="--", lw=1.3)
    for name, preset, colour, steps in (
        ("ifdd_ros", None, BLUE, STEPS),
        ("--preset paper", "paper", VERMILION, (*STEPS, 200_000, 500_000)),
    ):
        scores = np.array([_curve(preset, seed, steps) for seed in SEEDS])
        axes.fill_between(steps, scores.min(0), scores.max(0), color=colour, alpha=0.18, lw=0)
        axes.plot(steps, means := scores.mean(0), "o-", color=colour, markersize=4.5)
        print(name, dict(zip(steps, means.round().tolist(), strict=True)))
        if preset:
            labels.append((name, means[-1], colour))
        else:
            words = f"{name}: {means[-1]:,.0f} after {steps[-1]:,} steps"
            axes.text(steps[3], rule - 1700, words, color=colour, size=14, weight="bold")
    beside = axes.get_yaxis_transform()
    for name, level, colour in labels:
        axes.text(
            1.015, level, f"{name}: {level:,.0f}", transform=beside, color=colour, va="center"
        )
    axes.set(xlabel="training (steps)", ylabel="return (points in a mission of 1,000 steps)")
    axes.set_title(f"Four UAVs: the mean and the range of {len(SEEDS)} runs", loc="left", color=INK)
    axes.grid(axis="y")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,.0f}")
    save("learning.png", figure)


def _curve(preset, seed, steps):
    run = Training(settings.load(None, [f"learner.seed={seed}", "learner.keep_best=false"], preset))
    scores = []
    for goal in steps:
        run.advance(goal - run.steps)
        weights = run.agent.dump(learning=False)
        scores.append(evaluate(run.settings, weights, EPISODES, seed)["return"].mean)
    return scores


if __name__ == "__main__":
    with style.house_style():
        for picture in (mission, learning):
            if picture.__name__ in sys.argv or len(sys.argv) == 1:
                picture()
