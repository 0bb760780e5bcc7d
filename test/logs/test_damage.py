"""Logs that are cut, garbled or hostile: salvage what is there, name the loss, change nothing."""

import bz2
import random
import shutil
import sqlite3
import struct
import tracemalloc

import pytest
import zstandard
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from mcap.writer import CompressionType, Writer

import flight_logs
from ifdd_ros.errors import InputError
from ifdd_ros.logs.formats.mcap_file import MAGIC
from ifdd_ros.logs.reading import find_logs, messages

KINDS = list(flight_logs.SINGLE_FILES)
PLAIN = ("mcap", "sqlite3", "ros1", "tlog", "ulog", "dataflash")


def read(path):
    (log,) = find_logs(path)
    return log, [(time, channel.full_name, data) for time, channel, data in messages(log)]


@pytest.mark.parametrize("kind", KINDS)
def test_a_cut_keeps_what_came_before_it(kind, samples, tmp_path):
    data, whole = samples[kind].read_bytes(), read(samples[kind])[1]
    for size in random.Random(kind).sample(range(len(data)), 20):
        (tmp_path / "cut").write_bytes(data[:size])
        try:
            log, found = read(tmp_path / "cut")
        except InputError:
            assert size < 40
            continue
        assert set(found) <= set(whole)
        assert (tmp_path / "cut").read_bytes() == data[:size]
        # With no footer, a cut between two records cannot be told from the end.
        assert log.damage or (kind in ("tlog", "ulog", "dataflash", "csv") and found)
        if kind in PLAIN:
            page = 4096 if kind == "sqlite3" else 1
            end = size // page * page - 20
            before = [m for m in whole[::7] if 0 <= data.rfind(m[2]) <= end - len(m[2])]
            assert set(before) <= set(found)


@pytest.mark.parametrize("kind", ["mcap", "sqlite3", "ros1", "tlog", "ulog", "dataflash"])
def test_reading_goes_on_after_a_hole(kind, samples, tmp_path):
    source = chunked(tmp_path / "chunks", samples["mcap"]) if kind == "mcap" else samples[kind]
    data, whole = bytearray(source.read_bytes()), read(source)[1]
    middle = len(data) // 2 // 4096 * 4096
    data[middle : middle + 600] = bytes(600)
    (tmp_path / "holed").write_bytes(data)
    log, found = read(tmp_path / "holed")
    assert log.damage
    assert found[-1] == whole[-1]
    assert 0.85 * len(whole) < len(found) < len(whole)


def chunked(path, source, compression=CompressionType.ZSTD):
    """Small chunks, with the only declaration of the topic in the first."""
    with path.open("wb") as stream:
        writer = Writer(stream, chunk_size=4000, compression=compression)
        writer.start()
        channel = writer.register_channel("/a", "cdr", writer.register_schema("a/msg/A", "", b""))
        for time, _, data in read(source)[1]:
            writer.add_message(channel, time, data, time)
        writer.finish()
    return path


def test_a_flipped_bit_costs_its_chunk_and_the_summary_gives_back_the_topic(samples, tmp_path):
    path = chunked(tmp_path / "bag", samples["mcap"], CompressionType.NONE)
    data, whole = bytearray(path.read_bytes()), read(path)[1]
    data[1000] ^= 1
    path.write_bytes(data)
    log, found = read(path)
    assert found == whole[-len(found) :]
    assert 0 < len(whole) - len(found) < 50
    assert "checksum" in log.damage[0]


