"""Which policy a server starts from, and what it keeps."""

import contextlib
import json

import pytest

from fleet_rig import ADVANCE, Rig, Scripted, pose, site
from ifdd_ros import settings
from ifdd_ros.errors import InputError
from ifdd_ros.experiments.train import train
from ifdd_ros.policy import checkpoint, scoring
from ifdd_ros.policy.frozen import Policy
from ifdd_ros.policy.online import OnlineLearner
from ifdd_ros.server import storage
from ifdd_ros.server.memory import Memory

SETTINGS = settings.from_dict(site())


def saved(path, parent=None, under=SETTINGS):
    with contextlib.closing(OnlineLearner(under, parent and checkpoint.load(parent))) as pilot:
        checkpoint.save(pilot.snapshot(), path)
    return path


def test_the_checkpoint_is_resumed_only_alone_or_if_it_grew_from_the_policy(tmp_path):
    def chosen(policy, path):
        start = storage.choose_start(SETTINGS, policy, path)
        files = {checkpoint.load(f).notes.lineage: f for f in (given, grown, other)}
        return start.checkpoint and files[start.checkpoint.notes.lineage], start.replaces_other

    given, other = saved(tmp_path / "given.npz"), saved(tmp_path / "other.npz")
    grown, absent = saved(tmp_path / "grown.npz", given), tmp_path / "absent.npz"
    (damaged := tmp_path / "damaged.npz").write_bytes(grown.read_bytes()[:-40])
    assert chosen(None, absent) == (None, False)
    assert chosen(None, other) == (other, False)
    assert chosen(given, absent) == (given, False)
    assert chosen(given, grown) == (grown, False)
    assert chosen(given, other) == chosen(given, damaged) == (given, True)
    with pytest.raises(InputError, match=r"damaged\.npz: is damaged"):
        chosen(None, damaged)
    (link := tmp_path / "link.npz").symlink_to(given)
    with pytest.raises(InputError, match="is the given policy"):
        chosen(given, link)


@pytest.mark.parametrize(
    ("change", "cause"),
    [("mission.fuel=12", "mission.fuel is 12, not 10"), ("learner.guard=false", "guard off")],
)
def test_a_policy_for_another_mission_or_with_no_guard_is_refused(tmp_path, change, cause):
    policy = saved(tmp_path / "policy.npz", under=SETTINGS.overridden([change]))
    with pytest.raises(InputError, match=cause):
        storage.choose_start(SETTINGS, policy, None)


@pytest.mark.parametrize(
    "change", ["control.learning=direct", "learner.guard=false", "control.lockstep=true"]
)
def test_what_could_lose_an_aircraft_is_for_the_simulation_only(change):
    with pytest.raises(InputError, match=change.partition("=")[0]):
        storage.choose_start(SETTINGS.overridden([change]), None, None)
    storage.choose_start(SETTINGS.overridden([change, "simulation.enabled=true"]), None, None)


def test_each_mission_and_namespace_saves_to_a_file_of_its_own():
    other = SETTINGS.overridden(["mission.fuel=12"])
    cases = (SETTINGS, "/"), (SETTINGS, "/sim"), (other, "/"), (SETTINGS, "/")
    assert len({storage.checkpoint_path(*case) for case in cases}) == 3


def test_a_checkpoint_that_is_set_aside_replaces_nothing(tmp_path):
    with contextlib.closing(storage.Store(tmp_path / "saved.npz")) as store:
        for text in "ab":
            store.path.write_text(text)
            store.set_aside()
    assert [(tmp_path / f"saved.{n}.npz").read_text() for n in (1, 2)] == ["a", "b"]


def restarted(folder, before, content, age=0):
    """A new server's fleet, `age` seconds after the last one wrote what it knew."""
    with contextlib.closing(Memory(folder, before.fleet)) as memory:
        memory.remember()
    for path in folder.rglob("*.json"):
        assert path.stat().st_mode & 0o077 == 0
        kept = json.loads(path.read_text())
        path.write_text(json.dumps(kept | {"time": kept["time"] - age}))
    after = Rig(Scripted(ADVANCE, ADVANCE, ADVANCE), content)
    after.pilot.commands = after.pilot.commands[: len(content["aircraft"])]
    return after, Memory(folder, after.fleet).recall()


