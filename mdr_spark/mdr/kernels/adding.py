"""Step 2: add up the carriers' rows, which counts a level of 512 partners at once.

A counter is eight bit slices: slice s holds bit s of all 512 counts. Adding a row costs two logic instructions, with
no popcount and no horizontal sum.
"""

from collections import deque
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from mdr_spark import vectors
from mdr_spark.jit import subroutine
from mdr_spark.mdr.kernels.shapes import (
    GROUP,
    LIST_STEP,
    ROW_BITS,
    ROW_WORDS,
    STRIPS,
    ZEROS,
    Carriers,
    Pieces,
    class_step_of_layers,
)
from mdr_spark.vectors import I16, I32, I64, Vector, instruction, peek, prefetch

_SLICES = 8
_RUN = 2**_SLICES - LIST_STEP
"""Rows that a counter takes before it could overflow."""
_COUNTER = types.UniTuple(Vector(types.uint64, ROW_WORDS), _SLICES)
_ROW = ir.VectorType(I64, ROW_WORDS)
_HAS_TERNARY_LOGIC = vectors.cpu_has("avx512f")


def _full_add(builder: ir.IRBuilder, a: ir.Value, b: ir.Value, c: ir.Value) -> tuple[ir.Value, ir.Value]:
    if _HAS_TERNARY_LOGIC:  # left to itself, LLVM spends three instructions on this
        total = vectors.call(builder, "llvm.x86.avx512.pternlog.q.512", _ROW, a, b, c, I32(0x96))
        return total, vectors.call(builder, "llvm.x86.avx512.pternlog.q.512", _ROW, b, c, total, I32(0xD4))
    differ = builder.xor(b, c)
    return builder.xor(a, differ), builder.or_(builder.and_(b, c), builder.and_(a, differ))


