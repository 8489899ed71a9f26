"""A model's table of controls and cases, over the samples observed on all its factors."""

from math import prod
from typing import NamedTuple

import numpy as np

MISSING = 255


class Contingency(NamedTuple):
    observed: np.ndarray  # of each sample, whether it is counted
    cell: np.ndarray  # of each counted sample, as a flat index
    counts: np.ndarray  # [level of each factor..., status]


def tabulate(codes: np.ndarray, status: np.ndarray) -> Contingency:
    """Count `codes`, which is [factor, sample]."""
    observed = (codes != MISSING).all(axis=0)
    if not observed.all():
        codes, status = codes.compress(observed, axis=1), status[observed]
    shape = tuple(int(highest) + 1 for highest in codes.max(axis=1, initial=0))
    cell = np.zeros(len(status), np.min_scalar_type(2 * prod(shape)))  # narrow numbers are several times quicker
    for levels, n_levels in zip(codes, shape, strict=True):
        cell = cell * n_levels + levels
    counts = np.bincount(2 * cell + status, minlength=2 * prod(shape))
    return Contingency(observed, cell, counts.reshape(*shape, 2))
