import pytest

pytest.importorskip("pymavlink")


@pytest.fixture
def field(tmp_path, monkeypatch):
    """Makes a `Field`, and closes it."""
    from mavlink.field import Field

    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    made = []

    def make(firmwares, station, site=None, **changes):
        firmwares = (firmwares.split() * 3)[:3] if isinstance(firmwares, str) else firmwares
        made.append(Field(tmp_path, firmwares, station, changes, site))
        return made[-1]

    yield make
    for one in made:
        one.close()
