"""Replay for a watch: a recording call by call, and anybody's logs of the same day."""

import itertools
import json
import math
import shutil
import struct
from types import SimpleNamespace

import numpy as np
import pytest
import yaml
from pymavlink.dialects.v20 import ardupilotmega as mavlink

import flight_logs
import recordings
from fault_missions import Rig
from ifdd_ros import settings
from ifdd_ros.policy import checkpoint
from ifdd_ros.policy.watch_policy import same_watch
from ifdd_ros.policy.watch_training import train

PADS = [0, 0, 0], [0, 12, 0]


def site(endurance=7, cruise=10, turnaround=1):
    aircraft = [
        {"name": f"uav{i + 1}", "pad": {"position": pad}, "max_airspeed": 12}
        | {"endurance_minutes": endurance, "cruise_speed": cruise}
        for i, pad in enumerate(PADS)
    ]
    aircraft[0]["pad"] |= {"latitude": 47.0, "longitude": 8.0}
    return {
        "mission": {"name": "watch", "hours": 1, "hours_between_failures": 1e6, "pack_spread": 0},
        "learner": {"steps": 1000},
        "posts": {"gate": {"position": [400, 0, 30]}},
        "ground": {"turnaround_minutes": turnaround},
        "aircraft": aircraft,
    }


@pytest.fixture(scope="module")
def day(tmp_path_factory):
    """In 4 m/s of wind from the east. The mission file at `wrong` has every number wrong."""
    folder, readings = tmp_path_factory.mktemp("day"), []
    flown = site() | {"wind": {"speed": 4, "from": 90}, "simulation": {"enabled": True}}
    rig, start = Rig(settings.from_dict(flown)), train(settings.from_dict(flown))

    def look(_):
        for index, craft in enumerate(rig.world.fleet):
            (east, north, up), charge = craft.body.position, craft.pack.charge
            reading = flight_logs.Reading(
                rig.world.time, index, east, charge, True, True, north, up
            )
            readings.append((reading, craft.autopilot.armed))

    rig.watchers.append(look)
    with recordings.Recording(folder / "bag", rig, start, readings=False) as recording:
        rig.fly(1000)
        journal = rig.fleet.mission.decider
        journal.adopt(start, "start.npz")
        assert rig.fleet.order("post", "gate", position=[405, 0, 30]).accepted
        journal.dispatcher.forecast(3600)  # As the console asks for, at any time.
        rig.fly(500)
        assert recording.learner.rollback()
        rig.fly(100)
        live = recording.learner.checkpoint()
    (folder / "wrong.yaml").write_text(yaml.safe_dump(site(9, 8, 3)))
    return SimpleNamespace(
        bag=folder / "bag",
        wrong=folder / "wrong.yaml",
        live=live,
        truth=rig.world.truth,
        readings=[reading for reading, _ in readings],
        armed=readings,
    )


def test_a_recording_replays_bit_for_bit(cli, day, tmp_path):
    found = cli("replay", day.bag, "--out", tmp_path / "out.npz")
    assert found["exact"] and found["repeated"][0]["calls"] > 1000
    saved, start = checkpoint.load(tmp_path / "out.npz"), checkpoint.load(day.bag / "start.npz")
    assert all(np.array_equal(saved.learner[key], day.live.learner[key]) for key in saved.learner)
    assert not np.array_equal(saved.learner["theta"], start.learner["theta"])
    assert found["would_have"]["coverage"] == pytest.approx(day.truth.coverage.share, abs=0.06)


@pytest.mark.parametrize(
    ("change", "trouble"),
    [
        ({"n": -1}, "the next is not in the recording"),
        ({"args": [0]}, "the next is damaged"),
        ({"plan": [["gate", 1.0, ""]] * 2}, "the next gives another plan"),
        ({"call": "adopt", "args": ["../x.npz"]}, "the next needs ../x.npz"),
    ],
)
def test_a_recording_that_does_not_replay_says_where(day, tmp_path, change, trouble):
    from ifdd_ros.experiments.replay_watch import repeat
    from ifdd_ros.logs.mission import read_mission
    from ifdd_ros.logs.reading import find_logs, messages, recorded_settings

    (log,) = find_logs(day.bag)
    texts = (c.decode(data).data for _, c, data in messages(log) if c.name.endswith("journal"))
    entries = [json.loads(text) | {"time": i} for i, text in enumerate(itertools.islice(texts, 20))]
    entries[10] |= change
    bag = recordings.write(tmp_path / "bag", recorded_settings(log), entries, "journal")
    shutil.copy(day.bag / "start.npz", bag)
    with read_mission(logs := find_logs(bag), recorded_settings(log)) as mission:
        found = repeat(mission, logs[0])
    assert found.calls == 10 and found.trouble.startswith(trouble) and not found.checkpoint


