"""Nested dicts to frozen dataclasses, by their type hints."""

import dataclasses
import difflib
import functools
import math
import reprlib
import types
import typing
from collections.abc import Callable, Iterable, Mapping
from typing import Any, Literal, TypeVar

from ifdd_ros.errors import InputError

T = TypeVar("T")
MAX_ITEMS = 1024
_TRUTH = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_type_hints: Callable[[Any], dict[str, Any]] = functools.cache(typing.get_type_hints)


def limits(least: float, most: float) -> dict[str, tuple[float, float]]:
    """Field metadata: the closed range of a number, or of every number in a list."""
    return {"limits": (least, most)}


def canonical(name: object) -> str:
    """A key or choice as the schema spells it: letter case and hyphens do not matter."""
    return str(name).strip().lower().replace("-", "_")


def key_of(name: str) -> str:
    """A field's key in a file: one that Python reserves, such as `from`, has a `_` only in code."""
    return name.rstrip("_")


def nearest(name: object, known: Iterable[str]) -> str:
    """The end of an error message: the closest of the known names, or all of them."""
    names = list(known)
    close = difflib.get_close_matches(canonical(name), names, n=1)
    return f"did you mean {close[0]}?" if close else f"choose from {', '.join(names)}"


def build(kind: type[T], data: Any, path: str = "") -> T:
    """Fill the dataclass `kind` from `data`. Errors name the key by its whole path."""
    fields = {key_of(field.name): field for field in dataclasses.fields(typing.cast(Any, kind))}
    hints = _type_hints(kind)
    prefix = f"{path}." if path else ""
    values: dict[str, Any] = {}
    for key, value in _mapping(data, path or "the mission file").items():
        name = canonical(key)
        if name not in fields:
            raise InputError(f"{prefix}{key}: unknown key; {nearest(key, fields)}")
        if name in values:
            raise InputError(f"{prefix}{name} is given twice")
        bounds = fields[name].metadata.get("limits")
        values[name] = _convert(hints[fields[name].name], value, prefix + name, bounds)
    for name, field in fields.items():
        if name not in values and field.default is field.default_factory is dataclasses.MISSING:
            raise InputError(f"{prefix}{name}: missing")
    try:
        return kind(**{fields[name].name: value for name, value in values.items()})
    except InputError as error:
        raise InputError(f"{prefix}{error}") from None


def _convert(hint: Any, value: Any, path: str, bounds: tuple[float, float] | None) -> Any:
    origin, arguments = typing.get_origin(hint), typing.get_args(hint)
    if origin in (typing.Union, types.UnionType):
        (inner,) = (argument for argument in arguments if argument is not type(None))
        return None if value is None else _convert(inner, value, path, bounds)
    if dataclasses.is_dataclass(hint):
        if isinstance(value, list | tuple) and (key := getattr(hint, "SHORTHAND", None)):
            value = {key: value}
        return build(typing.cast(type, hint), value, path)
    if origin is dict:
        entries = _mapping(value, path).items()
        return {str(k): _convert(arguments[1], v, f"{path}.{k}", bounds) for k, v in entries}
    if origin is tuple:
        hints = _item_hints(arguments, value, path)
        return tuple(_convert(h, value[i], f"{path}[{i}]", bounds) for i, h in enumerate(hints))
    if value is None:
        raise InputError(f"{path}: has no value")
    if isinstance(value, Mapping | list | tuple):
        raise InputError(f"{path}: expected one value, not {reprlib.repr(value)}")
    if origin is Literal:
        return _choice({canonical(choice): choice for choice in arguments}, value, path)
    if hint is bool:
        return _choice(_TRUTH, value, path)
    return str(value) if hint is str else _number(hint, value, path, bounds)


def _mapping(value: Any, path: str) -> Mapping[Any, Any]:
    if value is None:
        return {}
    if not isinstance(value, Mapping):
        raise InputError(f"{path}: expected `key: value` entries, not {reprlib.repr(value)}")
    if len(value) > MAX_ITEMS:
        raise InputError(f"{path}: more than the limit of {MAX_ITEMS} entries")
    return value


def _item_hints(arguments: tuple[Any, ...], value: Any, path: str) -> tuple[Any, ...]:
    if not isinstance(value, list | tuple):
        raise InputError(f"{path}: expected a list, not {reprlib.repr(value)}")
    if len(value) > MAX_ITEMS:
        raise InputError(f"{path}: more than the limit of {MAX_ITEMS} items")
    if arguments[-1] is Ellipsis:
        return arguments[:1] * len(value)
    if len(value) != len(arguments):
        raise InputError(f"{path}: expected {len(arguments)} items, not {len(value)}")
    return arguments


def _choice(choices: Mapping[str, T], value: Any, path: str) -> T:
    if canonical(value) not in choices:
        raise InputError(f"{path}: {reprlib.repr(value)} is not valid; {nearest(value, choices)}")
    return choices[canonical(value)]


def _number(kind: type, value: Any, path: str, bounds: tuple[float, float] | None) -> float:
    text = str(value)
    try:
        number = float(text.lower().replace(".inf", "inf"))
    except ValueError:
        number = math.nan
    if math.isnan(number):
        hint = "; use a decimal point and no thousands separator" if "," in text else ""
        raise InputError(f"{path}: {reprlib.repr(value)} is not a number{hint}")
    if bounds and not bounds[0] <= number <= bounds[1]:
        raise InputError(f"{path}: {text} is outside {bounds[0]:.10g} to {bounds[1]:.10g}")
    if not bounds and math.isinf(number):
        raise InputError(f"{path}: {text} is not a finite number")
    if kind is int and not number.is_integer():
        raise InputError(f"{path}: {text} is not a whole number")
    return int(number) if kind is int else number