@pytest.mark.parametrize("age", [0, 10**6])
@pytest.mark.parametrize("edited", [site(), site(uavs=3, mission={"fuel": 12})])
def test_orders_stand_through_a_restart_and_an_edit_until_she_ends_them(tmp_path, edited, age):
    before = Rig().run(1)
    before.fleet.order("home")
    before.fleet.order("take_out", "uav2")
    after, notes = restarted(tmp_path, before, edited, age)
    assert "uav2 stays out" in notes[0] and "home stands" in notes[1]
    assert set(after.run(5).decisions[-1].goals) == {"base"}
    after.fleet.order("resume")
    assert after.tick().goals[:2] == ["refuel", "base"]
    after.fleet.order("let_back", "uav2")
    assert after.next_decision().goals[1] == "refuel"


@pytest.mark.parametrize("text", ["", "{", "[]", '{"time": 0, "order": "go"}', "[" * 10**5])
def test_a_damaged_memory_launches_nobody(tmp_path, text):
    (tmp_path / "aircraft").mkdir()
    (tmp_path / "aircraft/uav1.json").write_text(text)
    rig = Rig(Scripted(ADVANCE, ADVANCE))
    assert "damaged" in Memory(tmp_path, rig.fleet).recall()[0]
    assert rig.tick().goals == ["base", "base"]


@pytest.mark.parametrize(
    ("age", "reading", "kept"),
    [
        (0, (0, 0, 0), True),
        (400, (0, 0, 0), False),
        (0, (350, 0, 40), True),
        (400, (9, 0, 0), False),
    ],
)
def test_a_placed_origin_outlives_the_server_unless_it_may_have_rebooted(
    tmp_path, age, reading, kept
):
    content = site(first={"shared_frame": False})
    before = Rig(content=content).run(3)
    assert before.fleet.order("found_at_refuel", "uav1").accepted
    after, _ = restarted(tmp_path, before.run(1), content, age)
    after.put("uav1", reading).run(3)
    assert after.fleet.members[0].origin == ((50, -7, 0) if kept else None)


@pytest.mark.parametrize(
    ("lag", "seconds", "problem"),
    [(0, 2, ""), (3, 2, "delayed"), (3, 90, "delayed"), (-500, 2, ""), (100, 2, ""), (35, 90, "")],
)
def test_a_lag_that_spans_a_restart_is_not_taken_for_a_clock_that_differs(
    tmp_path, lag, seconds, problem
):
    before = Rig(Scripted(1, 1))
    before.messages["uav1/pose"] = lambda now: pose((0, 0, 0), now + 1e6)
    after, _ = restarted(tmp_path, before.run(5), site())
    after.pilot.commands, after.now = (1, 1), before.now + 50
    after.messages["uav1/pose"] = lambda now: pose((0, 0, 0), now + 1e6 - lag)
    assert after.run(seconds).problem().rpartition(" ")[2] == problem


@pytest.mark.bulk
def test_a_policy_that_was_trained_with_no_site_flies_only_if_it_beats_the_rule_there(tmp_path):
    checkpoint.save(train(settings.load(None, ["mission.uavs=3"]), 20_000), tmp_path / "p.npz")
    here = settings.from_dict(site(uavs=3))
    start = storage.choose_start(here, tmp_path / "p.npz", None)
    assert "trained with no site" in start.advice and start.checkpoint.settings.learner.handover
    given, tolled = checkpoint.load(tmp_path / "p.npz"), start.checkpoint.settings

    def score(stored):
        policy = Policy(tolled, stored)
        return scoring.returns(policy.agent, here.mission, 40, 7, "test", policy.behaviour).mean()

    assert given.policy
    assert score(start.checkpoint.policy) >= max(score(given.policy), score({})) - 10


def test_only_its_owner_may_read_a_checkpoint(tmp_path):
    assert saved(tmp_path / "saved.npz").stat().st_mode & 0o077 == 0


def test_the_automatic_checkpoint_keeps_its_name_from_release_to_release():
    assert storage.checkpoint_path(SETTINGS, "/").name == "pst-a5780295.npz"
    other = SETTINGS.overridden(["mission.fuel=12"])
    assert storage.checkpoint_path(other, "/") != storage.checkpoint_path(SETTINGS, "/")