def own_logs(day, folder, write):
    """A file for each time that an aircraft was armed, with a clock that starts afresh."""
    for uav, pad in enumerate(PADS):
        own = (pair for pair in day.armed if pair[0].uav == uav)
        for number, (armed, pairs) in enumerate(itertools.groupby(own, lambda pair: pair[1])):
            flight = [reading for reading, _ in pairs]
            if write is flight_logs.write_ulog:  # It counts from where it was switched on.
                flight = [r._replace(north=r.north - pad[1]) for r in flight]
            if armed:
                write(folder / f"uav{uav + 1}_{number}.log", flight, boot=flight[0].time - 30)
    return folder


WRITERS = {
    "csv": lambda day, folder: flight_logs.write_csv(folder / "log", day.readings, heights=True),
    "bag": lambda day, folder: flight_logs.write_bag(folder / "bag", day.readings),
    "tlog": lambda day, folder: flight_logs.write_tlog(folder / "log", day.readings),
    "ulog": lambda day, folder: own_logs(day, folder, flight_logs.write_ulog),
    "dataflash": lambda day, folder: own_logs(day, folder, flight_logs.write_dataflash),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_anybodys_logs_measure_the_kit_and_correct_the_file(cli, day, tmp_path, kind):
    logs, out = WRITERS[kind](day, tmp_path), tmp_path / "out.npz"
    found = cli("replay", logs, "--config", day.wrong, "--out", out)
    assert found["coverage"] == pytest.approx(day.truth.coverage.share, abs=0.005)
    assert len(found["sorties"]) == day.truth.sorties and not found["outages"]
    mended = settings.load(day.wrong, found["edits"])
    for able in mended.performances():
        assert (able.endurance, able.cruise) == pytest.approx((420, 10), rel=0.05)
    assert math.dist(mended.wind.velocity, (-4, 0)) < 0.7
    # An aircraft's own logs show a swap only as the time until it is next armed.
    assert 0.9 < mended.ground.turnaround_minutes < (2.5 if logs == tmp_path else 1.2)
    assert same_watch(checkpoint.load(out).settings, mended)
    assert found["would_have"]["watch_seconds"] == pytest.approx(found["watched_seconds"])


def test_an_autopilots_own_wind_is_preferred(cli, day, tmp_path):
    log, link = WRITERS["tlog"](day, tmp_path), mavlink.MAVLink(None, 1, 1)
    time = struct.pack(">Q", round((flight_logs.START + day.readings[-1].time) * 1e6))
    log.write_bytes(log.read_bytes() + time + link.wind_encode(-135, 6, 0).pack(link))
    edits = cli("replay", log, "--config", day.wrong)["edits"]
    assert {"wind.speed=6", "wind.from=225"} <= set(edits)


def test_logs_with_no_sortie_are_refused(cli, day, tmp_path):
    standing = [r._replace(east=0, north=PADS[r.uav][1], up=0) for r in day.readings[:100]]
    words = "replay", flight_logs.write_csv(tmp_path / "log", standing), "--config", day.wrong
    assert "no sortie in the logs" in cli(*words, code=2)
    assert "--batch is for PST" in cli(*words, "--batch", code=2)


def test_a_step_of_a_recording_is_explained_as_it_was_said(cli, day):
    told = cli("explain", day.bag, "--step", 0)
    assert told["choices"] and "for gate" in told["summary"]
    assert told["choices"][0]["words"] in told["recorded"]["why"]
    assert "ends with step" in cli("explain", day.bag, "--step", 99999, code=2)
