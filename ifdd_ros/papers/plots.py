"""Learning curves, as the papers draw them: a panel a domain, with standard errors shaded."""

from pathlib import Path

import numpy as np

from ifdd_ros import files
from ifdd_ros.errors import require
from ifdd_ros.papers.figures import NAMES, RULES
from ifdd_ros.papers.reproduce import Results, scores
from ifdd_ros.policy.scoring import Estimate

# Okabe and Ito's colours, which colour-blind readers can tell apart.
_BY_RULE = dict(zip(RULES, ("#0072B2", "#E69F00", "#009E73"), strict=True))
_BY_FEATURES = {"ifdd": "#0072B2", "fixed": "#777777", "tabular": "#E69F00", "atc": "#009E73"}
_BY_FEATURES |= {"sdm": "#CC79A7", "random": "#D55E00", "arifdd": "#56B4E9"}


def plot(results: Results, path: Path) -> None:
    domains = list(dict.fromkeys(case.domain for case in results))
    several_rules = len({case.rule for case in results}) > 1
    figure = require("matplotlib.figure", extra="plots").Figure(
        figsize=(3.2 * len(domains), 3.3), layout="constrained"
    )
    panels = dict(zip(domains, figure.subplots(1, len(domains), squeeze=False)[0], strict=True))
    for case, curves in results.items():
        panel, steps = panels[case.domain], [point.steps / 1000 for point in curves[0]]
        mean, error = np.array([Estimate.of(column) for column in scores(case, curves).T]).T
        colour = _BY_RULE[case.rule] if several_rules else _BY_FEATURES[case.features]
        style = "--" if case.features == "fixed" else "-"
        label = f"{NAMES[case.rule]}, {NAMES[case.features]}"
        panel.plot(steps, mean, style, color=colour, label=label)
        panel.fill_between(steps, mean - error, mean + error, color=colour, alpha=0.2, linewidth=0)
        measure = "Steps balanced" if case.measure == "mean_steps" else "Return"
        panel.set(title=NAMES[case.domain], xlabel="Thousands of steps", ylabel=measure)
        panel.spines[["top", "right"]].set_visible(False)
    lines, labels = panels[domains[-1]].get_legend_handles_labels()
    figure.legend(lines, labels, loc="outside lower center", ncols=6, frameon=False, fontsize=8)
    with files.replacing(path) as file:
        figure.savefig(file, format="png", dpi=90)
