import dataclasses
import io
import json
import os
import random
import zipfile

import numpy as np
import pytest

from ifdd_ros import Policy, settings
from ifdd_ros.errors import InputError
from ifdd_ros.experiments.train import Training, train
from ifdd_ros.policy import checkpoint


def assert_same(one, other):
    assert one.keys() == other.keys()
    for name in one:
        np.testing.assert_array_equal(one[name], other[name], name)


def rewrite(path, **changes):
    with np.load(path) as file:
        np.savez(path, **(dict(file) | changes))


@pytest.mark.bulk
@pytest.mark.parametrize("preset", [None, "paper"])
@pytest.mark.parametrize("stop", [3000, 4321])  # at the end of an episode, and within one
def test_stopping_and_going_on_gives_an_unbroken_run(tmp_path, preset, stop):
    chosen = settings.load(None, ["learner.keep_best=false"], preset)
    checkpoint.save(train(chosen, stop), tmp_path / "half.npz")
    half = checkpoint.load(tmp_path / "half.npz")
    resumed = Training(half.settings, half)
    resumed.advance(9000 - stop)
    whole, ended = train(chosen, 9000), resumed.finish()
    assert len(whole.learner["features.sizes"]) > len(half.learner["features.sizes"]) > 0
    assert_same(ended.learner, whole.learner)
    assert_same(ended.world, whole.world)
    assert ended.grew_from(half)
    assert not half.grew_from(ended)
    assert not whole.grew_from(half)


def test_a_file_holds_everything(trained, policy_file):
    loaded = checkpoint.load(policy_file)
    assert (loaded.settings, loaded.notes) == (trained.settings, trained.notes)
    assert_same(loaded.learner, trained.learner)
    assert_same(loaded.policy, trained.policy)


def test_any_damage_is_refused_or_harmless(trained, policy_file):
    data, chance, refused = policy_file.read_bytes(), random.Random(0), 0
    # Zip's own bookkeeping is at the two ends.
    places = [*chance.sample(range(len(data)), 30), *chance.sample(range(-1500, 100), 120)]
    for place in places:
        flipped = bytearray(data)
        flipped[place] ^= 1 << chance.randrange(8)
        for damaged in (flipped, data[:place]):
            try:
                loaded = checkpoint.read(io.BytesIO(damaged))
            except InputError:
                refused += 1
            else:
                assert_same(loaded.policy, trained.policy)
                assert_same(loaded.learner, trained.learner)
    assert refused > len(places)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"policy/theta": np.array([{}], object)}, "damaged"),  # would need pickle
        ({"policy/theta": np.zeros((3, 1))}, "theta has shape"),
        ({"policy/features.sizes": np.array([9])}, "damaged"),
        ({"policy/theta": np.array([[np.nan]])}, "not finite"),
        ({"policy/features.members": np.zeros((0, 10**5), int)}, "members holds"),
        ({"learner/features.candidate_keys": np.zeros((1, 1), int)}, "candidate_keys holds"),
        ({"learner/counts": np.full(4, 2**63 - 1)}, "it counts"),
        ({"learner/state": np.full(16, 4)}, "uav1 zone is 4"),
        ({"world/state": np.full(16, -9)}, "uav1 zone is -9"),
        ({"world/counts": np.full(3, 81)}, "out of range"),
        ({"header": np.frombuffer(b"{}", np.uint8)}, "not an ifdd_ros checkpoint"),
    ],
)
def test_a_file_that_makes_no_sense_is_refused(policy_file, changes, cause):
    rewrite(policy_file, **changes)
    with pytest.raises(InputError, match=cause):
        Policy.load(policy_file)
        loaded = checkpoint.load(policy_file)
        Training(loaded.settings, loaded)


def test_a_later_format_is_named(policy_file):
    header = json.dumps({"format": checkpoint.FORMAT, "version": 99}).encode()
    rewrite(policy_file, header=np.frombuffer(header, np.uint8))
    with pytest.raises(InputError, match="format version 99"):
        checkpoint.load(policy_file)


def test_an_oversized_file_is_refused_unread(policy_file):
    with zipfile.ZipFile(policy_file, "a", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("policy/extra.npy", bytes(2**26))
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        checkpoint.load(policy_file)
    os.truncate(policy_file, checkpoint.MAX_BYTES + 1)  # sparse
    with pytest.raises(InputError, match="limit of 2048 MB"):
        checkpoint.load(policy_file)
    policy_file.unlink()


def test_an_override_can_restore_a_default():
    unguarded = checkpoint.Checkpoint(settings.load(preset="paper"), {}, {})
    guarded = checkpoint.amended(unguarded, ["mission.uavs=3", "Learner.guard=true"])
    assert checkpoint.continuing(guarded, settings.load()).learner.guard
    for change in ("learner.symmetry=true", "learner.rule=td"):
        with pytest.raises(InputError, match="cannot change"):
            checkpoint.amended(unguarded, [change])


def test_another_mission_is_refused_but_other_failure_rates_are_not(trained):
    checkpoint.require_mission(trained, settings.load(None, ["mission.motor_failure=0.2"]))
    with pytest.raises(InputError, match=r"mission\.uavs is 4, not 3"):
        checkpoint.require_mission(trained, settings.load(None, ["mission.uavs=3"]))
    with pytest.raises(InputError, match=r"learner\.sparsify"):
        checkpoint.continuing(trained, settings.load(None, ["learner.sparsify=true"]))


def test_a_failed_write_leaves_the_old_file(trained, policy_file, monkeypatch):
    def full(_):
        raise OSError(28, "No space left on device")

    before = policy_file.read_bytes()
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(InputError, match="No space left"):
        checkpoint.save(dataclasses.replace(trained, policy={}), policy_file)
    assert policy_file.read_bytes() == before
    assert list(policy_file.parent.iterdir()) == [policy_file]
