"""`learner.handover` where it is left empty: how long a post stands empty at this site."""

import dataclasses
import itertools
import math

from ifdd_ros.settings import Settings
from ifdd_ros.settings.mission import PST_NAMES
from ifdd_ros.settings.site import lay_out

_MOST = 0.25  # more buys little cover by the clock, and costs return


def with_handover(settings: Settings, in_flight: bool = False) -> Settings:
    """Without a site it is 0, as in the papers. A simulation's own site counts only `in_flight`."""
    if settings.learner.handover is not None:
        return settings
    mission, control, share = settings.mission, settings.control, 0.0
    if mission.name in PST_NAMES and (in_flight or not settings.simulation.laid_out):
        centres, _ = lay_out(settings.zones)
        line = [centres[name] for name in mission.zone_names[1:] if name in centres]
        longest = max(itertools.starmap(math.dist, itertools.pairwise(line)), default=0.0)
        share = min(longest / control.cruise_speed / control.step_seconds, _MOST)
    learner = dataclasses.replace(settings.learner, handover=round(share, 3))
    return dataclasses.replace(settings, learner=learner)
