"""Vector arithmetic on the (controls, cases) counts of 32 lanes.

Counts are int16 where each class has under 32,768 samples, and int32 otherwise. Products take twice the width, so
every excess is exact.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils

from mdr_spark import vectors
from mdr_spark.mdr.kernels.shapes import GROUP, PLACE_OF_LANE
from mdr_spark.vectors import I32, Vector, instruction

PAIRS = 2 * GROUP
_X86_MULTIPLY_ADDS = {"avx512bw": ("llvm.x86.avx512.pmaddw.d.512", 32), "avx2": ("llvm.x86.avx2.pmadd.wd", 16)}
_MULTIPLY_ADD = next((each for feature, each in _X86_MULTIPLY_ADDS.items() if vectors.cpu_has(feature)), None)
_FLOATS = Vector(types.float32, GROUP)


def _pairs_of(array: types.Array, *_: Any) -> Vector:
    return Vector(array.dtype, PAIRS)


def _products_of(pairs: Vector, *_: Any) -> Vector:
    return Vector(types.Integer.from_bitwidth(2 * pairs.element.bitwidth), GROUP)


def _like_first(first: Vector, *_: Any) -> Vector:
    return first


@instruction(_pairs_of)
def load_pairs(builder: ir.IRBuilder, array: ir.Value, at: ir.Value) -> ir.Value:
    return vectors.load(builder, array, at, PAIRS)


@instruction(lambda array, at: Vector(array.dtype, GROUP))
def load_group(builder: ir.IRBuilder, array: ir.Value, at: ir.Value) -> ir.Value:
    return vectors.load(builder, array, at, GROUP)


@instruction(_pairs_of)
def load_halves(builder: ir.IRBuilder, array: ir.Value, controls_at: ir.Value, cases_at: ir.Value) -> ir.Value:
    """All the lanes' controls, then all their cases."""
    controls, cases = (vectors.load(builder, array, at, GROUP) for at in (controls_at, cases_at))
    return vectors.shuffle(builder, controls, cases, list(range(PAIRS)))


@instruction(_like_first)
def zip_halves(builder: ir.IRBuilder, halves: ir.Value) -> ir.Value:
    """From those to a pair for each lane."""
    return vectors.shuffle(builder, halves, halves, [at + side for at in PLACE_OF_LANE for side in (0, GROUP)])


@instruction(_pairs_of)
def repeat_pair(builder: ir.IRBuilder, array: ir.Value, at: ir.Value) -> ir.Value:
    element = array.type.pointee
    both = builder.bitcast(vectors.load(builder, array, at, 2), ir.IntType(2 * element.width))
    return builder.bitcast(vectors.splat(builder, both, GROUP), ir.VectorType(element, PAIRS))


@instruction(types.void)
def store_vector(builder: ir.IRBuilder, array: ir.Value, at: ir.Value, vector: ir.Value) -> None:
    vectors.store(builder, array, at, vector)


@instruction(_pairs_of)
def no_pairs(builder: ir.IRBuilder, array: ir.Value) -> ir.Value:
    return ir.Constant(ir.VectorType(array.type.pointee, PAIRS), None)


@instruction(_products_of)
def no_excess(builder: ir.IRBuilder, pairs: ir.Value) -> ir.Value:
    return ir.Constant(ir.VectorType(ir.IntType(2 * pairs.type.element.width), GROUP), None)


def _unit_weights(pairs: ir.Value) -> ir.Value:
    return ir.Constant(pairs.type, [-1, 1] * GROUP)


def _swapped(builder: ir.IRBuilder, pairs: ir.Value) -> ir.Value:
    return vectors.shuffle(builder, pairs, pairs, [index ^ 1 for index in range(PAIRS)])


