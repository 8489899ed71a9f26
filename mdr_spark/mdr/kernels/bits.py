"""Moving bits between one row a factor and one row a sample.

The unit is a block of 64 rows by 512 bits. Transposed, it has a word for each of the 512, with a bit from every row.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types

from mdr_spark import vectors
from mdr_spark.jit import inlined, lean_kernel, subroutine
from mdr_spark.mdr.kernels.shapes import MISSING
from mdr_spark.vectors import I64, instruction, peek, prefetch

BLOCK_BITS = 512
_BLOCK_WORDS, _BLOCK_BYTES = BLOCK_BITS // 64, BLOCK_BITS // 8


def transpose_fields(builder: ir.IRBuilder, rows: list, unit: int) -> list:
    """Of eight rows or four: in each run of as many fields of `unit` bits, swap field j of row i with i of row j."""
    rows, kind = list(rows), rows[0].type
    for span in (4, 2, 1) if len(rows) == 8 else (2, 1):
        pattern = sum(1 << bit for bit in range(64) if not bit & span * unit)
        mask, shift = vectors.constant(kind, pattern), vectors.constant(kind, span * unit)
        for low in (index for index in range(len(rows)) if not index & span):
            a, b = rows[low], rows[low + span]
            if vectors.HAS_TERNARY_LOGIC:  # 0xE4 takes the first operand where the third is set, else the second
                rows[low] = vectors.ternary(builder, 0xE4, a, builder.shl(b, shift), mask)
                rows[low + span] = vectors.ternary(builder, 0xE4, builder.lshr(a, shift), b, mask)
            else:
                differ = builder.and_(builder.xor(builder.lshr(a, shift), b), mask)
                rows[low], rows[low + span] = builder.xor(a, builder.shl(differ, shift)), builder.xor(b, differ)
    return rows


def _transposer(unit: int) -> Any:
    @instruction(types.void)
    def transpose_rows(builder: ir.IRBuilder, block: ir.Value, first_row: ir.Value) -> None:
        places = [builder.mul(builder.add(first_row, I64(unit * row)), I64(_BLOCK_WORDS)) for row in range(8)]
        rows = [vectors.load(builder, block, place, _BLOCK_WORDS) for place in places]
        for place, row in zip(places, transpose_fields(builder, rows, unit), strict=True):
            vectors.store(builder, block, place, row)

    return transpose_rows


_transpose_bits, _transpose_bytes = _transposer(1), _transposer(8)


@subroutine
def _transpose(block: np.ndarray) -> None:
    for row in range(8):
        _transpose_bytes(block, row)
    for row in range(0, 64, 8):
        _transpose_bits(block, row)


@instruction(types.void)
def _copy_line(builder: ir.IRBuilder, source: ir.Value, at: ir.Value, target: ir.Value, to: ir.Value) -> None:
    vectors.store(builder, target, to, vectors.load(builder, source, at, _BLOCK_BYTES))


@inlined
def _copy(source: np.ndarray, at: int, target: np.ndarray, to: int, n_bytes: int) -> None:
    if n_bytes >= _BLOCK_BYTES:
        _copy_line(source, at, target, to)
    else:
        for byte in range(n_bytes):
            target.flat[to + byte] = peek(source, at + byte)


def word_of_each_bit(n_bits: int) -> np.ndarray:
    """For each bit of the rows, the word that stands for it in a run of whole transposed blocks."""
    return np.arange(n_bits, dtype=np.uint32).reshape(-1, 64, _BLOCK_WORDS).transpose(0, 2, 1).ravel()


@lean_kernel
def scatter_columns(rows: np.ndarray, places: np.ndarray, words: np.ndarray, block: np.ndarray) -> None:
    """Make a word of each column of bits in up to 64 rows of bytes, and put it at its place. `block` is scratch."""
    n_rows, width = rows.shape
    as_bytes = block.view(np.uint8)
    for first in range(0, width, _BLOCK_BYTES):
        for row in range(n_rows):
            prefetch(rows, row * width + first + 2 * _BLOCK_BYTES)  # too many streams for the hardware to follow
            _copy(rows, row * width + first, as_bytes, row * _BLOCK_BYTES, width - first)
        _transpose(block)
        for bit in range(min(BLOCK_BITS, len(places) - 8 * first)):
            words[peek(places, 8 * first + bit)] = peek(block, (bit & 63) * _BLOCK_WORDS + (bit >> 6))


@lean_kernel
def rows_of_blocks(blocks: np.ndarray, rows: np.ndarray) -> None:
    """Turn transposed blocks, which are spoilt, into up to 64 rows of bytes."""
    n_rows, width = rows.shape
    for first in range(0, width, _BLOCK_BYTES):
        block = blocks[8 * first : 8 * first + BLOCK_BITS]
        _transpose(block)
        for row in range(n_rows):
            prefetch(rows, row * width + first + 2 * _BLOCK_BYTES)
            _copy(block.view(np.uint8), row * _BLOCK_BYTES, rows, row * width + first, width - first)


@lean_kernel
def split_levels(bits: np.ndarray, commonest: np.ndarray, present: np.ndarray, levels: np.ndarray) -> None:
    """From the low and high bit of each call to one bit set a level, the commonest level first."""
    for factor in range(len(levels)):
        low, high = bits[factor, 0], bits[factor, 1]
        for code in range(4):
            level = MISSING if code == MISSING else (code + 3 - commonest[factor]) % 3
            flip_low, flip_high = np.uint64((code & 1) - 1), np.uint64((code >> 1) - 1)
            out = levels[factor, level]
            for word in range(len(out)):
                out[word] = (low[word] ^ flip_low) & (high[word] ^ flip_high) & present[word]
