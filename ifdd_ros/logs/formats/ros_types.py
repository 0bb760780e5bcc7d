"""Decodes ROS messages by the log's own definitions, the user's .msg files or the standard set."""

from __future__ import annotations

import json
from functools import lru_cache, partial
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from ifdd_ros.errors import InputError, require
from ifdd_ros.logs.cdr import Decode, quickened
from ifdd_ros.logs.formats.salvage import ZSTD_MAGIC, inflate
from ifdd_ros.logs.log import MAX_PAYLOAD, Channel, Log, Undecodable

MAX_DEFINITION = 200_000
MAX_SEQUENCE = 100_000  # No telemetry holds more, and a damaged length must not exhaust memory.
MAX_FIXED = 10_000  # Items in the fixed arrays of a definition: rosbags writes code for each.
_SECTION = "=" * 80 + "\n"


def ros_channel(log: Log, topic: str, type_name: str, definition: bytes, encoding: str) -> Channel:
    """Its type is named as in ROS 2, whatever wrote it."""
    name = type_name.replace("/", "/msg/") if type_name.count("/") == 1 else type_name
    return log.channel(topic, name, _Decoder(log, name, definition, encoding))


class _Decoder:
    """Parses its definition on first use: an old type that nobody maps never gets in the way."""

    def __init__(self, log: Log, name: str, definition: bytes, encoding: str) -> None:
        self._log, self._name, self._definition, self._encoding = log, name, definition, encoding
        self._deserialize: Decode | None = None

    def __call__(self, payload: bytes) -> Any:
        if self._deserialize is None:
            self._deserialize = self._deserializer()
        if payload.startswith(ZSTD_MAGIC):  # A bag that compresses each message.
            payload = inflate("zstd", payload, MAX_PAYLOAD)
        try:
            return self._deserialize(payload)
        except Exception as error:  # Generated code fails in many ways on bytes that do not fit.
            raise Undecodable(f"it does not fit the definition of {self._name}") from error

    def _deserializer(self) -> Decode:
        if self._encoding == "json":
            return partial(json.loads, object_hook=lambda fields: SimpleNamespace(**fields))
        if self._encoding not in ("cdr", "ros1"):
            raise InputError(f"{self._log.path}: cannot decode {self._encoding!r} messages")
        try:
            store = _store(self._name, self._definition, self._log.definitions)
        except InputError as error:
            raise InputError(f"{self._log.path}: {error}") from None
        if self._encoding == "ros1":
            return partial(store.deserialize_ros1, typename=self._name)
        fields = (name for name, _ in store.fielddefs[self._name][1])
        return quickened(partial(store.deserialize_cdr, typename=self._name), self._name, fields)


@lru_cache(maxsize=64)
def _store(name: str, definition: bytes, folders: tuple[Path, ...]) -> Any:
    typesys = require("rosbags.typesys", extra="logs")
    store = typesys.get_typestore(typesys.Stores.EMPTY)
    store.max_sequence_length = MAX_SEQUENCE
    types = _parse(name, definition, "the log") if definition.strip() else {}
    needed = [name]
    for wanted in needed:  # Grows as nested types are met.
        if wanted not in types:
            types[wanted] = _look_up(wanted, folders)
        needed += sorted(set(_names_in(types[wanted][1])) - set(needed))
    fields = (field for wanted in needed for _, field in types[wanted][1])
    if sum(details[1] for kind, details in fields if kind.name == "ARRAY") > MAX_FIXED:
        raise InputError(f"the definition of {name} has over {MAX_FIXED:,} items in fixed arrays")
    try:
        store.register({wanted: types[wanted] for wanted in needed})
        store.get_msgdef(name)
    except Exception as error:
        raise InputError(f"the definition of {name} is unusable") from error
    return store


def _names_in(fields: Any) -> list[str]:
    """The message types that a parsed definition's fields use."""
    if isinstance(fields, str):
        return [fields] if "/" in fields else []
    nested = fields if isinstance(fields, list | tuple) else ()
    return [name for part in nested for name in _names_in(part)]


def _look_up(name: str, folders: tuple[Path, ...]) -> Any:
    typesys = require("rosbags.typesys", extra="logs")
    package, short = name.partition("/")[0], name.rpartition("/")[2]
    files = [file for folder in folders for file in folder.rglob("*.msg") if file.stem == short]
    # Only bags from Humble and before lack definitions.
    standard = typesys.get_typestore(typesys.Stores.ROS2_HUMBLE).fielddefs
    own = [file for file in files if package in file.resolve().parts]
    if not own and name in standard:
        return standard[name]
    choices = {file.read_bytes(): file for file in own or files}
    if len(choices) > 1:
        paths = " and ".join(sorted(map(str, choices.values()))[:2])
        raise InputError(f"{paths} define {name} differently: give --msgs the folder of one")
    for text, file in choices.items():
        return _parse(name, text, str(file))[name]
    raise InputError(f"no definition of {name}: pass --msgs with the folder that holds {short}.msg")


def _parse(name: str, definition: bytes, origin: str) -> dict[str, Any]:
    typesys = require("rosbags.typesys", extra="logs")
    if len(definition) > MAX_DEFINITION:
        raise InputError(f"the definition of {name} in {origin} is over {MAX_DEFINITION:,} bytes")
    text = definition.decode("utf-8-sig", "replace").replace("\r\n", "\n")
    try:
        if not text.startswith(f"{_SECTION}IDL: "):
            return dict(typesys.get_types_from_msg(text, name))
        sections = (section.partition("\n")[2] for section in text.split(_SECTION)[1:])
        return {k: v for idl in sections for k, v in typesys.get_types_from_idl(idl).items()}
    except Exception as error:
        raise InputError(f"the definition of {name} in {origin} does not parse") from error
