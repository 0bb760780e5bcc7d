"""The next while of a watch, if nothing fails and every pack is an ordinary one."""

import dataclasses
import itertools
from collections.abc import Iterable
from typing import Any

from ifdd_ros.learning.arrays import State, ints
from ifdd_ros.learning.chance import stream
from ifdd_ros.learning.loop import PENDING, Run
from ifdd_ros.learning.protocols import NONE
from ifdd_ros.learning.step import Behaviour
from ifdd_ros.missions.watch import state as fields
from ifdd_ros.policy.watch_policy import WatchAgent
from ifdd_sim import watch as world
from ifdd_sim.watch import WatchWorld

_MOST_NOTES = 2000
_CHUNK_STEPS, _MOST_CHUNKS = 32, 1000
_PHASES = {  # as `Phase` names them
    fields.READY: "ready",
    fields.FLYING: "transit",
    fields.RETURNING: "return",
    fields.REPAIRING: "repair",
    fields.OUT: "out",
}


def forecast(
    agent: WatchAgent, behaviour: Behaviour, state: State, seconds: float, epoch: float
) -> dict[str, Any]:
    """Stretches of [from, to, phase, post] an aircraft, and [from, to, covered] a post."""
    settings, end = agent.settings, state[fields.NOW] + seconds
    calm = dataclasses.replace(settings.mission, hours_between_failures=1e9, pack_spread=0.0)
    chance = WatchWorld.of(agent.task, calm, notes=_MOST_NOTES)._replace(seconds=float(end))
    run = Run(chance, 2**62, state.copy(), stream(0, "forecast"), ints(3), fields.NOW)
    chance.life[:], run.counts[PENDING] = fields.NEVER, NONE
    chance.counts[world.BEGUN] = 1
    for _ in range(_MOST_CHUNKS):
        if run.state[fields.NOW] >= end or chance.counts[world.NOTES] >= _MOST_NOTES:
            break
        agent.run(run, _CHUNK_STEPS, behaviour, False)
    diary, posts = chance.diary[: chance.counts[world.NOTES]], list(settings.posts)
    times = (diary[:, [world.FROM, world.TO]] + epoch).tolist()

    def doing(phase: float, post: float, there: float) -> tuple[str, str | None]:
        if phase in (fields.WAITING, fields.SWAPPING):
            return "charge" if settings.ground.docks else "swap", None
        flying = phase == fields.FLYING
        return "on_post" if there else _PHASES[int(phase)], posts[int(post)] if flying else None

    aircraft = diary[:, world.AIRCRAFT :].reshape(len(diary), len(settings.aircraft), -1)
    manned = diary[:, world.MANNED].astype(int)
    return {
        "aircraft": {
            one.name: _merged(times, itertools.starmap(doing, aircraft[:, i].tolist()))
            for i, one in enumerate(settings.aircraft)
        },
        "posts": {
            name: _merged(times, zip((manned & needs == needs).tolist()))
            for name, needs in zip(posts, agent.task.site.needs, strict=True)
        },
    }


def _merged(times: list[list[float]], values: Iterable[tuple[Any, ...]]) -> list[list[Any]]:
    stretches: list[list[Any]] = []
    for (start, end), value in zip(times, values, strict=True):
        if stretches and tuple(stretches[-1][2:]) == value:
            stretches[-1][1] = end
        else:
            stretches.append([start, end, *value])
    return stretches
