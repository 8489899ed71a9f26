"""Bit-sliced counters: slice s holds bit s of every count, so adding a row takes no popcount and no horizontal sum.

A counter is as wide as a register. Without AVX-512 that is half a row, and a list is added once for each half.
"""

from collections import deque
from typing import Any

from llvmlite import ir
from numba import types

from mdr_spark import vectors
from mdr_spark.mdr.kernels.bits import transpose_fields
from mdr_spark.mdr.kernels.shapes import GROUP, LIST_STEP, ROW_WORDS, STRIPS
from mdr_spark.vectors import I16, I64, Vector, instruction

_SLICES = 8
COUNTER_WORDS = ROW_WORDS if vectors.HAS_TERNARY_LOGIC else ROW_WORDS // 2
LONGEST_RUN = 2**_SLICES - LIST_STEP
"""Rows that a counter takes before it could overflow."""
_COUNTER = types.UniTuple(Vector(types.uint64, COUNTER_WORDS), _SLICES)
_SLICE = ir.VectorType(I64, COUNTER_WORDS)
_COUNTS = ir.VectorType(I16, COUNTER_WORDS * 64 // STRIPS)


@instruction(_COUNTER)
def new_counter(builder: ir.IRBuilder) -> list:
    return [ir.Constant(_SLICE, None)] * _SLICES


def _add_by_threes(builder: ir.IRBuilder, slices: list, rows: list) -> ir.Value:
    """Add 2^k rows to the first k slices, in place, and give the carry. A full adder is two ternary instructions."""
    for place in range(len(rows).bit_length() - 1):
        # The slice joins last, so that one step waits for the previous by one adder only.
        waiting, rows = deque(rows), []
        while len(waiting) > 1:
            a = waiting.popleft() if len(waiting) > 2 else slices[place]
            b, c = waiting.popleft(), waiting.popleft()
            waiting.append(vectors.ternary(builder, 0x96, a, b, c))
            rows.append(vectors.ternary(builder, 0xD4, b, c, waiting[-1]))
        slices[place] = waiting[0]
    return rows[0]


def _add_by_pairs(builder: ir.IRBuilder, slices: list, rows: list) -> ir.Value:
    """The same with two-operand logic. Holding two bits as (x, x ^ y) saves a tenth of the instructions."""

    def absorb(place: int, bit: ir.Value, differ: ir.Value) -> tuple[ir.Value, ir.Value]:
        """Add a pair to a slice. Gives the carry, and the carry ^ the new slice."""
        mixed = builder.or_(differ, builder.xor(bit, slices[place]))
        slices[place] = builder.xor(slices[place], differ)
        return builder.xor(mixed, slices[place]), mixed

    def pair_of(some: list) -> tuple[ir.Value, ir.Value]:
        if len(some) == 2:
            return some[0], builder.xor(*some)
        place, half = len(some).bit_length() - 3, len(some) // 2
        carry, mixed = absorb(place, *pair_of(some[:half]))
        bit, differ = pair_of(some[half:])
        other = builder.and_(builder.not_(differ), builder.xor(bit, slices[place]))  # the second carry ^ the slice
        slices[place] = builder.xor(slices[place], differ)
        return carry, builder.xor(mixed, other)

    return absorb(len(rows).bit_length() - 2, *pair_of(rows))[0]


def _adder(n_rows: int) -> Any:
    @instruction(_COUNTER)
    def add_rows(builder: ir.IRBuilder, counter: list, sheet: ir.Value, tile: ir.Value, rows: Any, at: Any) -> list:
        start, listed = builder.gep(sheet, [tile]), builder.gep(rows, [at])
        # Loads are the bottleneck, so offsets come four at a time. LLVM would split a load that was not atomic.
        fours = builder.bitcast(listed, I64.as_pointer())
        words = [builder.load_atomic(builder.gep(fours, [I64(four)]), "monotonic", 8) for four in range(n_rows // 4)]
        offsets = [builder.and_(builder.lshr(word, I64(at)), I64(0xFFFF)) for word in words for at in (0, 16, 32, 48)]
        added, slices = [vectors.load(builder, start, offset, COUNTER_WORDS) for offset in offsets], list(counter)
        carry = (_add_by_threes if vectors.HAS_TERNARY_LOGIC else _add_by_pairs)(builder, slices, added)
        for place in range(n_rows.bit_length() - 1, _SLICES):
            slices[place], carry = builder.xor(slices[place], carry), builder.and_(slices[place], carry)
        return slices

    return add_rows


add_step, add_two_steps = _adder(LIST_STEP), _adder(2 * LIST_STEP)


def _counts(builder: ir.IRBuilder, counter: list) -> list:
    """From eight slices, or the first four. Count w of vector b belongs to bit 16 w + b of the rows."""
    words, width = [builder.bitcast(word, _COUNTS) for word in transpose_fields(builder, counter, 1)], len(counter)
    shifted = (builder.lshr(word, vectors.constant(_COUNTS, at)) for at in range(0, 16, width) for word in words)
    return [builder.and_(word, vectors.constant(_COUNTS, 2**width - 1)) for word in shifted]


def _write(builder: ir.IRBuilder, strips: list, table: ir.Value, at: ir.Value, how: list) -> None:
    weight, adds = how
    kind = ir.VectorType(table.type.pointee, strips[0].type.count)

    def write_all(factor: ir.Value, adding: bool) -> None:
        for strip, counts in enumerate(strips):
            place = builder.add(at, I64(strip * GROUP))
            earlier = vectors.load(builder, table, place, kind.count) if adding else ir.Constant(kind, None)
            vectors.store(builder, table, place, builder.add(earlier, builder.mul(builder.zext(counts, kind), factor)))

    with builder.if_else(builder.icmp_signed("==", weight, I64(1))) as (plain, weighted):
        for branch, value in (plain, I64(1)), (weighted, weight):
            with branch, builder.if_else(adds) as (adding, writing):
                for inner in adding, writing:
                    with inner:
                        write_all(
                            vectors.splat(builder, builder.trunc(value, kind.element), kind.count), inner is adding
                        )


@instruction(types.void)
def deposit(builder: ir.IRBuilder, counter: list, table: ir.Value, at: ir.Value, how: list) -> None:
    """Put the counts in a row of the table. `how` is their weight, and whether they add to what is there."""
    _write(builder, _counts(builder, counter), table, at, how)


@instruction(types.void)
def settle(builder: ir.IRBuilder, stage: ir.Value, start: ir.Value, table: ir.Value, at: ir.Value, how: list) -> None:
    """The same for a row of unsigned 16-bit counts."""
    places = (builder.add(start, I64(strip * GROUP)) for strip in range(STRIPS))
    _write(builder, [vectors.load(builder, stage, place, GROUP) for place in places], table, at, how)
