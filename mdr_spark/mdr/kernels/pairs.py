"""Vector arithmetic on the (controls, cases) counts of 32 lanes.

Counts are int16 where each class has under 32,768 samples, and int32 otherwise. Products take twice the width, so
every excess is exact.
"""

from typing import Any

from llvmlite import ir
from numba import types

from mdr_spark import vectors
from mdr_spark.mdr.kernels.shapes import GROUP, PLACE_OF_LANE
from mdr_spark.vectors import I32, I64, Vector, instruction

PAIRS = 2 * GROUP
_X86_MULTIPLY_ADDS = {"avx512bw": ("llvm.x86.avx512.pmaddw.d.512", 32), "avx2": ("llvm.x86.avx2.pmadd.wd", 16)}
_MULTIPLY_ADD = next((each for feature, each in _X86_MULTIPLY_ADDS.items() if vectors.cpu_has(feature)), None)
_FLOATS = ir.VectorType(ir.FloatType(), GROUP)
_SLACK = 1e-5
"""The screen's relative margin. Its dozen float32 roundings add up to under 1e-6."""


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
def load_excess(builder: ir.IRBuilder, array: ir.Value, at: ir.Value) -> ir.Value:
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


@instruction(_like_first)
def plus(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.add(a, b)


@instruction(_like_first)
def minus(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.sub(a, b)


def _unit_weights(pairs: ir.Value) -> ir.Value:
    return ir.Constant(pairs.type, [-1, 1] * GROUP)


@instruction(_like_first)
def class_weights(builder: ir.IRBuilder, observed: ir.Value, balanced: ir.Value) -> ir.Value:
    """What a control and a case add to the excess: (-cases, controls), or (-1, 1) for plain accuracy."""
    swapped = vectors.shuffle(builder, observed, observed, [index ^ 1 for index in range(PAIRS)])
    return builder.select(balanced, builder.mul(swapped, _unit_weights(observed)), _unit_weights(observed))


def _split(builder: ir.IRBuilder, pairs: ir.Value) -> list:
    """Controls and cases at twice the width. They are never negative, so this takes no shuffle."""
    width = pairs.type.element.width
    both = builder.bitcast(pairs, ir.VectorType(ir.IntType(2 * width), GROUP))
    controls = builder.and_(both, vectors.constant(both.type, 2**width - 1))
    return [controls, builder.lshr(both, vectors.constant(both.type, width))]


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


def _maximum(builder: ir.IRBuilder, a: ir.Value, b: ir.Value) -> ir.Value:
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


def _floats(builder: ir.IRBuilder, value: ir.Value) -> ir.Value:
    return vectors.splat(builder, builder.fptrunc(value, ir.FloatType()), GROUP)


@instruction(Vector(types.float32, GROUP))
def score_to_beat(builder: ir.IRBuilder, bar: ir.Value, floors: ir.Value, at: ir.Value, least: ir.Value) -> ir.Value:
    """Just under `bar + max(floors, least)`, but exactly zero where all three are."""
    floor = _maximum(builder, vectors.load(builder, floors, at, GROUP), _floats(builder, least))
    size = vectors.call(builder, "llvm.fabs.f64", bar.type, bar)
    lowered = builder.fsub(bar, builder.fmul(size, bar.type(_SLACK)))
    return builder.fadd(_floats(builder, lowered), builder.fmul(floor, vectors.constant(_FLOATS, 1 - _SLACK)))


@instruction(_products_of)
def excess_to_beat(builder: ir.IRBuilder, observed: Any, needed: Any, balanced: Any, spread: Any) -> ir.Value:
    """`score.score` solved for the excess, and rounded down. `spread` is (1 / all cases + 1 / all controls) / 4."""
    controls, cases = _split(builder, observed)
    zero = ir.Constant(cases.type, None)
    majority = builder.select(builder.icmp_signed(">", cases, controls), builder.sub(cases, controls), zero)
    offset, reach = builder.select(balanced, zero, majority), 2.0 ** (cases.type.element.width - 2)
    controls, cases = (builder.sitofp(each, _FLOATS) for each in (controls, cases))
    samples = builder.fadd(cases, controls)
    square = builder.fmul(builder.fmul(cases, controls), samples)
    square = builder.fmul(square, _floats(builder, builder.fdiv(spread.type(1), spread)))
    scale = builder.select(balanced, vectors.call(builder, f"llvm.sqrt.v{GROUP}f32", _FLOATS, square), samples)
    limit = builder.fmul(needed, _maximum(builder, scale, vectors.constant(_FLOATS, 1)))
    limit = _maximum(builder, limit, vectors.constant(_FLOATS, -reach))
    limit = builder.fneg(_maximum(builder, builder.fneg(limit), vectors.constant(_FLOATS, -reach)))
    whole = builder.fptosi(vectors.call(builder, f"llvm.floor.v{GROUP}f32", _FLOATS, limit), zero.type)
    return builder.add(whole, offset)


@instruction(types.int64)
def lanes_above(builder: ir.IRBuilder, excess: ir.Value, limits: ir.Value, at: ir.Value) -> ir.Value:
    """A bit for each lane whose excess is above its limit."""
    above = builder.icmp_signed(">", *(vectors.load(builder, array, at, GROUP) for array in (excess, limits)))
    return builder.zext(builder.bitcast(above, I32), I64)
