import json

import pytest

from ifdd_ros.cli.main import main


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
