"""What the server and an onboard node say to each other, and bare goals from other servers."""

import math

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from ifdd_ros.vehicle.phase import Fault, Phase
from ifdd_ros.vehicle.wire import Order, Report
from onboard_rig import AUTO, PST, RESCUE, WATCH, Rig, load

METRES = st.floats(-1e6, 1e6)
POINTS = st.none() | st.tuples(METRES, METRES, METRES)
NAMES = st.text(max_size=20)
POSTS = st.none() | st.lists(st.tuples(NAMES, *[METRES] * 4), max_size=16).map(tuple)
FLAGS = [st.booleans()] * 3


@hypothesis_settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.tuples(
        *(NAMES, st.none() | NAMES, *FLAGS, POINTS, st.none() | METRES, POINTS, POSTS),
        st.none() | st.tuples(METRES, METRES),
    ),
    st.tuples(
        *(NAMES, st.sampled_from(Phase), st.none() | NAMES, st.booleans()),
        *(st.none() | st.sampled_from(Fault), NAMES, POINTS, st.booleans()),
    ),
)
def test_what_is_written_is_read(order, report):
    assert Order.decode(Order(*order).encode()) == order
    assert Report.decode(Report(*report).encode()) == report


@pytest.mark.parametrize(
    "text",
    [
        *("", "[]", "null", "{}", "[" * 8000, '{"site": "' + "a" * 9000 + '"}', '{"site": 1}'),
        *(
            f'{{"site": "SITE", "goal": "gate", "launch": true, {field}}}'
            for field in (
                *('"goal": 3', '"launch": "no"', '"hold": null', '"land": 0', '"spare": NaN'),
                *('"dodge": [1, 2]', '"dodge": [1, 2, Infinity]', '"origin": [1, 2, "3"]'),
                *('"origin": [1, 2, true]', '"posts": [[]]', '"posts": [["gate", 1, 2, 3]]'),
                *('"posts": {"gate": 1}', '"posts": [[1, 1, 2, 3, 4]]', '"spare": 1e400'),
            )
        ),
    ],
    ids=lambda text: text[-30:],
)
def test_an_order_that_cannot_be_read_is_reported_and_launches_nobody(text):
    rig = Rig().silence()
    for _ in range(6):
        rig.onboard.hear_text(text.replace("SITE", rig.site), rig.now)
        rig.tick()
    assert (rig.phases, rig.fault) == (["ready"], Fault.BAD_ORDER)


@pytest.mark.parametrize(
    ("site", "change"),
    [
        (PST, "zones.refuel.position=[60, 0, 0]"),
        (PST, "zones.relay.radius=20"),
        (PST, "aircraft.1.name=other"),
        (PST, "aircraft.1.origin=[1, 0, 0]"),
        (PST, "control.cruise_speed=9"),
        (PST, "onboard.lanes={uav1: [0, 5, 0], uav2: [0, -5, 4]}"),
        (RESCUE, "mission.edges=[[0, 1], [1, 2], [0, 2]]"),
        (WATCH, "posts.gate.position=[210, 0, 30]"),
        (WATCH, "posts.gate.follow=/truck/fix"),
        (WATCH, "aircraft.1.pad=[0, 1, 0]"),
        (WATCH, "aircraft.1.climb_speed=2"),
        (WATCH, "onboard.separation=6"),
        (WATCH, "onboard.transit_height=20"),
        (WATCH, "onboard.layer_spacing=9"),
        (WATCH, "fence.ceiling=100"),
        (WATCH, "keep_out=[[[80, 40], [120, 40], [120, 50]]]"),
        (WATCH, AUTO),
    ],
    ids=lambda value: value[:30] if "=" in value else "",
)
def test_the_digest_tells_sites_apart(site, change):
    assert load(site)[2] != load(site, change)[2]


def test_the_digest_ignores_what_moves_no_aircraft():
    others = "ground.packs=9", "learner.seed=4", "posts.gate.worth=2", "control.checkpoint=null"
    assert load(WATCH)[2] == load(WATCH, *others)[2]


def steer(rig, goal, seconds):
    for _ in range(round(seconds / rig.period)):
        rig.onboard.hear_goal(goal, rig.now)
        rig.tick()
    return rig


def test_bare_goals_are_flown_from_its_origin_on_its_own_lane():
    rig = Rig("standard", "aircraft.0.origin=[5, 3, 1]", site=PST).silence()
    assert steer(rig, (195, -3, 39), 60).off("relay") < 1.2 and rig.fault is None
    assert steer(rig, (45, -3, -1), 60).off("refuel") < 1 and rig.phase is Phase.READY
    assert steer(rig, (-5, -3, -1), 60).off("base") < 1


@pytest.mark.parametrize("height", [0, 43, 300])
def test_a_bare_goal_between_zones_is_flown_in_its_own_layer(height):
    rig = steer(Rig(site=PST).silence(), (200, 0, 40), 60)
    assert math.dist(steer(rig, (300, -7, height), 30).position, (300, -7, 40)) < 1.2


def test_a_low_bare_goal_is_a_perch_and_one_at_its_pad_is_home():
    rig = Rig(site=RESCUE).silence()
    x, y, z = rig.air.places["node1"].centre
    assert steer(rig, (x, y, z), 100).off("node1") < 1.2
    assert steer(rig, (x, y, 0), 40).off("node1", landed=True) < 1
    rig = steer(Rig().silence(), (200, 0, 30), 60)
    assert rig.phase is Phase.ON_POST and steer(rig, rig.pad, 60).off() < 1


@pytest.mark.parametrize("goal", [(math.nan, 0, 0), (math.inf, 0, 40), (5e3, 0, 40), (200, 0, 9e3)])
def test_a_bare_goal_far_outside_the_site_counts_as_silence(goal):
    rig = steer(Rig(site=PST).silence(), (200, 0, 40), 60)
    assert steer(rig, goal, 70).off("refuel") < 1 and rig.fault is Fault.BAD_ORDER


@pytest.mark.parametrize("site", [None, "another"])
def test_bare_goals_count_for_nothing_once_a_server_has_sent_orders(site):
    rig = Rig(site=PST)
    rig.order(site=site or rig.site).fly(2).silence()
    assert steer(rig, (200, 0, 40), 30).phases == ["ready"]


def test_a_bare_goal_is_no_leave_to_arm():
    rig = steer(Rig("mavros copter", AUTO, site=PST).silence(), (200, 0, 40), 30)
    assert rig.phases == ["ready"]
