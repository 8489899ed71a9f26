"""A model's table of controls and cases, over the samples observed on all its factors."""

from collections.abc import Sequence
from math import prod

import numpy as np

MISSING = 255


def cells_of(codes: np.ndarray, shape: Sequence[int]) -> np.ndarray:
    """Each sample's flat index from `codes[factor, sample]`, or the number of cells where a call is missing."""
    cells = np.zeros(codes.shape[1], np.min_scalar_type(prod(shape)))  # narrow numbers are several times quicker
    for levels, n_levels in zip(codes, shape, strict=True):
        cells = cells * n_levels + levels
    return np.where((codes == MISSING).any(axis=0), cells.dtype.type(prod(shape)), cells)


def count_cells(
    codes: np.ndarray, shape: Sequence[int], slots: np.ndarray, n_slots: int, weights: np.ndarray | None = None
) -> np.ndarray:
    """`[cell, slot]`, with the last factor's level changing fastest."""
    size = (prod(shape) + 1) * n_slots
    counts = np.bincount(cells_of(codes, shape).astype(np.min_scalar_type(size)) * n_slots + slots, weights, size)
    return counts.astype(np.int64).reshape(-1, n_slots)[:-1]


def tabulate(codes: np.ndarray, status: np.ndarray) -> np.ndarray:
    """`[level of each factor..., status]`, with no room for levels above those that occur."""
    shape = np.maximum(
        (codes + 1).astype(np.uint8, copy=False).max(axis=1, initial=0), 1
    ).tolist()  # MISSING wraps to 0
    counts = count_cells(codes, shape, status, 2).reshape(*shape, 2)
    return counts[tuple(slice(levels.max(initial=0) + 1) for levels in np.nonzero(counts)[:-1])]
