"""The experiments of the 2013 paper and the 2011 slides: what is run, and over which grids."""

from typing import NamedTuple

from ifdd_ros.experiments.sweep import Grid

NAMES = {
    "pendulum": "Inverted pendulum",
    "coarse": "Pendulum, 4 bins a variable",
    "blocksworld": "BlocksWorld",
    "pst": "PST",
    "psm": "PSM",
    "rescue": "Rescue*",
    "greedy_gq": "Greedy-GQ",
    "q_learning": "Q-learning",
    "sarsa": "Sarsa",
    "ifdd_plus": "iFDD⁺",
    "ifdd": "iFDD",
    "fixed": "fixed",
    "tabular": "tabular",
    "random": "random expansion",
    "atc": "ATC*",
    "sdm": "SDM*",
    "arifdd": "ARiFDD*",
}
RULES = "greedy_gq", "q_learning", "sarsa"
PAPER_DOMAINS = "pendulum", "blocksworld", "pst"
SLIDE_DOMAINS = "pendulum", "blocksworld", "psm", "rescue"


class Case(NamedTuple):
    """One line of a figure."""

    domain: str
    rule: str
    features: str

    @property
    def overrides(self) -> list[str]:
        coarse = ["mission.name=pendulum", "learner.bins=4"]
        mission = coarse if self.domain == "coarse" else [f"mission.name={self.domain}"]
        return [*mission, f"learner.rule={self.rule}", f"learner.features={self.features}"]

    @property
    def measure(self) -> str:
        """A pendulum's return is 0 or -1, so its score is the steps that it stayed up."""
        return "mean_steps" if self.domain in ("pendulum", "coarse") else "mean_return"

    @property
    def base(self) -> "Case | None":
        """The case whose chosen parameters this one shares, so that only the features differ."""
        return self._replace(features="ifdd") if self.features in ("random", "arifdd") else None


def _cases(domains: tuple[str, ...], rules: tuple[str, ...], *features: str) -> list[Case]:
    return [Case(d, rule, kind) for d in domains for kind in features for rule in rules]


FIGURES = {
    "figure2": _cases(PAPER_DOMAINS, RULES, "ifdd_plus", "fixed"),
    "slides": _cases(SLIDE_DOMAINS, ("sarsa",), "ifdd", "fixed", "tabular", "atc", "sdm"),
    "random": _cases(SLIDE_DOMAINS, ("sarsa",), "ifdd", "random"),
    "arifdd": _cases(("coarse", *SLIDE_DOMAINS), ("sarsa",), "ifdd", "arifdd"),
}

# The paper gives the grids of α₀, N₀ and iFDD⁺'s ξ. The slides give none, so the others are ours.
_STEP_SIZES = {"learner.alpha0": "0.1 1", "learner.n0": "100 1000 1e6"}
_XI_PLUS = {"pendulum": "0.1 0.2 0.5", "blocksworld": "0.02 0.05 0.1", "pst": "75 100 150"}
_XI = {"psm": "100 1000 1e4", "rescue": "10 100 1000"}
_SPLITS = {"psm": "1e4 1e5 1e6", "rescue": "1e3 1e4 1e5"}


def grid_of(case: Case) -> Grid:
    own = {
        "ifdd_plus": {"learner.xi": _XI_PLUS.get(case.domain, "")},
        "ifdd": {"learner.xi": _XI.get(case.domain, "0.1 1 10")},
        "atc": {"learner.split_patience": "10 50 250"},
        "sdm": {"learner.radius": "0.1 0.3 0.5"},
        "arifdd": {"learner.split_threshold": _SPLITS.get(case.domain, "1 10 100")},
    }.get(case.features, {})
    return {key: text.split() for key, text in (own if case.base else _STEP_SIZES | own).items()}


def search_runs(case: Case) -> int:
    """For each point of the grid, in the first round: fewer where runs are long."""
    return {"pst": 2, "psm": 3, "rescue": 3}.get(case.domain, 5)
