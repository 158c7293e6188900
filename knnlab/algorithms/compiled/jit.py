"""How knnlab compiles: no fast-math, no GIL and no allocation.

Compiled code takes its scratch arrays from the caller. That lets it drop reference counting,
which is costly in inner loops, and it halves the time to compile.
"""

import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, TypeVar, cast

from llvmlite import binding as llvm
from numba import config, typeof, types
from numba.core import compiler
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import CPUDispatcher, cpu_target
from numba.core.typing.templates import AbstractTemplate, infer_global
from numba.extending import lower_builtin

from knnlab.algorithms.compiled.cache import CheckedCache
from knnlab.algorithms.compiled.steps import Steps, remembering_calls

F = TypeVar("F", bound=Callable[..., Any])
_OPTIONS = {"nopython": True, "_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


class _Part(JITCodeLibrary):
    """Code that only ever runs inside a kernel, and is optimised there. numba would also optimise
    each part alone and turn it into machine code, which doubles the time to compile."""

    def _optimize_functions(self, module: Any) -> None:
        module.data_layout = self._codegen._data_layout

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True


class _Whole(JITCodeLibrary):
    """A kernel, optimised once. Lanes leave little to gain from unrolling loops, at much cost."""

    _optimize_functions = _Part._optimize_functions

    def _optimize_final_module(self) -> None:
        tuning = llvm.create_pipeline_tuning_options(speed_level=2)
        tuning.loop_unrolling = tuning.loop_interleaving = False
        tuning.loop_vectorization = True
        builder = llvm.create_pass_builder(self._codegen._tm, tuning)
        builder.getModulePassManager().run(self._final_module, builder)


def _callable_from_kernels(function: F, copied_in: bool) -> F:
    @cache
    def compiled(kinds: tuple[Any, ...]) -> Any:
        flags, context = compiler.Flags(), cpu_target.target_context
        cpu_target.options.parse_as_flags(flags, _OPTIONS)
        flags.no_compile = flags.no_cpython_wrapper = True
        flags.forceinline = copied_in
        part = _Part(context.codegen(), function.__name__)
        typing = cpu_target.typing_context
        return compiler.compile_extra(
            typing, context, function, kinds, None, flags, {}, part, pipeline_class=Steps
        )

    class Typing(AbstractTemplate):
        key = function

        def generic(self, kinds: tuple[Any, ...], _: Any) -> Any:
            return compiled(tuple(map(types.unliteral, kinds))).signature

    infer_global(function, types.Function(Typing))

    @lower_builtin(function, types.VarArg(types.Any))
    def call(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = compiled(signature.args)
        context.add_linking_libs([result.library])
        return context.call_internal(builder, result.fndesc, signature, values)

    return function


def inline(function: F) -> F:
    """Let kernels call `function`, which stays plain Python for everyone else."""
    return _callable_from_kernels(function, True)


def subroutine(function: F) -> F:
    """Like `inline`, for a long function that is called from several places and not copied in."""
    return _callable_from_kernels(function, False)


@cache
def _announce() -> None:
    logging.getLogger("knnlab").info("Compiling for this machine; later runs skip this.")


class _KernelCompiler(Steps):
    def compile_extra(self, function: Any) -> Any:
        _announce()
        self.state.library = _Whole(self.state.targetctx.codegen(), function.__name__)
        self.state.library.enable_object_caching()
        with remembering_calls():
            return super().compile_extra(function)


class _Kernel(CPUDispatcher):
    @global_compiler_lock
    def compile(self, signature: Any) -> Any:
        """Lanes exist only in compiled code, so NUMBA_DISABLE_JIT cannot apply to kernels."""
        disabled, config.DISABLE_JIT = config.DISABLE_JIT, 0
        try:
            return super().compile(signature)
        finally:
            config.DISABLE_JIT = disabled


def kernel(function: F) -> F:
    """Compile on first call."""
    compiled = _Kernel(function, {}, {"nogil": True, **_OPTIONS}, _KernelCompiler)
    with suppress(RuntimeError):  # No folder is writable, so each process compiles anew.
        compiled._cache = CheckedCache(function)
    return compiled


def one_signature(compiled: F) -> F:
    """Call a kernel without numba's look at its arguments' types, which outlasts a small search.

    Only for a caller that makes every argument itself, and so always passes the same types.
    """
    entries: list[Any] = []

    def call(*arguments: Any) -> Any:
        if not entries:
            entries.append(compiled.compile(tuple(map(typeof, arguments))))  # type: ignore[attr-defined]
        return entries[0](*arguments)

    return cast(F, call)
