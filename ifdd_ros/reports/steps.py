"""What a page says in the papers' steps: of a policy for PST or Rescue, or of its logs."""

import itertools
from collections.abc import Sequence
from typing import Any

import numpy as np

from ifdd_ros import jit
from ifdd_ros.errors import InputError
from ifdd_ros.experiments.evaluate import evaluate
from ifdd_ros.experiments.verdict import Verdict
from ifdd_ros.explain.explainer import Explainer
from ifdd_ros.learning.arrays import State
from ifdd_ros.logs.mission import LoggedMission
from ifdd_ros.missions.catalogue import FLYABLE, flyable
from ifdd_ros.policy import scoring
from ifdd_ros.policy.agent import Agent
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.frozen import Policy
from ifdd_ros.reports import charts, findings, flight, style, timeline
from ifdd_ros.reports.findings import Gaps
from ifdd_ros.reports.flight import FALLBACK, GUARD, Flight
from ifdd_ros.reports.page import Content
from ifdd_ros.settings import Settings

_WIDTHS = {"wide": 940, "narrow": 330}
_SIMULATED_STEPS = 1000  # at least, in the timeline of a policy
_FEATURES, _GAPS, _EVENTS = 8, 6, 10_000  # rows of a table
_PARTS = "motor", "camera"
_RULE_UAV_STEPS = 80_000  # to put the rule's line beside a log


def of_policy(
    loaded: Checkpoint, settings: Settings, episodes: int, seed: int, span: range | None
) -> Content:
    """Its scores and verdict are those of `compare`, and its timeline the first of the episodes."""
    mission, policy = settings.mission, Policy(settings, loaded.policy)
    agent = Agent(settings, loaded.policy)  # guarded only if it was learned so
    explainer = Explainer(agent)
    score, rule = (evaluate(settings, one, episodes, seed) for one in (loaded.policy, {}))
    verdict = Verdict.of(score.samples["net_return"], rule.samples["net_return"])
    gain = {"mean": verdict.gain, "std_error": verdict.std_error}
    numbers = {**score.summary(), "rule": rule.summary(), "gain": gain}
    content = {"template": "policy", "settings": settings, "numbers": numbers, "verdict": verdict}
    content |= {"learned": bool(loaded.policy), "observed": _observed(loaded)}
    traces, steps = [], 0
    for trace in scoring.fly(agent, mission, episodes, seed, "evaluation", policy.behaviour):
        traces.append(trace)
        if (steps := steps + len(trace.actions)) >= _SIMULATED_STEPS:
            break
    states = np.concatenate([trace.states for trace in traces])
    actions = np.concatenate([trace.actions for trace in traces])
    with style.house_style():
        if mission.name in FLYABLE:
            flown = flight.simulated(mission, explainer.wording.names, traces)
            spans = _spans(flown, span)
            whys = [""] * len(flown)
            for i in itertools.chain(*spans.values()):
                whys[i] = explainer.brief(states[i], int(actions[i]), not loaded.policy).words
            flown.whys = whys
            content |= _of_flight(flown, spans) | {"missions": len(traces)}
        content |= _of_training(loaded, settings.mission.rule_name, rule["return"].mean)
    return content | (_of_features(explainer, states) if loaded.policy else {})


