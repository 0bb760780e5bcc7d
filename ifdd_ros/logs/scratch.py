"""Room to sort more than memory holds."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager

from ifdd_ros.errors import InputError


@contextmanager
def scratch_database() -> Iterator[sqlite3.Connection]:
    """In a temporary file, with a few MB of cache."""
    try:
        with closing(sqlite3.connect("")) as database:
            yield database
    except sqlite3.OperationalError as error:
        raise InputError(f"temporary files: {error}; set TMPDIR to a folder with room") from None
