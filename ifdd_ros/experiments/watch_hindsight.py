"""One step of a watch's recording, explained by the very policy that flew it."""

from collections.abc import Mapping
from typing import Any

from ifdd_ros.errors import InputError
from ifdd_ros.experiments.replay_watch import relive
from ifdd_ros.explain.watch_explainer import WatchExplanation
from ifdd_ros.logs import decisions
from ifdd_ros.logs.mission import LoggedMission
from ifdd_ros.policy.dispatcher import Dispatcher


def explain_step(
    mission: LoggedMission, number: int, instead: Mapping[str, str]
) -> tuple[dict[str, Any], WatchExplanation]:
    """With the step as it was recorded."""
    if len(mission.journaled) != 1:
        raise InputError("--step on a watch takes one recording that the server made")
    last = None
    for record in mission.journal(mission.journaled[0], decisions.TOPIC):
        if record.get("step") == number:
            break
        last = record.get("step", last)
    else:
        held = "has no step" if last is None else f"ends with step {last}"
        raise InputError(f"--step {number}: not in the recording, which {held}")
    try:
        dispatcher = _just_after(mission, record.get("time"), tunes=True)
    except InputError:  # a server with no Numba does not tune its stopwatch
        dispatcher = _just_after(mission, record.get("time"), tunes=False)
    return record, dispatcher.explain(instead, record.get("time"))


def _just_after(mission: LoggedMission, time: float | None, tunes: bool) -> Dispatcher:
    found = False
    try:
        for dispatcher, entry in relive(mission, mission.journaled[0], tunes):
            if found:
                return dispatcher
            arguments = entry.get("args")  # of an update: its time, the fleet, perhaps the date
            found = isinstance(arguments, list) and time in arguments[::2]
    except InputError as error:
        raise InputError(f"--step: an earlier call cannot be repeated: {error}") from None
    raise InputError("--step: the call behind it is not in the recording")
