"""How compiled code sees our NamedTuples and their arrays.

Numba passes a tuple by value, and a learner holds some sixty arrays: copying their headers from
call to call would be most of the code, and most of the time that compiling takes. So a NamedTuple
that comes from Python is unpacked once, and kernels share a pointer to it.
"""

import functools
import hashlib
import itertools
import operator
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.core import cgutils

_WORD = ir.IntType(64)


class Reference(types.Type):  # type: ignore[misc]
    """A NamedTuple, of which kernels may read fields and call methods."""

    def __init__(self, target: Any) -> None:
        self.owner = target.instance_class
        self.fields = dict(zip(target.fields, map(borrowed, target.types), strict=True))
        digest = hashlib.sha256(repr((self.owner, self.fields)).encode()).hexdigest()
        super().__init__(f"{self.owner.__name__}_{digest[:12]}")


class Borrowed(types.Array):  # type: ignore[misc]
    """A contiguous array whose indexing costs one comparison. In all else it is Numba's own."""


def borrowed(kind: Any) -> Any:
    """The type by which kernels know a value of this type that came from Python."""
    if isinstance(kind, types.BaseNamedTuple):
        return Reference(kind)
    if isinstance(kind, types.Array) and kind.layout == "C" and kind.ndim:
        return Borrowed(kind.dtype, kind.ndim, "C", not kind.mutable, f"borrowed {kind}")
    return kind


extending.register_model(Reference)(extending.models.OpaqueModel)
extending.register_model(Borrowed)(extending.models.ArrayModel)


@functools.cache
def _offsets(context: Any, kind: Any) -> list[int]:
    """Where each field starts, in bytes, and where the last one ends."""
    if not isinstance(kind, Reference):
        return [0, -(-context.get_abi_sizeof(context.get_value_type(kind)) // 8) * 8]
    sizes = (_offsets(context, field)[-1] for field in kind.fields.values())
    return list(itertools.accumulate(sizes, initial=0))


def _place(context: Any, builder: Any, kind: Reference, pointer: Any, name: str) -> Any:
    offset = _offsets(context, kind)[list(kind.fields).index(name)]
    place, field = builder.gep(pointer, [_WORD(offset)], inbounds=True), kind.fields[name]
    if isinstance(field, Reference):
        return place
    return builder.bitcast(place, context.get_value_type(field).as_pointer())


@extending.unbox(Reference)  # type: ignore[untyped-decorator]
def _unbox(kind: Reference, value: Any, c: Any) -> Any:
    words = cgutils.alloca_once(c.builder, _WORD, _offsets(c.context, kind)[-1] // 8)
    pointer = c.builder.bitcast(words, cgutils.voidptr_t)
    return extending.NativeValue(pointer, _unpack(kind, value, pointer, c))


def _unpack(kind: Any, value: Any, target: Any, c: Any) -> Any:
    """Straight into its place, and say whether that failed."""
    if isinstance(kind, Reference):
        failed = cgutils.false_bit
        for number, (name, field) in enumerate(kind.fields.items()):
            item = c.pyapi.tuple_getitem(value, number)
            place = _place(c.context, c.builder, kind, target, name)
            failed = c.builder.or_(failed, _unpack(field, item, place, c))
        return failed
    if isinstance(kind, types.Array):
        status = c.pyapi.numba_array_adaptor(value, c.builder.bitcast(target, cgutils.voidptr_t))
        return cgutils.is_not_null(c.builder, status)
    native = c.unbox(kind, value)
    c.builder.store(native.value, target)
    return native.is_error


@extending.lower_getattr_generic(Reference)  # type: ignore[untyped-decorator]
def _field(context: Any, builder: Any, kind: Reference, pointer: Any, name: str) -> Any:
    place = _place(context, builder, kind, pointer, name)
    if isinstance(kind.fields[name], Reference):
        return place
    value = builder.load(place)
    value.set_metadata("invariant.load", builder.module.add_metadata([]))  # a tuple's, so fixed
    return value


def _entry(context: Any, builder: Any, signature: Any, array: Any, index: Any) -> Any:
    """A pointer to the entry, or None if the index is not one whole number a dimension."""
    kind, by = signature.args[:2]
    kinds = list(by) if isinstance(by, types.BaseTuple) else [by]
    if len(kinds) != kind.ndim or not all(isinstance(one, types.Integer) for one in kinds):
        return None
    at, offset = context.data_model_manager[kind].get_field_position, None
    for axis, one in enumerate(kinds):
        place = builder.extract_value(index, axis) if one is not by else index
        place = context.cast(builder, place, one, types.int64)
        length = builder.extract_value(array, (at("shape"), axis))
        if context.enable_boundscheck:
            place = _checked(context, builder, place, length)
        offset = builder.add(builder.mul(offset, length), place) if axis else place
    return builder.gep(builder.extract_value(array, at("data")), [offset], inbounds=True)


def _checked(context: Any, builder: Any, place: Any, length: Any) -> Any:
    """As in Python, a negative index counts from the end; but only such an index pays for that."""
    function, first = builder.function, builder.block
    if not hasattr(function, "out_of_bounds"):
        function.out_of_bounds = builder.append_basic_block()
        with builder.goto_block(function.out_of_bounds):
            context.call_conv.return_user_exc(builder, IndexError, ("index is out of bounds",))
    outside, inside = builder.append_basic_block(), builder.append_basic_block()
    builder.cbranch(builder.icmp_unsigned("<", place, length), inside, outside).set_weights(
        [9999, 1]
    )
    builder.position_at_end(outside)
    wrapped = builder.add(place, length)
    builder.cbranch(builder.icmp_unsigned("<", wrapped, length), inside, function.out_of_bounds)
    builder.position_at_end(inside)
    checked = builder.phi(_WORD)
    checked.add_incoming(place, first)
    checked.add_incoming(wrapped, outside)
    return checked


def _as_numba_does(operation: Any, context: Any, builder: Any, signature: Any, values: Any) -> Any:
    plain = signature.replace(args=(signature.args[0].copy(), *signature.args[1:]))
    return context.get_function(operation, plain)(builder, values)


def _get(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    entry = _entry(context, builder, signature, *values)
    if entry is None:
        return _as_numba_does(operator.getitem, context, builder, signature, values)
    return context.unpack_value(builder, signature.return_type, entry)


def _set(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    entry, dtype = _entry(context, builder, signature, *values[:2]), signature.args[0].dtype
    if entry is None:
        return _as_numba_does(operator.setitem, context, builder, signature, values)
    value = context.cast(builder, values[2], signature.args[2], dtype)
    return context.pack_value(builder, dtype, value, entry)


for _index in (types.Integer, types.BaseTuple):
    extending.lower_builtin(operator.getitem, Borrowed, _index)(_get)
    extending.lower_builtin(operator.setitem, Borrowed, _index, types.Any)(_set)
