"""The steps from bytecode to machine code, cut down so that a first run starts sooner.

Kernels have no closures, generators, array expressions or references to count. Nothing here
changes how numba compiles anyone else's code.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from numba import types
from numba.core import compiler, ir, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
from numba.core.datamodel import default_manager, models
from numba.core.registry import cpu_target
from numba.core.rewrites.static_getitem import RewriteConstGetitems
from numba.extending import intrinsic

from knnlab.algorithms.compiled.lanes import larger, smaller


@intrinsic
def _whole(_: Any, number: Any) -> Any:
    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return context.cast(builder, values[0], number, types.intp)

    return types.intp(number), lower


_BUILTINS = {"min": smaller, "max": larger, "int": _whole}


@register_pass(mutates_CFG=False, analysis_only=False)
class _Simplify(FunctionPass):
    """numba compiles its own `min`, `max` and `int` anew for each type. Ours are single steps."""

    _name = "knnlab_simplify"

    def __init__(self) -> None:
        super().__init__()

    def run_pass(self, state: Any) -> bool:
        for label, block in state.func_ir.blocks.items():
            for line in block.find_insts(ir.Assign):
                if isinstance(line.value, ir.Global) and line.value.name in _BUILTINS:
                    line.value.value = _BUILTINS[line.value.name]
            indexing = RewriteConstGetitems(state)  # lets tuples be indexed
            if indexing.match(state.func_ir, block, None, None):
                state.func_ir.blocks[label] = indexing.apply()
        return True


class _WholeTuple(models.TupleModel):
    """Passed as one value. numba would take it apart, and put it together again, at every call."""

    def get_argument_type(self) -> Any:
        return self.get_value_type()

    def as_argument(self, _builder: Any, value: Any) -> Any:
        return value

    from_argument = as_argument


def _tuple_model(manager: Any, kind: Any) -> Any:
    ours = kind.instance_class.__module__.startswith("knnlab.")
    return (_WholeTuple if ours else models.TupleModel)(manager, kind)


default_manager.register(types.NamedTuple, _tuple_model)


@contextmanager
def remembering_calls() -> Iterator[None]:
    """Type each kind of call only once. This needs the compiler's lock."""
    typing = cpu_target.typing_context
    resolve = typing.resolve_function_type
    known = cache(lambda function, kinds: resolve(function, kinds, {}))
    typing.resolve_function_type = lambda function, kinds, named: (
        resolve(function, kinds, named) if named else known(function, tuple(kinds))
    )
    try:
        yield
    finally:
        typing.resolve_function_type = resolve


class Steps(compiler.CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        steps = PassManager("nopython")
        for step in (
            untyped_passes.TranslateByteCode,
            untyped_passes.FixupArgs,
            _Simplify,
            untyped_passes.IRProcessing,
            untyped_passes.ReconstructSSA,
            typed_passes.NopythonTypeInference,
            typed_passes.PreLowerStripPhis,
            typed_passes.AnnotateTypes,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            steps.add_pass(step)
        steps.finalize()
        return [steps]
