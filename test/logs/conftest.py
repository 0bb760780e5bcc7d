import json
from pathlib import Path

import pytest

import flight_logs
from ifdd_ros.cli.main import main


@pytest.fixture(scope="session")
def samples(tmp_path_factory):
    """One flight as a single file of each format, under a name that tells nothing."""
    folder = tmp_path_factory.mktemp("samples")
    return {kind: write(folder / kind) for kind, write in flight_logs.SINGLE_FILES.items()}


@pytest.fixture
def config(tmp_path):
    path = tmp_path / "site.yaml"
    path.write_text(flight_logs.MISSION_FILE)
    return path


@pytest.fixture
def public_logs():
    folder = Path(__file__).resolve().parents[3] / "shared" / "logs"
    if not folder.is_dir():
        pytest.skip("the public logs are not beside this checkout")
    return folder


@pytest.fixture
def cli(capsys):
    """Runs a command. Gives its JSON object, or its one line of error."""

    def run(*words, code=0):
        capsys.readouterr()
        status = main([*map(str, words), "--json"])
        out, error = capsys.readouterr()
        assert code is None or status == code, error
        assert status == 0 or (status == 2 and len(error.splitlines()) == 1)
        return error if status else json.loads(out)

    return run
