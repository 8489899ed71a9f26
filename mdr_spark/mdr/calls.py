"""Calls as bit planes: `[factor, 2, word]` holds the low and the high bit of each code, and code 3 is missing."""

from collections.abc import Callable
from math import prod

import numpy as np
import pandas as pd

from mdr_spark.mdr import contingency
from mdr_spark.mdr.kernels.bits import BLOCK_BITS, rows_of_blocks, scatter_columns, word_of_each_bit
from mdr_spark.mdr.kernels.shapes import MISSING
from mdr_spark.vectors import aligned

ReadCalls = Callable[[np.ndarray], np.ndarray]
"""From factor numbers to their bit planes."""


def distinct(numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each factor once, and the place of each number among those. Unsorted, so that runs are still read in one go."""
    places, used = pd.factorize(numbers.ravel())
    return used, places.reshape(numbers.shape)


def held_in_memory(read_calls: ReadCalls, held: np.ndarray) -> ReadCalls:
    """A reader of these factors alone, which reads them once."""
    planes, ascending = read_calls(held), np.argsort(held)
    return lambda numbers: planes[ascending[np.searchsorted(held, numbers, sorter=ascending)]]


def words_for(n_bits: int) -> int:
    return -(-n_bits // 64)


def to_words(flags: np.ndarray) -> np.ndarray:
    """Pack the last axis into 64-bit words."""
    packed = np.zeros((*flags.shape[:-1], 8 * words_for(flags.shape[-1])), np.uint8)
    packed[..., : -(-flags.shape[-1] // 8)] = np.packbits(flags, axis=-1, bitorder="little")
    return packed.view(np.uint64)


def planes_from_codes(codes: np.ndarray) -> np.ndarray:
    return to_words(np.stack([codes & 1, codes & 2], axis=1))


def codes_from_planes(planes: np.ndarray, n_samples: int) -> np.ndarray:
    bits = np.unpackbits(planes.view(np.uint8), axis=-1, count=n_samples, bitorder="little")
    codes = bits[:, 0] + 2 * bits[:, 1]
    codes[codes == MISSING] = contingency.MISSING
    return codes


class BitPicker:
    """Picks the same bits out of many rows. With 64 rows transposed, moving one word moves a bit of each."""

    def __init__(self, positions: np.ndarray) -> None:
        """`positions[plane, bit]` says which bit of a row goes there, or is -1 where any will do."""
        self.shape = len(positions), words_for(positions.shape[1])
        spare = -(-64 * prod(self.shape) // BLOCK_BITS) * BLOCK_BITS  # where the other bits go
        targets = word_of_each_bit(spare)[: 64 * prod(self.shape)].reshape(len(positions), -1)
        places = np.full(positions.max() + 2, spare, np.uint32)
        places[positions] = targets[:, : positions.shape[1]]
        self._places = places[:-1]
        self._blocks, self._block = aligned((spare + 1,), np.uint64), aligned((BLOCK_BITS,), np.uint64)
        self._blocks.fill(0)  # or stray memory could reach a file through the bits that nothing fills

    def __call__(self, rows: np.ndarray) -> np.ndarray:
        """`[row, plane, word]` of up to 64 rows."""
        picked = np.empty((len(rows), *self.shape), np.uint64)
        scatter_columns(rows.reshape(len(rows), -1).view(np.uint8), self._places, self._blocks, self._block)
        rows_of_blocks(self._blocks, picked.reshape(len(rows), -1).view(np.uint8))
        return picked
