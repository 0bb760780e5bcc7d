"""Draws the README's learning curve beside this file: python docs/pictures.py"""

import io
from pathlib import Path

import numpy as np
from PIL import Image

from ifdd_ros import settings
from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.experiments.train import Training
from ifdd_ros.reports import style
from ifdd_ros.reports.style import BLUE, GREEN, INK, VERMILION

WIDTH = 860
BEST_POSSIBLE = 14_609  # four UAVs under the reference rules, by dynamic programming
SEEDS, EPISODES = range(5), 20
STEPS = 600, 1200, 2500, 5000, 10_000, 20_000, 50_000, 100_000


def save(name, figure):
    """In few enough colours to be small."""
    figure.savefig(raw := io.BytesIO(), format="png", dpi=108, facecolor="white")
    picture = Image.open(raw).convert("RGB").quantize(128, Image.Quantize.FASTOCTREE)
    picture.save(Path(__file__).with_name(name), optimize=True)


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
        learning()
