from pathlib import Path

import pytest

import flight_logs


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
