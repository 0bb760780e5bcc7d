"""What the papers say of their figures, as tests of our runs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ifdd_ros.papers.figures import NAMES, RULES, SLIDE_DOMAINS, Case
from ifdd_ros.papers.reproduce import Results, scores
from ifdd_ros.policy.scoring import Estimate

_NEAR_OPTIMAL = Estimate(0.9 * 3000, 0.0)  # steps balanced
_STANDARD_ERRORS = 2.0  # a smaller difference is no difference


class Claim(NamedTuple):
    claim: str
    measured: str
    holds: bool
    refuted: bool  # the opposite is clear; with neither, the runs cannot tell

    @property
    def word(self) -> str:
        return "holds" if self.holds else "FAILS" if self.refuted else "open"


def judge(results: Results) -> Iterator[Claim]:
    """The claims for which `results` has the runs."""
    if Case("pst", "sarsa", "fixed") in results:
        yield from _paper(results)
    for rival in ("fixed", "tabular", "atc", "sdm", "random"):
        for domain in SLIDE_DOMAINS:
            cases = Case(domain, "sarsa", "ifdd"), Case(domain, "sarsa", rival)
            if all(case in results for case in cases):
                # The slides are about sample complexity, so the whole curve counts.
                ours, theirs = (Estimate.of(scores(c, results[c]).mean(1)) for c in cases)
                claim = f"{NAMES[domain]}: iFDD learns faster than {NAMES[rival]}"
                yield _beats(claim, [ours], [theirs])


def _paper(results: Results) -> Iterator[Claim]:
    def at(domain: str, features: str, rules: tuple[str, ...], point: int = -1) -> list[Estimate]:
        cases = (Case(domain, rule, features) for rule in rules)
        return [Estimate.of(scores(case, results[case])[:, point]) for case in cases]

    early, fixed = at("pendulum", "ifdd_plus", RULES, 2), at("pendulum", "fixed", RULES)
    steps = results[Case("pendulum", "sarsa", "ifdd_plus")][0][2].steps
    claim = f"Pendulum: with iFDD⁺, every rule is near optimal after {steps:,} steps"
    yield _beats(claim, early, [_NEAR_OPTIMAL])
    claim = "Pendulum: with fixed features, no rule balances reliably at the end"
    yield _beats(claim, [_NEAR_OPTIMAL], fixed)
    plus, fixed = at("blocksworld", "ifdd_plus", RULES), at("blocksworld", "fixed", RULES)
    yield _beats("BlocksWorld: iFDD⁺ beats fixed features", plus, fixed)
    yield _beats("BlocksWorld, fixed: Sarsa beats the off-policy rules", fixed[2:], fixed[:2])
    claim = "BlocksWorld, iFDD⁺: Greedy-GQ and Q-learning differ"
    differ = abs(_lead(plus[0], plus[1])) > _STANDARD_ERRORS
    yield Claim(claim, _listed(plus[:2]), differ, refuted=False)
    plus, fixed = at("pst", "ifdd_plus", RULES), at("pst", "fixed", RULES)
    yield _beats("PST, iFDD⁺: Greedy-GQ and Q-learning beat Sarsa", plus[:2], plus[2:])
    yield _beats("PST: Greedy-GQ and Q-learning with iFDD⁺ beat fixed features", plus[:2], fixed)
    ahead = _beats("PST: Sarsa with iFDD⁺ does no better than fixed features", plus[2:], fixed)
    yield ahead._replace(holds=not ahead.holds, refuted=ahead.holds)


def _beats(claim: str, winners: list[Estimate], losers: list[Estimate]) -> Claim:
    least = min(_lead(a, b) for a in winners for b in losers)
    measured = f"{_listed(winners)} against {_listed(losers)}"
    return Claim(claim, measured, least > _STANDARD_ERRORS, least < -_STANDARD_ERRORS)


def _lead(a: Estimate, b: Estimate) -> float:
    """In standard errors of the difference."""
    return (a.mean - b.mean) / (math.hypot(a.std_error, b.std_error) or 1e-12)


def _listed(estimates: list[Estimate]) -> str:
    digits = 2 if all(abs(score.mean) < 10 for score in estimates) else 0
    return ", ".join(f"{s.mean:,.{digits}f} ± {s.std_error:,.{digits}f}" for s in estimates)
