"""Loops over packed calls that run at the speed of memory."""

import numpy as np
from llvmlite import ir
from numba import uint64

from mdr_spark.genotypes.packing import LOW_BITS, MISSING
from mdr_spark.jit import kernel
from mdr_spark.vectors import I64, count_ones, instruction


@kernel
def recode_bed(packed: np.ndarray) -> None:
    """Turn the codes of a .bed file (two, missing, one and no copies of allele 1) into ours, in place."""
    for row in range(packed.shape[0]):
        for column in range(packed.shape[1]):
            byte = packed[row, column]
            packed[row, column] = byte ^ (((byte >> 1) & LOW_BITS) | (LOW_BITS << 1))


@kernel
def swap_alleles(packed: np.ndarray, swapped: np.ndarray) -> None:
    """Exchange codes 0 and 2 in the rows marked, in place."""
    for row in range(packed.shape[0]):
        if swapped[row]:
            for column in range(packed.shape[1]):
                byte = packed[row, column]
                packed[row, column] = byte ^ ((~byte & LOW_BITS) << 1)


@instruction(uint64)
def _word_at(builder: ir.IRBuilder, array: ir.Value, offset: ir.Value) -> ir.Value:
    """Eight bytes of a contiguous array. Rows have any width, so their words are not aligned."""
    return builder.load(builder.bitcast(builder.gep(array, [offset]), I64.as_pointer()), align=1)


@kernel
def count_masked(packed: np.ndarray, mask: np.ndarray, counts: np.ndarray) -> None:
    """Count each row's codes 0, 1 and 2 among the samples that have code 1 in `mask`."""
    width = packed.shape[1]
    for row in range(packed.shape[0]):
        zeros = ones = twos = 0
        for word in range(width // 8):
            low, chosen = _word_at(packed, row * width + 8 * word), _word_at(mask, 8 * word)
            high = low >> np.uint64(1)
            zeros += count_ones(~low & ~high & chosen)
            ones += count_ones(low & ~high & chosen)
            twos += count_ones(~low & high & chosen)
        counts[row, 0], counts[row, 1], counts[row, 2] = zeros, ones, twos
        for sample in range(width // 8 * 32, width * 4):
            byte, shift = sample // 4, 2 * (sample % 4)
            code = (packed[row, byte] >> shift) & MISSING
            if code != MISSING:
                counts[row, code] += (mask[byte] >> shift) & 1


@kernel
def copy_runs(packed: np.ndarray, runs: np.ndarray, target: np.ndarray) -> None:
    """Copy runs (first sample, its place in `target`, length) of each row. `target` starts with every call missing."""
    for row in range(packed.shape[0]):
        for run in range(len(runs)):
            sample, place = runs[run, 0], runs[run, 1]
            stop = place + runs[run, 2]
            while place < stop:
                shift, whole_bytes = 2 * (sample % 4), (stop - place) // 4 - 1
                if place % 4 == 0 and whole_bytes > 0:
                    given, taken = packed[row, sample // 4 :], target[row, place // 4 :]
                    for byte in range(whole_bytes):
                        taken[byte] = (given[byte] | given[byte + 1] << 8) >> (shift & 7)
                    sample, place = sample + 4 * whole_bytes, place + 4 * whole_bytes
                else:
                    cleared = ~(packed[row, sample // 4] >> shift) & MISSING
                    target[row, place // 4] ^= cleared << 2 * (place % 4)
                    sample, place = sample + 1, place + 1