def test_a_deep_sqlite_tree_cut_before_its_inner_pages(tmp_path):
    rows = [(index, bytes([index % 256]) * (30, 700, 2500)[index % 3]) for index in range(3000)]
    with sqlite3.connect(tmp_path / "big.db3") as database:
        database.execute("PRAGMA page_size = 1024")
        database.execute(
            "CREATE TABLE topics(id INTEGER PRIMARY KEY, name, type, serialization_format)"
        )
        database.execute("CREATE TABLE messages(id INTEGER PRIMARY KEY, topic_id, timestamp, data)")
        database.execute("INSERT INTO topics VALUES (1, '/a', 'a/msg/A', 'cdr')")
        database.executemany("INSERT INTO messages VALUES (NULL, 1, ?, ?)", rows)
    database.close()
    data = (tmp_path / "big.db3").read_bytes()
    (tmp_path / "cut.db3").write_bytes(data[: len(data) // 30])
    found = [(time, payload) for time, _, payload in read(tmp_path / "cut.db3")[1]]
    assert len(found) > 90
    assert found == rows[: len(found)]


def test_a_write_ahead_log_is_applied_to_a_copy(samples, tmp_path):
    live, left = tmp_path / "live", tmp_path / "left"
    live.mkdir()
    database = sqlite3.connect(shutil.copy(samples["sqlite3"], live / "bag_0.db3"))
    database.execute("PRAGMA journal_mode = WAL")
    database.execute("INSERT INTO messages VALUES (NULL, 1, 5, x'00')")
    database.commit()
    shutil.copytree(live, left)  # As a power cut leaves it.
    database.close()
    before = {file: file.read_bytes() for file in left.iterdir()}
    assert len(read(left / "bag_0.db3")[1]) == len(read(samples["sqlite3"])[1]) + 1
    assert {file: file.read_bytes() for file in left.iterdir()} == before


def test_a_missing_split_is_named(cli, public_logs, tmp_path):
    shutil.copytree(
        public_logs / "rosbag2/mcap/wbag", tmp_path / "wbag", ignore=lambda *_: ["wbag_2.mcap"]
    )
    found = cli("inspect", tmp_path / "wbag")
    assert found["damaged"]
    assert "wbag_2.mcap is missing" in found["damage"][0]
    assert f"{6074 - found['messages']:,} of the 6,074" in found["damage"][1]


def test_a_chunk_that_unpacks_to_far_more_than_it_says_stays_small(tmp_path):
    bomb = zstandard.compress(bytes(200_000_000), 1)
    body = struct.pack("<16xQII4sQ", 1000, 0, 4, b"zstd", len(bomb)) + bomb
    (tmp_path / "bomb").write_bytes(MAGIC + struct.pack("<BQ", 6, len(body)) + body + bytes(9))
    tracemalloc.start()
    log, found = read(tmp_path / "bomb")
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert not found
    assert "checksum" in log.damage[0]
    assert peak < 20_000_000


@pytest.mark.parametrize("kind", ["mcap", "ros1"])
def test_bomb_after_bomb_is_given_up(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("ifdd_ros.logs.formats.salvage.FALSE_STARTS", 1000)
    if kind == "mcap":
        bomb = zstandard.compress(bytes(10**6))
        body = struct.pack("<16xQII4sQ", 10**6, 0, 4, b"zstd", len(bomb)) + bomb
        start, chunk = MAGIC, struct.pack("<BQ", 6, len(body)) + body
    else:
        fields = b"op=\5", b"compression=bz2", b"size=" + struct.pack("<I", 10**6)
        header = b"".join(struct.pack("<I", len(field)) + field for field in fields)
        parts = header, bz2.compress(bytes(10**6))
        start, chunk = b"#ROSBAG V2.0\n", b"".join(struct.pack("<I", len(p)) + p for p in parts)
    (tmp_path / "bombs").write_bytes(start + chunk * 100)
    assert f"further: {99 * len(chunk):,} bytes lost" in read(tmp_path / "bombs")[0].damage[1]


def test_what_follows_the_end_of_an_mcap_file_is_reported(samples, tmp_path):
    (tmp_path / "joined").write_bytes(samples["mcap"].read_bytes() * 2)
    assert "more follows its end" in read(tmp_path / "joined")[0].damage[0]


def test_a_definition_with_a_huge_array_is_refused(cli, config, tmp_path):
    with (tmp_path / "bag").open("wb") as stream:
        writer = Writer(stream)
        writer.start()
        schema = writer.register_schema("a/msg/A", "ros2msg", b"string[99999999] names")
        writer.add_message(writer.register_channel("/uav1/pose", "cdr", schema), 1, b"\0\1", 1)
        writer.finish()
    assert "fixed arrays" in cli("inspect", tmp_path / "bag", "--config", config, code=2)


def test_endless_false_starts_are_given_up(samples, tmp_path, monkeypatch):
    monkeypatch.setattr("ifdd_ros.logs.formats.salvage.FALSE_STARTS", 1000)
    (tmp_path / "noise").write_bytes(samples["dataflash"].read_bytes() + b"\xa3\x95" * 10**6)
    log, found = read(tmp_path / "noise")
    assert len(found) == len(read(samples["dataflash"])[1])
    assert "too damaged" in log.damage[0]


EDITS = st.lists(
    st.tuples(st.floats(0, 1), st.integers(0, 12), st.binary(max_size=8) | st.just(b"\xff" * 8)),
    min_size=1,
    max_size=6,
)


@pytest.mark.parametrize("kind", [*PLAIN, "csv"])
@settings(
    max_examples=20,
    deadline=None,
    derandomize=True,
    suppress_health_check=list(HealthCheck),
)
@given(edits=EDITS, in_place=st.booleans())
def test_fuzzed_logs_give_a_result_or_one_line(kind, samples, cli, config, edits, in_place):
    data = bytearray(samples[kind].read_bytes())
    for place, removed, added in edits:
        at = int(place**3 * len(data))  # Mostly early, among the declarations.
        data[at : at + (len(added) if in_place else removed)] = added
    path = config.with_name("fuzzed")
    path.write_bytes(data)
    for words in ((), ("--config", config)):
        found = cli("inspect", path, *words, code=None)
        assert isinstance(found, str) or found["messages"] or found["damaged"]
