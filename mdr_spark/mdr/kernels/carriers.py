"""Step 1: list the samples that carry each level of an anchor, within each cell of the head."""

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from mdr_spark import vectors
from mdr_spark.jit import subroutine
from mdr_spark.mdr.kernels.shapes import LIST_STEP, ROW_WORDS, Carriers, Pieces
from mdr_spark.vectors import I8, I16, I32, I64, instruction, peek

_HAS_COMPRESS = vectors.cpu_has("avx512vbmi2")


def _compress(builder: ir.IRBuilder, rows: ir.Value, at: ir.Value, word: ir.Value, first: ir.Value) -> None:
    bits, kind = ir.Constant(ir.VectorType(I8, 64), list(range(64))), ir.VectorType(I16, 32)
    chosen = builder.bitcast(word, ir.VectorType(ir.IntType(1), 64))
    packed = vectors.call(builder, "llvm.x86.avx512.mask.compress.v64i8", bits.type, bits, bits, chosen)

    def write(start: int) -> None:
        half = builder.zext(vectors.shuffle(builder, packed, packed, list(range(start, start + 32))), kind)
        offsets = builder.add(builder.mul(half, vectors.constant(kind, ROW_WORDS)), first)
        vectors.store(builder, rows, builder.add(at, I64(start)), offsets)

    write(0)
    with builder.if_then(builder.icmp_unsigned(">", builder.ctpop(word), I64(32)), likely=False):
        write(32)


def _look_up(builder: ir.IRBuilder, rows: ir.Value, at: ir.Value, word: ir.Value, first: ir.Value) -> None:
    kind = ir.VectorType(I16, 8)
    table = builder.module.globals.get("ones_of_a_byte")
    if table is None:
        ones = [[bit * ROW_WORDS for bit in range(8) if byte >> bit & 1] for byte in range(256)]
        table = ir.GlobalVariable(builder.module, ir.ArrayType(kind, 256), "ones_of_a_byte")
        table.initializer = ir.Constant(table.value_type, [ir.Constant(kind, (row + [0] * 8)[:8]) for row in ones])
        table.linkage, table.global_constant = "internal", True
    for shift in range(0, 64, 8):
        byte = builder.and_(builder.lshr(word, I64(shift)), I64(255))
        offsets = builder.add(
            vectors.shuffle(builder, first, first, list(range(8))), vectors.constant(kind, shift * ROW_WORDS)
        )
        vectors.store(builder, rows, at, builder.add(builder.load(builder.gep(table, [I32(0), byte])), offsets))
        at = builder.add(at, builder.ctpop(byte))


@instruction(types.void)
def _write_padding(builder: ir.IRBuilder, rows: ir.Value, at: ir.Value, offset: ir.Value) -> None:
    vectors.store(builder, rows, at, vectors.splat(builder, builder.trunc(offset, I16), LIST_STEP))


@instruction(types.int64)
def _list_piece(builder: ir.IRBuilder, cells: ir.Value, anchors: ir.Value, rows: ir.Value, where: list) -> ir.Value:
    """Append the rows that are in both bit sets, and give the list's new end. Up to 32 more are overwritten."""
    in_cell, at_level, n_words, start = where
    cell, level = builder.gep(cells, [in_cell]), builder.gep(anchors, [at_level])
    end = cgutils.alloca_once_value(builder, start)
    first = cgutils.alloca_once_value(builder, ir.Constant(ir.VectorType(I16, 32), None))
    with cgutils.for_range(builder, n_words) as loop:
        word = builder.and_(*(builder.load(builder.gep(bits, [loop.index])) for bits in (cell, level)))
        (_compress if _HAS_COMPRESS else _look_up)(builder, rows, builder.load(end), word, builder.load(first))
        builder.store(builder.add(builder.load(end), builder.ctpop(word)), end)
        builder.store(builder.add(builder.load(first), vectors.constant(first.type.pointee, 64 * ROW_WORDS)), first)
    return builder.load(end)


@subroutine
def list_carriers(cells: np.ndarray, anchors: np.ndarray, n_listed: int, pieces: Pieces, carriers: Carriers) -> None:
    """List levels 1 to `n_listed` of each anchor. The commonest level follows by subtraction."""
    rows, starts, by_slot, _ = carriers
    n_cells, n_words = cells.shape
    n_lists = len(anchors) * n_cells * n_listed
    for index in range(n_lists * pieces.n_slots):
        by_slot[index] = 0
    end = listed = 0
    for piece in range(len(pieces.slots)):
        first = pieces.edges[piece]
        length = pieces.edges[piece + 1] - first
        at_slot, weight = pieces.slots[piece], pieces.weights[piece]
        for anchor in range(len(anchors)):
            for cell in range(n_cells):
                in_cell = cell * n_words + first
                for level in range(1, n_listed + 1):
                    at_level = (anchor * anchors.shape[1] + level) * n_words + first
                    starts[listed] = start = end
                    end = _list_piece(cells, anchors, rows, (in_cell, at_level, length, end))
                    by_slot[at_slot] += (end - start) * weight
                    _write_padding(rows, end, (length * 64 - 1) * ROW_WORDS)
                    end = (max(end, start + 1) + LIST_STEP - 1) & -LIST_STEP
                    at_slot += pieces.n_slots
                    listed += 1
    starts[listed] = end
    _size_columns(len(anchors) * n_cells, n_listed, pieces, carriers)


@subroutine
def _size_columns(n_cells: int, n_listed: int, pieces: Pieces, carriers: Carriers) -> None:
    n_columns = len(pieces.totals)
    for cell in range(n_cells):
        for level in range(n_listed):
            for status in range(2):
                first = (cell * n_listed + level) * pieces.n_slots + status
                total = 0
                for slot in range(0, pieces.n_slots, 2):
                    total += peek(carriers.by_slot, first + slot)
                for column in range(n_columns):
                    held_out = peek(carriers.by_slot, first + 2 * column) if column < n_columns - 1 else 0
                    place = ((cell * n_columns + column) * n_listed + level) * 2 + status
                    carriers.sizes[np.uint64(place)] = total - held_out
