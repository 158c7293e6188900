"""A numba type that holds 16 floats and does arithmetic on all of them at once.

LLVM maps it to whatever vector registers the processor has. `+ - * / **`, `abs`, `min` and the
like work on lanes as on numbers, and a number beside lanes is repeated, so one formula serves both.
Float64 lanes round exactly as scalar code does. Float32 lanes, which only ever serve the prefilter,
may fuse a multiplication with an addition, and never hold NaN.
"""

import math
import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numba.np.arrayobj import populate_array

LANES = 16


class Lanes(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(Lanes)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Lanes) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        super().__init__(manager, kind, ir.VectorType(element, LANES))


def _common(*kinds: Any) -> Any:
    return next((kind for kind in kinds if isinstance(kind, Lanes)), None)


def _repeat(context: Any, builder: Any, number: Any, target: Lanes) -> Any:
    blank = ir.Constant(context.get_value_type(target), ir.Undefined)
    first = builder.insert_element(blank, number, ir.IntType(32)(0))
    return builder.shuffle_vector(first, blank, ir.VectorType(ir.IntType(32), LANES)(None))


def operands(context: Any, builder: Any, signature: Any, values: Any) -> list[Any]:
    """The arguments, with every number repeated across the lanes if any argument has lanes."""
    target = _common(*signature.args)
    return [
        value
        if target in (None, kind)
        else _repeat(context, builder, context.cast(builder, value, kind, target.dtype), target)
        for value, kind in zip(values, signature.args, strict=True)
    ]


def _is_float32(value: Any) -> bool:
    return isinstance(value.type.element, ir.FloatType)


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, a, b: getattr(builder, name)(
        a, b, flags=["contract"] if _is_float32(a) else []
    )


def call_llvm(builder: Any, name: str, result: Any, *values: Any) -> Any:
    shape = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)


def _llvm(name: str) -> Callable[..., Any]:
    def build(builder: Any, *values: Any) -> Any:
        bits = 32 if _is_float32(values[0]) else 64
        return call_llvm(builder, f"llvm.{name}.v{LANES}f{bits}", values[0].type, *values)

    return build


def _pick(comparison: str) -> Callable[..., Any]:
    def build(builder: Any, a: Any, b: Any) -> Any:
        flags = ["nnan", "nsz"] if _is_float32(a) else []  # These make it one instruction.
        second_wins = builder.fcmp_ordered(comparison, b, a, flags=flags)
        return builder.select(second_wins, b, a, flags=flags)

    return build


def _extend(function: Any, build: Callable[..., Any], unary: bool = False) -> None:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return build(builder, *operands(context, builder, signature, values))

    if unary:
        type_callable(function)(lambda _: lambda a: _common(a))
        lower_builtin(function, Lanes)(lower)
    else:
        type_callable(function)(lambda _: lambda a, b: _common(a, b))
        for pair in (Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes):
            lower_builtin(function, *pair)(lower)


_extend(operator.add, _arithmetic("fadd"))
_extend(operator.sub, _arithmetic("fsub"))
_extend(operator.mul, _arithmetic("fmul"))
_extend(operator.truediv, _arithmetic("fdiv"))
_extend(operator.pow, _llvm("pow"))
_extend(min, _pick("<"))
_extend(max, _pick(">"))
_extend(abs, _llvm("fabs"), unary=True)
_extend(round, _llvm("rint"), unary=True)
_extend(math.sqrt, _llvm("sqrt"), unary=True)


def _data(context: Any, builder: Any, kind: Any, array: Any) -> Any:
    return context.make_array(kind)(context, builder, array).data


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    data = _data(context, builder, array, values[0])
    lanes = context.get_value_type(Lanes(array.dtype))
    return builder.bitcast(builder.gep(data, [values[1]]), lanes.as_pointer())


@intrinsic
def load(_: Any, array: Any, start: Any) -> Any:
    """`array.flat[start : start + LANES]` of a C-ordered array, unchecked."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(context, builder, signature, values)
        return builder.load(address, typ=context.get_value_type(signature.return_type), align=4)

    return Lanes(array.dtype)(array, types.intp), lower


@intrinsic
def load_first(_: Any, array: Any, start: Any, count: Any) -> Any:
    """Like `load` from float64, but only `count` lanes are read. The others hold 0."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        counts = _repeat(context, builder, values[2], Lanes(types.intp))
        wanted = builder.icmp_signed("<", counts.type(list(range(LANES))), counts)
        zeros = context.get_value_type(signature.return_type)(None)
        arguments = _address(context, builder, signature, values), ir.IntType(32)(8), wanted, zeros
        return call_llvm(builder, f"llvm.masked.load.v{LANES}f64.p0", zeros.type, *arguments)

    return Lanes(types.float64)(array, types.intp, types.intp), lower


