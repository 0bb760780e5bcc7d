"""What the papers say of their figures, as tests of our runs."""

import math
from collections.abc import Iterator
from typing import NamedTuple

from ifdd_ros.papers.figures import NAMES, RULES, SLIDE_DOMAINS, Case
from ifdd_ros.papers.reproduce import Results, scores
from ifdd_ros.policy.scoring import Estimate

_NEAR_OPTIMAL = 0.9 * 3000  # steps balanced
_STANDARD_ERRORS = 2.0  # a smaller difference is no difference


class Verdict(NamedTuple):
    claim: str
    measured: str
    holds: bool


def judge(results: Results) -> Iterator[Verdict]:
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


def _paper(results: Results) -> Iterator[Verdict]:
    def at(domain: str, features: str, rules: tuple[str, ...], point: int = -1) -> list[Estimate]:
        cases = (Case(domain, rule, features) for rule in rules)
        return [Estimate.of(scores(case, results[case])[:, point]) for case in cases]

    early, fixed = at("pendulum", "ifdd_plus", RULES, 2), at("pendulum", "fixed", RULES)
    steps = results[Case("pendulum", "sarsa", "ifdd_plus")][0][2].steps
    yield Verdict(
        f"Pendulum: with iFDD⁺, every rule is near optimal after {steps:,} steps",
        _listed(early),
        all(score.mean >= _NEAR_OPTIMAL for score in early),
    )
    yield Verdict(
        "Pendulum: with fixed features, no rule balances reliably at the end",
        _listed(fixed),
        all(score.mean < _NEAR_OPTIMAL for score in fixed),
    )
    plus, fixed = at("blocksworld", "ifdd_plus", RULES), at("blocksworld", "fixed", RULES)
    yield _beats("BlocksWorld: iFDD⁺ beats fixed features", plus, fixed)
    yield _beats("BlocksWorld, fixed: Sarsa beats the off-policy rules", fixed[2:], fixed[:2])
    claim = "BlocksWorld, iFDD⁺: Greedy-GQ and Q-learning differ"
    yield Verdict(claim, _listed(plus[:2]), abs(_lead(plus[0], plus[1])) > _STANDARD_ERRORS)
    plus, fixed = at("pst", "ifdd_plus", RULES), at("pst", "fixed", RULES)
    yield _beats("PST, iFDD⁺: Greedy-GQ and Q-learning beat Sarsa", plus[:2], plus[2:])
    yield _beats("PST: Greedy-GQ and Q-learning with iFDD⁺ beat fixed features", plus[:2], fixed)
    yield Verdict(
        "PST: Sarsa with iFDD⁺ does no better than fixed features",
        f"{_listed(plus[2:])} against {_listed(fixed)}",
        not all(_lead(plus[2], score) > _STANDARD_ERRORS for score in fixed),
    )


def _beats(claim: str, winners: list[Estimate], losers: list[Estimate]) -> Verdict:
    holds = all(_lead(a, b) > _STANDARD_ERRORS for a in winners for b in losers)
    return Verdict(claim, f"{_listed(winners)} against {_listed(losers)}", holds)


def _lead(a: Estimate, b: Estimate) -> float:
    """In standard errors of the difference."""
    return (a.mean - b.mean) / (math.hypot(a.std_error, b.std_error) or 1e-12)


def _listed(estimates: list[Estimate]) -> str:
    digits = 2 if all(abs(score.mean) < 10 for score in estimates) else 0
    return ", ".join(f"{s.mean:,.{digits}f} ± {s.std_error:,.{digits}f}" for s in estimates)
