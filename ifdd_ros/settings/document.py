"""YAML text to nested dicts and lists of strings.

Scalars stay text, and the schema gives them their type: YAML's own guesses read `1e-6` as a
string, `off` as false and `007` as seven.
"""

import json
import math
import re
import shlex
from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar

import yaml

from ifdd_ros import files
from ifdd_ros.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
MAX_VALUES = 20_000  # with each alias counted as all that it stands for
MAX_CHARACTERS = 4096  # of one value
_YAML = "tag:yaml.org,2002:"
_TAGS = {_YAML + name for name in ("null", "merge", "str", "seq", "map")}
_NO_TEXT = re.compile("[\0\ud800-\udfff]")  # escapes can spell these, and no path can hold them
PLAN, WAYPOINTS = "a QGroundControl plan", "a Mission Planner waypoint file"
KML, KMZ, GEOJSON = "KML", "KMZ", "GeoJSON"
_OTHER_TOOLS = {
    PLAN: r'\s*\{.*"(fileType|groundStation)"\s*:',
    GEOJSON: r'\s*\{.*"type"\s*:\s*"(Feature|Geometry|(Multi)?(Point|LineString|Polygon))',
    WAYPOINTS: r"\s*QGC\s+WPL",
    KML: r"\s*(?=<).*<(\w+:)?(kml|Placemark)\b",
    KMZ: r"PK\x03\x04.*\.kml",
}


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [resolver for resolver in resolvers if resolver[0] in _TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }

    def __init__(self, text: str | bytes) -> None:
        super().__init__(text)
        self._depth, self._values = 0, 0.0
        self._sizes: dict[Any, float] = {}

    def compose_node(self, parent: Any, index: Any) -> Any:
        line, before = f"line {self.line + 1}", self._values
        is_alias = self.check_event(yaml.AliasEvent)
        self._depth += 1
        if self._depth > MAX_DEPTH:
            raise InputError(f"{line}: nested deeper than {MAX_DEPTH} levels")
        node: Any = super().compose_node(parent, index)
        self._depth -= 1
        self._values += self._sizes.get(node, math.inf) if is_alias else 1  # inf: within itself
        self._sizes[node] = self._values - before
        if self._values > MAX_VALUES:
            raise InputError(f"{line}: more than the limit of {MAX_VALUES:,} values")
        if node.tag not in _TAGS:
            raise InputError(f"{line}: remove the tag {node.tag.replace(_YAML, '!!')}")
        if isinstance(node, yaml.ScalarNode):
            if len(node.value) > MAX_CHARACTERS:
                raise InputError(f"{line}: longer than the limit of {MAX_CHARACTERS:,} characters")
            if _NO_TEXT.search(node.value):
                raise InputError(f"{line}: holds an escape that is no character")
        return node

    def compose_mapping_node(self, anchor: Any) -> yaml.MappingNode:
        node = super().compose_mapping_node(anchor)
        seen: set[Hashable] = set()
        for key, _ in node.value:
            line = key.start_mark.line + 1
            if not isinstance(key, yaml.ScalarNode):
                raise InputError(f"line {line}: a key must be a name")
            if key.value in seen:
                raise InputError(f"line {line}: {key.value} is given twice")
            seen.add(key.value)
        return node


def parse(text: str | bytes) -> Any:
    try:
        return yaml.load(text, _Loader)
    except yaml.MarkedYAMLError as error:
        line = f"line {error.problem_mark.line + 1}: " if error.problem_mark else ""
        hint = " (indent with spaces, not tabs)" if "'\\t'" in str(error.problem) else ""
        if error.problem_mark and "\xa0" in (error.problem_mark.buffer or ""):
            hint = " (the text holds a no-break space: retype it as a plain one)"
        raise InputError(f"{line}not valid YAML: {error.problem}{hint}") from error
    except InputError:
        raise
    except (yaml.YAMLError, ValueError, OverflowError) as error:  # the last two from escapes
        raise InputError(f"not YAML text in UTF-8: {str(error).splitlines()[0]}") from error


def text_of(data: bytes) -> str:
    return data.decode(json.detect_encoding(data), "replace")


def made_by_another_tool(data: bytes) -> str | None:
    """Which of the kinds that `init` reads a file is, by its content."""
    text = text_of(data)
    return next((kind for kind, start in _OTHER_TOOLS.items() if re.match(start, text, re.S)), None)


def read(path: str | Path) -> Any:
    try:
        with files.expanded(path).open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if kind := made_by_another_tool(data):
            raise InputError(
                f"this is {kind}, not a mission file: make one from it with "
                f"`ifdd-ros init {shlex.quote(str(path))} --out site.yaml`"
            )
        if len(data) > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES // 1024} kB")
        return parse(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
