import pytest

from ifdd_ros.server.diagnostics import LatencyJudge
from ifdd_ros.server.latency import Latency, Window
from ifdd_ros.settings.site import Levels
from ifdd_ros.vehicle.reasons import ERROR, OK, WARN


def test_percentiles_are_of_the_latest_samples():
    window = Window(100)
    assert window.spread() == (0, 0, 0)
    for value in [999] * 30 + list(range(100, 0, -1)):
        window.add(value)
    assert window.spread() == (50, 99, 100)


@pytest.mark.parametrize(
    ("ticks", "missed", "jitter"),
    [
        ([(0.1, 0.2), (1.3, 1.9), (2.0, 2.1)], 0, 0.3),
        ([(0.1, 0.2), (3.5, 3.6), (4.0, 4.1)], 2, 2.5),  # the timer was held up
        ([(0.1, 0.2), (1.0, 2.2), (2.2, 2.3), (3.0, 3.1)], 1, 0.2),  # one tick overran
    ],
)
def test_a_deadline_is_missed_when_a_period_ends_with_no_tick_finished(ticks, missed, jitter):
    latency = Latency(1.0)
    latency.start(0.0)
    for tick in ticks:
        latency.add_tick(*tick)
    assert (latency.missed, latency.jitter.spread().max) == (missed, pytest.approx(jitter))


def test_with_no_timer_a_tick_longer_than_the_period_is_missed():
    latency = Latency(1.0)
    for tick in ((0, 0.9), (5, 6.1)):
        latency.add_tick(*tick)
    assert latency.missed == 1


def test_levels_are_configurable_and_an_old_stall_is_forgiven():
    latency = Latency(1.0)
    judge = LatencyJudge(latency, Levels(decide_ms=(1, 3)))
    latency.missed = 5
    assert [judge.report(0).level, judge.report(0).level, judge.report(1).level] == [
        ERROR,
        OK,
        ERROR,
    ]
    latency.decide.add(0.002)
    report = judge.report(1)
    assert (report.level, report.message) == (WARN, "decide: p99 is 2 ms")
    assert (report.values["decide_warn_ms"], report.values["missed_deadlines"]) == (1, 5)
