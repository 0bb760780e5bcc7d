"""What a page says of a watch alone: planned against flown, and a policy beside the stopwatch."""

from ifdd_ros.errors import InputError
from ifdd_ros.experiments.replay_watch import as_long_as
from ifdd_ros.experiments.verdict import Verdict
from ifdd_ros.experiments.watch_evaluate import score, usual_watches
from ifdd_ros.logs import measuring
from ifdd_ros.logs.mission import LoggedMission
from ifdd_ros.policy.checkpoint import Checkpoint
from ifdd_ros.policy.watch_policy import same_shape
from ifdd_ros.reports import style, tracks
from ifdd_ros.reports.page import Content
from ifdd_ros.settings import Settings

_FEWER_WATCHES = 4  # Than `evaluate` flies: one logged watch is far noisier than their mean.


def planned(mission: LoggedMission, loaded: Checkpoint | None) -> Content:
    """The numbers of what the mission file foresees for a watch of this length, and of the kit."""
    chronicle = mission.chronicle
    if chronicle is None or chronicle.coverage.share is None:
        return {}
    day = as_long_as(mission.settings, chronicle)
    measures = measuring.measure(mission, chronicle)
    numbers: Content = {"measured": [row._asdict() for row in measures], "planned": None}
    numbers["edits"] = measuring.edits(mission.settings, measures)
    content = {"numbers": numbers, "measures": measures}
    try:
        scores = score(loaded, day, max(usual_watches(day) // _FEWER_WATCHES, 10))
    except InputError as error:
        return content | {"unplanned": str(error)}
    numbers["planned"] = scores["policy"].summary()
    return content | {
        "planner": "stopwatch" if scores["policy"] is scores["stopwatch"] else "policy"
    }


def of_policy(loaded: Checkpoint, settings: Settings, watches: int | None, seed: int) -> Content:
    """Its scores and its verdict are those of `compare`."""
    from ifdd_ros.reports import charts

    if not same_shape(loaded.settings, settings):
        raise InputError("the policy is for other posts or aircraft; compare trains one for these")
    scores = score(loaded, settings, watches or usual_watches(settings), seed)
    verdict = Verdict.of(scores["policy"].coverage, scores["stopwatch"].coverage)
    ours, stopwatch = (one.summary() for one in scores.values())
    gain = {"gain_over_stopwatch": verdict.gain, "gain_std_error": verdict.std_error}
    content = {
        "template": "watch_policy",
        "settings": settings,
        "numbers": ours | gain | {"stopwatch": stopwatch},
        "learned": bool(loaded.policy),
        "verdict": verdict,
        "map": tracks.of_site(settings),
    }
    if curve := loaded.notes.curve:
        with style.house_style():
            kept, covered = loaded.notes.policy_steps, stopwatch["coverage"]
            drawn = charts.learning_curve(
                curve, kept, "stopwatch", covered, "time covered (%)", 100
            )
            content["learning_curve"] = style.svg(drawn)
            content["feature_growth"] = style.svg(charts.feature_growth(curve))
    return content
