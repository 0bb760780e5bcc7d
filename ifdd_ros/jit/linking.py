"""Calls from one kernel to another.

Numba would optimise each kernel and make machine code of it, and do so again at each level of its
callers. Here a kernel is only translated, and all that an entry point calls is optimised once.
"""

import functools
import inspect
from collections.abc import Callable
from typing import Any

import numba
from llvmlite import binding
from numba import extending, types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.registry import cpu_target
from numba.core.typing import templates

from ifdd_ros.jit import KERNELS, Options
from ifdd_ros.jit.layout import Reference

Function = Callable[..., Any]
_LARGEST_INLINED = 1000  # instructions; copies of more cost seconds to compile, and gain nothing


class _Translation(JITCodeLibrary):  # type: ignore[misc]
    """A kernel's code as text, with all that it calls. It never runs."""

    def __init__(self, options: Options) -> None:
        super().__init__(cpu_target.target_context.codegen(), "kernel")
        self.options, self.symbol, self.text, self.size = options, "", "", 0
        self.callees: dict[_Translation, None] = {}
        self.builtins: list[Any] = []

    def add_linking_library(self, library: Any) -> None:
        self.builtins.append(library)

    def add_ir_module(self, module: Any) -> None:
        (function,) = (f for f in module.functions if not f.is_declaration and not f.linkage)
        self.size = sum(len(block.instructions) for block in function.blocks)
        whole = self.size + sum(callee.size for callee in self.callees)
        if self.options.inlined and whole < _LARGEST_INLINED:
            function.attributes.add("alwaysinline")
        self.symbol, self.text = function.name, str(module)


class EntryPoint(JITCodeLibrary):  # type: ignore[misc]
    """The code of a function that Python calls."""

    def __init__(self) -> None:
        super().__init__(cpu_target.target_context.codegen(), "entry")
        self.enable_object_caching()
        self.callees: dict[_Translation, None] = {}

    def add_ir_module(self, module: Any) -> None:
        whole = binding.parse_assembly(str(module))
        for callee in self.callees:
            whole.link_in(binding.parse_assembly(callee.text))
            for library in callee.builtins:
                self.add_linking_library(library)
        for callee in self.callees:
            whole.get_function(callee.symbol).linkage = "internal"
        self.add_llvm_module(whole)
        self.callees = {}  # the wrapper that Python calls comes next, and needs none


@functools.cache
def _translate(kernel: Function, arguments: tuple[Any, ...]) -> Any:
    flags, library = compiler.Flags(), _Translation(KERNELS.get(kernel, Options()))
    flags.no_compile = flags.no_cpython_wrapper = flags.no_cfunc_wrapper = True
    flags.nrt, flags.error_model, flags.boundscheck = False, "numpy", library.options.checked
    contexts = cpu_target.typing_context, cpu_target.target_context
    return compiler.compile_extra(*contexts, kernel, arguments, None, flags, {}, library)


@functools.cache
def _template(kernel: Function) -> Any:
    """Teach Numba to type and to make a call of this function or method."""
    parameters = inspect.signature(kernel)

    class Template(templates.AbstractTemplate):  # type: ignore[misc]
        key, this = kernel, None

        def generic(self, args: tuple[Any, ...], kws: dict[str, Any]) -> Any:
            given = parameters.bind(*([self.this] if self.this else []), *args, **kws).arguments
            kinds = [
                types.unliteral(given[name]) if name in given else numba.typeof(one.default)
                for name, one in parameters.parameters.items()
            ]
            typed = _translate(kernel, tuple(kinds)).signature.replace(pysig=parameters)
            return typed.as_method() if self.this else typed

    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        callee = _translate(kernel, signature.args)
        context.active_code_library.callees |= callee.library.callees | {callee.library: None}
        return context.call_internal(builder, callee.fndesc, signature, values)

    extending.lower_builtin(kernel, types.VarArg(types.Any))(call)
    return Template


@functools.cache
def register(kernel: Function) -> None:
    templates.infer_global(kernel, types.Function(_template(kernel)))


@templates.infer_getattr
class _Attributes(templates.AttributeTemplate):  # type: ignore[misc]
    key = Reference

    def generic_resolve(self, kind: Reference, name: str) -> Any:
        method = getattr(kind.owner, name, None)
        if inspect.isfunction(method):
            return _bound(method, kind)
        return kind.fields.get(name)


@functools.cache
def _bound(method: Function, kind: Reference) -> Any:
    return types.BoundFunction(_template(method), kind)
