"""Float32 lanes used as plain 32 bits: as flags, as two 16-bit numbers, or as a whole number."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from knnlab._fast.lanes import LANES, Lanes, call_llvm, operands

_WHOLES = ir.VectorType(ir.IntType(32), LANES)
_HALVES = ir.VectorType(ir.IntType(16), 2 * LANES)
_FLOATS = ir.VectorType(ir.FloatType(), LANES)


@intrinsic
def append_sign(_: Any, bits: Any, lanes: Any) -> Any:
    """Shift `bits` up by one, and end them with a 1 in the lanes that are negative."""

    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        before, floats = (builder.bitcast(x, _WHOLES) for x in values)
        signs = builder.lshr(floats, _WHOLES([31] * LANES))
        return builder.bitcast(builder.or_(builder.add(before, before), signs), _FLOATS)

    return bits(bits, lanes), lower


@intrinsic
def add_differing_bits(_: Any, counts: Any, lanes: Any, value: Any) -> Any:
    """Add to whole `counts` in how many bits each lane differs from `value`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = operands(context, builder, signature, values)
        before, a, b = (builder.bitcast(x, _WHOLES) for x in given)
        count = call_llvm(builder, f"llvm.ctpop.v{LANES}i32", _WHOLES, builder.xor(a, b))
        return builder.bitcast(builder.add(before, count), _FLOATS)

    return counts(counts, lanes, value), lower


@intrinsic
def add_pair_products(_: Any, sums: Any, pairs: Any, pair: Any) -> Any:
    """Add to whole `sums` the dot product of each of `pairs` with `pair`."""

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        before, *factors = operands(context, builder, signature, values)
        widened = ir.VectorType(ir.IntType(32), 2 * LANES)
        products = builder.mul(
            *(builder.sext(builder.bitcast(x, _HALVES), widened) for x in factors)
        )
        evens, odds = (
            builder.shuffle_vector(products, products, _WHOLES(list(range(first, 2 * LANES, 2))))
            for first in (0, 1)
        )
        after = builder.add(builder.bitcast(before, _WHOLES), builder.add(evens, odds))
        return builder.bitcast(after, _FLOATS)

    return sums(sums, pairs, pair), lower


@intrinsic
def as_pairs(_: Any, firsts: Any, seconds: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        low, high = (builder.fptosi(x, _WHOLES) for x in values)
        low = builder.and_(low, _WHOLES([0xFFFF] * LANES))
        return builder.bitcast(builder.or_(low, builder.shl(high, _WHOLES([16] * LANES))), _FLOATS)

    return Lanes(types.float32)(firsts, seconds), lower


@intrinsic
def as_floats(_: Any, wholes: Any) -> Any:
    def lower(_context: Any, builder: Any, _signature: Any, values: Any) -> Any:
        return builder.sitofp(builder.bitcast(values[0], _WHOLES), _FLOATS)

    return wholes(wholes), lower
