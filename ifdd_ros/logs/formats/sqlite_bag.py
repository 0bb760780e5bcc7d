"""rosbag2's sqlite3 storage, opened so that the file and its folder never change.

rosbags cannot serve: it refuses a bag at its first fault, and leaves a journal unapplied.
"""

from __future__ import annotations

import shutil
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any, BinaryIO

from ifdd_ros.logs.formats.ros_types import ros_channel
from ifdd_ros.logs.formats.salvage import CUT_SHORT, MAX_RECORD
from ifdd_ros.logs.formats.sqlite_pages import Pages
from ifdd_ros.logs.log import Channel, Log, Messages

_ERRORS = (sqlite3.Error, UnicodeDecodeError)  # A damaged schema garbles the error's own text.


def read(log: Log, stream: BinaryIO) -> Messages:
    pages = Pages(stream)
    with ExitStack() as stack:
        database, whole = _open(Path(stream.name), stack)
        if pages.missing and not whole:
            log.lose(CUT_SHORT, pages.missing)
        try:
            channels = _channels(log, database)
        except _ERRORS:
            log.lose("its table of topics is lost, or it is not a ROS 2 bag")
            return
        for _, topic, time, data in _rows(log, database, pages, whole or not pages.missing):
            if topic in channels and type(time) is int and type(data) is bytes:
                yield time, channels[topic], data
            else:
                log.lose("messages that are damaged, oversized or of no declared topic")


def _open(path: Path, stack: ExitStack) -> tuple[sqlite3.Connection, bool]:
    """The database, and whether a journal beside it had to complete it."""
    journals = [path.with_name(path.name + suffix) for suffix in ("-wal", "-journal")]
    journals = [journal for journal in journals if journal.is_file() and journal.stat().st_size]
    uri = f"{path.resolve().as_uri()}?immutable=1"
    if journals:  # Left by a power cut, with the last messages. Applying one writes, so copy.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        for file in (path, *journals):
            shutil.copyfile(file, folder / file.name)
        uri = (folder / path.name).as_uri()
    database = stack.enter_context(closing(sqlite3.connect(uri, uri=True)))
    database.text_factory = lambda text: text.decode(errors="replace")
    return database, bool(journals)


def _channels(log: Log, database: sqlite3.Connection) -> dict[int, Channel]:
    database.execute("PRAGMA writable_schema=ON")  # Reads on, though the file is too short.
    views = database.execute("SELECT 1 FROM sqlite_master WHERE type = 'view'").fetchone()
    if views:  # No bag has one, and a view can compute for ever.
        raise sqlite3.DatabaseError
    definitions: dict[str, bytes] = {}
    with suppress(*_ERRORS):  # Humble has no such table.
        query = "SELECT topic_type, encoded_message_definition FROM message_definitions"
        definitions.update((name, str(text).encode()) for name, text in database.execute(query))
    channels = {}
    for number, *texts in database.execute(
        "SELECT id, name, type, serialization_format FROM topics"
    ):
        name, type_name, encoding = map(str, texts)
        definition = definitions.get(type_name, b"")
        channels[number] = ros_channel(log, name, type_name, definition, encoding)
    return channels


def _rows(log: Log, database: sqlite3.Connection, pages: Pages, whole: bool) -> Iterator[Any]:
    row = (0,)
    if whole:
        try:
            for row in database.execute(
                "SELECT id, topic_id, timestamp,"
                f" CASE WHEN length(data) <= {MAX_RECORD} THEN data END FROM messages ORDER BY id"
            ):
                yield row
            return
        except _ERRORS:
            log.lose("damaged pages; the messages on the others were recovered")
    done = row[0] if isinstance(row[0], int) else 0
    yield from (found for found in pages.messages() if found[0] > done)
