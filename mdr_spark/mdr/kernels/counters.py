"""Bit-sliced counters: slice s holds bit s of every count, so adding a row takes no popcount and no horizontal sum.

A counter is as wide as a register. Without AVX-512 that is half a row, and a list is added once for each half.
"""

from collections import deque
from typing import Any

from llvmlite import ir
from numba import types

from mdr_spark import vectors
from mdr_spark.mdr.kernels.bits import transpose_eight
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


def _full_add(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> tuple[ir.Value, ir.Value]:
    if vectors.HAS_TERNARY_LOGIC:
        total = vectors.ternary(builder, 0x96, a, b, c)
        return total, vectors.ternary(builder, 0xD4, b, c, total)
    differ = builder.xor(b, c)
    return builder.xor(a, differ), builder.or_(builder.and_(b, c), builder.and_(a, differ))


def _adder(n_rows: int) -> Any:
    @instruction(_COUNTER)
    def add_rows(builder: ir.IRBuilder, counter: list, sheet: ir.Value, tile: ir.Value, rows: Any, at: Any) -> list:
        start, listed = builder.gep(sheet, [tile]), builder.gep(rows, [at])
        # Loads are the bottleneck, so offsets come four at a time. LLVM would split a load that was not atomic.
        fours = builder.bitcast(listed, I64.as_pointer())
        words = [builder.load_atomic(builder.gep(fours, [I64(four)]), "monotonic", 8) for four in range(n_rows // 4)]
        offsets = [builder.and_(builder.lshr(word, I64(at)), I64(0xFFFF)) for word in words for at in (0, 16, 32, 48)]
        carries = [vectors.load(builder, start, offset, COUNTER_WORDS) for offset in offsets]
        sums = []
        for bit_slice in counter:
            # The slice joins last, so that one step waits for the previous by one adder only.
            waiting, carries = deque(carries), []
            while len(waiting) > 2:
                total, carry = _full_add(builder, waiting.popleft(), waiting.popleft(), waiting.popleft())
                waiting.append(total)
                carries.append(carry)
            if len(waiting) == 2:
                total, carry = _full_add(builder, bit_slice, *waiting)
            else:
                total, carry = builder.xor(bit_slice, waiting[0]), builder.and_(bit_slice, waiting[0])
            carries.append(carry)
            sums.append(total)
        return sums

    return add_rows


add_step, add_two_steps = _adder(LIST_STEP), _adder(2 * LIST_STEP)


def _counts(builder: ir.IRBuilder, counter: list) -> list:
    """Transpose the slices' bits within each byte. Count w of vector b belongs to bit 16 w + b of the rows."""
    pairs = [builder.bitcast(word, _COUNTS) for word in transpose_eight(builder, counter, 1)]
    low_bytes = [builder.and_(pair, vectors.constant(_COUNTS, 255)) for pair in pairs]
    return low_bytes + [builder.lshr(pair, vectors.constant(_COUNTS, 8)) for pair in pairs]


@instruction(types.void)
def deposit(builder: ir.IRBuilder, counter: list, counts: ir.Value, at: ir.Value, adds: ir.Value) -> None:
    """Write the counter to 16-bit counts, a group apart for each strip, or add it to them."""
    strips = {builder.add(at, I64(strip * GROUP)): each for strip, each in enumerate(_counts(builder, counter))}
    with builder.if_else(adds) as (adding, writing):
        with adding:
            for place, strip in strips.items():
                earlier = vectors.load(builder, counts, place, _COUNTS.count)
                vectors.store(builder, counts, place, builder.add(earlier, strip))
        with writing:
            for place, strip in strips.items():
                vectors.store(builder, counts, place, strip)
