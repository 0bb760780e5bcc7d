"""YAML text to nested dicts and lists of strings.

Scalars stay text, and the schema gives them their type: YAML's own guesses read `1e-6` as a
string, `off` as false and `007` as seven.
"""

from collections.abc import Hashable
from pathlib import Path
from typing import Any, ClassVar

import yaml

from ifdd_ros.errors import InputError

MAX_BYTES = 256 * 1024
MAX_DEPTH = 16
_KEPT_TAGS = ("tag:yaml.org,2002:null", "tag:yaml.org,2002:merge")


class _Loader(yaml.SafeLoader):
    yaml_implicit_resolvers: ClassVar[dict[Any, Any]] = {  # type: ignore[misc]
        first: [resolver for resolver in resolvers if resolver[0] in _KEPT_TAGS]
        for first, resolvers in yaml.SafeLoader.yaml_implicit_resolvers.items()
    }
    depth = 0

    def compose_node(self, parent: Any, index: Any) -> Any:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise InputError(f"line {self.line + 1}: nested deeper than {MAX_DEPTH} levels")
        node = super().compose_node(parent, index)
        self.depth -= 1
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

    def flatten_mapping(self, node: yaml.MappingNode) -> None:
        super().flatten_mapping(node)
        # Merges of merges would otherwise double in size at each level.
        node.value = list({key.value: (key, value) for key, value in node.value}.values())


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
    except (yaml.YAMLError, ValueError, LookupError, AttributeError, RecursionError) as error:
        # PyYAML lets plain Python errors out of explicit tags, such as `!!int x`.
        raise InputError(f"not YAML text in UTF-8: {str(error).splitlines()[0]}") from error


def read(path: str | Path) -> Any:
    try:
        with Path(path).expanduser().open("rb") as file:
            data = file.read(MAX_BYTES + 1)
        if len(data) > MAX_BYTES:
            raise InputError(f"larger than the limit of {MAX_BYTES // 1024} kB")
        return parse(data)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from error
