"""The steps from bytecode to machine code: only those of numba's that kernels need.

Kernels use no closures, generators or array expressions, and looking for them is a fifth of the
time to compile.
"""

from typing import Any

from numba import types
from numba.core import compiler, ir, typed_passes, untyped_passes
from numba.core.compiler_machinery import FunctionPass, PassManager, register_pass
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
            typed_passes.IRLegalization,
            typed_passes.AnnotateTypes,
            typed_passes.NativeLowering,
            typed_passes.NoPythonBackend,
        ):
            steps.add_pass(step)
        steps.finalize()
        return [steps]