def _dot(builder: ir.IRBuilder, pairs: ir.Value, weights: ir.Value) -> ir.Value:
    """Controls times their weight, plus cases times theirs."""
    width = pairs.type.element.width
    if width == 16 and _MULTIPLY_ADD:
        name, length = _MULTIPLY_ADD
        parts = []
        for first in range(0, PAIRS, length):
            operands = (vectors.shuffle(builder, v, v, list(range(first, first + length))) for v in (pairs, weights))
            parts.append(vectors.call(builder, name, ir.VectorType(I32, length // 2), *operands))
        while len(parts) > 1:
            both = list(range(2 * parts[0].type.count))
            parts = [vectors.shuffle(builder, a, b, both) for a, b in zip(parts[::2], parts[1::2], strict=True)]
        return parts[0]
    kind = ir.VectorType(ir.IntType(2 * width), GROUP)
    half = vectors.constant(kind, width)
    wide = [builder.bitcast(each, kind) for each in (pairs, weights)]
    controls = builder.mul(*(builder.ashr(builder.shl(each, half), half) for each in wide))
    return builder.add(controls, builder.mul(*(builder.ashr(each, half) for each in wide)))


@instruction(_like_first)
def add_high_risk(builder: ir.IRBuilder, excess: ir.Value, cells: list, weights: ir.Value, by_count: Any) -> ir.Value:
    """Add the excess of the cells that are high risk: by their weighted counts, or by their plain ones."""
    zero = ir.Constant(excess.type, None)
    gains = [_dot(builder, cell, weights) for cell in cells]

    def add_where_not_negative(tests: list) -> tuple[ir.Value, ir.Block]:
        total = excess
        for gain, test in zip(gains, tests, strict=True):
            total = builder.add(total, builder.select(builder.icmp_signed("<", test, zero), zero, gain))
        return total, builder.block

    with builder.if_else(by_count, likely=False) as (plain, weighted):
        with plain:
            if_plain = add_where_not_negative([_dot(builder, cell, _unit_weights(cell)) for cell in cells])
        with weighted:
            if_weighted = add_where_not_negative(gains)
    result = builder.phi(excess.type)
    result.add_incoming(*if_plain)
    result.add_incoming(*if_weighted)
    return result


@instruction(_like_first)
def class_weights(builder: ir.IRBuilder, observed: ir.Value, balanced: ir.Value) -> ir.Value:
    """What a control and a case add to the excess: (-cases, controls), or (-1, 1) for plain accuracy."""
    units = _unit_weights(observed)
    return builder.select(balanced, builder.mul(_swapped(builder, observed), units), units)


@instruction(_FLOATS)
def excess_of_a_whole_score(builder: ir.IRBuilder, observed: ir.Value, weights: ir.Value) -> ir.Value:
    """Twice cases x controls, or for plain accuracy all the samples. At least 1."""
    sizes = vectors.call(builder, f"llvm.abs.v{PAIRS}{weights.type.element}", weights.type, weights, ir.IntType(1)(0))
    return _to_floats(builder, _at_least(builder, _dot(builder, observed, sizes), 1))


@instruction(_FLOATS)
def earned_excess(builder: ir.IRBuilder, excess: ir.Value, observed: ir.Value, balanced: ir.Value) -> ir.Value:
    """Plain accuracy earns nothing for the excess that calling everyone a case would have."""
    result = cgutils.alloca_once_value(builder, excess)
    with builder.if_then(builder.not_(balanced), likely=False):
        free = _at_least(builder, _dot(builder, observed, _unit_weights(observed)), 0)
        builder.store(builder.sub(excess, free), result)
    return _to_floats(builder, builder.load(result))


def _at_least(builder: ir.IRBuilder, numbers: ir.Value, least: int) -> ir.Value:
    floor = vectors.constant(numbers.type, least)
    return builder.select(builder.icmp_signed(">", numbers, floor), numbers, floor)


def _to_floats(builder: ir.IRBuilder, numbers: ir.Value) -> ir.Value:
    return builder.sitofp(numbers, ir.VectorType(ir.FloatType(), GROUP))