def _adder(n_rows: int) -> Any:
    @instruction(_COUNTER)
    def add_rows(builder: ir.IRBuilder, counter: list, planes: ir.Value, tile: ir.Value, rows: Any, at: Any) -> list:
        start, listed = builder.gep(planes, [tile]), builder.gep(rows, [at])
        # Loads are the bottleneck, so offsets come four at a time. LLVM would split a load that was not atomic.
        fours = builder.bitcast(listed, I64.as_pointer())
        words = [builder.load_atomic(builder.gep(fours, [I64(four)]), "monotonic", 8) for four in range(n_rows // 4)]
        offsets = [builder.and_(builder.lshr(word, I64(at)), I64(0xFFFF)) for word in words for at in (0, 16, 32, 48)]
        carries = [vectors.load(builder, start, offset, ROW_WORDS) for offset in offsets]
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


_add_step, _add_two_steps = _adder(LIST_STEP), _adder(2 * LIST_STEP)


@instruction(_COUNTER)
def _new_counter(builder: ir.IRBuilder) -> list:
    return [ir.Constant(_ROW, None)] * _SLICES


def _counts(builder: ir.IRBuilder, counter: list, element: ir.IntType) -> list:
    """Transpose the slices' bits within each byte. Count w of vector b belongs to bit 16 w + b of the rows."""
    words = list(counter)
    for span, pattern in ((4, 0x0F), (2, 0x33), (1, 0x55)):
        keep, shift = vectors.constant(_ROW, pattern * 0x0101010101010101), vectors.constant(_ROW, span)
        for low in (index for index in range(_SLICES) if not index & span):
            a, b = words[low], words[low + span]
            words[low] = _blend(builder, keep, a, builder.shl(b, shift))
            words[low + span] = _blend(builder, keep, builder.lshr(a, shift), b)
    kind = ir.VectorType(I16, GROUP)
    pairs = [builder.bitcast(word, kind) for word in words]
    counts = [builder.and_(pair, vectors.constant(kind, 255)) for pair in pairs]
    counts += [builder.lshr(pair, vectors.constant(kind, 8)) for pair in pairs]
    return [builder.zext(count, ir.VectorType(element, GROUP)) if element != I16 else count for count in counts]


def _blend(builder: ir.IRBuilder, mask: ir.Value, where_set: ir.Value, elsewhere: ir.Value) -> ir.Value:
    if _HAS_TERNARY_LOGIC:
        return vectors.call(builder, "llvm.x86.avx512.pternlog.q.512", _ROW, where_set, elsewhere, mask, I32(0xE4))
    return builder.xor(elsewhere, builder.and_(builder.xor(where_set, elsewhere), mask))


@instruction(types.void)
def _deposit(builder: ir.IRBuilder, counter: list, table: ir.Value, at: ir.Value, how: list) -> None:
    """Write the weighted counts to a row of the table, or add them to it. Strips that nobody scores are left out."""
    weight, adds, first_strip = how
    counts = _counts(builder, counter, table.type.pointee)
    factor = vectors.splat(builder, builder.trunc(weight, table.type.pointee), GROUP)

    def write(strip: int, adding: bool, weighing: bool) -> None:
        place = builder.add(at, I64(strip * GROUP))
        count = builder.mul(counts[strip], factor) if weighing else counts[strip]
        earlier = vectors.load(builder, table, place, GROUP) if adding else ir.Constant(count.type, None)
        vectors.store(builder, table, place, builder.add(earlier, count))

    def write_all(adding: bool, weighing: bool) -> None:
        for first in range(0, STRIPS, 4):
            with builder.if_then(builder.icmp_signed("<", first_strip, I64(first + 4)), likely=True):
                for strip in range(first, first + 4):
                    write(strip, adding, weighing)

    with builder.if_else(adds) as (adding, writing):
        for adding_branch, branch in ((True, adding), (False, writing)):
            with branch, builder.if_else(builder.icmp_signed("==", weight, I64(1))) as (plain, weighted):
                with plain:
                    write_all(adding_branch, False)
                with weighted:
                    write_all(adding_branch, True)


@subroutine
def add_carriers(sheet: np.ndarray, pieces: Pieces, carriers: Carriers, wanted: Any, table: np.ndarray) -> None:
    """Fill the table from some of the lists. They all visit one piece of one layer while it is in cache."""
    n_layers, n_samples, _ = sheet.shape
    rows, starts, (first_cell, n_cells, all_cells, n_listed, first_strip) = carriers.rows, carriers.starts, wanted
    n_lists, cases = n_cells * n_listed, class_step_of_layers(n_layers)
    fold_step = n_listed * 2 * cases
    for piece in range(len(pieces.slots)):
        first_row, end_row = pieces.edges[piece] * 64, pieces.edges[piece + 1] * 64
        slot, weight = pieces.slots[piece], pieces.weights[piece]
        continues_slot = piece > 0 and pieces.slots[piece - 1] == slot
        first_list = (piece * all_cells + first_cell) * n_listed
        for layer in range(max(first_strip, 0) // STRIPS, n_layers):
            tile = (layer * n_samples + first_row) * ROW_WORDS
            next_tile = tile + n_samples * ROW_WORDS if layer + 1 < n_layers else end_row * ROW_WORDS
            coming = piece if layer + 1 < n_layers else min(piece + 1, len(pieces.slots) - 1)
            fetch_end = next_tile + (pieces.edges[coming + 1] - pieces.edges[coming]) * 64 * ROW_WORDS
            place, level = ZEROS + (slot >> 1) * fold_step + (slot & 1) * cases + layer * ROW_BITS, 0
            for listed in range(first_list, first_list + n_lists):
                at, end = np.int64(peek(starts, listed)), np.int64(peek(starts, listed + 1))
                adds, to = continues_slot, place + level * 2 * cases
                while True:
                    counter, stop = _new_counter(), min(end, at + _RUN)
                    if (stop - at) & LIST_STEP:
                        counter = _add_step(counter, sheet, tile, rows, at)
                        at += LIST_STEP
                    while at < stop:
                        counter = _add_two_steps(counter, sheet, tile, rows, at)
                        at += 2 * LIST_STEP
                        prefetch(sheet, next_tile)
                        prefetch(sheet, next_tile + ROW_WORDS)
                        next_tile = min(next_tile + 2 * ROW_WORDS, fetch_end)
                    _deposit(counter, table, to, (weight, adds, first_strip - layer * STRIPS))
                    if at == end:
                        break
                    adds = True
                level += 1
                if level == n_listed:
                    level, place = 0, place + pieces.n_slots // 2 * fold_step
