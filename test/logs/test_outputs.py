"""The files that `inspect`, `replay` and `report` write: none is ever lost, or half written."""

import resource
import shutil
import subprocess
import sys

import pytest

import flight_logs

OPTIONS = {"inspect": "--csv", "replay": "--out", "report": "--out"}


@pytest.mark.parametrize("command", OPTIONS)
def test_a_log_that_is_not_an_input_is_never_overwritten(command, cli, config, samples, tmp_path):
    other = shutil.copy(samples["csv"], tmp_path / "other.csv")
    words = command, OPTIONS[command], other, samples["mcap"], "--config", config
    assert "never overwritten" in cli(*words, code=2)
    assert other.read_bytes() == samples["csv"].read_bytes()


@pytest.mark.parametrize("command", OPTIONS)
def test_a_place_that_cannot_be_written_is_refused_before_any_reading(command, cli, config):
    words = command, config, "--config", config, OPTIONS[command], config / "out"
    assert "cannot be written" in cli(*words, code=2)


def with_little_disk(*words):
    """A limit on the size of files stands in for a full disk."""

    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200, 200))

    command = [sys.executable, "-B", "-m", "ifdd_ros", *map(str, words)]
    done = subprocess.run(command, capture_output=True, text=True, preexec_fn=limit)
    assert (done.returncode, len(done.stderr.splitlines())) == (2, 1), done.stderr
    return done.stderr


def test_a_full_disk_leaves_the_earlier_file(cli, config, samples, tmp_path):
    words = "inspect", samples["csv"], "--config", config, "--csv", tmp_path / "timeline.csv"
    cli(*words)
    cli(*words)  # It replaces its own.
    before = {file: file.read_bytes() for file in tmp_path.iterdir()}
    assert "cannot be written" in with_little_disk(*words)
    assert {file: file.read_bytes() for file in tmp_path.iterdir()} == before


def test_no_room_to_sort_is_named(tmp_path):
    log = flight_logs.write_csv(tmp_path / "log", flight_logs.readings(per_step=2000))
    assert "set TMPDIR" in with_little_disk("inspect", log)