@intrinsic
def load_column(_: Any, array: Any, rows: Any, column: Any) -> Any:
    """`array[rows[:LANES], column]` of a C-ordered array, unchecked."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        table = context.make_array(array)(context, builder, values[0])
        width, top = builder.extract_value(table.shape, 1), builder.gep(table.data, [values[2]])
        numbers = _data(context, builder, rows, values[1])
        result = context.get_value_type(signature.return_type)(None)
        for lane in map(ir.IntType(32), range(LANES)):
            start = builder.mul(builder.load(builder.gep(numbers, [lane])), width)
            result = builder.insert_element(result, builder.load(builder.gep(top, [start])), lane)
        return result

    return Lanes(array.dtype)(array, rows, types.intp), lower


@intrinsic
def store(_: Any, array: Any, start: Any, lanes: Any) -> Any:
    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        builder.store(values[2], _address(context, builder, signature, values), align=4)

    return types.void(array, types.intp, Lanes(array.dtype)), lower


@intrinsic
def to_float32(_: Any, lanes: Any) -> Any:
    """Float64 lanes, rounded to float32."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.fptrunc(values[0], context.get_value_type(signature.return_type))

    return Lanes(types.float32)(lanes), lower


@intrinsic(prefer_literal=True)
def local(_: Any, dtype: Any, size: Any) -> Any:
    """An empty array of a constant size on the stack. It is gone when its function returns."""
    kind = types.Array(dtype.dtype, 1, "C")

    def lower(context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        element = context.get_data_type(kind.dtype)
        data = cgutils.alloca_once(builder, element, size.literal_value)
        data.align = 64
        array, step = context.make_array(kind)(context, builder), context.get_abi_sizeof(element)
        stride = context.get_constant(types.intp, step)
        populate_array(array, data, [values[1]], [stride], stride, None)
        return array._getvalue()

    return kind(dtype, size), lower


@intrinsic
def item(_: Any, array: Any, index: Any) -> Any:
    """`array.flat[index]` of a C-ordered array, without the test for a negative index."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        data = _data(context, builder, array, values[0])
        return builder.load(builder.gep(data, [values[1]]))

    return array.dtype(array, types.intp), lower


@intrinsic
def put(_: Any, array: Any, index: Any, value: Any) -> Any:
    """`array.flat[index] = value`, likewise."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> None:
        data = _data(context, builder, array, values[0])
        builder.store(values[2], builder.gep(data, [values[1]]))

    return types.void(array, types.intp, array.dtype), lower


@intrinsic
def repeated(_: Any, number: Any) -> Any:
    """Lanes that all hold `number`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _repeat(context, builder, values[0], signature.return_type)

    return Lanes(number)(number), lower


def _selection(symbol: str) -> Any:
    """A function of (a, b, then, otherwise) that compares a with b, on lanes or on floats."""

    def select(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            a, b, then, otherwise = operands(context, builder, signature, values)
            return builder.select(builder.fcmp_ordered(symbol, a, b), then, otherwise)

        return (_common(a, b) or types.float64)(a, b, then, otherwise), lower

    return intrinsic(select)


if_equal, if_below = _selection("=="), _selection("<")


def _comparison(symbol: str) -> Any:
    """A function of (lanes, limit) whose result has bit i set where lane i passes. NaN fails."""

    def compare(_: Any, lanes: Any, limit: Any) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            flags = builder.fcmp_ordered(symbol, *operands(context, builder, signature, values))
            return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))

        return types.int64(lanes, limit), lower

    return intrinsic(compare)


below, at_most, equal, above = map(_comparison, ["<", "<=", "==", ">"])
EVERY_LANE = 2**LANES - 1


@intrinsic
def count_set(_: Any, bits: Any) -> Any:
    return types.int64(types.int64), lambda _c, builder, _s, values: builder.ctpop(values[0])


@intrinsic
def first_set(_: Any, bits: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(0))

    return types.int64(types.int64), lower


def _reduction(combine: Callable[..., Any]) -> Any:
    """A function from lanes to one number, which combines their halves until one is left."""

    def reduce(_: Any, lanes: Any) -> Any:
        def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
            value, half = values[0], LANES // 2
            while half:
                places = [(lane + half) % LANES for lane in range(LANES)]
                turn = ir.VectorType(ir.IntType(32), LANES)(places)
                value = combine(builder, value, builder.shuffle_vector(value, value, turn))
                half //= 2
            return builder.extract_element(value, ir.IntType(32)(0))

        return lanes.dtype(lanes), lower

    return intrinsic(reduce)


sum_of_lanes, largest_lane = _reduction(_arithmetic("fadd")), _reduction(_pick(">"))
