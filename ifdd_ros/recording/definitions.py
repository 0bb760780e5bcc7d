"""Writes the definition of a generated ROS message class, as bags store it."""

from __future__ import annotations

import re
from importlib import import_module
from typing import Any

_FROM_IDL = {"boolean": "bool", "octet": "byte", "float": "float32", "double": "float64"}
_FIELD = re.compile(r"(sequence<)?([\w/]+)(?:<(\d+)>)?(?:, (\d+))?>?(\[\d+\])?")


def type_name_of(message_class: Any) -> str:
    return f"{message_class.__module__.partition('.')[0]}/msg/{message_class.__name__}"


def definition_of(message_class: Any) -> str:
    """The class's fields in .msg syntax, followed by those of every type that it uses."""
    used: list[str] = []
    sections = [_fields(message_class, used)]
    for name in used:  # Grows as nested types are met.
        package, _, short = name.partition("/")
        nested = getattr(import_module(f"{package}.msg"), short)
        sections.append(f"{'=' * 80}\nMSG: {name}\n{_fields(nested, used)}")
    return "".join(sections)


def _fields(message_class: Any, used: list[str]) -> str:
    lines = []
    for name, idl in message_class.get_fields_and_field_types().items():
        match = _FIELD.fullmatch(idl)
        assert match, idl
        sequence, base, longest, most, fixed = match.groups()
        if "/" in base and base not in used:
            used.append(base)
        array = (f"[<={most}]" if most else "[]") if sequence else fixed or ""
        bound = f"<={longest}" if longest else ""
        lines.append(f"{_FROM_IDL.get(base, base)}{bound}{array} {name}\n")
    return "".join(lines)
