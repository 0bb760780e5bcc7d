"""Which policy a server starts from, and what it keeps."""

import contextlib
import json

import pytest

from fleet_rig import Rig, site
from ifdd_ros import settings
from ifdd_ros.errors import InputError
from ifdd_ros.fleet import storage
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.online import OnlineLearner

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


@pytest.mark.parametrize(
    ("stopping", "age", "kept"),
    [
        (False, 0, ("hold", True, 50)),
        (True, 0, ("fly", False, 50)),
        (False, 400, ("fly", False, 0)),
    ],
)
def test_a_restart_keeps_moved_origins_and_after_a_crash_the_orders(tmp_path, stopping, age, kept):
    before, after = Rig().fleet, Rig().fleet
    before.aircraft[0].origin = (50, 0, 0)
    before.aircraft[1].locator.origin.lost = True
    before.order("hold")
    before.take_out("uav2")
    with contextlib.closing(storage.Store(tmp_path / "saved.npz")) as store:
        store.remember(before, stopping)
    memory = json.loads((path := tmp_path / "saved.npz.flight").read_text())
    path.write_text(json.dumps(memory | {"time": memory["time"] - age}))
    store.recall(after)
    assert (after.standing, "uav2" in after.out, after.aircraft[0].origin[0]) == kept
    assert after.let_back("uav2") == (age > storage.MEMORY_SECONDS)  # it is still lost


def test_the_automatic_checkpoint_keeps_its_name_from_release_to_release():
    assert storage.checkpoint_path(SETTINGS, "/").name == "pst-a5780295.npz"
    other = SETTINGS.overridden(["mission.fuel=12"])
    assert storage.checkpoint_path(other, "/") != storage.checkpoint_path(SETTINGS, "/")
