"""A watch's policy beside the stopwatch, on fresh watches with the same luck."""

from collections.abc import Callable

from ifdd_ros.missions.watch.site import Site
from ifdd_ros.policy import watch_scoring
from ifdd_ros.policy.agent import BY_RULE, GREEDY
from ifdd_ros.policy.checkpoint import Checkpoint, continuing
from ifdd_ros.policy.watch_policy import STOPWATCH, WatchAgent, same_shape, same_watch
from ifdd_ros.policy.watch_scoring import Watches
from ifdd_ros.settings import Settings

_WATCHES = 400
_MOST_FLEET_HOURS = 40_000  # of all the watches of one score


def usual_watches(settings: Settings) -> int:
    """Fewer of a long watch or a large fleet, whose luck evens out."""
    fleet_hours = settings.mission.hours * len(settings.aircraft)
    size = max(1.0, len(settings.aircraft) * len(settings.posts) / 64)
    return int(min(max(_MOST_FLEET_HOURS / fleet_hours / size, 10), _WATCHES))


def score(
    trained: Checkpoint | None,
    settings: Settings,
    watches: int,
    seed: int = 0,
    report: Callable[[int], None] = lambda _: None,
) -> dict[str, Watches]:
    """Under `policy` and `stopwatch`. They are one where no policy can fly these settings."""
    settings = continuing(trained, settings) if trained else settings
    tuned = None
    if trained and same_watch(trained.settings, settings):
        tuned = trained.world.get(STOPWATCH)
    agent = WatchAgent(settings, Site.of(settings), None, tuned)
    if tuned is None:
        watch_scoring.tune_stopwatch(agent)
    policy = stopwatch = watch_scoring.fly(
        agent, BY_RULE, watches, seed, "evaluation", None, report
    )
    if trained and trained.policy and same_shape(trained.settings, settings):
        flyer = agent.flying(trained.policy)
        policy = watch_scoring.fly(flyer, GREEDY, watches, seed, "evaluation", None, report)
    else:
        report(watches)
    return {"policy": policy, "stopwatch": stopwatch}