def of_log(mission: LoggedMission, loaded: Checkpoint | None, span: range | None) -> Content:
    """`loaded` is the policy whose features it lists."""
    settings, control = mission.settings, mission.settings.control
    flown = flight.logged(settings, mission.steps())
    numbers: Content = {"fallbacks": sum(event.kind == FALLBACK for event in flown.events)}
    numbers["longest_gap"] = int(Gaps.of(flown).lengths.max(initial=0))
    if (missed := flown.gauges.get("missed_deadlines")) is not None:
        rises = np.diff(missed[~np.isnan(missed)], prepend=0)  # a restart counts from 0 again
        numbers["missed_deadlines"] = int(rises[rises > 0].sum())
        numbers["slowest_tick_ms"] = float(np.nanmax(flown.gauges.get("slowest_tick_us", 0))) / 1e3
    content: Content = {"numbers": numbers, "logged": True, "a_step": int(flown.numbers[-1])}
    content["reported"] = [part for part in _PARTS if mission.is_reported(f"{part}_failure")]
    uav_steps = settings.mission.uavs * settings.mission.episode_steps
    rule = evaluate(settings, {}, max(_RULE_UAV_STEPS // uav_steps, 2) if jit.ENABLED else 2)
    rule_reward = rule["return"].mean / rule["steps"].mean
    plots: Content = {}
    with style.house_style():
        content |= _of_flight(flown, _spans(flown, span))
        if not np.isnan(flown.rewards).all():
            plots["rewards"] = charts.rewards(flown, settings.mission.rule_name, rule_reward)
        if "features" in flown.gauges:
            plots["features_in_flight"] = charts.features_in_flight(flown)
        for gauge, label, deadline in (
            ("slowest_tick_us", "a step's slowest tick (ms)", 1 / control.rate_hz),
            ("decide_us", "time to decide (ms)", control.decide_seconds),
        ):
            if np.any(flown.gauges.get(gauge, 0) > 0):
                plots[gauge] = charts.latency(flown, gauge, label, deadline * 1e3)
        content |= {key: style.svg(plot) for key, plot in plots.items()}
        content |= (
            _of_training(loaded, settings.mission.rule_name, rule["return"].mean) if loaded else {}
        )
    if loaded and loaded.policy:
        aircraft, policy = flyable(settings.mission), Policy(loaded.settings, loaded.policy)
        states = [aircraft.state_of(rows) for rows in _sample(flown.rows, settings)]
        content |= _of_features(Explainer(policy.agent, settings), states)
    return content


def _observed(loaded: Checkpoint) -> list[tuple[str, float, float, float]]:
    """For each failure that logs have shown: the file's chance, the observed one, the trials."""
    mission = vars(loaded.settings.mission)
    return [
        (name.replace("_", " "), mission[name], hits / trials, trials)
        for name, (hits, trials) in loaded.notes.observed.items()
        if trials and name in mission
    ]


def _spans(flown: Flight, asked: range | None) -> dict[str, range]:
    """The stretches to show step by step, by their titles."""
    size = min(44 if flown.is_pst else 22, len(flown))
    if asked:
        found = np.flatnonzero((flown.numbers >= asked.start) & (flown.numbers < asked.stop))
        if not len(found):
            raise InputError(
                f"--steps: there are steps {flown.numbers.min()} to {flown.numbers.max()}"
            )
        return {"As asked": range(found[0], min(found[-1] + 1, found[0] + len(asked)))}
    wanted = {"The end": len(flown)} if flown.seconds is not None or flown.gauges else {}
    wanted = wanted or {"The start": 0}
    for start, length in Gaps.of(flown).longest(1) if flown.is_pst else ():
        wanted["The longest gap"] = start - max((size - length) // 2, 8)
    for kind in (FALLBACK, GUARD):
        if event := next((event for event in flown.events if event.kind == kind), None):
            wanted[f"The first {kind} event"] = event.index - size // 2
    spans: dict[str, range] = {}
    for title, start in wanted.items():
        first = min(max(start, 0), len(flown) - size)
        if all(abs(first - other.start) > size // 3 for other in spans.values()):
            spans[title if size < len(flown) else "Every step"] = range(first, first + size)
    return spans


def _of_flight(flown: Flight, spans: dict[str, range]) -> Content:
    def when(index: int) -> Content:
        seconds = None if flown.seconds is None else flown.seconds[index] - flown.seconds[0]
        return {"step": int(flown.numbers[index]), "seconds": seconds}

    def lasted(start: int, length: int) -> float | None:
        end = min(start + length, len(flown) - 1)
        return None if flown.seconds is None else float(flown.seconds[end] - flown.seconds[start])

    def both(draw: Any, *arguments: Any) -> dict[str, str]:
        return {key: style.svg(draw(flown, *arguments, width)) for key, width in _WIDTHS.items()}

    gaps, whole = Gaps.of(flown), any(len(span) == len(flown) for span in spans.values())
    return {
        "pst": flown.is_pst,
        "many": len(flown.names) > timeline.MANY,
        "overview": None if whole else both(timeline.overview),
        "stride": timeline.stride_of(flown),
        "legend": timeline.legend(flown),
        "close_legend": timeline.legend(flown, spans.values()),
        "close_ups": [
            {
                "title": title,
                "first": when(span[0]),
                "last": when(span[-1]),
                "figure": both(timeline.close_up, span),
                "whys": [when(i) | {"why": str(flown.whys[i])} for i in span if flown.whys[i]],
            }
            for title, span in spans.items()
        ],
        "aircraft": findings.records(flown),
        "gap_count": len(gaps.lengths),
        "gap_lengths": len(gaps.lengths) and style.svg(charts.gap_lengths(gaps.lengths)),
        "gaps": [
            when(start)
            | {"length": length, "lasted": lasted(start, length)}
            | {"cause": findings.lacking(flown, start)}
            for start, length in gaps.longest(_GAPS)
        ],
        "tallies": findings.tallies(flown),
        "events": [when(event.index) | event._asdict() for event in flown.events[:_EVENTS]],
        "event_count": len(flown.events),
    }


def _of_training(loaded: Checkpoint, rule: str, rule_return: float) -> Content:
    curve, kept = loaded.notes.curve, loaded.notes.policy_steps
    if not curve:
        return {}
    return {
        "learning_curve": style.svg(charts.learning_curve(curve, kept, rule, rule_return)),
        "feature_growth": style.svg(charts.feature_growth(curve)),
    }


def _sample(states: State, settings: Settings) -> State:
    """As many, evenly spread, as can be weighed in about half a second."""
    most = 1000 if settings.mission.uavs <= 8 else 200
    return states[:: -(-len(states) // (most if jit.ENABLED else most // 20))]


def _of_features(explainer: Explainer, states: Sequence[State] | State) -> Content:
    content: Content = {"feature_count": explainer.agent.features.feature_count()}
    if explainer.reader.readable:
        sample = list(_sample(np.array(states), explainer.agent.settings))
        content |= {"influences": findings.influences(explainer, sample, _FEATURES)}
        content |= {"decisions": len(sample), "leaning": explainer.by_afterstate}
    return content
